"""An agent whose actions include other agents."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from zteam.actions.base import BaseAction
from zteam.actions.call import AGENT_CALL_ARG_KEY, CallAct
from zteam.actions.inner import INNER_NAMES, FinishAct
from zteam.agents.attempt import Attempt, attempt_of
from zteam.agents.base import BaseAgent
from zteam.agents.checks import Gate
from zteam.agents.doubts import changes_so_far, changes_told
from zteam.agents.names import check_unique
from zteam.agents.toolbox import with_inner_actions
from zteam.commons.briefing import briefing_of
from zteam.commons.chat import Call
from zteam.commons.errors import Retry
from zteam.commons.results import Output
from zteam.commons.tasks import AgentAct, TaskPackage
from zteam.commons.turns import Turn
from zteam.llm.model import Model
from zteam.logging.base import BaseAgentLogger
from zteam.prompts.instructions import Instruction
from zteam.prompts.signatures import with_tools
from zteam.prompts.wording import wording_for
from zteam.runtime.members import Member, check_member, consult, description_of
from zteam.runtime.scope import this_scope

if TYPE_CHECKING:
    from typing_extensions import TypeForm


class _OwnMember(CallAct):
    """Unlike a `CallAct` among its actions, which runs as a tool."""


class ManagerAgent(BaseAgent[Output]):
    """Calls its members like tools. It takes `BaseAgent`'s keywords too, such as `actions`."""

    ask_everyone = False

    def __init__(
        self,
        llm: Model,
        name: str = "manager",
        role: str = "You lead a team. Ask its members for what the task needs, then answer.",
        constraint: str = "",
        instruction: Instruction = "",
        reasoning_type: str = "react",
        TeamAgents: Iterable[Member] | None = None,
        logger: BaseAgentLogger | None = None,
        *,
        ask_everyone: bool = False,
        output: "TypeForm[Output | None]" = None,  # noqa: RUF013 (mypy reads a union only in this form)
        **kwargs: Any,
    ) -> None:
        actions = kwargs.pop("actions", None)
        super().__init__(
            name, role, llm, actions, constraint, instruction, reasoning_type, logger, output=output, **kwargs
        )
        self.ask_everyone = ask_everyone
        self.team: list[Member] = []
        for member in TeamAgents or ():
            self.add_member(member)

    def add_member(self, LaborAgent: Member) -> None:
        check_member(LaborAgent)
        taken = INNER_NAMES | {each.action_name for each in with_inner_actions(self.actions, self.reasoning_type)}
        check_unique([*taken, *(member.name for member in self.team), LaborAgent.name], self.name)
        self.team.append(LaborAgent)

    def agent_match(self, agent_name: str, agent: Member) -> bool:
        """Whether the name that the model wrote means this member."""
        return agent_name == agent.name

    def create_TP(self, task_ins: str, executor: str) -> TaskPackage:
        """The task that a member is given."""
        return TaskPackage(instruction=task_ins, creator=self.id, executor=executor)

    def _action_for(self, act: AgentAct) -> BaseAction | None:
        member = self._member_for(act)
        return super()._action_for(act) if member is None else _OwnMember(member)

    def _use(self, task: TaskPackage, action: BaseAction, act: AgentAct, arguments: dict[str, Any]) -> Any:
        if not isinstance(action, _OwnMember):
            return super()._use(task, action, act, arguments)
        member, instruction = action.member, arguments[AGENT_CALL_ARG_KEY]
        attempt_of(task, self.id).asked.add(member.name)
        changes = changes_so_far()
        before = len(changes)
        answer = consult(member, self.create_TP(instruction, getattr(member, "id", member.name))).content
        return changes_told(answer, changes[before:], _declares_all(member), wording_for(briefing_of(task).task))

    def _gate(self, task: TaskPackage) -> Gate:
        def everyone_was_asked(call: Call, turn: Turn) -> None:
            if call.name == FinishAct.action_name:
                # The steps count too, because a user's own `forward` may have done the asking.
                answered = (self._member_for(AgentAct(name=each.call.name)) for each in turn.steps if not each.error)
                asked = attempt_of(task, self.id).asked | {each.name for each in answered if each}
                if names := [each.name for each in self.team if each.name not in asked]:
                    first = f'{names[0]}[{{"{AGENT_CALL_ARG_KEY}": ...}}]'
                    raise Retry(wording_for(turn.task).unasked.format(names=", ".join(names), call=first))

        gate = super()._gate(task)
        return replace(gate, checks=[everyone_was_asked, *gate.checks]) if self.ask_everyone else gate

    def _goes_with(self, act: AgentAct, attempt: Attempt) -> bool:
        return bool(attempt.queued) and None not in (self._member_for(act), self._member_for(attempt.queued[0]))

    def _subordinates(self) -> list[Member]:
        return self.team

    def _member_for(self, act: AgentAct) -> Member | None:
        return next((member for member in self.team if act.name and self.agent_match(act.name, member)), None)

    def _fall_back(self, task: TaskPackage) -> None:
        names = {member.name for member in self.team}
        answers = [each for each in this_scope().messages if each.completed and each.source in names]
        self._settle_for(task, "\n\n".join(f"{each.source}: {each.content}" for each in answers))

    def _has_declared(self) -> bool:
        return super()._has_declared() or any(map(_declares_all, self.team))

    def _members_described(self, task: TaskPackage, has_own_prompt: bool) -> dict[str, str]:
        self.prompt_gen._asks_everyone = self.ask_everyone
        # Shown a member's tools, a small model tries to call them itself. A program's own prompt is promised them.
        if len(self.team) == 1 or not has_own_prompt:
            return {each.name: description_of(each) for each in self.team}
        words = wording_for(briefing_of(task).task)
        return {each.name: with_tools(description_of(each), _all_tools_of(each), words) for each in self.team}

    def _callable_actions(self) -> list[BaseAction]:
        return [*map(CallAct, self.team), *self._own_actions()]


def _all_tools_of(member: Member) -> list[BaseAction]:
    """Empty where they are not known. One with a team can do more than its own tools say."""
    return member._own_actions() if isinstance(member, BaseAgent) and not isinstance(member, ManagerAgent) else []


def _declares_all(member: Member) -> bool:
    tools = [each for each in _all_tools_of(member) if each.action_name not in INNER_NAMES]
    return bool(tools) and all(isinstance(getattr(each, "changes", None), bool) for each in tools)
