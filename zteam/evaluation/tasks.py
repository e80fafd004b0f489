"""Reading tasks from JSON, JSON Lines, CSV or cassettes."""

import csv
import hashlib
import io
import json
import os
import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from zteam.commons.errors import ConfigError
from zteam.commons.files import read_text
from zteam.commons.identities import digest
from zteam.commons.text import as_data, as_text
from zteam.evaluation.histories import read_history
from zteam.evaluation.recorded import fields_in, is_cassette
from zteam.recording.format import as_stored
from zteam.recording.safe_contexts import SafeContext
from zteam.recording.turns import messages_as_data

_COLUMNS = {
    "task": ("task", "question", "instruction", "input", "prompt", "任务", "问题"),
    "expected": ("expected", "answer", "output", "target", "答案"),
    "id": ("id", "_id", "编号"),
}
_CASSETTE = "cassette"  # in place of the task
_SEPARATORS = ",;\t|，"
_TITLE_LINES = 20
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers", ".et")


@dataclass(frozen=True)
class Task:
    """`expected` may be a list of accepted answers. `extra` has the row's other fields, for your own scorer.

    `history` and `context` are as for `run`. A task from a server's cassette has in `recorded` the `answer` that it got
    then, its `images`, and its user's `replies`.
    """

    id: str
    text: str
    expected: Any = None
    extra: dict[str, Any] = field(default_factory=dict)
    history: Any = field(default_factory=list)
    context: Any = None
    recorded: dict[str, Any] = field(default_factory=dict)


Tasks = str | os.PathLike[str] | Iterable[Task | dict[str, Any] | os.PathLike[str]]


def read_tasks(source: Tasks) -> list[Task]:
    """From a file of tasks, a server's cassette, a folder of those, or a list. Each `history` is then messages."""
    is_file = isinstance(source, str | os.PathLike)
    folder = Path(source).parent if isinstance(source, str | os.PathLike) else Path()
    tasks, repeats, ids = [], Counter[str](), set[str]()
    for place, row in _placed_rows(source):
        if isinstance(row, Task):
            task = replace(row, history=read_history(row.history, place))
        elif isinstance(row, os.PathLike):
            task = Task(Path(row).stem, **fields_in(Path(row), place))
        else:
            task = _task(place, row, folder, repeats)
        if task.id in ids:
            raise ConfigError(f"{place}: the id {task.id!r} is used twice.")
        ids.add(task.id)
        tasks.append(task)
    if not tasks:
        raise ConfigError(f"{source if is_file else 'The list'} has no tasks.")
    return tasks


def stored_fields(task: Task) -> dict[str, Any]:
    """What the results keep of a task beside its text and expected answer. A context's secrets are left out."""
    context = SafeContext(task.context).data
    extra = {name: context if _column(name) == "context" else each for name, each in task.extra.items()}
    fields = {"extra": extra, "history": messages_as_data(task.history), "context": context, "recorded": task.recorded}
    return dict(as_stored(as_data(fields)))


def situation_of(task: Task) -> str:
    """What tells the task from another with the same text, or "" if it has only that."""
    stored = stored_fields(task)
    parts = [stored["history"], stored["context"], task.recorded.get("images", []), task.recorded.get("replies", [])]
    return "" if parts == [[], None, [], []] else digest(parts)


def _placed_rows(source: Tasks) -> Iterable[tuple[str, Any]]:
    if not isinstance(source, str | os.PathLike):
        return ((f"Task {number}", row) for number, row in enumerate(source, 1))
    path = Path(source)
    if path.is_dir() or is_cassette(path):
        return ((str(each), each) for each in (sorted(path.glob("*.jsonl")) or [path]) if is_cassette(each))
    return ((f"{source}, {place}", row) for place, row in _rows(path))


def _task(place: str, row: Any, folder: Path, repeats: Counter[str]) -> Task:
    if not isinstance(row, dict):
        raise ConfigError(f'{place} is not an object such as {{"task": "...", "expected": "..."}}, one to a line.')
    extra, found = dict(row), {}
    names = {_column(name): name for name in row}
    for meaning, spellings in _COLUMNS.items():
        found[meaning] = _unless_blank(next((extra.pop(names[each]) for each in spellings if each in names), None))
    # These stay in `extra` too, where a scorer or a builder may look for them.
    earlier, context, cassette = (_unless_blank(row.get(names.get(each))) for each in ("history", "context", _CASSETTE))
    if found["task"] is not None:
        # In the Alpaca layout, the input goes with the instruction.
        parts = [as_text(found["task"]), as_text(extra.pop(names.get("input"), None) or "").strip()]
        task = Task("", "\n\n".join(filter(None, parts)))
    elif isinstance(cassette, str | os.PathLike):
        task = Task("", **fields_in(folder / Path(cassette).expanduser(), place))
    else:
        raise ConfigError(f"{place} has no task. Its field is named one of: {', '.join(_COLUMNS['task'])}.")
    if isinstance(found["expected"], str) and found["expected"].startswith('["'):
        found["expected"] = _as_list(found["expected"])
    task = replace(
        task,
        expected=found["expected"],
        extra=extra,
        history=task.history if earlier is None else read_history(earlier, place),
        context=task.context if context is None else context,
    )
    if found["id"] is None and task.recorded and earlier is context is None:
        found["id"] = Path(cassette).stem  # as when the cassette is named by itself
    if found["id"] is None:  # from the task itself, so that adding a row does not rename the others
        repeats[identity := task.text + situation_of(task)] += 1
        found["id"] = hashlib.sha256(f"{repeats[identity]} {identity}".encode(errors="replace")).hexdigest()[:10]
    return replace(task, id=as_text(found["id"]))


