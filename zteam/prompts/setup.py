"""The opening of an agent's prompt: who it is, what it can do, and its task."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import accumulate
from typing import Any, NamedTuple

from zteam.actions.ask_user import AskUser
from zteam.actions.base import BaseAction
from zteam.actions.call import AGENT_CALL_ARG_KEY, Handoff, call_shape
from zteam.actions.find_tools import FindTools
from zteam.actions.inner import INNER_ACT_KEY, INNER_ACTIONS, INNER_NAMES, FinishAct, PlanAct, ThinkAct
from zteam.commons.briefing import Briefing
from zteam.commons.chat import ChatMessage
from zteam.commons.earlier_images import earlier_images_in, with_latest_images
from zteam.commons.results import Message
from zteam.commons.text import as_text, clip, estimate_tokens
from zteam.prompts.abridging import abridged, size_of_turn
from zteam.prompts.budget import Needs, Shares, share_out
from zteam.prompts.chains import Example
from zteam.prompts.chat import conversation_key
from zteam.prompts.earlier import earlier_turns, task_text
from zteam.prompts.signatures import action_key, show_action
from zteam.prompts.tool_choice import MOST_NATIVE_TOOLS, first_that_fit, ranked_for
from zteam.prompts.wording import Wording, wording_for
from zteam.protocol.shapes import ActionShape, spec_of

_LONGEST_REMINDER = 400


class _Layout(NamedTuple):
    shares: Shares
    shows_all_tools: bool


@dataclass(frozen=True)
class Setup:
    """All that a prompt is written from, but for the steps. `native` is for a server's own tool calling."""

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
        """With every action, shown or not."""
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
        words, shares = self.words, self._layout(native).shares
        parts = self._rules(native, self.offered((), native))
        sizes = accumulate(map(estimate_tokens, self._shown_examples))
        examples = [each for each, size in zip(self._shown_examples, sizes, strict=True) if size <= shares.examples]
        if len(examples) < len(self.examples):
            warnings.warn(
                f"Not all of {self.name}'s examples fit the context window. The last are left out.", stacklevel=2
            )
        if examples:
            shown = "\n\n".join(examples)
            parts.append(f"{words.example}\n{shown}\n{words.native_example_end if native else words.example_end}")
        return [ChatMessage("system", "\n\n".join(filter(None, parts))), *self.conversation(native, shares)]

    def conversation(self, native: bool, shares: Shares) -> list[ChatMessage]:
        """The earlier turns, and then the task."""
        briefing, window, words = self.briefing, self.window, self.words
        history = abridged(self._earlier, shares.history)
        earlier, heard = earlier_turns(history, self.name, window, native, self.shape, words)
        room = shares.said + size_of_turn(heard)
        task = task_text(briefing.task, [*heard, *briefing.said], briefing.notes, window, room, words)
        recalled = earlier_images_in(heard)
        return [*earlier, ChatMessage("user", task, opens_task=True, images=briefing.images, earlier_images=recalled)]

    def needs(self, system: str) -> Needs:
        """Of the conversation, after this system message."""
        briefing, images = self.briefing, (*earlier_images_in(self._earlier), *self.briefing.images)
        task = ChatMessage("user", "\n\n".join([system, *briefing.notes, briefing.task]), images=images)
        return Needs(task.size, history=size_of_turn(briefing.earlier), said=size_of_turn(briefing.said))

    def shape_with(self, found: tuple[str, ...]) -> ActionShape:
        """The syntax of the next reply, once searches have found these tools."""
        if found not in self._shapes:
            self._shapes[found] = ActionShape(self.shape.actions, offered=partial(self.offered, found))
        return self._shapes[found]

    def offered(self, found: Sequence[str], native: bool) -> Sequence[BaseAction]:
        """The actions that the model is shown, members included."""
        shares, shows_all_tools = self._layout(native)
        if shows_all_tools:
            return self.shape.actions
        by_name, size = {each.action_name: each for each in self._tools}, partial(_size, native=native)
        wanted = [by_name[name] for name in found if name in by_name]
        if native:  # a tool that was found takes another's place. As text, it is in the search's result
            chosen = first_that_fit([*wanted, *self._ranked], shares.tools - size(FindTools), size)
        else:
            chosen = [*first_that_fit(self._ranked, shares.tools - size(FindTools), size), *wanted]
        best = (*wanted, *self._ranked)[0] if native else self._ranked[0]
        if best not in chosen and size(best) <= shares.tools * 3 // 2:  # it takes some of the steps' room
            chosen = [best]
        elif best not in chosen:
            warnings.warn(f"{best.action_name} is too large for the context window, so it is not shown.", stacklevel=2)
        return list({each.action_name: each for each in (*chosen, FindTools, *self._always)}.values())

    @cached_property
    def own_size(self) -> int:
        """The tokens that it takes whatever the task."""
        return estimate_tokens(self._fixed_text)

    @cached_property
    def _fixed_text(self) -> str:
        return "\n\n".join(self._rules(False, self._always))

    @cached_property
    def _earlier(self) -> list[Message]:
        return with_latest_images(self.briefing.earlier, self.window, len(self.briefing.images))

    @cached_property
    def _always(self) -> list[BaseAction]:
        optional = {each.action_name for each in self._tools}
        return [each for each in self.shape.actions if each.action_name not in optional]

    @cached_property
    def _tools(self) -> list[BaseAction]:
        """Those that need not be shown."""
        own = (each for each in self.actions if not isinstance(each, AskUser | Handoff))
        return [each for each in own if each.action_name not in (*INNER_NAMES, FindTools.action_name)]

    @cached_property
    def _ranked(self) -> list[BaseAction]:
        return ranked_for(self.briefing, self._tools)

    @cached_property
    def _shown_examples(self) -> list[str]:
        return [each if isinstance(each, str) else each.show() for each in self.examples]

    @cached_property
    def _shapes(self) -> dict[tuple[str, ...], ActionShape]:
        return {}

    @cached_property
    def _layouts(self) -> dict[bool, _Layout]:
        return {}

    def _layout(self, native: bool) -> _Layout:
        if native not in self._layouts:
            needs = self.needs("\n\n".join(self._rules(True, self._always)) if native else self._fixed_text)
            needs = needs._replace(
                fixed=needs.fixed + (ActionShape(self._always).tools_size if native else 0),
                tools=sum(_size(each, native) for each in self._tools),
                examples=sum(map(estimate_tokens, self._shown_examples)),
            )
            shares, is_too_many = (
                share_out(self.window, needs, self._has_tools),
                native and len(self._tools) > MOST_NATIVE_TOOLS,
            )
            self._layouts[native] = _Layout(shares, shares.tools == needs.tools and not is_too_many)
        return self._layouts[native]

    @property
    def _has_tools(self) -> bool:
        return bool(self.members) or any(each.action_name not in INNER_NAMES for each in self.actions)

    @property
    def _handoffs(self) -> list[BaseAction]:
        return [each for each in self.actions if isinstance(each, Handoff)]

    def _rules(self, native: bool, offered: Sequence[BaseAction]) -> list[str]:
        instructions = dict.fromkeys(getattr(each, "_instructions", "") for each in self.actions)  # an MCP server's
        return [self.settings, *instructions, *(self._native_rules() if native else self._text_rules(offered))]

    def _text_rules(self, offered: Sequence[BaseAction]) -> list[str]:
        words, parts = self.words, []
        if self.members:
            is_alone = len(self.shape.tools) == 1  # so there is nobody to share the work with
            call = f'[{{"{AGENT_CALL_ARG_KEY}": <{words.whole_task if is_alone else words.member_task}>}}]'
            parts.append("\n".join([words.team, *(f"- {name}{call} {about}" for name, about in self.members.items())]))
        own = (each for each in offered if each.action_name not in self.members and not isinstance(each, Handoff))
        if lines := [show_action(each) for each in own if each is not ThinkAct and each is not FinishAct]:
            parts.append("\n".join([words.actions, *lines]))
        if self._handoffs:
            parts.append("\n".join([words.handoffs, *map(show_action, self._handoffs)]))

        thought = f"Thought: <{words.thought}>\n" * (ThinkAct in self.actions)
        step = f"Thought: <{words.step_thought}>\n" * bool(thought) + f"Action: <{words.any_action}>"
        finish = f'{thought}Action: {FinishAct.action_name}[{{"{INNER_ACT_KEY}": <{words.answer}>}}]'
        if FinishAct in self.actions and (parts or self._tools):
            # With Finish as one tool among many, a small model that has the answer goes on to call some other.
            forms = [words.to_step, step, words.to_finish, finish]
        else:
            forms = [words.two_lines if thought else words.one_line, finish if FinishAct in self.actions else step]
        rules = [*forms, *self._order_of_work(), words.with_tools if self._has_tools else words.without_tools]
        return [*parts, "\n".join(rules)]

    def _native_rules(self) -> list[str]:
        words, colleagues = self.words, ", ".join(each.action_name for each in self._handoffs)
        rules = [
            *[words.native_team.format(names=", ".join(self.members))] * bool(self.members),
            *[words.native_handoffs.format(names=colleagues)] * bool(colleagues),
            *self._order_of_work(),
            *[words.native_tools] * self._has_tools,
            words.native_answer if FinishAct in self.actions else words.native_finish,
        ]
        return ["\n".join(rules)]

    def _order_of_work(self) -> list[str]:
        return [self.words.plan_first] * (PlanAct in self.actions) + [self.words.ask_everyone] * self.asks_everyone


def _size(tool: BaseAction, native: bool) -> int:
    return estimate_tokens(as_text(spec_of(tool)) if native else show_action(tool))
