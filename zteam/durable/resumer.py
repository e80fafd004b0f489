"""The interceptor of a durable run: stored effects are replayed, and new ones are stored."""

import threading
import time
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import asdict
from functools import partial
from typing import Any

from zteam.agents.aids import make_aids
from zteam.commons.errors import CassetteError, CassetteMismatch, DurableError, LLMError
from zteam.commons.requests import Confirm, Request
from zteam.commons.results import Message
from zteam.commons.text import as_data
from zteam.durable.journal import UNATTENDED, Journal, Lost, digest
from zteam.durable.records import Question, stored_changes
from zteam.durable.store import Row
from zteam.recording import legacy
from zteam.recording.format import (
    AIDS,
    BUDGET,
    BUDGET_STOP,
    DECISION,
    IMAGE,
    NOT_CALLS,
    Entry,
    as_stored,
    entry_key,
    root_of,
    to_line,
)
from zteam.recording.mismatch import difference, place_of
from zteam.recording.outcomes import asks_the_same, capture, ending_of, entry_for, replay
from zteam.recording.playback import Playback, addresses_above
from zteam.recording.reader import Recording
from zteam.runtime.effects import MODEL, RULE, SESSION, TOOL
from zteam.runtime.ledger import Line
from zteam.runtime.people import Asking
from zteam.runtime.scope import AGENT, BRANCH, Scope, this_scope
from zteam.runtime.signals import Displaced, Parked

_LASTING = (400, 413, 422)  # the request itself was refused, and would be again
_ADVICE = "The run is kept. Resume it with the program as it was, or start again under a new id."
_asked: ContextVar[Entry] = ContextVar("zteam_asked")


class HandedBack(Displaced):
    """The worker is leaving, so another should go on."""


