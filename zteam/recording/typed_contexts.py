"""Making a context that was written down as data into the type that an agent names."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import MISSING, fields
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

from pydantic import BaseModel, PydanticUserError, TypeAdapter, ValidationError

from zteam.actions.parameters import signature_of
from zteam.agents.toolbox import with_inner_actions
from zteam.commons.context import context_type_in
from zteam.commons.errors import ConfigError
from zteam.commons.keys import describe_error
from zteam.recording.safe_contexts import HIDDEN, LEFT_OUT, texts_in
from zteam.runtime.members import Member, everyone_in


def context_type_of(member: Member) -> Any:
    """The type that a `context_type=` or a tool's `Context[...]` names, anywhere in the team, or else `Any`."""
    kinds = list(dict.fromkeys(each for each in _declared_types(member, set()) if each not in (None, Any)))
    classes = [each for each in kinds if isinstance(each, type)]
    # Tools may name a base class of the context, or a protocol.
    kinds = [each for each in kinds if not any(each in other.__mro__[1:] for other in classes)]
    return next((each for each in kinds if not getattr(each, "_is_protocol", False)), Any)


def context_from(given: Any, member: Member, place: str) -> Any:
    """The context for one run of the member. Plain data is copied into its type, and an object stays as it is."""
    if given is None:
        return None
    kind = context_type_of(member)
    try:
        return _rebuilt(kind, given)
    except Exception as error:  # the class's own code runs too
        why = describe_error(error)
        if isinstance(error, ValidationError):
            first = error.errors()[0]
            why = ": ".join(filter(None, [".".join(map(str, first["loc"])), first["msg"]]))
        raise ConfigError(f"{place}: its context is no {getattr(kind, '__name__', kind)}: {why}.") from None


def _declared_types(member: Any, seen: set[int]) -> Iterator[Any]:
    for agent in (each for each in everyone_in(member) if id(each) not in seen):
        seen.add(id(agent))
        yield getattr(agent, "context_type", None)
        for action in with_inner_actions(agent.actions, "act") if hasattr(agent, "prompt_gen") else ():
            yield from (context_type_in(each.annotation) for each in signature_of(action).contexts.values())
            yield from _declared_types(action.member, seen) if hasattr(action, "member") else ()


def _rebuilt(kind: Any, data: Any) -> Any:
    if _is_left_out(data):
        return None
    if _is_plain(data) and LEFT_OUT not in (texts := set(texts_in(data))):
        # Pydantic cannot describe a type that holds a connection, and a hidden value may break its field's rules.
        with suppress(PydanticUserError, *[ValidationError] * (HIDDEN in texts)):
            return TypeAdapter(kind).validate_json(json.dumps(data), by_name=True)
    if isinstance(data, dict) and (record := _record_in(kind)):
        return _field_by_field(record, data)
    if not _is_plain(data):
        return data
    if isinstance(data, list):
        item = get_args(kind)[0] if get_origin(kind) is list else Any
        return [_rebuilt(item, each) for each in data]
    return {name: _rebuilt(Any, each) for name, each in data.items()} if isinstance(data, dict) else data


def _field_by_field(kind: Any, data: dict[str, Any]) -> Any:
    """Build the record. A field that was left out gets its default, or else `None`."""
    hints: dict[str, Any] = {}
    with suppress(NameError):  # a connection's type is often imported only for type checkers
        hints = get_type_hints(kind)
    values = {name: _rebuilt(hints.get(name, Any), each) for name, each in data.items() if not _is_left_out(each)}
    gaps = data.keys() - values.keys()
    if issubclass(kind, BaseModel):
        required = {name for name, each in kind.model_fields.items() if each.is_required()}
        return kind.model_construct(**dict.fromkeys(gaps & required), **values)
    if hasattr(kind, "__dataclass_fields__"):
        required = {each.name for each in fields(kind) if each.default is each.default_factory is MISSING}
        computed = {each.name for each in fields(kind) if not each.init}
        given = dict.fromkeys(gaps & required) | values
        return kind(**{name: each for name, each in given.items() if name not in computed})
    if issubclass(kind, tuple):
        return kind(**dict.fromkeys(gaps), **values)
    made = object.__new__(kind)  # its __init__ may take other things than it keeps
    vars(made).update(dict.fromkeys(gaps), **values)
    return made


def _record_in(kind: Any) -> Any:
    """The class with named fields that a hint names, even as optional, or `None`."""
    if get_origin(kind) in (Union, UnionType):
        others = [each for each in get_args(kind) if each is not NoneType]
        return _record_in(others[0]) if len(others) == 1 else None
    is_class = isinstance(kind, type) and kind is not Any and kind.__module__ != "builtins"
    return kind if is_class and not issubclass(kind, Mapping) else None


def _is_left_out(data: Any) -> bool:
    return isinstance(data, str) and data == LEFT_OUT


def _is_plain(data: Any) -> bool:
    """Whether JSON would give it back as it is."""
    if type(data) is dict:
        return all(isinstance(name, str) and _is_plain(each) for name, each in data.items())
    return all(map(_is_plain, data)) if type(data) is list else type(data) in (str, int, float, bool, NoneType)
