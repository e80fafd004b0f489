"""A person as a member."""

from zteam.agents.single_turn import SingleTurnAgent
from zteam.commons.briefing import briefing_of, quote
from zteam.commons.changes import unmarked
from zteam.commons.tasks import TaskPackage
from zteam.logging.base import BaseAgentLogger
from zteam.runtime.notices import StopNotice
from zteam.runtime.people import Ask, Asking, hear


class Human(SingleTurnAgent):
    """Lets the user take part in a team. On their turn, they see the last message and reply.

    They are asked at the terminal, or else the run waits for their next message. An empty reply passes the turn, and
    `exit` ends the run.

    Args:
        name: The name that other members, the log and `result.messages` use for this person.
        role: What this person does in the team.
        ask: A function that gets the reply in some other way. It takes the text to show, and returns the reply.
        description: What a manager or a selector reads to choose this member. The default is `role`.
        logger: What shows its work. The default prints to the console, and `BaseAgentLogger()` is silent.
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
