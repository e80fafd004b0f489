"""Sparing the user a question that the agent could answer itself, or that they have just answered."""

from zteam.actions.ask_user import AskUser
from zteam.actions.inner import INNER_NAMES
from zteam.agents.aids.answers import has_tried_nothing, readers_never_tried
from zteam.agents.aids.seam import Aid, SentBack
from zteam.agents.calls import Proposal
from zteam.agents.turn import AgentTurn


class LookBeforeAsking(Aid):
    """An agent that could look things up or ask a member, and asks the user before it has, is sent back once."""

    _has_acted = False

    def before_call(self, proposal: Proposal, turn: AgentTurn) -> None:
        if self._has_acted or not isinstance(proposal.action, AskUser):
            return
        members = turn.members() or () if has_tried_nothing(turn) else ()
        if sources := ", ".join(filter(None, [*members, readers_never_tried(turn)])):
            self._has_acted = True
            raise SentBack(
                f"The user was not asked, because you have not looked anything up. Look first, with: {sources}.",
                f"还没有问用户，因为你还没有查过任何东西。先用这些动作去查：{sources}。",
            )


class AskedOnce(Aid):
    """The user is not asked the same question twice with nothing done in between."""

    def before_call(self, proposal: Proposal, turn: AgentTurn) -> None:
        if not isinstance(proposal.action, AskUser):
            return
        done = (each for each in reversed(turn.steps) if not each.error and each.call.name not in INNER_NAMES)
        if (last := next(done, None)) and (last.call.name, last.call.arguments) == (proposal.name, proposal.written):
            raise SentBack(
                f"The user has just answered that: {last.result}\nTake another action, or Finish.",
                f"用户刚才已经回答过：{last.result}\n请换一个动作，或者用 Finish 回答。",
            )
