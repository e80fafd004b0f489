"""One attempt at a run: from its claim until it ends, parks or is lost."""

import json
import threading
from collections.abc import Callable

from zteam.commons.keys import describe_error
from zteam.commons.requests import Confirm, Request
from zteam.commons.results import Budget, Result
from zteam.commons.tasks import add_input, input_of
from zteam.durable.journal import Journal, Lost, read_steps
from zteam.durable.records import COMPLETED, FAILED, STOPPED, result_to_json, to_json
from zteam.durable.resumer import HandedBack, Resumer
from zteam.durable.store import Row, Store
from zteam.runtime.interceptor import intercepting
from zteam.runtime.members import Member, run_member
from zteam.runtime.people import Asking, Desk, at_desk, can_wait
from zteam.runtime.scope import outside_any_run, this_scope
from zteam.runtime.signals import Parked


class _StoredDesk(Desk):
    """Puts requests in the database, except those that the user's next message is to answer."""

    def __init__(self, resumer: Resumer, server: Desk | None, is_served: bool, has_session: bool) -> None:
        self._resumer, self._server = resumer, server
        self.shows_records = server.shows_records if server else not is_served
        self._by_message = ["confirmation", "question"] * (is_served or has_session) + ["turn"] * is_served

    def answer(self, request: Request, asking: Asking) -> str | None:
        if self._server and (answer := self._server.answer(request, asking)):
            return answer
        is_not_stored = request.kind in self._by_message or (request.is_for_the_user and not can_wait(this_scope()))
        return self._resumer.answer_to(request, asking, is_not_stored)


def attempt(
    store: Store,
    held: Row,
    build: Callable[[], Member],
    leaving: threading.Event,
    confirm: Confirm = None,
    server: Desk | None = None,
) -> Result | None:
    """Store how it went. The result is `None` if the run is not over, or is no longer ours."""
    db, budget = store.db, Budget(**json.loads(held.budget))
    try:
        stored = db.patiently(lambda: read_steps(db, held.id))
        resumer = Resumer(Journal(db, held.id, held.attempt), stored, held, leaving)
        member = build()
        given = db.patiently(lambda: store.inputs(held.id))
        task = given.task_for(member, json.loads(held.task), db.place)
        add_input(task, confirm=resumer.confirm_for(confirm))
        desk = _StoredDesk(resumer, server, bool(given.served), bool(input_of(task).session))
        with outside_any_run(), intercepting(resumer, whole_process=False), at_desk(desk):
            try:
                result = run_member(member, task, None if budget == Budget() else budget)
            except BaseExceptionGroup as group:  # a task group wraps our signals
                raise resumer.signal or group from None
        status, data = COMPLETED if result.completed else STOPPED, result_to_json(result)
        db.patiently(lambda: store.end(held, status, result=data))
        return result
    except Lost:
        pass
    except Parked:
        db.patiently(lambda: store.park(held, list(resumer.open_questions)))
        if any(each.is_for_the_user for each in resumer.open_questions.values()):
            db.patiently(store.end_lapsed)
    except HandedBack:
        db.patiently(lambda: store.hand_back(held))
    except KeyboardInterrupt:  # like a kill: the run is free once its owner's lock is
        raise
    except BaseException as error:
        why = to_json(describe_error(error))
        db.patiently(lambda: store.end(held, FAILED, error=why))
        raise
    finally:
        db.patiently(lambda: store.let_go(held))
    return None
