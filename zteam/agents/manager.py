"""An agent whose actions include other agents."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from zteam.actions.base import BaseAction
from zteam.actions.call import CallAct, Delegation
from zteam.actions.inner import INNER_NAMES
from zteam.agents.base import BaseAgent
from zteam.agents.names import check_unique
from zteam.agents.roster import declares_all, known_tools_of
from zteam.agents.toolbox import with_inner_actions
from zteam.commons.briefing import briefing_of
from zteam.commons.replay_keys import PromptText
from zteam.commons.results import Output
from zteam.commons.tasks import TaskPackage
from zteam.llm.model import Model
from zteam.logging.base import BaseAgentLogger
from zteam.prompts.answers import notes_on
from zteam.prompts.instructions import Instruction
from zteam.prompts.side_questions import with_result
from zteam.prompts.signatures import with_tools
from zteam.prompts.wording import wording_for
from zteam.runtime.members import Member, check_member, consult, description_of
from zteam.runtime.notices import StopNotice
from zteam.runtime.scope import this_scope

if TYPE_CHECKING:
    from typing_extensions import TypeForm


class ManagerAgent(BaseAgent[Output]):
    """Calls its members like tools. It takes `BaseAgent`'s keywords too, such as `actions`.

    Args:
        llm: Its model.
        name: What other agents, the console and recordings call it.
        role: Who it is and what it does. This opens its prompt.
        constraint: More text for the prompt, after the instruction.
        instruction: More text for the prompt, after the role. It may be a function of the run's context.
        reasoning_type: As for `BaseAgent`.
        TeamAgents: Its members.
        logger: The object that shows or stores its steps. The default prints them.
        ask_everyone: Whether its answer is refused until it has asked each member.
        output: A type that its answer must fit.
    """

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
        """Add a member, whose name must differ from those of the others and of the tools."""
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

    def _delegation(self, name: str) -> Delegation | None:
        member = next((each for each in self.team if name and self.agent_match(name, each)), None)
        return None if member is None else Delegation(member, self._delegate)

    def _delegate(self, member: Member, instruction: str) -> str:
        """The member's answer, with what it really changed, since it may say otherwise."""
        scope = this_scope()
        before, heard = len(scope.lines), len(scope.heard)
        task = self.create_TP(instruction, getattr(member, "id", member.name))
        reply = consult(member, task, written=instruction)
        changes = [each.change for each in scope.lines[before:] if each.is_declared and each.change.may_have_acted]
        words = wording_for(briefing_of(next(each.task for each in scope.lineage() if each.task)).task)
        made = words.changes_made.format(changes="; ".join(map(with_result, changes))) if changes else words.no_changes
        note = "\n".join([made] * bool(changes or declares_all(member)) + notes_on(scope.heard[heard:], words))
        if not note:
            return reply.content
        if isinstance(notice := reply.content, StopNotice):
            return StopNotice(member.name, notice.stop_reason, "", text=f"{notice}\n{note}")
        return PromptText(f"{reply.content}\n{note}", reply.content)

    def _subordinates(self) -> list[Member]:
        return self.team

    def _members_described(self, task: TaskPackage, has_own_prompt: bool) -> dict[str, str]:
        self.prompt_gen.asks_everyone = self.ask_everyone
        # Shown a member's tools, a small model tries to call them itself. A program's own prompt is promised them.
        if len(self.team) == 1 or not has_own_prompt:
            return {each.name: description_of(each) for each in self.team}
        words = wording_for(briefing_of(task).task)
        return {each.name: with_tools(description_of(each), known_tools_of(each), words) for each in self.team}

    def _callable_actions(self) -> list[BaseAction]:
        return [*map(CallAct, self.team), *super()._callable_actions()]
