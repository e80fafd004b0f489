"""The runs that a server started for one model, and must itself finish."""

import json
import time
from collections.abc import Iterator
from contextlib import suppress
from hashlib import pbkdf2_hmac
from typing import Any

import sqlalchemy as sa

from zteam.agents.toolbox import with_inner_actions
from zteam.commons.errors import ConfigError, DurableError
from zteam.commons.history import with_changes
from zteam.commons.replay_keys import replay_key_of
from zteam.commons.requests import Confirm, confirms
from zteam.commons.results import Budget, Result
from zteam.commons.tasks import TaskPackage, input_of, task_with
from zteam.durable.inputs import Inputs
from zteam.durable.journal import digest
from zteam.durable.presence import dead_among, is_dead
from zteam.durable.records import QUEUED, RUNNING, StoredRun
from zteam.durable.runs import Runs
from zteam.durable.tables import inputs, runs
from zteam.recording.format import Entry
from zteam.runtime.members import Member, everyone_in
from zteam.runtime.people import Desk
from zteam.runtime.waits import Wait, open_request
from zteam.sessions import Session
from zteam.sessions.waiting import is_open

_STARTING_SECONDS = 10  # a new run is its own request's for that long


class ServedRuns:
    def __init__(self, stored: Runs, member: Member, approver_key: str | None) -> None:
        self.runs, self._member, self._db = stored, member, stored._db
        # Apps that share a database, and even a name, differ in their agents. A release before this kept only the name.
        program = f"{member.name}\n{_program_of(member)}\n"
        keeper = "\n"
        if approver_key:
            keeper += pbkdf2_hmac("sha256", approver_key.encode(), member.name.encode(), 100_000, 16).hex()
        self._served, served = program + keeper, inputs.c.served
        can_finish = (served == member.name) | served.startswith(program, autoescape=True)
        every = sa.select(runs).join(inputs, inputs.c.run == runs.c.id)
        self._to_finish = every.where(can_finish)
        # An approver still sees the runs that began before the agents were edited.
        self._own = every.where(can_finish | served.endswith(keeper)) if approver_key else self._to_finish

    def add(self, id: str, task: TaskPackage, budget: Budget | None, wait: Any = None) -> None:
        given = Inputs.of(task, self._member, self._db.place, self._served, wait)
        with self._db.explaining():
            self.runs._store.add("", [(id, task.instruction)], budget, given, self._member)

    def add_answer(self, asker: str, task: TaskPackage, budget: Budget | None) -> str | None:
        """The id of the one run that goes on from the request of the run `asker`, or `None` if there is none."""
        with self._db.explaining():
            rows = self._db.execute(self._to_finish.where(runs.c.id == asker)) if self._db.has_inputs else []
        data, context = rows and (json.loads(rows[0].result) or {}).get("wait"), input_of(task).context
        if not (data and (wait := Wait.from_data(data, context)).is_for(context)):
            return None
        id = _id_after(asker)
        if not (self.get(id) or wait.has_lapsed):
            with suppress(DurableError):  # another answer came first
                self.add(id, task_with(task.instruction, "", context=context, images=task.images), budget, data)
        if not (answered := self.get(id)):
            return None
        if answered.task == task.instruction or (confirms(answered.task) and confirms(task.instruction)):
            return id
        task.history = with_changes(task.history, self._member.name, answered.changes)
        return None

    def is_still_asking(self, run: StoredRun, session: Session | None) -> bool:
        """Whether the run ended with a request to its user, who has not answered it."""
        shown = open_request(run.result.messages) if run.result else None
        return bool(shown and (is_open(session, shown.id) if session else not self.get(_id_after(run.id))))

    def latest_like(self, prefix: str, seconds: float) -> str | None:
        """The id of the latest run whose id starts so, if it began within that time."""
        is_like = runs.c.id.between(prefix, prefix + "f" * 32) & (runs.c.created > time.time() - seconds)
        return next(
            (each.id for each in self._found(self._to_finish.where(is_like).order_by(runs.c.number.desc()))), None
        )

    def go_on(self, id: str, confirm: Confirm, desk: Desk) -> Result:
        return self.runs._go_on(self._member, id, confirm, desk)

    def task_of(self, run: StoredRun) -> TaskPackage:
        """The task as each attempt at the run gets it."""
        with self._db.explaining():
            return self.runs._store.inputs(run.id).task_for(self._member, run.task, self._db.place)

    def entries_of(self, run: StoredRun) -> Iterator[Entry]:
        return self.runs._entries_of(run)

    def get(self, id: str) -> StoredRun | None:
        return next(iter(self._found(self._own.where(runs.c.id == id))), None) if id.isalnum() else None

    def latest(self, status: str | None, before: str | None, most: int) -> list[StoredRun]:
        query = self._own.where(runs.c.status == status) if status else self._own
        if before:
            other = runs.alias()
            query = query.where(runs.c.number < sa.select(other.c.number).where(other.c.id == before).scalar_subquery())
        return self._found(query.order_by(runs.c.number.desc()).limit(most))

    def is_owned_by(self, id: str, context: Any, session: Session | None) -> bool:
        """A user is known by their context or, where there is none, by their session."""
        with self._db.explaining():
            stored = self.runs._store.inputs(id)
        try:
            asking = Inputs.of(task_with("", "", None, context, session), self._member, self._db.place)
            if context is None:
                return (asking.context, asking.session) == (stored.context, stored.session)
            return bool(context == stored.context_for(self._member))
        except ConfigError:
            return False

    def unattended(self) -> list[str]:
        """Those that were answered or retried, and those whose server died."""
        with self._db.explaining():
            rows = (
                self._db.execute(self._to_finish.where(runs.c.status.in_([QUEUED, RUNNING])))
                if self._db.has_inputs
                else []
            )
            dead = dead_among(self._db, {row.owner for row in rows if row.status == RUNNING})
        queued = [
            row
            for row in rows
            if row.status == QUEUED and (row.attempt > 1 or time.time() - row.created > _STARTING_SECONDS)
        ]
        return [row.id for row in rows if row in queued or (row.status == RUNNING and row.owner in dead)]

    def rescue(self, id: str) -> bool:
        """Whether it may go on: one that kills server after server fails instead."""
        with self._db.explaining():
            row = self.runs._store.get(id)
            if row.status == RUNNING and is_dead(self._db, row.owner):
                self.runs._store.rescue(id, row.attempt, row.owner)
            return bool(self.runs._store.get(id).status == QUEUED)

    def _found(self, query: sa.Executable) -> list[StoredRun]:
        with self._db.explaining():
            return self.runs._described(self._db.execute(query)) if self._db.has_inputs else []


def _id_after(asker: str) -> str:
    return digest(f"after {asker}")


def _program_of(member: Member) -> str:
    """A digest of each agent's name, role and tools."""
    agents = list(everyone_in(member))
    tools = [with_inner_actions(each.actions, "act") for each in agents if hasattr(each, "prompt_gen")]
    return digest(
        str(
            [[each.name, replay_key_of(each.role)] for each in agents]
            + [[tool.action_name for tool in own] for own in tools]
        )
    )
