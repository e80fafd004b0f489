"""Every change of a run's status."""

import json
import time
import uuid
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

import sqlalchemy as sa

from zteam.commons.errors import AlreadyRunning, ConfigError, DurableError
from zteam.commons.keys import scrub
from zteam.commons.results import Budget
from zteam.durable.database import Database
from zteam.durable.inputs import Inputs
from zteam.durable.journal import UNATTENDED, digest
from zteam.durable.presence import dead_among, is_dead
from zteam.durable.queues import Queues
from zteam.durable.records import (
    CANCELLED,
    COMPLETED,
    FAILED,
    FINISHED,
    QUEUED,
    RUNNING,
    STOPPED,
    WAITING,
    question_in,
    to_json,
)
from zteam.durable.tables import inputs, questions, runs, steps
from zteam.recording.writer import line_of
from zteam.runtime.members import Member

Row = sa.Row[Any]

MAX_DEATHS = 10
_LONGEST_ID = 200
_LAPSED = "Its user did not answer within a day."
# Such a question keeps its number, which someone may still quote, and is never matched again.
_CLOSED = {"answer": "null", "key": sa.cast(questions.c.number, sa.Text)}


class Store:
    def __init__(self, db: Database) -> None:
        self.db = db
        self.queues = Queues(db)

    def add(
        self,
        target: str,
        tasks: Iterable[tuple[str, str]],
        budget: Budget | None,
        given: Inputs,
        member: Member | None = None,
        is_unattended: bool = False,
    ) -> None:
        """All or none, and for workers if there is no member. A known id with the same task is left alone."""
        enqueue = member is None
        self.db.set_up()
        self._prepare(target if enqueue else "")
        caps = to_json(asdict(budget or Budget()))
        with self.db.transaction() as connection:
            for id, task in tasks:
                _check(id, task)
                new = self.db.insert(runs).on_conflict_do_nothing().returning(runs.c.id)
                values = {"id": id, "salt": uuid.uuid4().hex, "target": target, "task": to_json(task), "budget": caps}
                if connection.execute(new, values | {"status": QUEUED, "attempt": 1, "created": time.time()}).first():
                    if given != Inputs():
                        connection.execute(inputs.insert().values(run=id, **vars(given)))
                    if is_unattended:
                        connection.execute(
                            steps.insert().values(run=id, key=digest(UNATTENDED.key), line=line_of(UNATTENDED))
                        )
                    if enqueue:
                        self.queues.put(connection, target, id, 1)
                    continue
                row = self._locked(connection, id)
                same = {"task": json.loads(row.task) == task, "budget": budget is None or row.budget == caps}
                same["target"] = row.target == target or not (enqueue or (target and row.target))
                differences = [name for name, is_same in same.items() if not is_same]
                if differences := differences + given.differences(
                    _as_inputs(connection.execute(_inputs_of(id))), member
                ):
                    raise DurableError(f"The run {id!r} already exists, with another {differences[0]}. Use a new id.")

    def get(self, id: str) -> Row:
        return self._only(self.db.execute(sa.select(runs).where(runs.c.id == id)), id)

    def inputs(self, id: str) -> Inputs:
        return _as_inputs(self.db.execute(_inputs_of(id)) if self.db.has_inputs else ())

    def delete(self, id: str) -> None:
        row = self.get(id)
        is_finishing = row.status == CANCELLED and row.owner and not dead_among(self.db, [row.owner])
        if row.status in FINISHED and not is_finishing:
            if row.target:
                self.queues.forget(id, row.attempt)
            has_inputs = self.db.has_inputs
            with self.db.transaction() as connection:
                if self._locked(connection, id).status in FINISHED:
                    for table in [steps, questions] + [inputs] * has_inputs:
                        connection.execute(table.delete().where(table.c.run == id))
                    connection.execute(runs.delete().where(runs.c.id == id))
                    return
        raise DurableError(f"The run {id!r} has not finished. Cancel it first, and let its last call end.")

    def take(self, id: str, owner: str) -> Row:
        """Claim a run for this process, whoever had it, unless they are alive or it is over."""
        while True:
            row = self.get(id)
            if row.status in (COMPLETED, STOPPED):
                return row
            if row.status == CANCELLED:
                raise DurableError(f"The run {id!r} was cancelled. To go on with it: zteam runs retry {id}")
            if row.status == RUNNING and not is_dead(self.db, row.owner):
                raise AlreadyRunning(f"The run {id!r} is already running, in another process or thread.")
            unchanged = runs.update().where(_held(id, row.attempt), runs.c.status == row.status)
            claim = unchanged.values(status=RUNNING, owner=owner, attempt=row.attempt + 1, error='""')
            if claimed := self.db.execute(claim.returning(runs)):
                return claimed[0]

    def take_queued(self, id: str, attempt: int, owner: str) -> Row | None:
        mine = (runs.c.status == RUNNING) & (runs.c.owner == owner)  # the reply to an earlier try was lost
        claim = runs.update().where(_held(id, attempt), (runs.c.status == QUEUED) | mine)
        return next(iter(self.db.execute(claim.values(status=RUNNING, owner=owner).returning(runs))), None)

    def end(self, held: Row, status: str, **fields: str) -> None:
        ending = runs.update().where(_held(held.id, held.attempt), runs.c.status == RUNNING)
        self.db.execute(ending.values(status=status, **fields).returning(runs.c.id))

    def park(self, held: Row, keys: list[str]) -> None:
        """Wait for these questions, unless one was answered while the other branches were finishing."""
        asked = sa.select(questions.c.key).where(questions.c.run == held.id, questions.c.key.in_(keys))
        with self.db.transaction() as connection:
            row = self._locked(connection, held.id)
            if (row.attempt, row.status) != (held.attempt, RUNNING):
                return
            if not connection.execute(asked.where(questions.c.answer.is_not(None))).first():
                outdated = questions.c.answer.is_(None) & questions.c.key.not_in(keys)
                connection.execute(questions.update().where(questions.c.run == held.id, outdated).values(_CLOSED))
                connection.execute(runs.update().where(runs.c.id == held.id).values(status=WAITING))
                return
        self.hand_back(held)

    def end_lapsed(self, id: str | None = None) -> None:
        """Cancel this run, or every run, that has waited too long for its user. A retry of it asks them again."""
        is_open = questions.c.answer.is_(None), runs.c.status == WAITING, runs.c.id == id if id else sa.true()
        found = self.db.execute(sa.select(questions).join(runs, runs.c.id == questions.c.run).where(*is_open))
        for each in (each for each in found if question_in(each).has_lapsed):
            with self.db.transaction() as connection:
                waits = runs.update().where(runs.c.id == each.run, runs.c.status == WAITING)
                if connection.execute(waits.values(status=CANCELLED, owner="", error=to_json(_LAPSED))).rowcount:
                    connection.execute(questions.update().where(questions.c.number == each.number).values(_CLOSED))

    def hand_back(self, held: Row) -> None:
        self._prepare(held.target)
        with self.db.transaction() as connection:
            row = self._locked(connection, held.id)
            if (row.attempt, row.status) == (held.attempt, RUNNING):
                self._queue(connection, row)

    def rescue(self, id: str, attempt: int, dead: str) -> bool:
        """Queue a dead process's run again. One that seems to kill whoever runs it fails instead."""
        with self.db.transaction() as connection:
            row = self._locked(connection, id)
            if row.attempt != attempt or not (row.status == QUEUED or (row.status, row.owner) == (RUNNING, dead)):
                return False
            progress = connection.scalar(sa.select(sa.func.count()).where(steps.c.run == id))
            deaths = (row.deaths if progress == row.steps_at_death else 0) + (row.status == RUNNING)
            if deaths < MAX_DEATHS:
                self._queue(connection, row, deaths=deaths, steps_at_death=progress)
            else:
                why = to_json(f"Its process died {deaths} times at the same step.")
                connection.execute(runs.update().where(runs.c.id == id).values(status=FAILED, error=why))
            return True

    def cancel(self, id: str) -> None:
        with self.db.transaction() as connection:
            row = self._locked(connection, id)
            if row.status in (COMPLETED, STOPPED):
                raise DurableError(f"The run {id!r} has already {row.status}.")
            owner = row.owner if row.status in (RUNNING, CANCELLED) else ""  # until its call in flight is stored
            connection.execute(runs.update().where(runs.c.id == id).values(status=CANCELLED, owner=owner))

    def let_go(self, held: Row) -> None:
        cancelled = runs.update().where(_held(held.id, held.attempt), runs.c.status == CANCELLED)
        self.db.execute(cancelled.values(owner="").returning(runs.c.id))

    def retry(self, id: str) -> None:
        row = self.get(id)
        if row.status == CANCELLED and row.owner and not dead_among(self.db, [row.owner]):
            raise DurableError(f"The run {id!r} is still finishing a call. Retry it when that is done.")
        self._prepare(row.target)
        with self.db.transaction() as connection:
            row = self._locked(connection, id)
            if row.status not in (FAILED, CANCELLED):
                raise DurableError(f"The run {id!r} is {row.status}. Only a failed or cancelled run can be retried.")
            self._queue(connection, row, error='""', deaths=0)

    def answer(self, id: str, answer: str, number: int | None) -> None:
        self._prepare(self.get(id).target)
        self.end_lapsed(id)
        with self.db.transaction() as connection:
            row = self._locked(connection, id)
            unanswered = sa.select(questions).where(questions.c.run == id, questions.c.answer.is_(None))
            rows = connection.execute(unanswered) if row.status in (QUEUED, RUNNING, WAITING) else ()
            waiting = {question.number: each.key for each in rows if not (question := question_in(each)).has_lapsed}
            if not waiting:
                raise DurableError(f"The run {id!r} is {row.status}, and has no open question.")
            if number is not None and number not in waiting:
                raise DurableError(f"Question {number} of {id!r} is not open. Read what is: zteam runs show {id}")
            if number is None and len(waiting) > 1:
                raise DurableError(f"Say which question of {id!r} you are answering: {', '.join(map(str, waiting))}.")
            chosen = questions.update().where(questions.c.run == id, questions.c.key == waiting[number or min(waiting)])
            connection.execute(chosen.values(answer=to_json(answer)))
            if row.status == WAITING:
                self._queue(connection, row)

    def answer_given(self, id: str, number: int) -> str | None:
        rows = self.db.execute(sa.select(questions).where(questions.c.run == id, questions.c.answer.is_not(None)))
        return next((json.loads(each.answer) for each in rows if question_in(each).number == number), None)

    def _prepare(self, target: str) -> None:
        if target:
            self.queues.client  # noqa: B018

    def _queue(self, connection: sa.Connection, row: Row, **fields: Any) -> None:
        change = runs.update().where(runs.c.id == row.id)
        connection.execute(change.values(status=QUEUED, owner="", attempt=row.attempt + 1, **fields))
        if row.target:
            self.queues.put(connection, row.target, row.id, row.attempt + 1)

    def _locked(self, connection: sa.Connection, id: str) -> Row:
        return self._only(list(connection.execute(sa.select(runs).where(runs.c.id == id).with_for_update())), id)

    def _only(self, rows: list[Row], id: str) -> Row:
        if not rows:
            raise DurableError(f"There is no run {id!r} in {self.db.name}.")
        return rows[0]


def _inputs_of(id: str) -> sa.Executable:
    return sa.select(*(inputs.c[name] for name in Inputs.__dataclass_fields__)).where(inputs.c.run == id)


def _as_inputs(rows: Iterable[Row]) -> Inputs:
    return Inputs(*next(iter(rows), ()))


def _held(id: str, attempt: int) -> sa.ColumnElement[bool]:
    return (runs.c.id == id) & (runs.c.attempt == attempt)


def _check(id: str, task: str) -> None:
    if not (isinstance(id, str) and 0 < len(id) <= _LONGEST_ID and id.isprintable() and id == scrub(id).strip()):
        raise ConfigError(f"A run's id is one line of at most {_LONGEST_ID} characters, with no key or outer space.")
    if not (isinstance(task, str) and task.strip()):
        raise ConfigError(f"The task of {id!r} must be text, and not blank.")
    if scrub(task) != task:
        raise ConfigError(f"The task of {id!r} holds an API key, which is never stored. Let a tool read the key.")
