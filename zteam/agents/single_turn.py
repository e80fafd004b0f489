"""The base of members that have no loop of actions."""

from zteam.agents.abstract import ABCAgent
from zteam.commons.keys import error_for_a_model
from zteam.commons.results import COMPLETED
from zteam.commons.tasks import TaskPackage, as_task
from zteam.logging.base import BaseAgentLogger
from zteam.logging.console import DefaultLogger
from zteam.runtime.members import as_member, end_with
from zteam.runtime.notices import StopNotice


class SingleTurnAgent(ABCAgent):
    _acts_only_through_tools = True

    def __init__(self, name: str, role: str, description: str | None, logger: BaseAgentLogger | None) -> None:
        super().__init__(name, role, description=description)
        self.logger = logger or DefaultLogger

    def __call__(self, task: str | TaskPackage) -> str:
        """The answer, or a notice that says why there is none."""
        return as_member(self, as_task(task), self._take_turn)  # type: ignore[no-any-return]

    def _take_turn(self, task: TaskPackage) -> str:
        task.completion, task.answer = "active", ""
        end_with(COMPLETED)
        self.logger.receive_task(task=task, agent_name=self.name)
        try:
            reply = self._reply(task)
        except Exception as error:
            end_with("error", StopNotice(self.name, "error", f"it failed with {error_for_a_model(error)}"))
            self.logger.end_execute(task=task, agent_name=self.name)
            raise
        if not reply.strip():
            reply = StopNotice(self.name, "no_answer", "it gave no answer")
        if isinstance(reply, StopNotice):
            end_with(reply.stop_reason, reply)
        else:
            task.completion, task.answer = COMPLETED, reply
        self.logger.end_execute(task=task, agent_name=self.name)
        return reply

    def _reply(self, task: TaskPackage) -> str:
        raise NotImplementedError