def _unless_blank(value: Any) -> Any:
    return (value.strip() or None) if isinstance(value, str) else value


def _as_list(cell: str) -> Any:
    """Numbers stay as they were written, since their decimals say how close an answer must be."""
    with suppress(ValueError, RecursionError):
        listed = json.loads(cell, parse_float=str, parse_int=str)
        if listed and isinstance(listed, list) and all(isinstance(each, str | bool) for each in listed):
            return listed
    return cell


def _column(name: Any) -> str:
    return str(name).strip().casefold()


def _rows(path: Path) -> Iterator[tuple[str, Any]]:
    if path.suffix.lower() in _WORKBOOKS or zipfile.is_zipfile(path):
        raise ConfigError(f'{path} is a workbook or an archive. Save the tasks as "CSV UTF-8", and name that file.')
    text = read_text(path)
    if path.suffix.lower() in (".jsonl", ".ndjson", ".json") or text.lstrip().startswith("{"):
        return _json_rows(path, text)
    return _table_rows(path, text)


def _json_rows(path: Path, text: str) -> Iterator[tuple[str, Any]]:
    if text.lstrip().startswith("[") and path.suffix.lower() == ".json":
        yield from ((f"task {number}", row) for number, row in enumerate(_json_list(path, text), 1))
        return
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                yield f"line {number}", json.loads(line)
            except (ValueError, RecursionError):
                raise ConfigError(
                    f"{path}, line {number}, is not a complete JSON object. Write one to a line."
                ) from None


def _json_list(path: Path, text: str) -> list[Any]:
    try:
        return list(json.loads(text))
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{path}, line {getattr(error, 'lineno', 1)}, is not part of one JSON list.") from None


def _table_rows(path: Path, text: str) -> Iterator[tuple[str, Any]]:
    lines = text.split("\n")
    # The header is the first line that names the task's column, and it shows the separator.
    for skipped, line in enumerate(lines[:_TITLE_LINES]):  # noqa: B007
        columns = {_column(cell.strip(' "')) for cell in re.split(f"[{_SEPARATORS}]", line)}
        if columns & {*_COLUMNS["task"]} or (_CASSETTE in columns and columns & {*_COLUMNS["expected"]}):
            break
    else:
        raise ConfigError(f"{path} has no header with a column named one of: {', '.join(_COLUMNS['task'])}.")
    separator = max(_SEPARATORS, key=line.count)
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    reader = csv.reader(
        io.StringIO("\n".join(lines[skipped:])), delimiter=separator, skipinitialspace=True, strict=True
    )
    try:
        header = next(reader)
        if twice := [name for name, count in Counter(map(_column, header)).items() if name and count > 1]:
            raise ConfigError(f"{path}, line {skipped + 1}, has two columns named {twice[0]!r}.")
        for cells in reader:
            number = skipped + reader.line_num
            if any(cell.strip() for cell in cells[len(header) :]):
                raise ConfigError(
                    f"{path}, line {number}, has more cells than the header. Quote text that has a {separator!r}."
                )
            if any(cell.strip() for cell in cells) and cells != header:
                named = ((name.strip(), cell) for name, cell in zip(header, cells, strict=False) if name.strip())
                yield f"line {number}", {name: _cell(name, cell, f"{path}, line {number}") for name, cell in named}
    except csv.Error as error:
        raise ConfigError(f"{path}, line {skipped + reader.line_num}, cannot be read as CSV: {error}.") from None


def _cell(name: str, cell: str, place: str) -> Any:
    if _column(name) == "context" and cell.lstrip().startswith("{"):
        try:
            return json.loads(cell)
        except (ValueError, RecursionError):
            raise ConfigError(f'{place}: its context is not a JSON object such as {{"id": "c1"}}.') from None
    return _as_list(cell) if _column(name) in _COLUMNS["expected"] else cell
