"""One run's steps and questions in the database, as one attempt reads and writes them."""

import hashlib
import json
import math
import threading
import time
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from zteam.durable.database import Database
from zteam.durable.records import RUNNING, Question, question_in, to_json
from zteam.durable.tables import questions, runs, steps
from zteam.recording.format import DECISION, Entry
from zteam.recording.reader import Recording
from zteam.recording.writer import Shrinker, line_of
from zteam.runtime.signals import Displaced

_FRESH_SECONDS = 0.02
_HELD = (runs.c.id == sa.bindparam("id")) & (runs.c.attempt == sa.bindparam("attempt"))
_STILL_RUNNING = sa.select(runs.c.id).where(_HELD, runs.c.status == RUNNING)
_QUESTIONS = sa.select(questions).where(questions.c.run == sa.bindparam("id"))
UNATTENDED = Entry(at="unattended", kind=DECISION)  # among the steps of a run whose changes are not confirmed


class Lost(Displaced):
    """The run was cancelled, or someone else has it now."""


class Journal:
    def __init__(self, db: Database, id: str, attempt: int) -> None:
        self._db, self._holder = db, {"id": id, "attempt": attempt}
        self._shrinker = Shrinker()
        self._seen_running = -math.inf
        self._lock = threading.Lock()  # a shrunk line must not be stored before the one that it follows

    def check_held(self) -> None:
        """The next call usually follows at once on the last write, whose reply has already said so."""
        if time.monotonic() - self._seen_running > _FRESH_SECONDS and not self._patiently(_STILL_RUNNING):
            raise Lost

    def write(self, entry: Entry, replaceable: bool = False) -> None:
        with self._lock:
            line = line_of(entry if replaceable else self._shrinker.shrunk(entry))
            text, sent = line.encode(errors="backslashreplace").decode(), time.monotonic()
            rows = self._patiently(_fenced_insert(self._db.insert, steps, "line"), key=digest(entry.key), text=text)
            self._seen_running = sent if rows and rows[0][0] == RUNNING else -math.inf
            if not rows:
                raise Lost

    def keep_changes(self, changes: list[dict[str, Any]]) -> None:
        statement = runs.update().where(runs.c.id == self._holder["id"], runs.c.attempt == self._holder["attempt"])
        statement = statement.values(result=to_json({"changes": changes}))
        self._db.patiently(lambda: self._db.execute(statement.returning(runs.c.id)))

    def has_asked(self, key: str) -> bool:
        return any(each.key == key for each in self._patiently(_QUESTIONS))

    def answer_to(self, key: str, question: Question) -> str | None:
        """Put the question where people can see it, under the next number, and return their answer if there is one."""
        with self._lock:
            asked = {each.key: question_in(each) for each in self._patiently(_QUESTIONS)}
            number = 1 + max((each.number for each in asked.values()), default=0)
            text = to_json(vars(asked.get(key) or replace(question, number=number, asked_at=time.time())))
            if not (rows := self._patiently(_fenced_insert(self._db.insert, questions, "asked"), key=key, text=text)):
                raise Lost
        return None if rows[0].answer is None else str(json.loads(rows[0].answer))

    def _patiently(self, statement: sa.Executable, **values: str) -> list[sa.Row[Any]]:
        return self._db.patiently(lambda: self._db.execute(statement, self._holder | values))


def read_steps(db: Database, id: str) -> Recording:
    recording = Recording(Path(f"the run {id!r}"))
    lines = db.execute(sa.select(steps.c.line).where(steps.c.run == id).order_by(steps.c.number))
    recording.add_lines((number, json.loads(line)) for number, (line,) in enumerate(lines, 1))
    return recording


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]


@cache
def _fenced_insert(insert: Any, table: sa.Table, column: str) -> Any:
    """It writes only for the run's holder. The row lock makes a takeover wait for it, and so read what it wrote."""
    values = sa.select(runs.c.id, sa.bindparam("key", type_=sa.Text), sa.bindparam("text", type_=sa.Text))
    statement = insert(table).from_select(["run", "key", column], values.where(_HELD).with_for_update(read=True))
    statement = statement.on_conflict_do_update(
        index_elements=["run", "key"], set_={column: statement.excluded[column]}
    )
    status = sa.literal_column("(SELECT status FROM zteam_runs WHERE zteam_runs.id = run)", sa.Text)
    return statement.returning(table.c.answer if table is questions else status)
