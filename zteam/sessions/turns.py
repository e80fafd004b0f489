"""Taking one turn in a session: waiting for those before it, reading them, and keeping what it does as it goes."""

import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from zteam.commons import history
from zteam.commons.errors import DurableError
from zteam.commons.events import AgentFinished, Event
from zteam.commons.history import IMAGE_NOTE, Worked
from zteam.commons.identities import digest
from zteam.commons.keys import scrub
from zteam.commons.results import TASK_SOURCE, Message
from zteam.commons.steps import Step
from zteam.commons.tasks import RunInput, TaskPackage, afresh, input_of
from zteam.llm.model import window_of
from zteam.prompts.abridging import abridged
from zteam.runtime.awaiting import settled
from zteam.runtime.effects import SESSION, effect
from zteam.runtime.idempotency import idempotency_key
from zteam.runtime.ledger import Line, lines_in
from zteam.runtime.members import Member, everyone_in, message_of
from zteam.runtime.scope import this_scope
from zteam.runtime.signals import Displaced, Parked
from zteam.runtime.waits import Wait, WaitNotice, until_it_waits
from zteam.sessions import store
from zteam.sessions.images import keys_with_images, with_their_images
from zteam.sessions.owners import check_owner, owner_of
from zteam.sessions.store import Row, messages_of
from zteam.sessions.summaries import MOST_WHOLE_TURNS, Summariser, as_messages, was_ever_said
from zteam.sessions.taking_back import rows_to_change
from zteam.sessions.waiting import Paused, take_paused

if TYPE_CHECKING:
    from zteam.sessions.session import Session

MOST_TURNS_READ = MOST_WHOLE_TURNS + 10
LONGEST_WAIT = 600
_POLL_SECONDS = 0.05
_UNFINISHED = {
    "waiting": "This was passed to a person for approval, and awaits their answer. It need not be asked for again.",
    "cancelled": "This was cancelled before there was an answer.",
    "error": "This broke off before there was an answer, but after these calls had been made.",
}


