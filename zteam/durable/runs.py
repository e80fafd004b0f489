"""`Runs`: what a program or a person does with stored runs."""

import json
import os
import threading
import time
import uuid
from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import timedelta
from functools import partial
from pathlib import PureWindowsPath
from typing import Any, Self

import sqlalchemy as sa

from zteam.agents import ABCAgent
from zteam.commons.changes import Change, account_of
from zteam.commons.databases import Where, apart_from_the_database
from zteam.commons.errors import ConfigError, DurableError
from zteam.commons.history import History, request_message
from zteam.commons.images import Images
from zteam.commons.requests import Confirm, confirms
from zteam.commons.results import TASK_SOURCE, Budget, Message, Output, Result, Usage
from zteam.commons.tasks import TaskPackage, input_of, task_with
from zteam.durable import records, tables
from zteam.durable.attempts import attempt
from zteam.durable.database import Database
from zteam.durable.inputs import Inputs
from zteam.durable.journal import read_steps
from zteam.durable.presence import present
from zteam.durable.records import Question, StoredRun
from zteam.durable.store import Row, Store
from zteam.recording.format import DECISION, Entry, root_of
from zteam.recording.writer import Writer
from zteam.runtime.effects import SESSION
from zteam.runtime.idempotency import key_at
from zteam.runtime.members import Member, check_member
from zteam.runtime.people import Desk
from zteam.runtime.scope import AGENT
from zteam.runtime.waits import RequestText, answer_in_its_session, check_owner, open_request
from zteam.sessions import Session
from zteam.sessions.turns import mark_cancelled
from zteam.sessions.waiting import mark_shown

_PAGE = 500


def run(
    member: ABCAgent[Output] | Member,
    task: str,
    *,
    id: str,
    db: Where = None,
    budget: Budget | None = None,
    context: Any = None,
    session: Session | None = None,
    history: History = None,
    images: Images = None,
    confirm: Confirm = None,
) -> Result[Output]:
    """Run a task and store each step, so that the run can resume after a crash.

    If a run with this id exists, this resumes it, or returns its stored result if it has one.

    Args:
        member: The agent or team that does the task.
        task: What to do. It must be the same each time that this id is used.
        id: The run's name, of at most 200 characters. Use it again to resume the run.
        db: The path of an SQLite file, or a `postgresql://` URL. The default is the variable `ZTEAM_DB`, or else
            `.zteam/runs.sqlite`.
        budget: Limits for the whole run. A resume that leaves it out uses the stored one.
        context: Your own data for the run. It is stored as JSON, so it must hold no connection or secret.
        session: The conversation in which this run is the next turn.
        history: An earlier `Result`, or earlier messages, for the model to read first.
        images: Pictures for the task, as paths or bytes.
        confirm: `False` runs changes without a confirmation. A function gets each `Request` to the user, and
            answers it. If you leave it out, the run waits for the user.

    Returns:
        The run's result. Its stop reason is "waiting" if it needs a person's answer.
    """
    with Runs(db) as runs:
        return runs.run(
            member,
            task,
            id=id,
            budget=budget,
            context=context,
            session=session,
            history=history,
            images=images,
            confirm=confirm,
        )


