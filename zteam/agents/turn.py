"""What the loop and its aids see of one agent at work on one task."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

from zteam.actions.base import BaseAction
from zteam.actions.call import Handoff
from zteam.actions.find_tools import FindTools
from zteam.actions.inner import INNER_ACTIONS, INNER_NAMES
from zteam.agents.attempt import attempt_of
from zteam.agents.handoffs import handoffs_for
from zteam.commons.briefing import Briefing, briefing_of
from zteam.commons.chat import Prompt, Reply
from zteam.commons.steps import Check, Step, Turn
from zteam.commons.tasks import TaskPackage
from zteam.commons.text import is_chinese
from zteam.llm.model import ask, window_of
from zteam.prompts.chains import Example
from zteam.prompts.instructions import instruction_text
from zteam.runtime.run import Run
from zteam.runtime.scope import AGENT, Scope, current_scope

if TYPE_CHECKING:
    from zteam.agents.base import BaseAgent

T = TypeVar("T")


class AgentTurn:
    """It keeps nothing itself: what lasts is in the `attempt`, which is on the task."""

    def __init__(self, agent: "BaseAgent[Any]", task: TaskPackage) -> None:
        self.agent, self.task = agent, task
        self.attempt = attempt_of(task, agent.id)

    @property
    def scope(self) -> Scope:
        scope = current_scope() or self.attempt.scope
        if scope is None:
            scope = self.attempt.scope = Scope(Run(), None, self.agent.name, AGENT, self.agent.name)
            scope.member, scope.task = self.agent, self.task
        return scope

    @property
    def steps(self) -> list[Step]:
        return list(self.attempt.steps)

    @property
    def steps_left(self) -> int:
        return self.agent.max_exec_steps - (self.attempt.taken - self.attempt.first_step)

    @property
    def briefing(self) -> Briefing:
        return briefing_of(self.task)

    @property
    def users_briefing(self) -> Briefing:
        """The task that the whole run began with."""
        return briefing_of(next((each.task for each in reversed(self.scope.lineage()) if each.task), self.task))

    @property
    def window(self) -> int:
        return window_of(self.agent.llm)

    @property
    def actions(self) -> list[BaseAction]:
        """Without any members."""
        return [*self.agent._own_actions(), *self.handoffs]

    @property
    def handoffs(self) -> list[Handoff]:
        if self.attempt.handoffs is None:
            self.attempt.handoffs = handoffs_for(self, self.agent._callable_actions)
        return self.attempt.handoffs

    @property
    def callable_actions(self) -> list[BaseAction]:
        return [*self.agent._callable_actions(), *(each for each in self.handoffs if each.is_implied)]

    @property
    def offered(self) -> list[BaseAction]:
        """Those that the last prompt showed, which are fewer where not all fit."""
        return list(self.attempt.writer.offered(self.attempt.format == "native") or self.callable_actions)

    @property
    def tools(self) -> list[BaseAction]:
        return [each for each in self.agent._own_actions() if each.action_name not in INNER_NAMES]

    @property
    def readers(self) -> list[BaseAction]:
        """Those that were shown come first."""
        readers, shown = [each for each in self.tools if getattr(each, "changes", None) is False], self.offered
        return sorted(readers, key=lambda each: each not in shown)

    @property
    def checks(self) -> Sequence[Check]:
        return self.agent._checks

    @property
    def examples(self) -> Sequence[Example]:
        return getattr(self.agent.prompt_gen, "examples", {}).get("action") or ()

    @property
    def settings(self) -> str:
        """The role, and the rest that the user wrote for the agent."""
        return f"{self.agent.role}\n{instruction_text(self.agent.instruction)}\n{self.agent.constraint}"

    def action_for(self, name: str) -> BaseAction | None:
        own = (each for each in (*self.actions, *INNER_ACTIONS, FindTools) if each.action_name == name)
        return self.agent._delegation(name) or next(own, None)

    def members(self, has_own_prompt: bool = False) -> dict[str, str] | None:
        """Each one's description, by name."""
        return self.agent._members_described(self.task, has_own_prompt)

    def for_a_check(self) -> Turn:
        briefing, steps = self.briefing, [each for each in self.steps if each.call.name]
        return Turn(briefing.task, [*briefing.earlier, *briefing.said], steps, self.scope.context)

    def in_its_language(self, english: T, chinese: T) -> T:
        return chinese if is_chinese(self.briefing.task) else english

    def ask(self, prompt: Prompt) -> Reply:
        """Put a prompt to whichever of the agent's models has the task."""
        return self.send(replace(prompt, tier=self.attempt.tier) if self.attempt.tier else prompt)

    def send(self, prompt: Prompt) -> Reply:
        return ask(self.agent.llm, prompt)
