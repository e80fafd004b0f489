"""Whether the user wants something changed, which a side question tells, and what follows from that."""

from dataclasses import replace

from zteam.actions.inner import FinishAct
from zteam.agents.aids.seam import Aid, SentBack
from zteam.agents.calls import Proposal
from zteam.agents.roster import changers_in
from zteam.agents.turn import AgentTurn
from zteam.commons.briefing import Briefing
from zteam.commons.chat import Prompt, Reply
from zteam.commons.errors import CassetteError
from zteam.commons.replay_keys import PromptText
from zteam.commons.results import Usage
from zteam.commons.text import clip_to_tokens
from zteam.llm.foresight import Foresight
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

    def may_refuse(self, start: str, turn: AgentTurn) -> bool:
        return not self._has_acted and is_left_undone(turn, is_early=True)

    def when_stuck(self, turn: AgentTurn) -> None:
        is_left_undone(turn)


class UnmadeChangeIsTold(Aid):
    """The same without the sending back, for a tuned model: it has never seen that, and might then act wrongly."""

    def before_call(self, proposal: Proposal, turn: AgentTurn) -> None:
        if proposal.name == FinishAct.action_name:
            is_left_undone(turn)

    def when_stuck(self, turn: AgentTurn) -> None:
        is_left_undone(turn)


def is_left_undone(turn: AgentTurn, is_early: bool = False) -> bool:
    """Whether the user wants a change, and surely none was made. The scope keeps the verdict, for the run's account.

    `is_early` is for while the answer is being written, when an intent that is not yet known counts as a request.
    """
    scope, intent = turn.scope, _intent_so_far if is_early else intent_of
    lines = (*lines_before(scope), *lines_in(scope))
    has_acted = any(each.is_declared and each.change.may_have_acted for each in lines)
    scope.could_change = scope.could_change or has_acted or any(changers_in(turn.agent))
    if any(each.calls and not each.is_yes for outer in scope.lineage() for each in outer.heard):
        return False  # the user has refused a change, so nothing presses for another
    # A member's task is a model's to write, and may rightly be a mere look-up.
    if has_acted or not scope.could_change or any(each.request for each in scope.lineage()):
        return False
    try:
        is_wanted = all(intent(each, turn) == REQUEST for each in (turn.users_briefing, turn.briefing))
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
    question = _Question(briefing, turn)
    if (intent := question.settled) is None:
        early = turn.attempt.foresights.pop(question.key, None)
        intent = question.intent_in(early.take() if early else turn.ask(question.prompt))
    turn.scope.intents[question.key] = intent
    return intent


def _intent_so_far(briefing: Briefing, turn: AgentTurn) -> str:
    """The intent, or REQUEST while it is being asked for. So a mere question's answer can be streamed."""
    question, attempt = _Question(briefing, turn), turn.attempt
    if question.settled is not None:
        return question.settled
    is_spent = any(each.spent_cap(Usage(model_calls=1)) for each in turn.scope.budget_holders)
    if attempt.draft and not is_spent and question.key not in attempt.foresights:
        prompt = replace(question.prompt, tier=attempt.tier)
        attempt.foresights[question.key] = Foresight(turn.agent.llm, prompt, attempt.draft.offer)
    early = attempt.foresights.get(question.key)
    return question.intent_in(early.reply) if early and early.reply else REQUEST


class _Question:
    """The side question on a task, and on what people have said since."""

    def __init__(self, briefing: Briefing, turn: AgentTurn) -> None:
        lineage = turn.scope.lineage()
        said = (each for scope in reversed(lineage) for each in scope.messages if not each.usage.model_calls)
        heard = [each.content for each in said if not isinstance(each.content, PromptText)]
        heard += [each.answer for scope in reversed(lineage) for each in scope.heard if each.question]
        self._earlier, self._window = briefing.earlier, turn.window
        self._whole = "\n".join([briefing.task, *heard[-_LATEST_HEARD:]])
        self._shown = clip_to_tokens(self._whole, turn.window // 2)
        self.key = f"{turn.attempt.tier} {self._whole}"
        self.settled = next((each.intents[self.key] for each in lineage if self.key in each.intents), None)

    @property
    def prompt(self) -> Prompt:
        return intent_prompt(self._shown, self._earlier, self._window)

    def intent_in(self, reply: Reply) -> str:
        intent = label_in(reply, QUESTION, REQUEST)
        return "" if intent == QUESTION and self._shown != self._whole else intent  # the wish may be in what was cut
