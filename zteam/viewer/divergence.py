"""How two runs differ: in what they were given, in how they end, and where they first stop doing the same."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

from zteam.commons.requests import WAITING
from zteam.recording.format import BUDGET_STOP
from zteam.runtime.clock import CLOCK
from zteam.runtime.effects import SESSION
from zteam.runtime.scope import AGENT
from zteam.viewer.rows import Row

# `says` is a sentence, and `rows` the place of a row in each run. The page compares the `field` of those rows, or else
# the two `values`. `parts` is set on the difference where the runs part.
Difference = dict[str, Any]

_Placed = tuple[int, Row]
_NOT_THE_RUNS_DOING = AGENT, BUDGET_STOP, CLOCK, SESSION  # a session's turns are compared in the prompts
_COMPARED = {
    "arguments": "the arguments differ",
    "code": "the code differs",
    "request": "the requests differ",
    "problem": "they do not fail alike",
    "reply": "the replies differ",
    "said": "the person's answers differ",
    "result": "the results differ",
}


class Side(NamedTuple):
    """One of the two runs."""

    title: str
    rows: list[Row]

    @property
    def agents(self) -> list[_Placed]:
        return [(at, row) for at, row in enumerate(self.rows) if row["kind"] == AGENT]

    @property
    def roots(self) -> list[_Placed]:
        return [(at, row) for at, row in self.agents if row["parent"] < 0]

    @property
    def calls(self) -> list[_Placed]:
        return [(at, row) for at, row in enumerate(self.rows) if row["kind"] not in _NOT_THE_RUNS_DOING]


def differences(first: Side, second: Side) -> list[Difference]:
    """List the differences, causes before their effects. Runs that share neither task nor agents have only those."""
    given = [*_in_field("task", "The tasks differ.", first.roots, second.roots), *_in_agents(first, second)]
    if len(given) == 2:
        return given
    parting = _parting(first, second)
    prompts = [] if given else _in_prompts(first, second, parting)
    endings = _in_endings(first, second)
    answers = [] if endings else _in_field("answer", "The answers differ.", first.roots, second.roots)
    found = [*given, *endings, *prompts, *filter(None, [parting]), *answers]
    return found or _in_field("answer", "A member's answers differ.", first.agents, second.agents)


def _in_field(field: str, says: str, first: Sequence[_Placed], second: Sequence[_Placed]) -> list[Difference]:
    for (left_at, left), (right_at, right) in zip(first, second, strict=False):
        if left.get(field, "") != right.get(field, ""):
            return [{"says": says, "rows": [left_at, right_at], "field": field}]
    return []


def _in_agents(first: Side, second: Side) -> list[Difference]:
    """Compare who took part. A run that stopped early has only some of the other's agents, which says nothing."""
    left, right = (list(dict.fromkeys(row["name"] for _, row in each.agents)) for each in (first, second))
    if not (left and right) or (left[0] == right[0] and ({*left} <= {*right} or {*right} <= {*left})):
        return []
    return [{"says": "Different agents took part.", "values": [", ".join(left), ", ".join(right)]}]


def _in_endings(first: Side, second: Side) -> list[Difference]:
    if not (first.roots and second.roots):
        return []
    (left_at, left), (right_at, right) = first.roots[-1], second.roots[-1]
    if (_how_it_ended(left), left.get("problem")) == (_how_it_ended(right), right.get("problem")):
        return []
    says = f"{first.title} {_how_it_ended(left)}, and {second.title} {_how_it_ended(right)}."
    values = [each.get("problem") or each.get("waits") or each.get("answer", "") for each in (left, right)]
    return [{"says": says, "rows": [left_at, right_at], "values": values}]


def _how_it_ended(root: Row) -> str:
    ending = str(root.get("ending"))
    if ending.startswith("budget"):
        return "was stopped by its budget"
    if ending in ("unfinished", "failed"):
        return "broke off"
    if ending == WAITING:
        return "waits for a person"
    return "stopped without an answer" if root.get("failed") else "gave an answer"


def _in_prompts(first: Side, second: Side, parting: Difference | None) -> list[Difference]:
    """Find the first prompts that differ, up to where the runs part. After that they all do."""
    for (left_at, left), (right_at, right) in zip(first.calls, second.calls, strict=False):
        is_last = bool(parting and parting["rows"][0] == left_at)
        is_one_agents = left.get("step") and right.get("step") and left["name"] == right["name"]
        # Each holds only what it adds to an earlier prompt, and those were equal.
        if is_one_agents and (left["prompt"], left.get("keep")) != (right["prompt"], right.get("keep")):
            return [{"says": "The prompts differ.", "rows": [left_at, right_at], "field": "prompt"}]
        if is_last:
            break
    return []


def _parting(first: Side, second: Side) -> Difference | None:
    """Find the first calls that differ. A reworded thought counts only if no action differs."""
    found = (each for reply in ("action", "reply") for each in _in_calls(first, second, reply))
    return next((each | {"parts": True} for each in found), None)


def _in_calls(first: Side, second: Side, reply: str) -> Iterator[Difference]:
    pairs: Iterator[Any] = zip_longest(first.calls, second.calls, fillvalue=(None, None))
    for (left_at, left), (right_at, right) in pairs:
        place = {"rows": [left_at, right_at]}
        if left is None or right is None:
            ended, other = (first, second) if left is None else (second, first)
            yield place | {"says": f"They part where {ended.title} ends and {other.title} goes on."}
        elif (left["kind"], left["name"]) != (right["kind"], right["name"]):
            yield place | {"says": "They part over what happens next.", "values": [_doing(left), _doing(right)]}
        else:
            for field, how in _COMPARED.items():
                compared = reply if field == "reply" and reply in left and reply in right else field
                if left.get(compared, "") != right.get(compared, ""):
                    yield place | {"says": f"They part where {how}.", "field": compared}


def _doing(row: Row) -> str:
    if row.get("step"):
        return f"{row['name']} asks its model."
    return f"{row['agent']} asks a person." if "request" in row else f"{row['agent']} calls {row['name']}."
