"""What a run knew of its conversation: the turns that its session held, and what a server gave it."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from zteam.commons import history
from zteam.commons.briefing import quote
from zteam.commons.results import TASK_SOURCE, Message
from zteam.commons.text import as_text
from zteam.recording.format import Entry
from zteam.recording.turns import RecordedTurn

_SESSION_CALLS = {
    "read": "Read the session",
    "end": "Saved the turn",
    "search": "Searched the session",
    "note": "Added a note to the session",
    "withdraw": "Withdrew the request",
}


def describe_session_call(entry: Entry) -> dict[str, Any]:
    """Give the fields of its row, with the turns that were read as a conversation."""
    row = {"name": _SESSION_CALLS.get(entry.name, entry.name), "arguments": as_text(entry.request)}
    if entry.name == "read":
        with suppress(TypeError, ValueError, LookupError, AttributeError):  # odd data is shown as it is stored
            turns = entry.result["turns"] if isinstance(entry.result, dict) else entry.result
            return row | {"history": _quoted(history.from_data(each) for turn in turns for each in turn)}
    return row | {"result": "" if entry.result is None else as_text(entry.result)}


def describe_served_turn(turn: RecordedTurn) -> dict[str, Any]:
    """Give the fields that a server's cassette adds to its first agent: the earlier messages, and the context."""
    earlier, context = turn.history, turn.input.context
    row = {"context": "" if context is None else as_text(context)}
    if turn.began.task != turn.input.sent.task or turn.exchanges:  # the message answers a request
        earlier = [*earlier, Message(TASK_SOURCE, turn.began.task), *turn.exchanges[:-1]]
        row["resumed"] = turn.began.task
    if turn.input.cut_short:
        row["problem"] = f"It did not finish: {turn.input.cut_short[1]}."
    return row | {"history": _quoted(earlier)}


def _quoted(messages: Iterable[Message]) -> str:
    return "\n\n".join(map(quote, messages))
