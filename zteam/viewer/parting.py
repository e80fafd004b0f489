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
    pairs = list(zip_longest(*calls, fillvalue=(None, None)))
    for reply in ("action", "reply"):
        for (left_at, left), (right_at, right) in pairs:
            if what := _difference(left, right, reply):
                return {"rows": [left_at, right_at], "what": what}
    return None


def _difference(left: Row | None, right: Row | None, reply: str) -> str:
    if left is None or right is None:
        return "one of them has ended"
    for name, what in _COMPARED.items():
        name = reply if name == "reply" and reply in left and reply in right else name
        if left.get(name) != right.get(name):
            return f"they differ in {what}"
    return ""
