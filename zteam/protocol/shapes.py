"""The syntax of the replies to a prompt. A shape admits every action and any answer."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from zteam.actions.base import BaseAction
from zteam.actions.inner import INNER_ACT_KEY, INNER_ACTIONS, FinishAct, ThinkAct
from zteam.actions.parameters import signature_of
from zteam.commons.chat import ToolSpec
from zteam.commons.tasks import AgentAct
from zteam.commons.text import as_text, estimate_tokens
from zteam.protocol.formatting import format_reply
from zteam.protocol.grammar import choice_grammar, reply_grammar


@dataclass(frozen=True)
class ActionShape:
    actions: Sequence[BaseAction]
    needs_thought: bool = True  # of an agent that has Think
    # Those that a model is shown, in a native request or in another. It may still call the rest.
    offered: Callable[[bool], Sequence[BaseAction]] | None = None

    json_form = 'Write each reply as one JSON object: {"thought": ..., "action": its name, "arguments": {...}}'

    @cached_property
    def grammar(self) -> str:
        return reply_grammar(self.shown(native=False), self.needs_thought, self._unshown_names)

    @cached_property
    def schema(self) -> dict[str, Any]:
        thought = {"thought": {"type": "string", "maxLength": 400}} if ThinkAct in self.actions else {}
        offered = (each for each in self.shown(native=False) if each is not ThinkAct)
        calls = [{"action": {"const": each.action_name}, "arguments": _arguments(each)} for each in offered]
        if self._unshown_names:
            calls.append({"action": {"enum": self._unshown_names}, "arguments": {"type": "object"}})
        return {"anyOf": [_object(thought | each) for each in calls]}

    @cached_property
    def tools(self) -> list[ToolSpec]:
        """With native calls, a thought and a plain answer are just text."""
        return [spec_of(each) for each in self.shown(native=True) if each is not ThinkAct and each is not FinishAct]

    @cached_property
    def tools_size(self) -> int:
        return estimate_tokens(as_text(self.tools))

    def shown(self, native: bool) -> Sequence[BaseAction]:
        return self.offered(native) if self.offered else self.actions

    @cached_property
    def _unshown_names(self) -> list[str]:
        shown = {each.action_name for each in self.shown(native=False)}
        return [each.action_name for each in self.actions if each.action_name not in shown]

    def from_json(self, reply: str) -> str:
        match _decode(reply):
            case {"action": str(name), "arguments": dict(params)} as written:
                thought = " ".join(str(written.get("thought", "")).replace("[", "(").replace("]", ")").split())
                return format_reply(thought, [AgentAct(name=name, params=params)])
        return reply


@dataclass(frozen=True)
class ChoiceShape:
    choices: Sequence[str]
    lead_ins: Sequence[str] = ()

    json_form = 'Write your reply as JSON: {"choice": ...}'

    @property
    def grammar(self) -> str:
        return choice_grammar(self.choices, self.lead_ins)

    @property
    def schema(self) -> dict[str, Any]:
        return _object({"choice": {"enum": list(self.choices)}})

    def from_json(self, reply: str) -> str:
        match _decode(reply):
            case {"choice": str(choice)}:
                return choice
        return reply


def spec_of(action: BaseAction) -> ToolSpec:
    return ToolSpec(action.action_name, action.action_desc, signature_of(action).schema)


def _arguments(action: BaseAction) -> dict[str, Any]:
    if action in INNER_ACTIONS:
        return _object({INNER_ACT_KEY: {"type": "string", "minLength": 1}})
    return {"additionalProperties": False} | signature_of(action).schema


def _object(properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _decode(reply: str) -> Any:
    try:
        return json.loads(reply)
    except (ValueError, RecursionError):
        return None
