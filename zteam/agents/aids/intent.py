"""Whether the user wants something changed, which a side question tells, and what follows from that."""

from zteam.actions.inner import FinishAct
from zteam.agents.aids.seam import Aid, SentBack
from zteam.agents.calls import Proposal
from zteam.agents.roster import changers_in
from zteam.agents.turn import AgentTurn
from zteam.commons.briefing import Briefing
from zteam.commons.errors import CassetteError
from zteam.commons.replay_keys import PromptText
from zteam.commons.text import clip_to_tokens
from zteam.prompts.side_questions import QUESTION, intent_prompt, label_in
from zteam.runtime.ledger import REQUEST, lines_before, lines_in
from zteam.runtime.signals import BudgetSpent

_LATEST_HEARD = 3


class ChangeIsMade(Aid):
    """If the user asked for a change and none was made, the answer is sent back once. After that, they are told."""

    _has_acted = False

    def before_call(self, proposal: Proposal, turn: AgentTurn) -> None:
        if proposal.name != FinishAct.action_name or self._has_acted or not is_left_undone(turn):
            return
        self._has_acted = True
        if turn.steps_left <= 0:  # its answer is worth more, with zteam's line under it, than none
            return
        if any(each.change.status == "refused" for each in lines_in(turn.scope)):
            raise SentBack(
                "Nothing has been changed: a call was refused. If there is no allowed way, say that it was not made.",
                "目前没有做任何更改：有一个调用被拒绝了。如果没有被允许的办法，就说明没有做成。",
            )
        raise SentBack(
            "Nothing has been changed yet. Make the change that the task asks for, or say that it was not made.",
            "目前还没有做任何更改。请做任务要求的更改，或者说明没有做成。",
        )

    def when_stuck(self, turn: AgentTurn) -> None:
        is_left_undone(turn)


class UnmadeChangeIsTold(Aid):
    """The same without the sending back, for a tuned model: it has never seen that, and might then act wrongly."""

    def before_call(self, proposal: Proposal, turn: AgentTurn) -> None:
        if proposal.name == FinishAct.action_name:
            is_left_undone(turn)

    def when_stuck(self, turn: AgentTurn) -> None:
        is_left_undone(turn)


def is_left_undone(turn: AgentTurn) -> bool:
    """Whether the user wants a change, and surely none was made. The scope keeps the verdict, for the run's account."""
    scope = turn.scope
    lines = (*lines_before(scope), *lines_in(scope))
    has_acted = any(each.is_declared and each.change.may_have_acted for each in lines)
    scope.could_change = scope.could_change or has_acted or any(changers_in(turn.agent))
    if any(each.calls and not each.is_yes for outer in scope.lineage() for each in outer.heard):
        return False  # the user has refused a change, so nothing presses for another
    # A member's task is a model's to write, and may rightly be a mere look-up.
    if has_acted or not scope.could_change or any(each.request for each in scope.lineage()):
        return False
    try:
        is_wanted = all(intent_of(each, turn) == REQUEST for each in (turn.users_briefing, turn.briefing))
        may_be_done = any(each.change.may_have_acted for each in lines) or any(
            each.ran_own_code for each in scope.lineage()
        )
        return is_wanted and not may_be_done
    except (Exception, BudgetSpent) as error:  # the answer must not be lost for this
        if isinstance(error, CassetteError) or error is scope.run.failure:
            raise
        scope.intents[""] = ""
        return False


def intent_of(briefing: Briefing, turn: AgentTurn) -> str:
    """QUESTION, REQUEST, or "" if that cannot be told."""
    lineage = turn.scope.lineage()
    said = (each for scope in reversed(lineage) for each in scope.messages if not each.usage.model_calls)
    heard = [each.content for each in said if not isinstance(each.content, PromptText)]  # by people, since the task
    heard += [each.answer for scope in reversed(lineage) for each in scope.heard if each.question]
    whole = "\n".join([briefing.task, *heard[-_LATEST_HEARD:]])
    message, key = clip_to_tokens(whole, turn.window // 2), f"{turn.attempt.tier} {whole}"
    intent = next((each.intents[key] for each in lineage if key in each.intents), None)
    if intent is None:
        intent = label_in(turn.ask(intent_prompt(message, briefing.earlier, turn.window)), QUESTION, REQUEST)
        intent = "" if intent == QUESTION and message != whole else intent  # the wish may be in what was cut
    turn.scope.intents[key] = intent
    return intent
