"""Replaying what earlier releases recorded, in cassette versions 1 to 3.

Their loops had other rules: they sent back other calls, asked other side questions, and made calls of their own. Those
rules are gone, so the recording itself says what happened. The few words that it is read by are frozen here.
"""

import re
import warnings
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from zteam.actions.inner import FinishAct
from zteam.agents.aids import Aid, SentBack
from zteam.agents.aids.answers import BlankAnswer
from zteam.agents.aids.declared import Checks, EveryoneIsAsked, SeenValues
from zteam.agents.aids.repeats import MadeOnce, RepeatIsMeant
from zteam.agents.aids.stuck import MembersAnswers, if_allowed, summary_in
from zteam.agents.base import BaseAgent
from zteam.agents.calls import Proposal
from zteam.agents.hooks import has_hooks
from zteam.agents.turn import AgentTurn
from zteam.commons.briefing import briefing_of
from zteam.commons.chat import Call, Prompt, Reply
from zteam.commons.errors import LLMError
from zteam.commons.results import COMPLETED, Usage
from zteam.commons.steps import Step
from zteam.commons.text import as_data, as_text
from zteam.prompts.side_questions import AGAIN
from zteam.recording.format import AIDS, BUDGET, BUDGET_STOP, DECISION, IMAGE, Entry, as_stored, entry_key
from zteam.recording.growth import shared_prefix
from zteam.runtime.effects import MODEL, RULE, TOOL, effect
from zteam.runtime.logbook import HUMAN
from zteam.runtime.members import end_with, report
from zteam.runtime.scope import AGENT, Scope

if TYPE_CHECKING:
    from zteam.recording.playback import Playback

_PLACEHOLDER = re.compile(
    r"<?(your( complete)?|the) answer>?|<?你的完整回答>?|…+", re.IGNORECASE
)  # in versions 1 and 2
# A side question has its kind in its request or, if a hook rewrote it, only its words.
_JUDGING = "^intent$|^repeat$|label the message by what its writer wants|an agent wants to repeat a call"
_SUMMING_UP = "^summing up$|no more steps can be taken|不能再做任何步骤了"
_NOT_SEEN = "do not guess: first use an action|不要猜，先用别的动作"
_REFUSED_BY_A_CHECK = "that answer was not accepted"
_COPIED = "that is the example's answer"
_WENT_ON = ("parroted_example", "fallback", "max_steps", "repeated_call", "budget_")
_SENT_BACK = "That was sent back, and not carried out."
_MOST_CALLS_BETWEEN_STEPS = 8


def is_old(entry: Entry) -> bool:
    return entry.v < 4 and entry.kind not in (AIDS, BUDGET, BUDGET_STOP, DECISION, IMAGE)


def stands_for(recorded: Entry, asked: Entry, scope: Scope) -> bool:
    """Whether an old prompt that went through a hook will do. A hook puts zteam's wording into what is compared."""
    agent = next((each for each in scope.lineage() if each.task), None)
    is_same_place = (recorded.kind, recorded.agent, recorded.name) == (asked.kind, asked.agent, asked.name)
    if not (is_old(recorded) and is_same_place and isinstance(scope.request, Prompt) and agent and agent.task):
        return False
    text, now = recorded.request.get("prompt"), scope.request.text
    if not recorded.v and scope.request.edited and isinstance(text, str):
        if text == now:
            return True
        wanted = briefing_of(agent.task).task.casefold().split()  # the hook may have edited the task as well
        if not all(word in text.casefold() for word in wanted if word in now.casefold()):
            return False
    elif not (recorded.v and agent.step > 1 and isinstance(agent.member, BaseAgent) and has_hooks(agent.member)):
        return False
    warnings.warn(
        f"{asked.agent}'s prompts were recorded by an earlier zteam, through a hook that edits them, so only their "
        "task is compared. Record them again to compare the rest.",
        stacklevel=2,
    )
    return True


