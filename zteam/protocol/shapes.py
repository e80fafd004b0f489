"""The replies that a prompt allows, in each form that a server may be able to enforce."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from zteam.actions.base import BaseAction
from zteam.commons.tasks import AgentAct
from zteam.protocol import format_action
from zteam.protocol.grammar import choice_grammar, reply_grammar
from zteam.protocol.schema import choice_schema, reply_schema


@dataclass(frozen=True)
class ActionShape:
    actions: Sequence[BaseAction]
    chinese: bool = False
    figures: bool = True  # whether an answer may hold digits
    long_thought: bool = False

    json_form = 'Write each reply as one JSON object: {"thought": ..., "action": its name, "arguments": {...}}'

    def grammar(self) -> str:
        return reply_grammar(self.actions, chinese=self.chinese, figures=self.figures, long_thought=self.long_thought)

    def schema(self) -> dict[str, Any]:
        return reply_schema(self.actions)

    def from_json(self, reply: str) -> str:
        """The reply in the usual form. One that ignores the schema is left for the parser."""
        match _decode(reply):
            case {"action": str(name), "arguments": dict(params)} as written:
                thought = " ".join(str(written.get("thought", "")).replace("[", "(").replace("]", ")").split())
                action = f"Action: {format_action(AgentAct(name=name, params=params))}"
                return f"Thought: {thought}\n{action}" if thought else action
        return reply


@dataclass(frozen=True)
class ChoiceShape:
    choices: Sequence[str]
    lead_ins: Sequence[str] = ()

    json_form = 'Write your reply as JSON: {"choice": ...}'

    def grammar(self) -> str:
        return choice_grammar(self.choices, self.lead_ins)

    def schema(self) -> dict[str, Any]:
        return choice_schema(self.choices)

    def from_json(self, reply: str) -> str:
        match _decode(reply):
            case {"choice": str(choice)}:
                return choice
        return reply


Shape = ActionShape | ChoiceShape


def _decode(reply: str) -> Any:
    try:
        return json.loads(reply)
    except (ValueError, RecursionError):
        return None
