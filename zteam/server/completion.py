"""A run's progress and answer, in the shapes of a chat completion."""

import time
import uuid
from collections.abc import Sequence
from typing import Any

from starlette.responses import Response

from zteam.commons.changes import Change, Relay, with_account
from zteam.commons.events import AnswerToken, Event
from zteam.commons.keys import scrubbed_json
from zteam.commons.results import Result
from zteam.server.watching import progress_in


class Completion:
    def __init__(self, model: str, shows_results: bool) -> None:
        self._shows_results = shows_results
        self.id = f"chatcmpl-{uuid.uuid4().hex}"
        self._head = {"id": self.id, "created": int(time.time()), "model": model}
        self.run: dict[str, Any] = {}  # its changes and any request, and its id and status if it is stored
        self.is_stored = False
        self.handoff = ""  # the line that tells who has the conversation now, if that has changed
        self._relay = Relay()

    def tell_of(self, changes: Sequence[Change], account: str) -> None:
        if changes or account:
            self.run |= {"changes": changes_as_data(changes, self._shows_results), "account": account}

    def whole(self, result: Result) -> dict[str, Any]:
        message = {"role": "assistant", "content": self._content_of(result)}
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        return {
            **self._head,
            "object": "chat.completion",
            "choices": [choice],
            "usage": _usage(result),
            **self._stored(),
        }

    def delta(self, finish_reason: str | None = None, **delta: str) -> bytes:
        return self._chunk(choices=[{"index": 0, "delta": delta, "finish_reason": finish_reason}])

    def news_of(self, event: Event) -> dict[str, str]:
        """The delta that tells a client of the event, if any does."""
        if isinstance(event, AnswerToken):
            return {"content": piece} if (piece := self._relay.piece(event.text)) else {}
        return {"reasoning_content": line} if self._shows_results and (line := progress_in(event)) else {}

    def ending(self, result: Result, with_usage: bool) -> bytes:
        usage = self._chunk(choices=[], usage=_usage(result)) if with_usage else b""
        rest = self._relay.rest(self._content_of(result))
        return (self.delta(content=rest) if rest else b"") + self.delta("stop") + usage

    def _content_of(self, result: Result) -> str:
        """The answer and zteam's lines. A typed answer stays JSON."""
        if result.request and result.request.is_for_the_user:
            return result.answer or ""
        lines = "\n".join(filter(None, [result.account, self.handoff]))
        return with_account(result.answer or "", lines if result.output is None else "")

    def _stored(self) -> dict[str, Any]:
        return {"zteam": self.run} if self.run else {}

    def _chunk(self, **fields: Any) -> bytes:
        return server_event({**self._head, "object": "chat.completion.chunk", **fields, **self._stored()})


def changes_as_data(changes: Sequence[Change], with_results: bool) -> list[dict[str, Any]]:
    return [
        {name: value for name, value in each.to_data().items() if with_results or name != "result"} for each in changes
    ]


def to_json(data: Any) -> bytes:
    # Escaped, because some clients split a stream at Unicode's other line breaks.
    return scrubbed_json(data, ensure_ascii=True).encode()


def server_event(data: Any) -> bytes:
    return b"data: " + to_json(data) + b"\n\n"


def json_response(data: Any, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(to_json(data), status, headers, "application/json")


def _usage(result: Result) -> dict[str, int]:
    usage = result.usage
    return {"prompt_tokens": usage.input_tokens, "completion_tokens": usage.output_tokens, "total_tokens": usage.tokens}
