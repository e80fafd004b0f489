"""The earlier turns of a conversation."""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from zteam.commons.changes import MARK, Change, changes_for_a_model, split_account
from zteam.commons.errors import ConfigError
from zteam.commons.requests import WAITING, confirms
from zteam.commons.results import TASK_SOURCE, ZTEAM_SOURCE, Message, Result, undoing_of
from zteam.commons.text import as_text, clip_to_tokens, estimate_tokens

SYSTEM_SOURCE = "system"
IMAGE_NOTE = "[An image was here.]"

History = Result[Any] | Iterable[Message | Mapping[str, Any]] | None


@dataclass(frozen=True, slots=True)
class PastCall:
    name: str
    arguments: dict[str, Any]
    result: str
    thought: str = ""


@dataclass(frozen=True, slots=True)
class Worked(Message):
    """A message, with its agent's calls that worked. A turn's last has all its changes too."""

    calls: Sequence[PastCall] = ()
    changes: Sequence[Change] = ()


def calls_of(message: Message) -> Sequence[PastCall]:
    return message.calls if isinstance(message, Worked) else ()


def changes_in(message: Message) -> Sequence[Change]:
    return message.changes if isinstance(message, Worked) else ()


def changes_told(message: Message) -> list[Message]:
    """What tells a later turn of the message's changes: one more message, or none."""
    shown = {(each.name, each.result) for each in calls_of(message)}
    changes = [each for each in changes_in(message) if (each.call.name, as_text(each.result)) not in shown]
    return [Message(ZTEAM_SOURCE, changes_for_a_model(changes))] if changes else []


def with_account_apart(message: Message) -> list[Message]:
    """An answer that came back with zteam's lines, as two messages. Or a model would take to writing such lines."""
    answer, account = split_account(message.content)
    return [replace(message, content=answer), note_of(account)] if account else [message]


def note_of(account: str) -> Message:
    """zteam's lines as a message for later turns."""
    return Message(ZTEAM_SOURCE, account.replace(f"{MARK} ", ""))


def request_message(text: str) -> Message:
    return Message(ZTEAM_SOURCE, text, False, WAITING)


def is_request(message: Message) -> bool:
    return (message.source, message.stop_reason) == (ZTEAM_SOURCE, WAITING)


def without_confirmations(messages: Sequence[Message]) -> list[Message]:
    """Without each request that got a yes, and that yes. The calls that follow them say the same, and are shorter."""
    kept: list[Message] = []
    for each in messages:
        is_confirmation = kept and is_request(kept[-1]) and kept[-1].content.startswith(MARK)
        if is_confirmation and confirms(each.content) and not changes_in(kept[-1]):
            kept.pop()
        else:
            kept.append(each)
    return [replace(each, content=each.content.replace(f"{MARK} ", "")) if is_request(each) else each for each in kept]


def with_changes(messages: Sequence[Message], assistant: str, changes: Sequence[Change]) -> list[Message]:
    """A conversation whose last turn made these changes, whether or not it has an answer."""
    if not changes:
        return list(messages)
    *earlier, last = [*messages, Message(assistant, "...", False)] if messages[-1].source == TASK_SOURCE else messages
    return [
        *earlier,
        Worked(last.source, last.content, last.completed, last.stop_reason, last.usage, calls_of(last), changes),
    ]


def to_data(message: Message) -> dict[str, Any]:
    data = {name: getattr(message, name) for name in ("source", "content", "completed", "stop_reason")}
    calls = [{name: getattr(each, name) for name in PastCall.__dataclass_fields__} for each in calls_of(message)]
    more = {"calls": calls, "changes": [each.to_data() for each in changes_in(message)]}
    return data | {name: value for name, value in more.items() if value}


def from_data(data: dict[str, Any]) -> Message:
    calls = [PastCall(**each) for each in data.get("calls", ())]
    changes = [Change.from_data(each) for each in data.get("changes", ())]
    return replace(Worked(**data), calls=calls, changes=changes) if calls or changes else Message(**data)


