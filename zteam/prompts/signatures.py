"""Showing an action to a model as the call that it should write."""

import json
from collections.abc import Iterable
from typing import Any

from zteam.actions.base import BaseAction
from zteam.actions.inner import INNER_NAMES
from zteam.actions.parameters import Parameter, signature_of
from zteam.commons.replay_keys import PromptText
from zteam.prompts.wording import Wording

_DEEPEST_TYPE = 4
_MOST_TOOLS_SHOWN = 8
_FORMS = {"date": "YYYY-MM-DD", "time": "HH:MM", "date-time": "YYYY-MM-DDTHH:MM"}


def show_action(action: BaseAction) -> str:
    slots = ", ".join(f'"{each.name}": <{_slot(each)}>' for each in signature_of(action).parameters.values())
    return f"- {action.action_name}[{{{slots}}}] {action.action_desc}".rstrip()


def with_tools(description: str, actions: Iterable[BaseAction], words: Wording) -> str:
    """A member's description, with what its tools take: its manager must know what to find out first."""
    own = [each for each in actions if each.action_name not in INNER_NAMES]
    if not 0 < len(own) <= _MOST_TOOLS_SHOWN:
        return description
    tools = ", ".join(f"{each.action_name}({', '.join(signature_of(each).parameters)})" for each in own)
    return PromptText(description + words.member_tools.format(tools=tools), description)


def action_key(action: BaseAction) -> dict[str, Any]:
    """What the user wrote about an action. It leaves out the JSON Schema, which varies with pydantic's version."""
    signature = signature_of(action)
    parameters = {
        each.name: [_type_name(each.schema, each.schema), each.required, each.description]
        for each in (signature.compared or signature.parameters).values()
    }
    return {"name": action.action_name, "description": action.action_desc, "parameters": parameters}


def _slot(parameter: Parameter) -> str:
    kind = _shown_type(parameter.shape)
    if not parameter.required:
        kind = f"optional {kind}".rstrip()
    return ": ".join(filter(None, (kind, parameter.description.rstrip(".")))) or "value"


def _shown_type(schema: dict[str, Any]) -> str:
    match schema:
        case {"anyOf": list(options)}:
            return " or ".join(filter(None, (_shown_type(each) for each in options if each.get("type") != "null")))
        case {"items": dict(items)} if item := _shown_type(items):
            return f"list of {item}"
        case {"properties": dict(properties)} if properties:
            return "{" + ", ".join(f'"{name}": {_shown_field(each)}' for name, each in properties.items()) + "}"
        case {"format": str(name)} if name in _FORMS:
            return f"{name} as {_FORMS[name]}"
    return _type_name(schema, schema)


def _shown_field(schema: dict[str, Any]) -> str:
    about = " ".join(str(schema.get("description", "")).split()).rstrip(".")
    return (_shown_type(schema) or "value") + (f" ({about})" if about else "")


def _type_name(schema: Any, root: dict[str, Any], depth: int = 0) -> str:
    """Cassettes compare this, so it must never change."""

    def inner(part: Any) -> str:
        return _type_name(part, root, depth + 1) if depth < _DEEPEST_TYPE else ""

    match schema:
        case {"$ref": str(reference)}:
            return inner(root.get("$defs", {}).get(reference.rpartition("/")[2]))
        case {"enum": list(values)}:
            return " or ".join(json.dumps(value, ensure_ascii=False) for value in values)
        case {"const": value}:
            return json.dumps(value, ensure_ascii=False)
        case {"anyOf": list(options)}:
            return " or ".join(filter(None, (inner(option) for option in options if option != {"type": "null"})))
        case {"type": "array", "items": items} if inner(items):
            return f"list of {inner(items)}"
        case {"properties": dict(properties)} if properties:
            return "{" + ", ".join(f'"{name}": {inner(part) or "value"}' for name, part in properties.items()) + "}"
        case {"format": str(name)} | {"type": str(name)}:
            return name
    return ""
