"""Aids that version 4 recordings name, and that no new run gets: the user now judges each change."""

from zteam.actions.parameters import signature_of
from zteam.actions.seen import unseen
from zteam.agents.aids import Aid, SentBack
from zteam.agents.aids.declared import quoted
from zteam.agents.aids.intent import intent_of
from zteam.agents.calls import Proposal
from zteam.agents.previews import is_listed
from zteam.agents.turn import AgentTurn
from zteam.commons.history import calls_of, is_request
from zteam.commons.replay_keys import replay_key_of
from zteam.prompts.side_questions import QUESTION


class QuestionsChangeNothing(Aid):
    """No change runs for a mere question. The user's words count too: a manager may have made an order of them."""

    is_declared = True

    def before_call(self, proposal: Proposal, turn: AgentTurn) -> None:
        if proposal.changes and any(intent_of(each, turn) == QUESTION for each in (turn.users_briefing, turn.briefing)):
            raise SentBack(
                f"{proposal.name} was not run: the task only asks for information, so change nothing. "
                "Use an action that only reads, or answer.",
                f"没有执行 {proposal.name}：任务只是询问，不要做任何更改。请用只读的动作，或者直接回答。",
            )


class ValuesFromNowhere(Aid):
    """A change with a value that the model was never shown is sent back once, for up to two calls of each tool."""

    def __init__(self) -> None:
        self._doubted: list[tuple[str, str]] = []

    def before_call(self, proposal: Proposal, turn: AgentTurn) -> None:
        if not proposal.changes:
            return
        parameters, name, so_far = signature_of(proposal.action).parameters, proposal.name, turn.for_a_check()
        chosen = [
            value
            for key, value in proposal.written.items()
            if key not in parameters or not (value in ("", parameters[key].default) or is_listed(parameters[key].shape))
        ]
        results = [replay_key_of(each.result) for each in so_far.steps if not each.error]
        messages = (each for each in so_far.history if not is_request(each))
        said = [[each.content, *(call.result for call in calls_of(each))] for each in messages]
        missing = quoted(unseen(chosen, [turn.settings, so_far.task, said, results]))
        if missing and (name, missing) not in self._doubted and sum(name == each for each, _ in self._doubted) < 2:
            self._doubted.append((name, missing))
            raise SentBack(
                f"{name} has not run yet. {missing} is not in the task or in any result. If it is a guess, first "
                "look up the right value. If you are sure of it, make the same call again.",
                f"{name} 还没有执行。任务和之前的结果里都没有 {missing}。"
                "是猜的就先查出正确的值；确定的话就再调用一次。",
            )


RETIRED: dict[str, type[Aid]] = {
    "questions-change-nothing": QuestionsChangeNothing,
    "values-from-nowhere": ValuesFromNowhere,
}
