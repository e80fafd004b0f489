"""Reading tasks from JSON Lines or CSV."""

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
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from zteam.commons.errors import ConfigError
from zteam.commons.files import read_text
from zteam.commons.text import as_text

_COLUMNS = {
    "task": ("task", "question", "instruction", "input", "prompt", "任务", "问题"),
    "expected": ("expected", "answer", "output", "target", "答案"),
    "id": ("id", "_id", "编号"),
}
_SEPARATORS = ",;\t|，"
_TITLE_LINES = 20
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers", ".et")


@dataclass(frozen=True)
class Task:
    """`expected` may be a list of accepted answers. `extra` has the row's other fields, for your own scorer."""

    id: str
    text: str
    expected: Any = None
    extra: dict[str, Any] = field(default_factory=dict)


Tasks = str | os.PathLike[str] | Iterable[Task | dict[str, Any]]


def read_tasks(source: Tasks) -> list[Task]:
    if isinstance(source, str | os.PathLike):
        rows: Iterable[tuple[str, Any]] = ((f"{source}, line {line}", row) for line, row in _rows(Path(source)))
    else:
        rows = ((f"Task {number}", row) for number, row in enumerate(source, 1))
    tasks, repeats, ids = [], Counter[str](), set[str]()
    for place, row in rows:
        task = row if isinstance(row, Task) else _task(place, row, repeats)
        if task.id in ids:
            raise ConfigError(f"{place}: the id {task.id!r} is used twice.")
        ids.add(task.id)
        tasks.append(task)
    if not tasks:
        raise ConfigError(f"{source if isinstance(source, str | os.PathLike) else 'The list'} has no tasks.")
    return tasks


def _task(place: str, row: Any, repeats: Counter[str]) -> Task:
    if not isinstance(row, dict):
        raise ConfigError(f'{place} is not an object such as {{"task": "...", "expected": "..."}}, one to a line.')
    extra, found = dict(row), {}
    names = {_column(name): name for name in row}
    for meaning, spellings in _COLUMNS.items():
        value = next((extra.pop(names[each]) for each in spellings if each in names), None)
        found[meaning] = (value.strip() or None) if isinstance(value, str) else value
    if found["task"] is None:
        raise ConfigError(f"{place} has no task. Its field is named one of: {', '.join(_COLUMNS['task'])}.")
    # In the Alpaca layout, the input goes with the instruction.
    text = "\n\n".join(
        filter(None, [as_text(found["task"]), as_text(extra.pop(names.get("input"), None) or "").strip()])
    )
    if isinstance(found["expected"], str) and found["expected"].startswith('["'):
        found["expected"] = _as_list(found["expected"])
    if found["id"] is None:  # from the text, so that adding a row does not rename the others
        repeats[text] += 1
        found["id"] = hashlib.sha256(f"{repeats[text]} {text}".encode(errors="replace")).hexdigest()[:10]
    return Task(as_text(found["id"]), text, found["expected"], extra)


def _as_list(cell: str) -> Any:
    """Numbers stay as they were written, since their decimals say how close an answer must be."""
    with suppress(ValueError, RecursionError):
        listed = json.loads(cell, parse_float=str, parse_int=str)
        if listed and isinstance(listed, list) and all(isinstance(each, str | bool) for each in listed):
            return listed
    return cell


def _column(name: Any) -> str:
    return str(name).strip().casefold()


def _rows(path: Path) -> Iterator[tuple[int, Any]]:
    if path.suffix.lower() in _WORKBOOKS or zipfile.is_zipfile(path):
        raise ConfigError(f'{path} is a workbook or an archive. Save the tasks as "CSV UTF-8", and name that file.')
    text = read_text(path)
    if path.suffix.lower() in (".jsonl", ".ndjson", ".json") or text.lstrip().startswith("{"):
        return _json_rows(path, text)
    return _table_rows(path, text)


def _json_rows(path: Path, text: str) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                yield number, json.loads(line)
            except (ValueError, RecursionError):
                raise ConfigError(
                    f"{path}, line {number}, is not a complete JSON object. Write one to a line."
                ) from None


def _table_rows(path: Path, text: str) -> Iterator[tuple[int, Any]]:
    lines = text.split("\n")
    # The header is the first line that names the task's column, and it shows the separator.
    for skipped, line in enumerate(lines[:_TITLE_LINES]):  # noqa: B007
        if any(_column(cell.strip(' "')) in _COLUMNS["task"] for cell in re.split(f"[{_SEPARATORS}]", line)):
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
                yield (
                    number,
                    {name: _as_list(cell) if _column(name) in _COLUMNS["expected"] else cell for name, cell in named},
                )
    except csv.Error as error:
        raise ConfigError(f"{path}, line {skipped + reader.line_num}, cannot be read as CSV: {error}.") from None