class Runs:
    """Start, inspect, answer and delete the durable runs in one database.

    Use it in a `with` block, or call `close` when you are done.

    Args:
        db: The path of an SQLite file, or a `postgresql://` URL. The default is the variable `ZTEAM_DB`, or else
            `.zteam/runs.sqlite`.
    """

    def __init__(self, db: Where = None) -> None:
        self._db = Database(db)
        self._store = Store(self._db)

    def run(
        self,
        member: ABCAgent[Output] | Member,
        task: str,
        *,
        id: str,
        budget: Budget | None = None,
        target: str = "",
        context: Any = None,
        session: Session | None = None,
        history: History = None,
        images: Images = None,
        confirm: Confirm = None,
    ) -> Result[Output]:
        """Run a task in this process, resume it, or return its stored result, as `durable.run` does.

        Args:
            member: The agent or team that does the task.
            task: What to do. It must be the same each time that this id is used.
            id: The run's name, of at most 200 characters. Use it again to resume the run.
            budget: Limits for the whole run. A resume that leaves it out uses the stored one.
            target: A name such as "app.py:team". Its workers may resume the run if this process does not.
            context: Your own data for the run. It is stored as JSON, so it must hold no connection or secret.
            session: The conversation in which this run is the next turn.
            history: An earlier `Result`, or earlier messages, for the model to read first.
            images: Pictures for the task, as paths or bytes.
            confirm: `False` runs changes without a confirmation. A function gets each `Request` to the user, and
                answers it. If you leave it out, the run waits for the user.

        Returns:
            The run's result. Its stop reason is "waiting" if it needs a person's answer.
        """
        check_member(member)
        package = task_with(
            task if isinstance(task, str) else "", member.name, history, context, session, images, confirm
        )
        if (shown := open_request(package.history)) and shown.stored:
            return shown.stored(member, package)
        answer_in_its_session(package)
        given = Inputs.of(package, member, self._db.place, wait=_taken_over(package, member, id))
        with self._db.explaining():
            self._store.add(target and target_name(target), [(id, task)], budget, given, member)
        result = self._go_on(member, id, confirm)
        if (shown := open_request(result.messages)) and not shown.stored:
            with self._db.explaining():
                shown.session = kept_in = self._store.inputs(id).session_in(self._db.place)
            if kept_in:
                mark_shown(kept_in, shown.id)
        return result

    def submit(
        self,
        target: str,
        task: str,
        *,
        id: str | None = None,
        budget: Budget | None = None,
        context: Any = None,
        session: Session | None = None,
        images: Images = None,
        confirm: bool = True,
    ) -> str:
        """Queue a task for workers.

        Args:
            target: The file and name of the agent or team, such as "app.py:team".
            task: What to do.
            id: The run's name. The default is a random one. The same id with the same task adds no second run.
            budget: Limits for the whole run.
            context: Your own data for the run. It is stored as JSON, so it must hold no connection or secret.
            session: The conversation in which this run is the next turn.
            images: Pictures for the task, as paths or bytes.
            confirm: `False` runs changes without a confirmation. So does a worker that was given `--yes`.

        Returns:
            The run's id.
        """
        id = uuid.uuid4().hex[:12] if id is None else id
        given = Inputs.of(task_with("", "", None, context, session, images), None, self._db.place)
        with self._db.explaining():
            self._store.add(target_name(target), [(id, task)], budget, given, is_unattended=confirm is False)
        return id

    def submit_all(
        self, target: str, tasks: Mapping[str, str], *, budget: Budget | None = None, confirm: bool = True
    ) -> None:
        """Queue several tasks for workers. If one of them is refused, none is queued.

        Args:
            target: The file and name of the agent or team, such as "app.py:team".
            tasks: The text of each task, by the id that its run is to have.
            budget: Limits for each run.
            confirm: `False` runs changes without a confirmation. So does a worker that was given `--yes`.
        """
        with self._db.explaining():
            self._store.add(target_name(target), tasks.items(), budget, Inputs(), is_unattended=confirm is False)

    def get(self, id: str) -> StoredRun:
        """Return one run as it is now, or raise `DurableError` if there is no such run.

        Args:
            id: The run's id.
        """
        with self._db.explaining():
            return self._described([self._store.get(id)])[0]

    def all(self, status: str | None = None) -> Iterator[StoredRun]:
        """Yield the stored runs, the oldest first.

        Args:
            status: Yield only the runs with this status, such as "waiting". `StoredRun` lists the statuses.
        """
        if status not in (None, *records.STATUSES):
            raise ConfigError(f"A status is one of {', '.join(records.STATUSES)}, not {status!r}.")
        columns, after = tables.runs.c, 0
        query = sa.select(tables.runs).where(columns.status == status if status else sa.true())
        with self._db.explaining():
            while rows := self._db.execute(query.where(columns.number > after).order_by(columns.number).limit(_PAGE)):
                yield from self._described(rows)
                after = rows[-1].number

    def approve(self, id: str, answer: str = "yes", *, question: int | None = None) -> None:
        """Answer a run's open question, and queue the run so that it can resume.

        Args:
            id: The run's id.
            answer: The person's words. For an approval or a confirmation, anything but a yes refuses the calls,
                and the model reads it as the reason.
            question: The number of the question. It is required when several are open. Pass it also when other
                people answer, so that a yes cannot go to a later question.
        """
        if not isinstance(answer, str):
            raise ConfigError(f'An answer is text, such as "yes" or "no", not {answer!r}.')
        with self._db.explaining():
            self._store.answer(id, answer.strip(), question)

    def cancel(self, id: str) -> None:
        """Stop a run before its next call. A call that is running is not interrupted.

        Args:
            id: The run's id.
        """
        with self._db.explaining():
            self._store.cancel(id)
            if session := self._store.inputs(id).session_in(self._db.place):
                for read in (each for each in read_steps(self._db, id).entries.values() if each.kind == SESSION):
                    mark_cancelled(session, key_at(self._store.get(id).salt, root_of(read.at), read.agent))

    def retry(self, id: str) -> None:
        """Queue a failed or cancelled run again. It keeps its finished steps.

        Args:
            id: The run's id.
        """
        with self._db.explaining():
            self._store.retry(id)

    def delete(self, id: str | None = None, *, older_than: timedelta | None = None) -> list[str]:
        """Delete finished runs and their steps. Give either `id` or `older_than`.

        Args:
            id: The id of one finished run.
            older_than: Delete every finished run that began longer ago than this.

        Returns:
            The ids of the deleted runs.
        """
        if (id is None) == (older_than is None):
            raise ConfigError("Give the id of the run to delete, or an age, and not both.")
        columns, ids = tables.runs.c, [id or ""]
        with self._db.explaining():
            if older_than is not None:
                is_old = columns.created < time.time() - older_than.total_seconds()
                ids = [
                    each
                    for (each,) in self._db.execute(
                        sa.select(columns.id).where(is_old, columns.status.in_(records.FINISHED))
                    )
                ]
            for each in ids:
                self._store.delete(each)
        return ids

    def export(self, id: str, path: str | os.PathLike[str]) -> None:
        """Save a run's steps so far as a cassette.

        Args:
            id: The run's id.
            path: The file to write. An existing file is replaced.
        """
        file = apart_from_the_database(path, self._db.place)
        entries, writer = self._entries_of(self.get(id)), Writer(file)
        for entry in entries:
            writer.write(entry)
        writer.save_as(file)

    def close(self) -> None:
        """Close the connections to the database."""
        self._db.engine.dispose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _entries_of(self, run: StoredRun) -> Iterator[Entry]:
        """The lines of a cassette of the run's steps so far."""
        with self._db.explaining():
            recording = read_steps(self._db, run.id)
        entries = [each for each in recording.entries.values() if each.kind != DECISION]
        if entries and not run.result:  # so that its page says why it has no answer
            root = root_of(entries[-1].at)
            why = " ".join([f"It is {run.status}.", run.error, *(each.text for each in run.questions)])
            ending = {"text": why, "completed": False, "stop_reason": run.status}
            entries.append(
                Entry(at=root, kind=AGENT, agent=root.rpartition("@")[0], request={"task": run.task}, result=ending)
            )
        return map(recording.whole, entries)

    def _go_on(self, member: Member, id: str, confirm: Confirm = None, server: Desk | None = None) -> Result:
        with self._db.explaining(), present(self._db) as owner:
            while (row := self._store.take(id, owner)).status == records.RUNNING:
                result = attempt(self._store, row, lambda: member, threading.Event(), confirm, server)
                now = self.get(id)
                if result and now.result:
                    return result
                if now.status in (records.WAITING, records.CANCELLED):
                    return self._unfinished(now)
            result = records.result_from_json(row.result, member, self._store.inputs(id).context_for)
        assert result
        return result

    def _unfinished(self, run: StoredRun) -> Result:
        messages, first = [Message(TASK_SOURCE, run.task)], next(iter(run.questions), None)
        if first and first.request.is_for_the_user:
            messages.append(
                request_message(RequestText(first.text, stored=partial(self._answer, run.id, first.number)))
            )
        ending = None, False, run.status, messages, {"questions": run.questions}, Usage()
        return Result(
            *ending,
            changes=run.changes,
            account=account_of(run.changes, run.task),
            request=first.request if first else None,
        )

    def _answer(self, id: str, number: int, member: Member, task: TaskPackage) -> Result:
        """Take the task as the user's answer to that question, and go on."""
        with self._db.explaining():
            if self._store.inputs(id).context_for(member) != input_of(task).context:
                raise ConfigError(
                    "This history ends with a request to another user. Pass the context that its run had."
                )
            answer = task.instruction.strip()
            try:
                self._store.answer(id, answer, number)
            except DurableError:  # the same answer again is a double click
                given = self._store.answer_given(id, number)
                if given is None or not (given == answer or (confirms(given) and confirms(answer))):
                    raise
        return self._go_on(member, id, input_of(task).confirm)

    def _described(self, rows: list[Row]) -> list[StoredRun]:
        columns, asked = tables.questions.c, defaultdict[str, list[Question]](list)
        active = [row.id for row in rows if row.status in (records.QUEUED, records.RUNNING, records.WAITING)]
        unanswered = sa.select(tables.questions).where(columns.run.in_(active), columns.answer.is_(None))
        for each in self._db.execute(unanswered.order_by(columns.number)):
            asked[each.run].append(records.question_in(each))
        of_these = sa.select(tables.inputs.c.run, tables.inputs.c.context).where(
            tables.inputs.c.run.in_([row.id for row in rows])
        )
        contexts = {each.run: each.context for each in (self._db.execute(of_these) if self._db.has_inputs else [])}
        return [
            StoredRun(
                id=row.id,
                target=row.target,
                task=json.loads(row.task),
                status=row.status,
                result=records.result_from_json(
                    row.result, None, Inputs(context=contexts.get(row.id, "null")).context_for
                ),
                error=json.loads(row.error),
                questions=asked[row.id],
                created=row.created,
                context=json.loads(contexts.get(row.id, "null")),
                changes=list(map(Change.from_data, records.stored_changes(row.result))),
            )
            for row in rows
        ]


def _taken_over(task: TaskPackage, member: Member, id: str) -> Any:
    """The plain run that the task answers, as data, if there is one. Only the run `id` can then go on with it."""
    shown = open_request(task.history)
    if not (shown and (wait := shown.wait) and wait.member == member.name):
        return None
    check_owner(wait, input_of(task).context)
    with wait.so_far.lock:
        if wait.so_far.moved_to == id or (wait.takes(task.instruction) and not wait.so_far.moved_to):
            wait.so_far.moved_to = id
            return wait.to_data()
    return None


def target_name(spec: str) -> str:
    """Without its folder, which differs from machine to machine."""
    file, _, name = spec.rpartition(":")
    if not (file.endswith(".py") and name.isidentifier()):
        raise ConfigError(f"{spec!r} should be a file and a name in it, such as app.py:agent.")
    return f"{PureWindowsPath(file).name}:{name}"
