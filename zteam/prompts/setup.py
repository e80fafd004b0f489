"""The opening of an agent's prompt: who it is, what it can do, and its task."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from zteam.actions.base import BaseAction
from zteam.actions.call import AGENT_CALL_ARG_KEY, call_shape
from zteam.actions.inner import INNER_ACT_KEY, INNER_ACTIONS, INNER_NAMES, FinishAct, PlanAct, ThinkAct
from zteam.commons.briefing import Briefing
from zteam.commons.chat import ChatMessage
from zteam.commons.text import clip
from zteam.prompts.chains import Example
from zteam.prompts.chat import conversation_key
from zteam.prompts.earlier import earlier_turns, task_text
from zteam.prompts.signatures import action_key, show_action
from zteam.prompts.wording import Wording, wording_for
from zteam.protocol.shapes import ActionShape

_LONGEST_REMINDER = 400


@dataclass(frozen=True)
class Setup:
    """All that a prompt is written from, but for the steps."""

    name: str
    role: str
    instruction: str
    constraint: str
    actions: Sequence[BaseAction]
    members: dict[str, str]
    examples: Sequence[Example | str]
    briefing: Briefing
    window: int
    asks_everyone: bool

    @cached_property
    def words(self) -> Wording:
        return wording_for(self.briefing.task)

    @cached_property
    def shape(self) -> ActionShape:
        return ActionShape([*(call_shape(*each) for each in self.members.items()), *self.actions])

    @cached_property
    def reminder(self) -> str:
        """After a few observations a small model has lost the question, so each one repeats it."""
        task = clip(self.briefing.task, _LONGEST_REMINDER)
        if self.briefing.from_team and self.role:  # a whole team's task tempts a member to do all of it
            task += f"\n{self.words.own_part}{clip(self.role, _LONGEST_REMINDER)}"
        return self.words.reminder.format(task=task)

    @cached_property
    def replay_key(self) -> dict[str, Any]:
        """What the user wrote. A new field must appear only when it is used, or old cassettes would go stale."""
        return {
            "role": self.role,
            "instruction": self.instruction,
            "constraint": self.constraint,
            "members": list(self.members.items()),
            "actions": [each.action_name if each in INNER_ACTIONS else action_key(each) for each in self.actions],
            "examples": [each if isinstance(each, str) else each.replay_key() for each in self.examples],
            **conversation_key(self.briefing),
            **({"ask_everyone": True} if self.asks_everyone else {}),
        }

    @property
    def settings(self) -> str:
        return "\n".join(filter(None, (self.role, self.instruction, self.constraint)))

    def opening(self, native: bool) -> list[ChatMessage]:
        words, parts = self.words, [self.settings]
        parts += dict.fromkeys(getattr(each, "_instructions", "") for each in self.actions)  # an MCP server's
        parts += self._native_rules() if native else self._text_rules()
        if self.examples:
            shown = "\n\n".join(each if isinstance(each, str) else each.show() for each in self.examples)
            parts.append(f"{words.example}\n{shown}\n{words.native_example_end if native else words.example_end}")
        return [ChatMessage("system", "\n\n".join(filter(None, parts))), *self.conversation(native)]

    def conversation(self, native: bool) -> list[ChatMessage]:
        """The earlier turns, and then the task."""
        words = self.words
        earlier, heard = earlier_turns(self.briefing.earlier, self.name, self.window, native, self.shape, words)
        task = task_text(self.briefing.task, [*heard, *self.briefing.said], self.briefing.notes, self.window, words)
        return [*earlier, ChatMessage("user", task, opens_task=True, images=self.briefing.images)]

    @property
    def _has_tools(self) -> bool:
        return bool(self.members) or any(each.action_name not in INNER_NAMES for each in self.actions)

    def _text_rules(self) -> list[str]:
        words, parts = self.words, []
        if self.members:
            is_alone = len(self.shape.tools) == 1  # so there is nobody to share the work with
            call = f'[{{"{AGENT_CALL_ARG_KEY}": <{words.whole_task if is_alone else words.member_task}>}}]'
            parts.append("\n".join([words.team, *(f"- {name}{call} {about}" for name, about in self.members.items())]))
        offered = [show_action(each) for each in self.actions if each is not ThinkAct and each is not FinishAct]
        if offered:
            parts.append("\n".join([words.actions, *offered]))
        thought = f"Thought: <{words.thought}>\n" * (ThinkAct in self.actions)
        step = f"Thought: <{words.step_thought}>\n" * bool(thought) + f"Action: <{words.any_action}>"
        finish = f'{thought}Action: {FinishAct.action_name}[{{"{INNER_ACT_KEY}": <{words.answer}>}}]'
        if FinishAct in self.actions and (offered or self.members):
            # With Finish as one tool among many, a small model that has the answer goes on to call some other.
            forms = [words.to_step, step, words.to_finish, finish]
        else:
            forms = [words.two_lines if thought else words.one_line, finish if FinishAct in self.actions else step]
        rules = [*forms, *self._order_of_work(), words.with_tools if self._has_tools else words.without_tools]
        return [*parts, "\n".join(rules)]

    def _native_rules(self) -> list[str]:
        words = self.words
        rules = [
            *[words.native_team.format(names=", ".join(self.members))] * bool(self.members),
            *self._order_of_work(),
            *[words.native_tools] * self._has_tools,
            words.native_answer if FinishAct in self.actions else words.native_finish,
        ]
        return ["\n".join(rules)]

    def _order_of_work(self) -> list[str]:
        return [self.words.plan_first] * (PlanAct in self.actions) + [self.words.ask_everyone] * self.asks_everyone
