"""The earlier turns of a conversation."""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from zteam.commons.changes import MARK, Change, changes_for_a_model, split_account
from zteam.commons.earlier_images import carrying, readable_images
from zteam.commons.errors import ConfigError
from zteam.commons.holders import with_holders
from zteam.commons.keys import scrub
from zteam.commons.requests import WAITING, confirms
from zteam.commons.results import TASK_SOURCE, ZTEAM_SOURCE, Message, Result, undoing_of
from zteam.commons.text import as_data, as_text, clip

if TYPE_CHECKING:
    from zteam.commons.steps import Step

SYSTEM_SOURCE = "system"
_NO_AGENTS = ("", SYSTEM_SOURCE, TASK_SOURCE, ZTEAM_SOURCE)
_SUMMARY = "summary"
_LONGEST_RESULT = 30_000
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


def calls_that_worked(steps: "Iterable[Step]") -> list[PastCall]:
    """For a later turn. A model would copy the others."""
    worked = (each for each in steps if not each.error and each.call.name not in ("Think", "Plan", "Finish"))
    return [
        PastCall(each.call.name, as_data(each.call.arguments), as_kept(each.result), each.thought) for each in worked
    ]


def as_kept(result: Any) -> str:
    return clip(scrub(as_text(result)), _LONGEST_RESULT)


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


def summary_message(text: str) -> Message:
    return Message(ZTEAM_SOURCE, text, True, _SUMMARY)


def is_summary(message: Message) -> bool:
    return (message.source, message.stop_reason) == (ZTEAM_SOURCE, _SUMMARY)


def given_in(messages: Sequence[Message]) -> list[Any]:
    """What was said and found in these messages, but for a request or a summary, where a model may have guessed."""
    said = (each for each in messages if not (is_request(each) or is_summary(each)))
    made = [change.result for each in messages for change in changes_in(each) if change.status == "done"]
    return [*([each.content, *(call.result for call in calls_of(each))] for each in said), *made]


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
                (said,) = with_holders([said], assistant, lambda name: name not in _NO_AGENTS)
                assistant = said.source
                messages += with_account_apart(said)
                calls = []
            case {"role": "user" | "system" | "developer" as role}:
                messages += [Worked(assistant, "...", calls=calls)] * bool(calls)
                text = carrying(_text(each), readable_images(_image_urls(each)))
                messages.append(Message(TASK_SOURCE if role == "user" else SYSTEM_SOURCE, text))
                calls = []
            case _:
                raise ConfigError(
                    'history is an earlier Result, or a list of Message or of dicts with "role" and "content".'
                )
    return messages + [Worked(assistant, "...", calls=calls)] * bool(calls)


def _text(message: Mapping[str, Any]) -> str:
    content = message.get("content") or ""
    if not isinstance(content, list):
        return as_text(content)
    parts = (each if isinstance(each, Mapping) else {"text": each} for each in content)
    return "\n".join(
        as_text(each.get("text") or each.get("refusal") or IMAGE_NOTE * ("image_url" in each)) for each in parts
    )


def _image_urls(message: Mapping[str, Any]) -> list[str]:
    parts = content if isinstance(content := message.get("content"), list) else ()
    given = (each.get("image_url") for each in parts if isinstance(each, Mapping))
    return [as_text(each.get("url") if isinstance(each, Mapping) else each) for each in given if each]


def _arguments(function: Mapping[str, Any]) -> dict[str, Any]:
    arguments = function.get("arguments")
    with suppress(ValueError, TypeError, RecursionError):
        arguments = json.loads(arguments or "")
    return arguments if isinstance(arguments, dict) else {}