class AsRecorded(Aid):
    """Does what the recording shows for as long as that lasts, and then leaves the task to today's aids."""

    is_declared = True

    def __init__(self, playback: "Playback", live: list[Aid]) -> None:
        self._playback, self._live, self._is_live = playback, live, False
        self._rules: list[Aid] = [each for each in live if isinstance(each, Checks | EveryoneIsAsked)]
        self._has_just_asked = False
        self._verdicts: list[str] = []

    def before_model(self, prompt: Prompt, turn: AgentTurn) -> Prompt:
        ahead = self._ahead(turn)
        turn.attempt.mends_json, self._is_live = not (ahead and not ahead.v), not self._follows(turn)
        for aid in self._live:
            prompt = aid.before_model(prompt, turn)
        return prompt

    def before_call(self, proposal: Proposal, turn: AgentTurn) -> None:
        if self._is_live:
            aids = self._live
        elif proposal.is_early or not (proposal.is_tool or proposal.answer is not None):
            aids = self._rules
        elif not self._follows(turn):
            aids = self._go_live(proposal)
        else:
            (self._follow_call if proposal.is_tool else self._follow_answer)(proposal, turn)
            aids = [] if self._follows(turn) else [each for each in self._go_live(proposal) if each not in self._rules]
        for aid in (each for each in aids if each.is_declared or not proposal.is_early):
            aid.before_call(proposal, turn)

    def may_refuse(self, start: str, turn: AgentTurn) -> bool:
        return True

    def _go_live(self, proposal: Proposal) -> list[Aid]:
        """The aids for the call at which the recording ends, which may have been started or be waiting for a person.

        None may ask a question again, or it would move the call from the address that its key and answer belong to.
        """
        self._is_live = True
        settled: tuple[type[Aid], ...] = ()
        if self._has_just_asked and AGAIN in self._verdicts[-1]:
            settled += (MadeOnce,)
        if getattr(proposal.action, "needs_approval", False) is True and not getattr(
            proposal.action, "approve_if", None
        ):
            settled += (SeenValues, RepeatIsMeant)
        return [each for each in self._live if not isinstance(each, settled)]

    def after_call(self, step: Step, turn: AgentTurn) -> str:
        queued, self._has_just_asked = turn.attempt.queued, False
        if turn.task.completion == "active" and all(each.author == "zteam" for each in queued) and not self._is_live:
            queued.clear()
            queued += self._call_by_zteam(turn)
        return "\n".join(filter(None, [aid.after_call(step, turn) for aid in self._live]))

    def when_stuck(self, turn: AgentTurn) -> str | None:
        if not self._follows(turn):
            return next(filter(None, [aid.when_stuck(turn) for aid in self._live]), None)
        answer = MembersAnswers().when_stuck(turn)
        with suppress(LLMError):
            for reply in self._side_questions(turn, _SUMMING_UP):
                answer = if_allowed(summary_in(reply, turn.callable_actions), turn)
        if answer:  # those releases took it for an answer
            turn.task.completion, turn.task.answer = COMPLETED, answer
            end_with("fallback")
            report(fallback=True)
        return None

    def _follow_call(self, proposal: Proposal, turn: AgentTurn) -> None:
        if proposal.must_be_seen and self._is_told(turn, _NOT_SEEN):
            raise SentBack(_SENT_BACK)
        for rule in self._rules:
            rule.before_call(proposal, turn)
        self._has_just_asked = bool(self._side_questions(turn, _JUDGING))
        written = as_stored(as_data(proposal.written))
        starts = [(TOOL, proposal.name, written), (HUMAN, proposal.name, {"question": written})]
        starts += [(RULE, "approve_if", {})] * bool(getattr(proposal.action, "approve_if", None))
        ahead = self._ahead(turn)
        if self._follows(turn) and not (ahead and (ahead.kind, ahead.name, ahead.request) in starts):
            raise SentBack(_SENT_BACK)

    def _follow_answer(self, proposal: Proposal, turn: AgentTurn) -> None:
        BlankAnswer().before_call(proposal, turn)
        last = self._last_step(turn)
        is_first_release = bool(last and not last.v and proposal.action is FinishAct)
        if is_first_release and _PLACEHOLDER.fullmatch((proposal.answer or "").strip()):
            turn.attempt.said = (proposal.answer or "").strip()
            turn.attempt.refuse_answer("empty_answer", "its answer was empty")
            raise SentBack(_SENT_BACK)
        self._side_questions(turn, _JUDGING)
        ahead, ending = self._ahead(turn), self._playback.old_ending(turn.scope)
        if ahead and (ahead.kind == TOOL or _is_next_step(ahead, last)):
            went_on = not self._is_told(turn, _REFUSED_BY_A_CHECK)
            is_copy = self._is_told(turn, _COPIED, _MOST_CALLS_BETWEEN_STEPS) or is_first_release
        elif ending:
            went_on, is_copy = not ahead and ending.result["stop_reason"].startswith(_WENT_ON), is_first_release
        else:  # version 1 does not say how an agent ended
            went_on = is_copy = (
                is_first_release and [each.call.arguments for each in turn.steps[-2:]] == [proposal.written] * 2
            )
        if not (went_on and ahead):
            for rule in self._rules:
                rule.before_call(proposal, turn)
        if went_on and is_copy:
            turn.attempt.refuse_answer("parroted_example", "it only repeated its example")
        if went_on:
            raise SentBack(_SENT_BACK)

    def _call_by_zteam(self, turn: AgentTurn) -> list[Step]:
        """The reader that zteam called next, unasked. One that a check refused shows only in the next prompt."""
        calls = [Call(ahead.name, ahead.request)] if (ahead := self._ahead(turn)) and ahead.kind == TOOL else []
        later = (each for each in self._siblings(turn, range(_MOST_CALLS_BETWEEN_STEPS)) if "steps" in each.request)
        if turn.checks and not has_hooks(turn.agent) and (following := next(later, None)):
            calls = [
                Call(*each[:2])
                for each in following.request["steps"][len(turn.steps) + 1 :][:1]
                if isinstance(each, list) and each[1:]
            ]
        return [
            Step(each, author="zteam")
            for each in calls
            if getattr(turn.action_for(each.name), "changes", None) is False
        ]

    def _side_questions(self, turn: AgentTurn, kind: str) -> list[Reply]:
        """Replay those of this kind that come next, and stop if a budget ran out at one."""
        scope, replies = turn.scope, []
        while (ahead := self._ahead(turn)) and _asks(ahead, kind):
            replies.append(Reply.from_data(effect(MODEL, ahead.request, lambda: {"text": ""}, name=ahead.name)))
            self._verdicts.append(replies[-1].text.lower())
        if not ahead and self._playback.stored(scope, entry_key(BUDGET_STOP, scope.next_address)):
            scope.admit(scope.next_address, Usage(model_calls=1))
        return replies

    def _follows(self, turn: AgentTurn) -> bool:
        """Whether the recording says what comes next."""
        scope, playback = turn.scope, self._playback
        if self._is_live:
            return False
        if ahead := playback.stored(scope, scope.next_address):
            return is_old(ahead)
        if playback.stored(scope, entry_key(AGENT, scope.address)):
            ending = playback.old_ending(scope)
            return bool(ending and (ending.result["stop_reason"] != "unfinished" or not playback.can_go_live))
        return not playback.can_go_live

    def _ahead(self, turn: AgentTurn) -> Entry | None:
        return next(iter(self._siblings(turn, range(1))), None)

    def _last_step(self, turn: AgentTurn) -> Entry | None:
        earlier = (
            each for each in self._siblings(turn, range(-1, -_MOST_CALLS_BETWEEN_STEPS, -1)) if each.kind == MODEL
        )
        return next((each for each in earlier if not _asks(each, _JUDGING)), None)

    def _siblings(self, turn: AgentTurn, offsets: range) -> list[Entry]:
        """The agent's old entries, at these distances from its next one."""
        agent, _, number = turn.scope.next_address.rpartition("/")
        found = (self._playback.stored(turn.scope, f"{agent}/{int(number) + each}") for each in offsets)
        return [self._playback.recording.whole(each) for each in found if each and is_old(each)]

    def _is_told(self, turn: AgentTurn, words: str, within: int = 1) -> bool:
        """Whether the next prompt has these words once more than the last."""
        later = (each for each in self._siblings(turn, range(within)) if each.kind == MODEL)
        ahead, last = next(later, None), self._last_step(turn)
        return bool(ahead and last and len(re.findall(words, _text(ahead))) > len(re.findall(words, _text(last))))


def _asks(entry: Entry, kind: str) -> bool:
    asked = entry.request.get("aside") or entry.request.get("prompt")
    return entry.kind == MODEL and bool(re.search(kind, as_text(asked).casefold()))


def _is_next_step(entry: Entry, last: Entry | None) -> bool:
    """Whether it is a prompt of the loop, and not a call that the program made after that."""
    if entry.kind != MODEL or "prompt" not in entry.request:
        return bool(entry.request.get("steps"))
    before = _text(last) if last and "prompt" in last.request else ""
    return shared_prefix(before, _text(entry)) > min(len(before) // 4, 200)


def _text(entry: Entry) -> str:
    found: Any = entry.sent.get("text") or entry.request
    return as_text(found).casefold()
