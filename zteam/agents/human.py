"""A person as a member."""

from zteam.agents.single_turn import SingleTurnAgent
from zteam.commons.briefing import briefing_of, quote
from zteam.commons.replay_keys import PromptText
from zteam.commons.tasks import TaskPackage
from zteam.logging.base import BaseAgentLogger
from zteam.runtime.members import StopNotice
from zteam.runtime.people import Ask, hear


class Human(SingleTurnAgent):
    """`ask` is given the last message and returns the reply. An empty one passes, and `exit` ends the run."""

    def __init__(
        self,
        name: str,
        role: str,
        ask: Ask = input,
        *,
        description: str | None = None,
        logger: BaseAgentLogger | None = None,
    ) -> None:
        super().__init__(name, role, description, logger)
        self.ask = ask

    def _reply(self, task: TaskPackage) -> str:
        briefing = briefing_of(task)
        last = briefing.messages[-1]
        shown = quote(last) if briefing.said else last.content
        question = PromptText(f"\n{shown}\n\n{self.name} (Enter to pass, exit to stop): ", [last.source, last.content])
        return hear(question, self.ask) or StopNotice(self.name, "passed", "they passed")
