"""Saying how a program differs from its recording."""

import difflib
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from zteam.commons.errors import CassetteMismatch
from zteam.commons.text import as_text, clip
from zteam.recording.format import NOT_CALLS, Entry
from zteam.recording.reader import Recording
from zteam.runtime.scope import Scope

_NAMED_BY_CONTENT = re.compile(r"[^/]*@[0-9a-f]+#\d+")
_CANDIDATES = 20
_DIFF_LINES = 40


def mismatch(recording: Recording, used: set[str], scope: Scope, asked: Entry, advice: str) -> CassetteMismatch:
    recorded = recording.entries.get(asked.key) or _nearest(recording, used, asked)
    change = difference(recording.whole(recorded), asked) if recorded else ""
    if not change:
        what = f"{asked.kind} call {asked.name}".strip()
        change = f"The recording has no further {what} here: it ended sooner, or ran this task fewer times.\n"
        change += "\n".join(_few(f"+{line}" for line in _lines("task", asked.request.get("task", asked.request))))
    if scope.context is not None and asked.key not in recording.entries:
        change += "\nIt may have been recorded with another context."
    return CassetteMismatch(
        f"{recording.path} does not match at {place_of(scope)} ({asked.at}).\n{change}\n"
        f"If the change is meant, {advice}."
    )


def place_of(scope: Scope) -> str:
    step = next((each.step for each in scope.lineage() if each.step), 0)
    return (f"agent {scope.agent!r}" if scope.agent else "a direct call") + f", step {step}" * bool(step)


def changed_result(recording: Recording, recorded: Entry, now: Entry, advice: str) -> CassetteMismatch:
    before, after = (
        list(_lines("error", list(each.error[:2])) if each.error else _lines("result", each.result))
        for each in (recorded, now)
    )
    return CassetteMismatch(
        f"{recorded.name}[{clip(as_text(recorded.request), 300)}] no longer gives what {recording.path} holds.\n"
        f"{_diff_lines(before, after)}\nIf the change is meant, {advice}."
    )


def _nearest(recording: Recording, used: set[str], asked: Entry) -> Entry | None:
    """A changed task has a new address, so look for the same place under another."""
    shape = _NAMED_BY_CONTENT.sub("", asked.at)
    unused = (each for key, each in recording.entries.items() if key not in used)
    alike = (each for each in unused if each.kind not in NOT_CALLS)
    candidates = islice((each for each in alike if _NAMED_BY_CONTENT.sub("", each.at) == shape), _CANDIDATES)
    return min(candidates, key=lambda each: len(difference(recording.whole(each), asked)), default=None)


def difference(recorded: Entry, asked: Entry) -> str:
    before, after = (
        [line for name, value in _compared(each).items() for line in _lines(name, value)] for each in (recorded, asked)
    )
    return _diff_lines(before, after)


def _diff_lines(before: list[str], after: list[str]) -> str:
    lines = difflib.unified_diff(before, after, "recorded", "now", n=0, lineterm="")
    return "\n".join(_few(line for line in lines if not line.startswith("@@")))


def _compared(entry: Entry) -> dict[str, Any]:
    return {"(agent)": entry.agent, "(call)": f"{entry.kind} {entry.name}".strip(), **entry.request}


def _lines(path: str, value: Any) -> Iterator[str]:
    if isinstance(value, dict) and value:
        for name, item in value.items():
            yield from _lines(f"{path}.{name}", item)
    elif isinstance(value, list) and any(isinstance(item, dict | list) for item in value):
        for index, item in enumerate(value):
            yield from _lines(f"{path}[{index}]", item)
    else:
        for line in as_text(value).split("\n"):
            # In pieces, so that a change in the middle of a long line is not clipped away.
            yield from (f"{path}: {line[start : start + 300]}" for start in range(0, len(line) or 1, 300))


def _few(lines: Iterable[str]) -> list[str]:
    shown = [clip(line, 400) for line in islice(lines, _DIFF_LINES + 1)]
    return [*shown[:_DIFF_LINES], "..."] if len(shown) > _DIFF_LINES else shown