class TurnTaker:
    def __init__(self, session: "Session", member: Member, task: TaskPackage) -> None:
        self._session, self._member, self._task = session, member, task
        self._scope, self._key = this_scope(), idempotency_key()
        self._is_durable = bool(self._scope.interceptor and self._scope.interceptor.salt)
        self._has_row = False  # a replay of a cassette has none, and writes nothing
        owner, self._sent = owner_of(session.user, self._scope.context), input_of(task).exchanges
        self._row = Row(owner=owner, task=digest(task.instruction), came_with_history=bool(self._sent))
        self._steps: dict[int, list[Step]] = {}  # by the id of an agent's message
        self._paused: Paused | None = None  # the run that this turn goes on with
        self._given = task.history  # beside the session's own turns
        self._lock, self._ended = threading.Lock(), threading.Event()

    def take(self) -> Any:
        scope, task, request = self._scope, self._task, {"id": scrub(self._session.id)}
        scope.on_change, scope.run.listeners = self._keep_so_far, (*scope.run.listeners, self._listen)
        try:
            found = effect(SESSION, request, self._begin, name="read")
            if self._is_durable and not self._has_row:
                self._resume(had_row=isinstance(found, dict))
            found = found if isinstance(found, dict) else {"turns": found, "twin": []}  # in format 1
            returned = self._work(found)
            answer, notice = message_of(returned, task, scope), returned if isinstance(returned, WaitNotice) else None
            scope.budget_holders = ()  # an answer that was in time is kept
            effect(SESSION, request, lambda: self._end(answer, notice), name="end")
            if notice:  # only the session may go on with it
                notice.shown.wait, notice.shown.session = None, self._session
        except BaseException as error:  # the next turn must not make a change again for not knowing of it
            if (self._has_row or self._is_durable) and not isinstance(error, Displaced):
                with suppress(DurableError):
                    self._end(self._unfinished("waiting" if isinstance(error, Parked) else "error"))
            raise
        finally:
            scope.on_change = None
            scope.run.listeners = tuple(each for each in scope.run.listeners if each != self._listen)
            with self._lock, suppress(DurableError):
                self._ended.set()
                if self._row.is_running:
                    store.update_turn(self._session.db, self._key, self._row._replace(is_running=False))
        return returned

    def _work(self, found: dict[str, Any]) -> Any:
        """Do the task after the turns that were `found`, or go on with the run that it answers."""
        scope, task, wait = self._scope, self._task, None
        if "paused" in found:
            self._paused = Paused(**found["paused"])
            wait = Wait.from_data(self._paused.wait, scope.context)
            self._given = wait.task.history
        earlier = [history.from_data(each) for turn in found["turns"] for each in turn]
        if self._has_row and "images" in found:
            earlier = with_their_images(earlier, self._session.db, found["images"])
        (wait.task if wait else task).history = [*self._given, *earlier]
        scope.recalls = partial(was_ever_said, self._session) if found.get("is_abridged") else None
        self._row = self._row._replace(twin=self._paused.twin if self._paused else found["twin"])
        scope.lines += [replace(Line.from_data(each, scope.context), is_earlier=True) for each in self._row.twin]
        if scope.logbook:  # it is part of another run, which does any waiting
            return settled(self._member(task))
        answer = task.instruction if found.get("answers") else None
        return until_it_waits(scope, task, lambda task: settled(self._member(task)), wait, answer)

    def _begin(self) -> dict[str, Any]:
        """The earlier turns, once they have ended; the calls of any that was this same request; and any waiting run."""
        db, id, scope = self._session.db, self._session.id, this_scope()
        ahead = store.running_before(db, id, self._key)
        store.add_turn(db, id, self._key, self._row._replace(is_running=True))
        self._hold(self._row)
        outer = (input_of(each.task).session for each in self._scope.lineage()[1:] if each.task)
        is_inside_a_turn, deadline = any(each and each.id == id for each in outer), time.monotonic() + LONGEST_WAIT
        ahead |= store.running_before(db, id, self._key)
        while ahead and not is_inside_a_turn and store.running_before(db, id, self._key):
            if time.monotonic() > deadline:
                raise DurableError(f"The session {id!r} is still busy with another turn after {LONGEST_WAIT} seconds.")
            scope.run.sleep(scope.seconds_left(_POLL_SECONDS))
        rows = {key: row for key, row in store.read_turns(db, id, MOST_TURNS_READ).items() if not row.is_running}
        if owners := [each.owner for each in rows.values() if each.owner and each.messages]:
            check_owner(id, owners[-1], self._row.owner, is_named=bool(self._session.user))
        twins = [rows[key] for key, row in ahead.items() if row.task == self._row.task and key in rows]
        sender = self._member.name, scope.context, self._task.instruction
        paused = None if self._scope.logbook else take_paused(self._session, *sender)
        has_seen = input_of(self._task).has_seen
        answers = paused and paused.is_answered_by(self._task.instruction, has_seen, came_early=bool(ahead))
        # A message that replies to the open request, or only has it shown again, takes nothing back.
        if self._sent and (not paused or (answers and has_seen != paused.wait["id"])):
            rows |= self._take_back(rows)
            if paused and paused.rows[-1] in rows and rows[paused.rows[-1]].is_taken_back:
                paused = None
        rows = {key: row for key, row in rows.items() if not (paused and key in paused.rows)}
        found = self._history(list(rows.values()), not paused)
        found |= {"images": keys} if (keys := keys_with_images(rows)) else {}
        found["twin"] = [line for each in twins for line in (*each.twin, *each.lines)]
        return found | {"paused": paused._asdict(), "answers": answers} if paused else found

    def _take_back(self, rows: dict[str, Row]) -> dict[str, Row]:
        """Have the session agree with the client's history, and give the rows that this changed."""
        db, id, changed = self._session.db, self._session.id, rows_to_change(rows, self._sent)
        if changed and min(each.number for each in changed.values()) <= store.read_summary(db, id).through:
            store.drop_summary(db, id)  # it is written again from the turns that stand
        for key, row in changed.items():
            store.update_turn(db, key, row)
        return changed

    def _history(self, rows: list[Row], may_summarise: bool) -> dict[str, Any]:
        """The summary and the turns since, out of the latest rows."""
        summary = store.read_summary(self._session.db, self._session.id)
        is_abridged = len(rows) > MOST_WHOLE_TURNS
        rows = [each for each in rows if messages_of(each) and each.number > summary.through]
        if may_summarise:
            summary = Summariser(self._session, self._member).brought_up_to_date(summary, rows)
        turns = [list(map(history.to_data, as_messages(summary)))] if summary.through else []
        turns += [messages_of(each) for each in rows if each.number > summary.through]
        if self._scope.interceptor:  # it keeps a copy, so it gets no more than a model could read
            room = max(window_of(getattr(each, "llm", None)) for each in everyone_in(self._member)) // 2
            whole = [history.from_data(each) for turn in turns for each in turn]
            if (shorter := abridged(whole, room)) != whole:
                turns, is_abridged = [list(map(history.to_data, shorter))], True
        return {"turns": turns} | ({"is_abridged": True} if is_abridged or summary.through else {})

    def _resume(self, had_row: bool) -> None:
        """Take up the row of a durable run's earlier attempt."""
        self._has_row, row = had_row, store.read_turn(self._session.db, self._key)
        if row and not (row.messages and row.messages[-1]["completed"]):
            self._hold(self._row._replace(messages=row.messages, lines=row.lines))
            store.update_turn(self._session.db, self._key, self._row)

    def _hold(self, row: Row) -> None:
        self._row, self._has_row = row._replace(is_running=True), True
        threading.Thread(target=self._renew_lease, daemon=True).start()

    def _renew_lease(self) -> None:
        while not self._ended.wait(store.LEASE_SECONDS / 5):
            with self._lock, suppress(DurableError):
                if self._row.is_running and not self._ended.is_set():
                    store.update_turn(self._session.db, self._key, self._row)

    def _keep_so_far(self) -> None:
        """Store each change as it starts and as it ends, in case the process is killed."""
        with self._lock, suppress(DurableError):  # the turn's end will report a database that stays away
            if self._row.is_running and not self._ended.is_set():
                self._row = self._row_with(self._unfinished("error"))._replace(is_running=True)
                store.update_turn(self._session.db, self._key, self._row)

    def _end(self, answer: Message, notice: WaitNotice | None = None) -> None:
        with self._lock:
            row = self._row_with(history.request_message(notice.request.text) if notice else answer)
            if notice and notice.shown.wait:  # before the turn ends, since the next one starts then
                self._pause(notice.shown.wait)
            if row.messages or self._is_durable:  # a retry must be able to tell that nobody deleted the session
                store.add_turn(self._session.db, self._session.id, self._key, row, must_replace=self._has_row)
                if row.messages and self._task.images:
                    urls = [each.url for each in self._task.images]
                    store.put_images(self._session.db, self._session.id, self._key, urls)
            else:
                store.drop_turn(self._session.db, self._key)
            self._row = row

    def _pause(self, wait: Wait) -> None:
        if not store.read_turn(self._session.db, self._key):  # the session has been deleted
            return
        task, before = afresh(wait.task, RunInput()), self._paused
        task.history = self._given
        paused = Paused(
            wait=replace(wait, task=task).to_data(),
            rows=[*(before.rows if before else ()), self._key],
            told=list(map(self._key_of, lines_in(self._scope))),
            twin=self._row.twin,
            said=self._row.task,
            is_shown=not self._is_durable,
        )
        store.put_wait(self._session.db, self._session.id, paused._asdict())

    def _key_of(self, line: Line) -> str:
        return f"{line.at.removeprefix(self._scope.address)} {line.change.status}"

    def _row_with(self, answer: Message) -> Row:
        scope, task = self._scope, self._task
        lines = {each["at"]: each for each in self._row.lines}  # a resumed run may not have come to them yet
        told = set(self._paused.told if self._paused else ())
        new = (each for each in lines_in(scope) if self._key_of(each) not in told)
        lines |= {each.at: each.to_data() | {"result": history.as_kept(each.change.result)} for each in new}
        if not (answer.completed or lines or self._row.twin or self._paused or answer.stop_reason == "waiting"):
            return self._row._replace(is_running=False, messages=(), lines=())
        spoken = [each for each in scope.messages if each.completed and scope.speaks_through_members]
        said = [_with_calls(each, self._steps.get(id(each), ())) for each in spoken]
        if history.is_request(answer):  # the turn that ends the run will have all its calls
            said = [answer]
        elif not (said and said[-1].content == answer.content):
            said.append(_with_calls(answer, scope.speaker.steps))
        asked = Message(TASK_SOURCE, task.instruction + f"\n{IMAGE_NOTE}" * len(task.images))
        return self._row._replace(
            is_running=False,
            messages=list(map(history.to_data, [asked, *said])),
            lines=[*lines.values()],
            setup=scope.run.longest_setup,
        )

    def _unfinished(self, reason: str) -> Message:
        return Message(self._member.name, _UNFINISHED[reason], False, reason)

    def _listen(self, event: Event) -> None:
        if isinstance(event, AgentFinished):
            self._steps[id(event.message)] = this_scope().steps


def mark_cancelled(session: "Session", key: str) -> None:
    """Stop a turn from saying that it waits."""
    row = store.read_turn(session.db, key)
    if row and row.messages and row.messages[-1]["stop_reason"] == "waiting":
        last = row.messages[-1] | {"content": _UNFINISHED["cancelled"], "stop_reason": "cancelled"}
        store.update_turn(session.db, key, row._replace(messages=[*row.messages[:-1], last]))


def _with_calls(message: Message, steps: Sequence[Step]) -> Message:
    calls = history.calls_that_worked(steps)
    return Worked(message.source, message.content, message.completed, message.stop_reason, calls=calls)