class Resumer(Playback):
    def __init__(self, journal: Journal, stored: Recording, held: Row, leaving: threading.Event) -> None:
        super().__init__(stored)
        self.salt = held.salt
        self._changes = {each["at"]: each for each in stored_changes(held.result)}
        self._unclaimed = list(self._changes.values())
        self._cut_short = {at for at, each in self._changes.items() if each["status"] == "unknown"}
        self.open_questions: dict[str, Request] = {}
        self.signal: BaseException | None = None
        self._interrupted: set[str] = set()  # the addresses above a signal
        self._journal, self._leaving = journal, leaving
        self._calls = {key: each for key, each in stored.entries.items() if each.kind not in NOT_CALLS}
        self._last_below = {at: each for each in self._calls.values() for at in addresses_above(each.at)}
        self._written = set(stored.entries)
        self._epoch = time.monotonic() - max((each.started + each.seconds for each in self._calls.values()), default=0)
        # Failed model calls. They are stored only once a later call builds on them, so that a retry asks again.
        self._tentative: list[Entry] = []
        self._lock = threading.Lock()

    def intercept(self, scope: Scope, request: Any, perform: Callable[[], Any]) -> Any:
        def to_its_end() -> Any:
            try:
                return perform()
            finally:
                self._go_on_unwinding(scope)

        try:
            return self._replay_or_store(scope, request, to_its_end)
        except (Parked, HandedBack, Lost) as signal:
            self.signal = signal
            self._interrupted.update(each.address for each in scope.lineage()[1:])
            raise

    def _go_on_unwinding(self, scope: Scope) -> None:
        """User code may have swallowed a signal, as asyncio.gather can. What it then returns is no result."""
        if self.signal and scope.address in self._interrupted:
            raise self.signal

    def _replay_or_store(self, scope: Scope, request: Any, perform: Callable[[], Any]) -> Any:
        asked, stored = entry_for(scope, request), self._calls.get(scope.address)
        whole = stored and self.recording.whole(stored)
        if whole and (asks_the_same(whole, asked) or legacy.stands_for(whole, asked, scope)):
            return replay(scope, whole, self.recording)
        # An unfinished tool starts again, and may well make other calls than it did before.
        if not _is_inside_a_call(scope) and (rival := stored or self._rival(scope)):
            scope.run.failure = CassetteMismatch(
                f"The program no longer fits {self.recording.path} at {place_of(scope)} ({asked.at}).\n"
                f"{difference(self.recording.whole(rival), asked)}\n{_ADVICE}"
            )
            raise scope.run.failure
        if self._leaving.is_set():
            raise HandedBack
        self._guarded(scope, self._journal.check_held)
        token = _asked.set(asked)
        try:
            return capture(scope, asked, request, perform, self._epoch, partial(self._keep, scope))
        finally:
            _asked.reset(token)

    def branching(self, scope: Scope) -> None:
        """Notice a changed program now, or one branch could store a call before another finds the difference."""
        stored = scope.address in self._calls or entry_key(AIDS, scope.address) in self.recording.entries
        if stored and not _is_inside_a_call(scope):
            scope.run.failure = CassetteMismatch(
                f"The program no longer fits {self.recording.path} at {place_of(scope)} ({scope.address}).\n"
                f"It now works in parallel there.\n{_ADVICE}"
            )
            raise scope.run.failure

    def answer_to(self, request: Request, asking: Asking, is_left_to_the_user: bool) -> str | None:
        """The stored answer, for which the run parks. It holds only for the very question that it was given to."""
        asked, scope = _asked.get(), this_scope()
        key = digest(to_line([asked.at, asked.agent, asked.name, asked.request, *[asking.terms] * bool(asking.values)]))
        if is_left_to_the_user and not self._guarded(scope, lambda: self._journal.has_asked(key)):
            return None
        names = ", ".join(each.name for each in request.calls)
        question = Question(0, request.agent, names, request.text.strip(), request.kind, request.to_data()["calls"])
        answer: str | None = self._guarded(scope, lambda: self._journal.answer_to(key, question))
        if answer is None:
            self.open_questions[key] = request
            raise Parked
        return answer

    def confirm_for(self, given: Confirm) -> Confirm:
        """A run goes on as it began, whoever resumes it. Before version 5 of its steps, none asked its user."""
        if UNATTENDED.key in self._written or any(each.v < 5 for each in self._calls.values()):
            return False
        if given is False and not self._calls:
            self._journal.write(UNATTENDED)
            return False
        return given or True

    def decided(self, scope: Scope, key: str, work: Callable[[], Any]) -> Any:
        if stored := self.recording.entries.get(entry_key(DECISION, key)):
            return stored.result
        decision = work()
        if not (scope.diverged and self._tentative):
            self.note(scope, Entry(at=key, kind=DECISION, result=as_stored(as_data(decision))))
        return decision

    def check_budget(self, address: str, holder: Scope, spent: str | None) -> str | None:
        self.note(holder, Entry(at=holder.address, kind=BUDGET, request=asdict(holder.budget)))
        stop = self.recording.entries.get(entry_key(BUDGET_STOP, address))
        if stop and stop.spent:
            return stop.spent[0] if stop.spent[1] == holder.address else None
        if address in self._calls:  # it was paid for, however the branches race this time
            return None
        if spent:
            self.note(holder, Entry(at=address, kind=BUDGET_STOP, spent=(spent, holder.address)))
        return spent

    def ended(self, scope: Scope, task: str, message: Message) -> None:
        self._go_on_unwinding(scope)
        error = getattr(message.content, "error", None)
        had_no_model = isinstance(error, LLMError) or any(
            each.at.startswith(f"{scope.address}/") for each in self._tentative
        )
        if error and had_no_model and getattr(error, "status", None) not in _LASTING:
            raise error  # a run that went on without this member could never be mended
        if not scope.parent:
            self._guarded(scope, self._confirm)
        if not (scope.diverged and self._tentative):
            self.note(scope, ending_of(scope, task, message))

    def aids_for(self, scope: Scope, chosen: list[str]) -> list[Any]:
        with scope.run.lock:  # one branch may go live before another has replayed its change
            made = [Line.from_data(each, scope.context) for each in self._unclaimed]
            scope.run.claims += [each for each in made if each.change.may_have_acted]
            self._unclaimed = []
        # A call that is stored where an agent now is shows a changed program, which must store nothing.
        return make_aids(chosen) if scope.address in self._calls else super().aids_for(scope, chosen)

    def was_cut_short(self, scope: Scope, line: Line) -> bool:
        # A tool whose own agents have stored steps is resumed: one of them may have parked.
        return line.at in self._cut_short and scope.address not in self._last_below

    def changed(self, scope: Scope, line: Line) -> None:
        if not line.is_declared:
            return
        with self._lock:
            now = self._changes | {line.at: as_stored(line.to_data())}
            if now != self._changes:
                self._guarded(scope, lambda: self._journal.keep_changes(list(now.values())))
                self._changes = now

    def expects(self, address: str, name: str) -> bool:
        return address in self._calls and self._calls[address].name == name

    def keeps_rule(self, address: str) -> bool:
        return True

    def _rival(self, scope: Scope) -> Entry | None:
        """A stored call that shows the run had another shape here."""
        if self._calls and root_of(scope.address) not in self._last_below:
            return next(iter(self._calls.values()))
        above = (self._calls.get(each.address) for each in scope.lineage()[1:])
        return next(filter(None, above), self._last_below.get(scope.address) if scope.kind == MODEL else None)

    def _keep(self, scope: Scope, entry: Entry) -> None:
        if entry.kind == IMAGE:
            self.note(scope, entry)
            return
        if entry.kind == TOOL and entry.error and entry.error[2] == LLMError.__name__ and entry.status not in _LASTING:
            scope.run.failure = LLMError(entry.error[1])
        if entry.error and (entry.kind in (RULE, SESSION) or scope.run.failure):  # a retry must try it again
            return
        if entry.kind == MODEL and entry.error and not _is_inside_a_call(scope):
            with self._lock:
                self._tentative.append(entry)
            for outer in scope.lineage()[1:]:
                outer.diverged = True
            return
        if scope.diverged:
            self._guarded(scope, self._confirm)
        if not (entry.kind == MODEL and entry.error):
            self._guarded(scope, lambda: self._journal.write(entry, replaceable=_is_inside_a_call(scope)))

    def _confirm(self) -> None:
        with self._lock:
            while self._tentative:
                self._journal.write(self._tentative.pop(0))

    def note(self, scope: Scope, entry: Entry) -> None:
        with self._lock:  # a line that shows an image must not be stored before it
            if entry.key not in self._written:
                self._guarded(scope, lambda: self._journal.write(entry))
                self._written.add(entry.key)

    @staticmethod
    def _guarded(scope: Scope, work: Callable[[], Any]) -> Any:
        """A failure to store must end the run, and not become a tool's observation."""
        try:
            return work()
        except (DurableError, CassetteError) as error:
            scope.run.failure = CassetteError(str(error))
            raise scope.run.failure from None


def _is_inside_a_call(scope: Scope) -> bool:
    return any(each.kind not in (AGENT, BRANCH) for each in scope.lineage()[1:])
