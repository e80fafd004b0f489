"""An agent whose actions include other agents."""

from collections.abc import Iterable
from typing import Any

from zteam.actions.base import BaseAction
from zteam.actions.call import AGENT_CALL_ARG_KEY, CallAct
from zteam.actions.inner import INNER_NAMES
from zteam.actions.parameters import BadArguments, signature_of
from zteam.agents import feedback
from zteam.agents.attempt import Attempt
from zteam.agents.base import BaseAgent
from zteam.agents.names import check_unique
from zteam.agents.toolbox import with_inner_actions
from zteam.commons.briefing import briefing_of
from zteam.commons.results import COMPLETED
from zteam.commons.tasks import ActObsChainType, AgentAct, TaskPackage
from zteam.llm.prompt import Model
from zteam.logging.base import BaseAgentLogger
from zteam.prompts.signatures import with_tools
from zteam.prompts.wording import wording_for
from zteam.runtime.members import Member, check_member, consult, description_of, end_with, report
from zteam.runtime.scope import this_scope


class ManagerAgent(BaseAgent):
    """Calls its members like tools. It takes `BaseAgent`'s keywords too, such as `actions`."""

    def __init__(
        self,
        llm: Model,
        name: str = "manager",
        role: str = "You lead a team. Ask its members for what the task needs, then answer.",
        constraint: str = "",
        instruction: str = "",
        reasoning_type: str = "react",
        TeamAgents: Iterable[Member] | None = None,
        logger: BaseAgentLogger | None = None,
        **kwargs: Any,
    ) -> None:
        actions = kwargs.pop("actions", None)
        super().__init__(name, role, llm, actions, constraint, instruction, reasoning_type, logger, **kwargs)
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

    def forward(self, task: TaskPackage, agent_act: AgentAct) -> Any:
        member = self._member_for(agent_act)
        if member is None:
            return super().forward(task, agent_act)
        call = CallAct(member)
        try:
            instruction = signature_of(call).bind(agent_act.params)[AGENT_CALL_ARG_KEY]
        except BadArguments as problem:
            return feedback.bad_arguments(call, problem)
        return consult(member, self.create_TP(instruction, getattr(member, "id", member.name))).content

    def _goes_with(self, act: AgentAct, attempt: Attempt) -> bool:
        return bool(attempt.queued) and None not in (self._member_for(act), self._member_for(attempt.queued[0]))

    def _subordinates(self) -> list[Member]:
        return self.team

    def _member_for(self, act: AgentAct) -> Member | None:
        return next((member for member in self.team if act.name and self.agent_match(act.name, member)), None)

    def _fall_back(self, task: TaskPackage) -> None:
        names = {member.name for member in self.team}
        answers = [each for each in this_scope().messages if each.completed and each.source in names]
        if answers:
            task.completion = COMPLETED
            task.answer = "\n\n".join(f"{each.source}: {each.content}" for each in answers)
            end_with("fallback")
            report(fallback=True)

    def _prompt(self, task: TaskPackage, chain: ActObsChainType) -> str:
        words = wording_for(briefing_of(task).task)
        members = {each.name: with_tools(description_of(each), _all_tools_of(each), words) for each in self.team}
        return self.prompt_gen.action_prompt(
            task=task, actions=self._own_actions(), action_chain=chain, labor_agents_doc=members
        )

    def _callable_actions(self) -> list[BaseAction]:
        return [*map(CallAct, self.team), *self._own_actions()]


def _all_tools_of(member: Member) -> list[BaseAction]:
    """Empty where they are not known. One with a team can do more than its own tools say."""
    return member._own_actions() if isinstance(member, BaseAgent) and not isinstance(member, ManagerAgent) else []
