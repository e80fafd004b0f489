"""A run's progress and answer, in the shapes of a chat completion."""

import time
import uuid
from typing import Any

from zteam.actions.inner import DEF_INNER_ACT_OBS, INNER_ACT_KEY, INNER_NAMES, FinishAct
from zteam.commons.events import ActionTaken, AgentFinished, Event, Observed
from zteam.commons.keys import scrub, scrubbed_json
from zteam.commons.results import Result
from zteam.commons.tasks import AgentAct
from zteam.commons.text import as_text, clip
from zteam.protocol import format_action

_LONGEST_PROGRESS = 1000


class Completion:
    def __init__(self, model: str) -> None:
        self._head = {"id": f"chatcmpl-{uuid.uuid4().hex}", "created": int(time.time()), "model": model}

    def whole(self, result: Result) -> dict[str, Any]:
        choice = {"index": 0, "message": {"role": "assistant", "content": result.answer}, "finish_reason": "stop"}
        return {**self._head, "object": "chat.completion", "choices": [choice], "usage": _usage(result)}

    def delta(self, finish_reason: str | None = None, **delta: str) -> bytes:
        return self._chunk(choices=[{"index": 0, "delta": delta, "finish_reason": finish_reason}])

    def usage(self, result: Result) -> bytes:
        return self._chunk(choices=[], usage=_usage(result))

    def _chunk(self, **fields: Any) -> bytes:
        return server_event({**self._head, "object": "chat.completion.chunk", **fields})


def to_json(data: Any) -> bytes:
    # Escaped, because some clients split a stream at Unicode's other line breaks.
    return scrubbed_json(data, ensure_ascii=True).encode()


def server_event(data: Any) -> bytes:
    return b"data: " + to_json(data) + b"\n\n"


def progress(event: Event) -> str:
    """A line of reasoning content, or nothing."""
    match event:
        case ActionTaken(name=name, params=params) if name in INNER_NAMES and name != FinishAct.action_name:
            line = f"thinks: {as_text(params.get(INNER_ACT_KEY, ''))}"
        case ActionTaken(name=name, params=params) if name and name not in INNER_NAMES:
            line = f"calls: {format_action(AgentAct(name=name, params=params))}"
        case Observed(name=name, observation=seen) if name not in INNER_NAMES and seen is not DEF_INNER_ACT_OBS:
            line = f"sees: {seen}"
        case AgentFinished(message=message) if event.depth:
            line = f"{'answers' if message.completed else 'stopped'}: {message.content}"
        case _:
            return ""
    return f"{event.source} {clip(scrub(line), _LONGEST_PROGRESS)}\n\n"


def _usage(result: Result) -> dict[str, int]:
    usage = result.usage
    return {"prompt_tokens": usage.input_tokens, "completion_tokens": usage.output_tokens, "total_tokens": usage.tokens}