def as_messages(history: History, assistant: str) -> list[Message]:
    """In OpenAI's form, the assistant's messages are those of the agent with this name."""
    if isinstance(history, Result):
        undone = getattr(undoing_of(history), "undone", "")
        return with_changes(history.messages, assistant, history.changes) + [note_of(undone)] * bool(undone)
    messages: list[Message] = []
    calls: list[PastCall] = []
    asked: dict[Any, Any] = {}
    for each in history or ():
        match each:
            case Message():
                messages.append(each)
            case {"role": "assistant", "tool_calls": [_, *_] as listed}:
                asked = {call.get("id"): call.get("function") or {} for call in listed}
            case {"role": "tool" | "function"}:
                function = asked.get(each.get("tool_call_id"), each)
                calls.append(PastCall(function.get("name") or "tool", _arguments(function), _text(each)))
            case {"role": "assistant"}:
                said = Worked(assistant, _text(each), calls=calls) if calls else Message(assistant, _text(each))
                messages += with_account_apart(said)
                calls = []
            case {"role": "user" | "system" | "developer" as role}:
                messages += [Worked(assistant, "...", calls=calls)] * bool(calls)
                messages.append(Message(TASK_SOURCE if role == "user" else SYSTEM_SOURCE, _text(each)))
                calls = []
            case _:
                raise ConfigError(
                    'history is an earlier Result, or a list of Message or of dicts with "role" and "content".'
                )
    return messages + [Worked(assistant, "...", calls=calls)] * bool(calls)


def latest_turns(messages: Sequence[Message], tokens: int) -> list[Message]:
    """Without the oldest whole turns. A system message stays, and so does the last turn, shortened if need be."""
    turns: list[list[Message]] = []
    for each in messages:
        if each.source != SYSTEM_SOURCE:
            goes_on = turns and turns[-1][0].source == TASK_SOURCE and each.source != TASK_SOURCE
            turns[-1].append(each) if goes_on else turns.append([each])
    sizes = [sum(map(_size, turn)) for turn in turns]
    if sum(sizes) <= tokens:
        return list(messages)
    # A quarter goes at a time, so that a server's cache of the prefix lasts for several turns.
    stride = max(tokens // 4, 1)
    to_drop, first = -(-(sum(sizes) - tokens) // stride) * stride, 0
    while to_drop > 0 and first < len(turns) - 1:
        to_drop, first = to_drop - sizes[first], first + 1
    kept = [each for turn in turns[first:] for each in turn]
    if sizes[-1] > tokens:
        kept = [_shortened(each, tokens // len(kept)) for each in kept]
    return [*(each for each in messages if each.source == SYSTEM_SOURCE), *kept]


def _size(message: Message) -> int:
    calls = (f"{each.thought}{each.name}{as_text(each.arguments)}{each.result}" for each in calls_of(message))
    return sum(
        map(
            estimate_tokens,
            [message.source + message.content, *calls, *(each.content for each in changes_told(message))],
        )
    )


def _shortened(message: Message, tokens: int) -> Message:
    if not isinstance(message, Worked):
        return replace(message, content=clip_to_tokens(message.content, tokens))
    last = message.calls[-3:]
    calls = [replace(each, result=clip_to_tokens(each.result, tokens // len(last))) for each in last]
    return replace(message, content=clip_to_tokens(message.content, tokens // 2), calls=calls)


def _text(message: Mapping[str, Any]) -> str:
    content = message.get("content") or ""
    if not isinstance(content, list):
        return as_text(content)
    parts = (each if isinstance(each, Mapping) else {"text": each} for each in content)
    return "\n".join(
        as_text(each.get("text") or each.get("refusal") or IMAGE_NOTE * ("image_url" in each)) for each in parts
    )


def _arguments(function: Mapping[str, Any]) -> dict[str, Any]:
    arguments = function.get("arguments")
    with suppress(ValueError, TypeError, RecursionError):
        arguments = json.loads(arguments or "")
    return arguments if isinstance(arguments, dict) else {}
