"""Reading a task's `history`, in the forms that people have it."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from zteam.commons import history
from zteam.commons.errors import ConfigError
from zteam.commons.results import Message, Result
from zteam.recording.turns import messages_as_data

_ASSISTANT = "assistant"  # until it is known which agent does the task
_EXAMPLE = '{"role": "user", "content": "..."}'


def read_history(given: Any, place: str) -> list[Message]:
    """From a result, or a list or its JSON: of messages, of dicts as OpenAI or zteam writes them, or of pairs."""
    if isinstance(given, str):
        try:
            given = json.loads(given) if given.strip() else None
        except (ValueError, RecursionError):
            raise _not_a_list(place) from None
    if given is None:
        return []
    if not isinstance(given, Result | list | tuple):
        raise _not_a_list(place)
    items = given if isinstance(given, Result) else list(_checked(given, place))
    # As they will be stored, so that no waiting run or typed answer comes along.
    stored = json.loads(json.dumps(messages_as_data(history.as_messages(items, _ASSISTANT))))
    return list(map(history.from_data, stored))


def as_said_by(name: str, messages: Sequence[Message]) -> list[Message]:
    """The messages, with the assistant's as those of the agent with this name."""
    return [replace(each, source=name) if each.source == _ASSISTANT else each for each in messages]


def _checked(items: Sequence[Any], place: str) -> Iterator[Any]:
    for number, item in enumerate(items, 1):
        try:
            history.as_messages(found := _messages_in(item), _ASSISTANT)
        except (ConfigError, TypeError, LookupError, AttributeError):
            raise ConfigError(
                f"{place}: message {number} of its history is not one such as {_EXAMPLE}. "
                "A role is user, assistant, system or tool."
            ) from None
        yield from found


def _messages_in(item: Any) -> list[Any]:
    match item:
        case Message():
            return [item]
        case [str(asked), str(answered)]:
            return [{"role": "user", "content": asked}, {"role": _ASSISTANT, "content": answered}]
        case {"source": str(), "content": str()} if "role" not in item:
            return [history.from_data(dict(item))]
        case Mapping() if "content" in item or "tool_calls" in item:
            return [item]
    raise TypeError(item)


def _not_a_list(place: str) -> ConfigError:
    return ConfigError(
        f"{place}: its history is not a JSON list such as [{_EXAMPLE}]. If the field holds something else, rename it."
    )
