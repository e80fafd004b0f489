"""Which tools a model's code may call, and how each looks to it as a Python function."""

import builtins
import keyword
import unicodedata
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import Any, get_type_hints

from pydantic import TypeAdapter

from zteam.actions.ask_user import AskUser
from zteam.actions.base import BaseAction
from zteam.actions.call import CallAct
from zteam.actions.inner import INNER_NAMES
from zteam.actions.parameters import BadArguments, Parameter, signature_of
from zteam.actions.schemas import inlined
from zteam.commons.errors import ConfigError

_TYPES = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"}
_TYPES |= {"array": "list", "object": "dict"}


def why_not_for_code(tool: BaseAction) -> str | None:
    """What keeps code from calling a tool. Code runs unattended, so that is whatever may need a person."""
    if getattr(tool, "changes", None):
        return "it is a change"
    if getattr(tool, "needs_approval", False) or getattr(tool, "approve_if", None):
        return "it may need approval"
    if isinstance(tool, CallAct):
        return "it is an agent"
    if isinstance(tool, AskUser) or tool.action_name in INNER_NAMES:
        return "it is a step of the agent's own"
    return None


def by_function_name(tools: Iterable[BaseAction]) -> dict[str, BaseAction]:
    named = [(_function_name(each), each) for each in tools]
    for name, count in Counter(name for name, _ in named).items():
        if count > 1:
            raise ConfigError(f"Python has {count} tools that its code would call {name}. Give each its own name.")
    return dict(named)


def show_function(name: str, tool: BaseAction) -> str:
    """Its signature, with what the user wrote about it as a comment."""
    parameters = _parameters(tool)
    slots = [_slot(alias, each) for alias, each in parameters.items()] + ["**others"] * signature_of(tool).takes_others
    returned = _type_of(_result_shape(tool))
    notes = [
        tool.action_desc,
        *(f"{alias}: {each.description}" for alias, each in parameters.items() if each.description),
    ]
    about = " ".join("; ".join(each.rstrip(".") for each in notes if each).split())
    return f"{name}({', '.join(slots)})" + f" -> {returned}" * bool(returned) + f"  # {about}" * bool(about)


def function_key(tool: BaseAction) -> list[Any]:
    """What the user wrote about it, for a cassette to compare."""
    parameters = signature_of(tool).parameters.values()
    return [tool.action_name, tool.action_desc, {each.name: [each.required, each.description] for each in parameters}]


def named_arguments(tool: BaseAction, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
    """The arguments of a call in code, by the tool's own names for them."""
    parameters = _parameters(tool)
    if len(args) > len(parameters):
        raise BadArguments(f"it takes {len(parameters)} arguments, and was given {len(args)}")
    named = {each.name: value for each, value in zip(parameters.values(), args, strict=False)}
    for alias, value in kwargs.items():
        name = parameters[alias].name if alias in parameters else alias
        if name in named:
            raise BadArguments(f'"{alias}" was given twice')
        named[name] = value
    return named


def returns_text(tool: BaseAction) -> bool:
    return _result_hint(tool) is str


def _function_name(tool: BaseAction) -> str:
    name = _identifier(tool.action_name)
    return f"{name}_" if hasattr(builtins, name) else name  # in the sandbox, a builtin would win


def _identifier(name: str) -> str:
    name = "".join(each if f"_{each}".isidentifier() else "_" for each in unicodedata.normalize("NFKC", name))
    return f"{name}_" if keyword.iskeyword(name) else name if name.isidentifier() else f"_{name}"


def _parameters(tool: BaseAction) -> dict[str, Parameter]:
    """By their names in code, with the required ones first."""
    own, found = signature_of(tool).parameters, dict[str, Parameter]()
    for each in sorted(own.values(), key=lambda each: not each.required):
        alias = _identifier(each.name)
        while alias in found or (alias != each.name and alias in own):
            alias += "_"
        found[alias] = each
    return found


def _slot(alias: str, parameter: Parameter) -> str:
    kind = _type_of(parameter.shape)
    slot = f"{alias}: {kind}" if kind else alias
    if parameter.required:
        return slot
    return f"{slot} = {repr(parameter.default) if type(parameter.default) in (str, int, float, bool) else '...'}"


def _result_hint(tool: BaseAction) -> Any:
    function = getattr(tool, "__wrapped__", tool.__call__)
    with suppress(Exception):
        return get_type_hints(function.func if isinstance(function, partial) else function)["return"]
    return Any


def _result_shape(tool: BaseAction) -> dict[str, Any]:
    with suppress(Exception):  # any type that pydantic does not know
        return inlined(TypeAdapter(_result_hint(tool)).json_schema(mode="serialization"))
    return {}


def _type_of(shape: dict[str, Any]) -> str:
    match shape:
        case {"enum": list(values)}:
            return " | ".join(map(repr, values))
        case {"const": value}:
            return repr(value)
        case {"anyOf": list(options)}:
            return " | ".join(dict.fromkeys(_type_of(each) or "Any" for each in options))
        case {"items": dict(items)} if item := _type_of(items):
            return f"list[{item}]"
        case {"properties": dict(properties)} if properties:
            return "{" + ", ".join(f"{name!r}: {_type_of(each) or 'Any'}" for name, each in properties.items()) + "}"
        case {"type": "string", "format": str(form)}:
            return f"str ({form})"
    return _TYPES.get(str(shape.get("type")), "")
