"""A task, and making tasks of rows and cassettes."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from zteam.commons.errors import ConfigError
from zteam.commons.identities import digest
from zteam.commons.text import as_data, as_text
from zteam.evaluation.histories import read_history
from zteam.evaluation.recorded import fields_in, is_cassette
from zteam.evaluation.task_files import CASSETTE, COLUMNS, as_list, column_name, rows_in
from zteam.recording.format import as_stored
from zteam.recording.safe_contexts import SafeContext
from zteam.recording.turns import messages_as_data


@dataclass(frozen=True)
class Task:
    """One thing to ask an agent in an evaluation.

    Attributes:
        id: A name that no other task of the evaluation has.
        text: What the agent is asked.
        expected: The right answer, or a list of accepted ones.
        extra: Any other fields, for your own scorer or for the function that builds the agent.
        history: The messages before the task, as for `run`.
        context: The run's context. Plain data is copied for each run, and your scorer gets the copy as the tools
            left it.
        recorded: For a task from a server's cassette, the `answer` that it got then, its `images`, and its user's
            `replies`.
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
    return read_tasks_and_files(source)[0]


def read_tasks_and_files(source: Tasks) -> tuple[list[Task], list[Path]]:
    """The tasks, and every file or folder that they were read from."""
    is_file = isinstance(source, str | os.PathLike)
    folder = Path(source).parent if isinstance(source, str | os.PathLike) else Path()
    tasks, repeats, ids = [], Counter[str](), set[str]()
    files = [Path(source)] if isinstance(source, str | os.PathLike) else []
    for place, row in _placed_rows(source):
        if isinstance(row, Task):
            task = replace(row, history=read_history(row.history, place))
        elif isinstance(row, os.PathLike):
            task = Task(Path(row).stem, **fields_in(Path(row), place))
            files.append(Path(row))
        else:
            task = _task(place, row, folder, repeats)
            named = (each for name, each in row.items() if task.recorded and column_name(name) == CASSETTE)
            files += [folder / Path(_unless_blank(each)).expanduser() for each in named]
        if task.id in ids:
            raise ConfigError(f"{place}: the id {task.id!r} is used twice.")
        ids.add(task.id)
        tasks.append(task)
    if not tasks:
        raise ConfigError(f"{source if is_file else 'The list'} has no tasks.")
    return tasks, files


def stored_fields(task: Task) -> dict[str, Any]:
    """What the results keep of a task beside its text and expected answer. A context's secrets are left out."""
    context = SafeContext(task.context).data
    extra = {name: context if column_name(name) == "context" else each for name, each in task.extra.items()}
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
    return ((f"{source}, {place}", row) for place, row in rows_in(path))


def _task(place: str, row: Any, folder: Path, repeats: Counter[str]) -> Task:
    if not isinstance(row, dict):
        raise ConfigError(f'{place} is not an object such as {{"task": "...", "expected": "..."}}, one to a line.')
    extra, found = dict(row), {}
    names = {column_name(name): name for name in row}
    for meaning, spellings in COLUMNS.items():
        found[meaning] = _unless_blank(next((extra.pop(names[each]) for each in spellings if each in names), None))
    # These stay in `extra` too, where a scorer or a builder may look for them.
    earlier, context, cassette = (_unless_blank(row.get(names.get(each))) for each in ("history", "context", CASSETTE))
    if found["task"] is not None:
        # In the Alpaca layout, the input goes with the instruction.
        parts = [as_text(found["task"]), as_text(extra.pop(names.get("input"), None) or "").strip()]
        task = Task("", "\n\n".join(filter(None, parts)))
    elif isinstance(cassette, str | os.PathLike):
        task = Task("", **fields_in(folder / Path(cassette).expanduser(), place))
    else:
        raise ConfigError(f"{place} has no task. Its field is named one of: {', '.join(COLUMNS['task'])}.")
    if isinstance(found["expected"], str) and found["expected"].startswith('["'):
        found["expected"] = as_list(found["expected"])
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
