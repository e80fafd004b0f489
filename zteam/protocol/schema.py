"""An agent's reply as a JSON Schema, for servers that enforce those but not grammars."""

from collections.abc import Sequence
from typing import Any

from zteam.actions.base import BaseAction
from zteam.actions.inner import INNER_ACT_KEY, INNER_ACTIONS, ThinkAct
from zteam.actions.parameters import signature_of


def reply_schema(actions: Sequence[BaseAction]) -> dict[str, Any]:
    thought = {"thought": {"type": "string", "maxLength": 400}} if ThinkAct in actions else {}
    calls = [
        _object(thought | {"action": {"const": each.action_name}, "arguments": _arguments(each)})
        for each in actions
        if each is not ThinkAct
    ]
    return {"anyOf": calls}


def choice_schema(choices: Sequence[str]) -> dict[str, Any]:
    return _object({"choice": {"enum": list(choices)}})


def _arguments(action: BaseAction) -> dict[str, Any]:
    signature = signature_of(action)
    if action in INNER_ACTIONS:
        return _object({INNER_ACT_KEY: {"type": "string", "minLength": 1}})
    if signature.takes_others:
        return {"type": "object"}
    parameters = signature.parameters.values()
    # A parameter's own definitions would not resolve from here, so such a value is left free.
    properties: dict[str, Any] = {
        each.name: {} if "$defs" in each.schema else _portable(each.schema) for each in parameters
    }
    required = [each.name for each in parameters if each.required]
    return _object(properties) | {"required": [] if signature.guessed else required}


def _portable(schema: Any) -> Any:
    """Servers support little of regular expressions, and some fail on the rest."""
    if isinstance(schema, list):
        return list(map(_portable, schema))
    if not isinstance(schema, dict):
        return schema
    return {
        name: _portable(value) for name, value in schema.items() if not (name == "pattern" and isinstance(value, str))
    }


def _object(properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}
