"""One run of a team: what a mode works with."""

import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import dropwhile, pairwise
from typing import Any, NoReturn

from zteam.actions.code.fences import ends_in_open_block, find_blocks, without_fences
from zteam.agents.code_runner import CodeReport, CodeRunner, code_did_not_work, has_code
from zteam.agents.human import Human
from zteam.commons.briefing import BLANK, Briefing
from zteam.commons.errors import ConfigError, LLMError
from zteam.commons.requests import approves
from zteam.commons.results import TASK_SOURCE, Message
from zteam.prompts.answers import notes_on
from zteam.prompts.wording import wording_for
from zteam.runtime.branches import in_parallel
from zteam.runtime.clock import seconds_since
from zteam.runtime.interceptor import Past
from zteam.runtime.members import Member, check_member, consult, report
from zteam.runtime.notices import StopNotice
from zteam.runtime.scope import this_scope
from zteam.runtime.voice import Voice
from zteam.teams.until import Condition, Ending, Progress

MAX_TURNS = 50
MAX_IDLE_TURNS = 3


class Over(BaseException):
    """Unwinds a mode. It is no `Exception`, so that a mode's own `try` lets it by."""

    def __init__(self, ending: Ending, why: str = "", said: str = "") -> None:
        self.ending = ending
        self.why = why or f"it stopped at {ending.stop_reason}"
        self.said = said


