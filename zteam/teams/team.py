"""`Team`: members, a mode, and when to stop."""

import inspect
import re
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import Any

from zteam.agents.aids.intent import is_left_undone
from zteam.agents.code_runner import CodeReport
from zteam.agents.hooks import loop_for
from zteam.agents.names import check_unique
from zteam.agents.roster import changers_in
from zteam.agents.single_turn import SingleTurnAgent
from zteam.commons.briefing import briefing_of
from zteam.commons.errors import ConfigError, LLMError
from zteam.commons.results import COMPLETED, Message
from zteam.commons.tasks import TaskPackage
from zteam.commons.text import as_text
from zteam.logging.base import BaseAgentLogger
from zteam.runtime.members import Member, check_member, description_of, end_with
from zteam.runtime.notices import StopNotice
from zteam.runtime.scope import this_scope
from zteam.runtime.voice import speaks_unless_replaced
from zteam.teams import modes
from zteam.teams.conversation import Conversation, Over
from zteam.teams.leading import as_manager
from zteam.teams.until import Condition, Ending, as_condition


@speaks_unless_replaced("__call__")
class Team(SingleTurnAgent):
    """Lets several members work on one task, in the order that a mode decides.

    You run a team in the same way as an agent, so it can be a member of another team or of a manager.

    Args:
        members: The agents, people, code runners or other teams that take part. Different members need different names,
            but one member may be listed twice.
        mode: How the members work together, such as `modes.sequential()`. It may be your own function, which takes a
            `Conversation` and returns the answer.
        name: The name that other members, the log and `result.messages` use for it.
        role: What the team does. It is the default description, and the members do not see it.
        until: When to stop: a condition from `zteam.until`, or a function that takes the run's messages and returns
            true when the work is done. It is tested between turns.
        description: What a manager or a selector reads to choose this team. The default is `role`, or a list of the
            members if there is no role.
        logger: What shows its work. The default prints to the console, and `BaseAgentLogger()` is silent.
    """

    def __init__(
        self,
        members: Iterable[Member],
        mode: modes.Mode,
        name: str = "team",
        role: str = "",
        until: Condition | Callable[[list[Message]], Any] | None = None,
        *,
        description: str | None = None,
        logger: BaseAgentLogger | None = None,
    ) -> None:
        self.members = list(members)
        if not self.members:
            raise ConfigError(f"{name} needs at least one member.")
        for member in self.members:
            check_member(member)
        # One member may take several places in a flow.
        distinct = list({id(member): member for member in self.members}.values())
        check_unique((member.name for member in distinct), name)
        if inspect.iscoroutinefunction(mode):
            raise ConfigError(
                "A mode is a plain function, not an async one: it already runs off the event loop in arun."
            )
        if not callable(mode) or (inspect.isfunction(mode) and getattr(modes, mode.__name__, None) is mode):
            raise ConfigError("A team's mode is a function of the conversation. Call one of ours: modes.sequential().")
        if not (description or role):
            description = "A team of " + "; ".join(f"{each.name} ({description_of(each)})" for each in distinct)
        super().__init__(name, role, description, logger)
        self.mode = mode
        self.until = None if until is None else as_condition(until)

    def _subordinates(self) -> list[Member]:
        leader = getattr(self.mode, "leader", None)
        # Its manager shares its examples, and has the members as actions.
        return [as_manager(leader, self.members)] if leader else self.members

    def _reply(self, task: TaskPackage) -> str:
        this_scope().speaks_through_members = True
        conversation = Conversation(self.members, briefing_of(task), self.until, self.mode)
        while True:
            answer, over = self._converse(conversation)
            if not answer:
                break
            if not conversation._objected_to(answer):
                end_with(over.ending.stop_reason)
                self._note_intent(task)
                return answer
        for error in conversation._errors(conversation.replies[-len(self.members) :]):
            if isinstance(error, LLMError):  # with no leader to tell, the provider's failure is the caller's
                raise error
        notice = StopNotice(self.name, over.ending.stop_reason, over.why, over.said or conversation.last_answer or "")
        notice.summary = "".join(getattr(each.content, "summary", "") for each in conversation.replies[-1:])
        return notice

    def _note_intent(self, task: TaskPackage) -> None:
        """Find out if the user wanted a change, where the team answered without any member that could make one."""
        scope = this_scope()
        if not (scope.intents or (scope.interceptor and scope.interceptor.past_of(scope))):
            for agent in islice(changers_in(self), 1):
                is_left_undone(loop_for(agent, task))

    def _converse(self, conversation: Conversation) -> tuple[str, Over]:
        try:
            returned = self.mode(conversation)
        except Over as over:
            return _answer_at(over.ending, conversation), over
        answer = "" if returned is None else as_text(returned.content if isinstance(returned, Message) else returned)
        if isinstance(answer, StopNotice) or not answer.strip():
            return "", Over(Ending("no_answer", False), "no member gave an answer")
        return answer, Over(Ending(COMPLETED, True))


def _answer_at(ending: Ending, conversation: Conversation) -> str:
    """The last real answer, without the stop phrase. At a limit there is none."""
    if not ending.reached_goal:
        return ""
    replies = conversation._answers()
    for reply in replies:
        answer = reply.content if isinstance(reply.content, CodeReport) else _without(ending.phrases, reply.content)
        if answer and not conversation._is_approval(reply, ending.phrases):
            return answer
    return replies[0].content if replies and not conversation._overruled else ""


def _without(phrases: Sequence[str], text: str) -> str:
    """At either end only: in the middle, a phrase is part of a sentence."""
    for phrase in map(re.escape, phrases):
        marked = rf"(\*\*{phrase}\.?\*\*|\"{phrase}\"|`{phrase}`|\[{phrase}\]|{phrase})"
        text = re.sub(rf"^{marked}[.:!。：！]?(\s|$)|{marked}[.!。！]?$", "", text.strip())
    return text.strip()
