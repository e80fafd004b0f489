"""A conversation that a server recorded, as the fields of a task, and its user's part when it runs live again."""

from collections import deque
from pathlib import Path
from typing import Any

from zteam.commons.errors import CassetteError, ConfigError
from zteam.commons.requests import Confirm, Request, confirms
from zteam.commons.results import ZTEAM_SOURCE, Message
from zteam.commons.text import as_text
from zteam.recording.format import FORMAT
from zteam.recording.turns import RecordedTurn, calls_as_data
from zteam.runtime.effects import SESSION

_HEADER_BYTES = 200


def is_cassette(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            header = file.readline(_HEADER_BYTES).decode("utf-8-sig", "replace")
        return header.lstrip().startswith("{") and f'"{FORMAT}"' in header
    except OSError:
        return False


def fields_in(path: Path, place: str) -> dict[str, Any]:
    """Those of a `Task`. Where the message answered a request, the task is the one that led to that."""
    try:
        turn = RecordedTurn.read(path) if path.exists() else None
    except CassetteError as error:
        raise ConfigError(f"{error}" if place == str(path) else f"{place}: {error}") from None
    if not turn:
        raise ConfigError(f"{place}: there is no cassette at {path}.")
    replies = [each.model_dump() for each in turn.input.replies]
    return {
        "text": turn.began.task,
        "history": _with_recalled_values(turn),
        "context": turn.input.context,
        "recorded": {"answer": turn.answer, "images": turn.images, "replies": replies},
    }


def _with_recalled_values(turn: RecordedTurn) -> list[Message]:
    """The history, with any values that `Seen` found only in its session's older turns, which are not there."""
    entries = (each for each in turn.recording.entries.values() if (each.kind, each.name) == (SESSION, "search"))
    values = dict.fromkeys(as_text(turn.recording.whole(each).request.get("value")) for each in entries if each.result)
    return [Message(ZTEAM_SOURCE, f"From earlier turns: {', '.join(values)}")] * bool(values) + turn.history


class RecordedUser:
    """Answers questions as the user did, in order, and refuses what they refused. `confirm` decides all else.

    Their yes is not given again: it was for that day's data, and an evaluation runs the real tools.
    """

    def __init__(self, replies: list[dict[str, Any]], confirm: Confirm) -> None:
        self._refusals = [each for each in replies if each["kind"] == "confirmation" and not confirms(each["answer"])]
        self._answers = {
            kind: deque(each["answer"] for each in replies if each["kind"] == kind) for kind in ("question", "turn")
        }
        self._confirm = confirm

    def __call__(self, request: Request) -> Any:
        if answers := self._answers.get(request.kind):
            return answers.popleft()
        for each in self._refusals:
            if each["calls"] == calls_as_data(request.calls):
                self._refusals.remove(each)
                return each["answer"]
        if callable(self._confirm):
            return self._confirm(request)
        return True if request.calls else None
