"""A person as a member."""

from zteam.agents.single_turn import SingleTurnAgent
from zteam.commons.briefing import briefing_of, quote
from zteam.commons.changes import unmarked
from zteam.commons.tasks import TaskPackage
from zteam.logging.base import BaseAgentLogger
from zteam.runtime.notices import StopNotice
from zteam.runtime.people import Ask, Asking, hear


class Human(SingleTurnAgent):
    """The user, who is shown the last message and replies. An empty reply passes, and `exit` ends the run.

    They are asked at the terminal, or else the run waits for their next message. A function `ask` may answer for them.
    """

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
        cue = f"\n{self.name} (Enter to pass, exit to stop): "
        asking = Asking("turn", [last.source, last.content], lambda: unmarked(shown), cue=cue, ask=self.ask)
        return hear(asking) or StopNotice(self.name, "passed", "they passed")
