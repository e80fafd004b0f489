"""The interceptor that plays one recording, makes another, or does both."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from zteam.actions.toolset import TOOLSET
from zteam.commons.errors import CassetteError
from zteam.commons.keys import describe_error
from zteam.commons.requests import WAITING
from zteam.commons.results import Message
from zteam.recording import legacy
from zteam.recording.format import BUDGET, BUDGET_STOP, IMAGE, NOT_CALLS, Entry, entry_key, root_of
from zteam.recording.mismatch import changed_result, mismatch
from zteam.recording.outcomes import asks_the_same, capture, ending_of, ends_the_same, entry_for, replay
from zteam.recording.playback import Playback
from zteam.recording.reader import Recording
from zteam.recording.writer import Writer
from zteam.runtime.effects import MODEL, RULE, SESSION, TOOL
from zteam.runtime.scope import Scope
from zteam.runtime.signals import BudgetSpent, Halted, Waiting

# Endings that a stalled server or a broken tool brings about, unlike the caps that a test sets on purpose.
_BREAKDOWNS = ("budget_seconds", "repeated_call", "no_action", "empty_answer", "no_terminal", "member_failed")


class Player(Playback):
    """Without a `writer`, nothing is ever performed, except that `real_tools` are run and compared."""

    advice = 'record again with mode="record", or for a changed program mode="extend"'

    def __init__(self, recording: Recording, writer: Writer | None, real_tools: bool = False) -> None:
        super().__init__(recording)
        self.can_go_live = writer is not None
        self.writer = writer
        self.real_tools = real_tools
        self.went_live = False
        self.failed = False
        self.is_stale = False
        self.cut_short: tuple[str, str] | None = None  # how a replay stops where its recording just ends
        self.changed_roots: set[str] = set()
        self._used: set[str] = set()
        self._epoch = time.monotonic()

    def intercept(self, scope: Scope, request: Any, perform: Callable[[], Any]) -> Any:
        asked = entry_for(scope, request)
        recorded = self.recording.entries.get(asked.key)
        if recorded and self._still_applies(recorded, scope):
            recorded = self.recording.whole(recorded)
            if not scope.diverged and (asks_the_same(recorded, asked) or legacy.stands_for(recorded, asked, scope)):
                self._used.add(recorded.key)
                self.keep_again(recorded, self.recording)
                if self.real_tools and recorded.kind in (TOOL, TOOLSET):
                    return self._compare(scope, recorded, asked, perform)
                # Live calls then come after the replayed ones on a timeline.
                self._epoch = min(self._epoch, time.monotonic() - recorded.started - recorded.seconds)
                return replay(scope, recorded, self.recording)
            self.changed_roots.add(root_of(scope.address))
        if self.writer is None:
            if self.cut_short and not recorded:
                raise Halted(*self.cut_short)
            self.is_stale = True
            scope.run.failure = mismatch(self.recording, self._used, scope, asked, self.advice)
            raise scope.run.failure
        self.went_live = True
        for outer in scope.lineage()[1:]:
            outer.diverged = True
        return capture(scope, asked, request, perform, self._epoch, self._keep)

    def stored(self, scope: Scope, key: str) -> Entry | None:
        entry = super().stored(scope, key)
        return entry if entry and not scope.diverged and self._still_applies(entry, scope) else None

    def note(self, scope: Scope, entry: Entry) -> None:
        self._keep(entry)

    def check_budget(self, address: str, holder: Scope, spent: str | None) -> str | None:
        """A replay stops where its recording did, though it is faster and its branches race differently."""
        if self.writer and entry_key(BUDGET, holder.address) not in self.writer.keys:
            self._keep(Entry(at=holder.address, kind=BUDGET, request=asdict(holder.budget)))
        if self._same_budget(holder) and not holder.diverged:
            stop = self.recording.entries.get(entry_key(BUDGET_STOP, address))
            spent = stop.spent[0] if stop and stop.spent and stop.spent[1] == holder.address else None
        if spent:
            self._keep(Entry(at=address, kind=BUDGET_STOP, spent=(spent, holder.address)))
        return spent

    def ended(self, scope: Scope, task: str, message: Message) -> None:
        self.failed = self.failed or (not scope.parent and message.stop_reason in _BREAKDOWNS)
        if self.writer:
            self.writer.write(self.old_ending(scope) or ending_of(scope, task, message))

    def broke_off(self, scope: Scope, task: str, error: BaseException) -> None:
        if isinstance(error, BudgetSpent | Halted):
            reason, why = error.stop_reason, error.why
        elif isinstance(error, Waiting):
            reason, why = WAITING, "it waits for the user's answer"
        else:
            reason, why = "unfinished", describe_error(error) if isinstance(error, Exception) else "it was interrupted"
        if self.writer:
            with suppress(CassetteError):
                self.writer.write(
                    ending_of(scope, task, Message(scope.name, f"It did not finish: {why}", False, reason))
                )

    def expects(self, address: str, name: str) -> bool:
        recorded = self.recording.entries.get(address)
        # With nothing recorded here or below, a replay must fail before the user's code can go live.
        return recorded.name == name if recorded else self.writer is None and not self._has_below(address)

    def keeps_rule(self, address: str) -> bool:
        """In the export of a durable run."""
        return address in self.recording.entries and self.recording.entries[address].kind == RULE

    def keep_again(self, entry: Entry, source: Recording) -> None:
        if self.writer:
            for each in (*source.images_of(entry), entry):
                self.writer.write(each)

    def unused(self) -> list[Entry]:
        """The recorded calls that nothing asked for."""
        calls = (each for each in self.recording.entries.values() if each.kind not in NOT_CALLS)
        return [each for each in calls if not (each.key in self._used or self._inside_a_replayed_effect(each))]

    def leftovers(self, other_runs: bool = True) -> Iterator[Entry]:
        """The old entries that this run did not reach, and did not outdate."""
        for entry in self.recording.entries.values():
            rerun = root_of(entry.at) in self.changed_roots or (entry.kind == BUDGET_STOP and self._reran(entry))
            if (other_runs and not rerun and entry.kind != IMAGE) or self._inside_a_replayed_effect(entry):
                yield self.recording.whole(entry)

    def _compare(self, scope: Scope, recorded: Entry, asked: Entry, perform: Callable[[], Any]) -> Any:
        def check(now: Entry) -> None:
            if now.kind != IMAGE and not ends_the_same(recorded, now):
                self.is_stale = True
                scope.run.failure = changed_result(self.recording, recorded, now, self.advice)
                raise scope.run.failure from None

        result = capture(scope, asked, None, perform, self._epoch, check)
        return recorded.result if recorded.kind == TOOLSET else result

    def _keep(self, entry: Entry) -> None:
        self.failed = self.failed or (entry.kind == MODEL and entry.error is not None)
        if self.writer:
            self.writer.write(entry)

    def _still_applies(self, recorded: Entry, scope: Scope) -> bool:
        if recorded.spent:
            return any(each.address == recorded.spent[1] and self._same_budget(each) for each in scope.budget_holders)
        return not (self.writer and recorded.kind in (MODEL, SESSION) and recorded.error)  # the server may be back

    def _same_budget(self, holder: Scope) -> bool:
        recorded = self.recording.entries.get(entry_key(BUDGET, holder.address))
        return recorded is not None and recorded.request == asdict(holder.budget)

    def _has_below(self, address: str) -> bool:
        return f"{address}/1" in self.recording.entries

    def _reran(self, entry: Entry) -> bool:
        name, _, occurrence = root_of(entry.at).rpartition("#")
        return occurrence.isdecimal() and int(occurrence) <= self.roots[name]

    def _inside_a_replayed_effect(self, entry: Entry) -> bool:
        address = entry.at
        while address := address.rpartition("/")[0]:
            if address in self._used:
                return True
        return False
