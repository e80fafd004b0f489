"""A request to a person as a row: who was asked what, their answer, and what that decided."""

from typing import Any

from zteam.commons.requests import approves, confirms
from zteam.commons.text import as_text
from zteam.recording.format import Entry


def describe_request(entry: Entry) -> dict[str, Any]:
    """Give the fields of its row. `state` is "waiting" until someone answers, and "refused" if its calls never ran."""
    asked = entry.asked or _asked_in_an_old_cassette(entry)
    is_approval, calls = asked.get("kind") == "approval", _calls_in(asked)
    row = {
        "name": "Asked an approver" if is_approval else "Asked the user",
        "request": as_text(asked.get("text", "")),
        "about": "\n".join(f"{name}[{as_text(arguments)}]" for name, arguments in calls),
    }
    if entry.waits:
        return row | {"state": "waiting", "decision": "The run stopped here, to wait for the answer."}
    if entry.error or entry.halted or entry.spent:
        return row
    answer = None if entry.result is None else as_text(entry.result)
    row["said"] = "Nobody was there." if answer is None else answer or "(nothing)"
    if not calls:
        return row
    names = ", ".join(name for name, _ in calls)
    if answer and (approves if is_approval else confirms)(answer):
        return row | {"decision": f"That is a yes to {names}."}
    return row | {"state": "refused", "decision": f"There was no yes, so {names} did not run."}


def _asked_in_an_old_cassette(entry: Entry) -> dict[str, Any]:
    """Rebuild the request. Before version 5, an approval was stored under its tool's name, and a turn under none."""
    about = entry.request.get("question", "")
    if entry.name and isinstance(about, dict):
        text = f"{entry.agent} wants to run {entry.name}[{as_text(about)}]"
        return {"kind": "approval", "text": text, "calls": [{"name": entry.name, "arguments": about}]}
    return {"text": ": ".join(map(as_text, about)) if isinstance(about, list) else about}


def _calls_in(asked: dict[str, Any]) -> list[tuple[str, Any]]:
    calls = asked["calls"] if isinstance(asked.get("calls"), list) else []
    return [(as_text(each.get("name")), each.get("arguments")) for each in calls if isinstance(each, dict)]
