"""Where two runs of one task stop doing the same."""

from itertools import zip_longest
from typing import Any

from zteam.viewer.rows import Row

_COMPARED = {
    "name": "who acts",
    "reply": "the reply",
    "arguments": "the arguments",
    "result": "the result",
    "problem": "the outcome",
}


def first_difference(first: list[Row], second: list[Row]) -> dict[str, Any] | None:
    """The place of that row in each, and what differs. A reworded thought counts only if no action differs."""
    calls = ([(at, row) for at, row in enumerate(rows) if row["kind"] != "agent"] for rows in (first, second))
    pairs: list[Any] = list(zip_longest(*calls, fillvalue=(None, None)))
    for reply in ("action", "reply"):
        for (left_at, left), (right_at, right) in pairs:
            if what := _difference(left, right, reply):
                return {
                    "rows": [left_at, right_at],
                    "what": what + _prompts_differ(first[: (left_at or 0) + 1], second[: (right_at or 0) + 1]),
                }
    for name, what in (("task", "task"), ("answer", "ending"), ("problem", "ending")):
        for (left_at, left), (right_at, right) in zip(_agents(first), _agents(second), strict=False):
            if left.get(name) != right.get(name):
                return {"rows": [left_at, right_at], "what": f"they differ in the {what}"}
    return None


def _agents(rows: list[Row]) -> list[tuple[int, Row]]:
    return [(at, row) for at, row in enumerate(rows) if row["kind"] == "agent"]


def _prompts_differ(first: list[Row], second: list[Row]) -> str:
    lines = ((line for row in rows for line in row.get("prompt", "").split("\n")) for rows in (first, second))
    found = (
        f'. The prompts first differ in "{left[:200]}" and "{right[:200]}"'
        for left, right in zip(*lines, strict=False)
        if left != right
    )
    return next(found, "")


def _difference(left: Row | None, right: Row | None, reply: str) -> str:
    if left is None or right is None:
        return "one of them has ended"
    for name, what in _COMPARED.items():
        name = reply if name == "reply" and reply in left and reply in right else name
        if left.get(name) != right.get(name):
            return f"they differ in {what}"
    return ""
