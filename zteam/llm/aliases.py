"""Stand-ins for the names and ids that providers refuse."""

import re
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import count
from typing import Any

from zteam.commons.chat import ChatMessage
from zteam.llm import facts

_NO_SCHEMAS = ("const", "default", "enum", "example", "examples")  # keywords that hold values


@lru_cache(maxsize=4096)
def wire_name(name: str) -> str:
    """The name itself if every provider takes it, or else an alias that is the same in every process."""
    if re.fullmatch(facts.PORTABLE_NAME, name):
        return name
    words = re.findall("[A-Za-z0-9]+", name)
    readable = "_".join(words if words and words[0][0].isalpha() else ["tool", *words])[:50]
    return f"{readable}_{zlib.crc32(name.encode(errors='replace')):08x}"


def parameter_aliases(schema: Any) -> dict[str, str]:
    """The alias of each parameter that needs one, at any depth, by its name."""
    aliases: dict[str, str] = {}
    _with_aliases(schema, aliases)
    return aliases


def with_aliased_parameters(schema: dict[str, Any]) -> dict[str, Any]:
    """The schema with those aliases. Each description starts with the real name, which is what says what it is."""
    return dict(_with_aliases(schema, {}))


def _with_aliases(schema: Any, aliases: dict[str, str]) -> Any:
    if isinstance(schema, list):
        return [_with_aliases(each, aliases) for each in schema]
    if not isinstance(schema, dict):
        return schema
    written = {}
    for keyword, value in schema.items():
        if keyword == "properties" and isinstance(value, dict):
            aliases |= {name: wire_name(name) for name in value if wire_name(name) != name}
            value = {wire_name(name): _described(name, _with_aliases(each, aliases)) for name, each in value.items()}
        elif keyword == "required" and isinstance(value, list):
            value = [wire_name(str(name)) for name in value]
        elif keyword not in _NO_SCHEMAS:
            value = _with_aliases(value, aliases)
        written[keyword] = value
    return written


def _described(name: str, schema: Any) -> Any:
    if wire_name(name) == name:
        return schema
    schema = schema if isinstance(schema, dict) else {}
    return schema | {"description": f"{name}: {schema.get('description', '')}".removesuffix(": ")}


def with_keys_renamed(value: Any, names: Mapping[str, str]) -> Any:
    """A call's arguments with these keys replaced, at any depth."""
    if names and isinstance(value, dict):
        return {names.get(key, key): with_keys_renamed(each, names) for key, each in value.items()}
    return [with_keys_renamed(each, names) for each in value] if names and isinstance(value, list) else value


def with_portable_ids(
    messages: Sequence[ChatMessage], needs_them: Callable[[ChatMessage], bool] = lambda _: True
) -> Iterator[ChatMessage]:
    """The conversation with its calls numbered in a form that every provider takes, and each result beside its call."""
    numbers, ids = count(), dict[str, str]()
    for message in messages:
        if message.calls:
            ids = {each.id: facts.PORTABLE_ID.format(next(numbers)) for each in message.calls if needs_them(message)}
        calls = tuple(replace(each, id=ids.get(each.id, each.id)) for each in message.calls)
        yield replace(message, calls=calls, call_id=ids.get(message.call_id, message.call_id)) if ids else message