class Conversation:
    """Holds one run of a team, and lets a mode give the members their turns.

    The team makes it and passes it to the mode. Once the team's `until` holds, `ask` and `ask_all` end the mode by
    raising, so a mode may be an endless loop.

    Args:
        members: The team's members.
        briefing: The task, with the history that came before it.
        until: The team's condition for stopping, if it has one.
        mode: The team's mode.

    Attributes:
        members: The team's members, in order.
        task: The text of the task.
        replies: This run's replies so far, including failures.
    """

    def __init__(
        self, members: Sequence[Member], briefing: Briefing, until: Condition | None, mode: object = None
    ) -> None:
        self.members = list(members)
        self.task = briefing.task
        self.replies: list[Message] = []
        self._briefing = briefing
        self._until, self._mode = until, mode
        self._runners = {each.name: each for each in members if isinstance(each, CodeRunner)}
        self._notes = [*briefing.notes, *(each._introduction() for each in self._runners.values())]
        self._started = time.monotonic()
        self._turns = 0
        self._idle_turns = 0
        self._overruled = 0  # how many of the first replies can no longer end the run, or be its answer

    @property
    def messages(self) -> list[Message]:
        """The conversation as members see it: any history, the task, and each reply that is not blank."""
        return [*self._briefing.messages, *self._said()]

    @property
    def last_answer(self) -> str | None:
        """The text of the last reply that was an answer, or `None` if there is none."""
        return next((each.content for each in self._answers()), None)

    def ask(self, member: Member, note: str = "") -> Message:
        """Give one member a turn, and return its reply. If the member failed, the reply's `completed` is false.

        Args:
            member: The member who speaks.
            note: An instruction for this turn only, which the member reads after the conversation.
        """
        return self.ask_all([member], note)[0]

    def ask_all(self, members: Sequence[Member], note: str = "") -> list[Message]:
        """Let several members speak at the same time, as one turn, and return their replies in the same order.

        Args:
            members: The members who speak. They do not see each other's replies to this turn.
            note: An instruction for this turn only, which each member reads after the conversation.
        """
        if not members:
            raise ConfigError("ask_all needs at least one member.")
        for member in members:
            check_member(member)
        self._stop_if_over(members)
        self._turns += 1
        return self._hear(members, note)

    def report(self, **metadata: Any) -> None:
        """Add values to the result's `metadata`.

        Args:
            **metadata: The values, each under its keyword.
        """
        report(**metadata)

    def fail(self, stop_reason: str, why: str, said: str = "") -> NoReturn:
        """End the team's run without an answer.

        Args:
            stop_reason: A short name for what happened, which becomes `result.stop_reason`.
            why: The reason in words, for the notice that the team gives in place of an answer.
            said: Any unfinished work to quote in that notice. The default is the last answer.
        """
        raise Over(Ending(stop_reason, False), why, said)

    def _ask_last(self, member: Member, mode: object) -> Message:
        """Give the turn whose answer `mode` will return, and which can therefore be streamed."""
        self._stop_if_over([member])
        self._turns += 1
        # A program's own mode may wrap ours, and a person may send back what a runner's team answers.
        is_final = mode is self._mode and not self._runners
        return self._hear([member], voice=this_scope().voice if is_final else None)[0]

    def _hear(self, members: Sequence[Member], note: str = "", voice: Voice | None = None) -> list[Message]:
        given = self._briefing
        notes = [*self._notes, note] if note else self._notes
        briefing = Briefing(given.earlier, given.task, [*given.said, *self._said()], notes, True, given.images)
        heard = this_scope().heard
        before = len(heard)
        replies = in_parallel([partial(consult, member, briefing.as_task(), voice=voice) for member in members])
        self._notes += notes_on(heard[before:], wording_for(given.task))
        last_said = {each.source: each.content for each in self.replies if each.completed}
        self.replies += replies
        for error in self._errors(replies):
            # No later turn can mend a setting, or a server that has failed this member twice.
            again = (
                len(members) == 1
                and len(self._errors([r for r in self.replies if r.source == members[0].name][-2:])) > 1
            )
            if isinstance(error, ConfigError) or (isinstance(error, LLMError) and again):
                raise error
        if any(map(code_did_not_work, replies)):
            self._overruled = len(self.replies)  # whoever said that it was done had not seen this
        idle = all(not each.completed or last_said.get(each.source) == each.content for each in replies)
        self._idle_turns = self._idle_turns + 1 if idle else 0
        return replies

    def _stop_if_over(self, speakers: Sequence[Member] = ()) -> None:
        ending, runner = self._ending(), None
        if ending and ending.reached_goal:
            if self._left_code_open():
                self.fail("code_failed", "its last code block was never closed, so it did not run")
            runner = self._runner_for_last_reply()
        if runner and runner in speakers:
            return
        if runner:  # the stop phrase came with code that has not run
            self._hear([runner])
            ending = self._ending()
        if ending:
            raise Over(ending)
        goes_on, then = _past()
        if then and then.stop_reason == "idle" and then.completed and not goes_on:
            raise Over(Ending("idle", True))
        if self._idle_turns >= max(MAX_IDLE_TURNS, len(self.members)) and not goes_on:
            raise Over(Ending("idle", False), f"nobody had anything to add for {self._idle_turns} turns")
        finite = self._until is not None and self._until._is_finite
        if not finite and self._turns >= max(MAX_TURNS, 2 * len(self.members)):
            raise Over(Ending("max_turns", False), f"it did not end within {self._turns} turns")

    def _ending(self) -> Ending | None:
        if self._until is None:
            return None
        standing = [each for each in self.replies[self._overruled :] if each.completed]
        progress = Progress(
            messages=[Message(TASK_SOURCE, self.task), *self.replies],
            replies=standing,
            words=[self._own_words(each) for each in standing],
            tokens=this_scope().usage.tokens,
            seconds=partial(seconds_since, self._started),
        )
        return self._until._check(progress)

    def _left_code_open(self) -> bool:
        last = self.replies[-1]
        return bool(self._runners) and not has_code(last) and ends_in_open_block(self._own_words(last).content)

    def _runner_for_last_reply(self) -> CodeRunner | None:
        last = self.replies[-1]
        ran = [
            code
            for code, report in pairwise(self.replies)
            if isinstance(report.content, CodeReport) and not code_did_not_work(report)
        ]
        if not has_code(last) or any(find_blocks(each.content) == find_blocks(last.content) for each in ran):
            return None  # a summary that quotes what has run must not run it again
        return next(iter(self._runners.values()), None)

    def _objected_to(self, answer: str) -> bool:
        """Let a person who reviews the ending send the team back to work."""
        for runner in self._runners.values():
            if feedback := runner._objection_to(answer):
                self.replies.append(feedback)
                this_scope().messages.append(feedback)
                self._overruled, self._idle_turns = len(self.replies), 0
                return True
        return False

    def _said(self) -> list[Message]:
        return [each for each in self.replies if each.stop_reason not in BLANK]

    def _answers(self) -> list[Message]:
        """The latest first, and without approvals unless there is nothing else."""
        answers = [each for each in reversed(self.replies[self._overruled :]) if each.completed]
        if (then := _past().ending) and then.completed:  # an earlier release passed over what it took for thanks
            answers = list(dropwhile(lambda each: then.content not in each.content, answers)) or answers
        return [each for each in answers if not self._is_approval(each)] or answers

    def _is_approval(self, reply: Message, phrases: Sequence[str] = ()) -> bool:
        """A person's verdict on the work, which is not the work."""
        from_person = any(isinstance(each, Human) and each.name == reply.source for each in self.members)
        return from_person and (approves(reply.content) or any(phrase in reply.content for phrase in phrases))

    def _own_words(self, reply: Message) -> Message:
        """Without code, or a program's output, which a nested team may have passed on."""
        text = "" if isinstance(reply.content, CodeReport) else reply.content
        for each in this_scope().messages:
            if isinstance(each.content, CodeReport):
                text = text.replace(each.content, "")
        return replace(reply, content=without_fences(text))

    @staticmethod
    def _errors(replies: Sequence[Message]) -> list[Exception]:
        notices = [each.content for each in replies if isinstance(each.content, StopNotice)]
        return [notice.error for notice in notices if notice.error]


def _past() -> Past:
    scope = this_scope()
    return (scope.interceptor and scope.interceptor.past_of(scope)) or Past(False, None)
