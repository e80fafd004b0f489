"""One attempt at a run: from its claim until it ends, parks or is lost."""

import json
import threading
from collections.abc import Callable, Collection

from zteam.commons.keys import describe_error
from zteam.commons.results import Budget, Result
from zteam.durable.journal import Journal, Lost, read_steps
from zteam.durable.records import COMPLETED, FAILED, STOPPED, result_to_json, to_json
from zteam.durable.resumer import HandedBack, Resumer
from zteam.durable.store import Row, Store
from zteam.runtime.interceptor import intercepting
from zteam.runtime.members import Member, run_member
from zteam.runtime.people import instead_of_the_terminal
from zteam.runtime.scope import outside_any_run
from zteam.runtime.signals import Parked


def attempt(
    store: Store, held: Row, build: Callable[[], Member], leaving: threading.Event, approved: Collection[str] = ()
) -> Result | None:
    """Store how it went. The result is `None` if the run is not over, or is no longer ours."""
    db, budget = store.db, Budget(**json.loads(held.budget))
    try:
        stored = db.patiently(lambda: read_steps(db, held.id))
        resumer = Resumer(Journal(db, held.id, held.attempt), stored, held, leaving, approved)
        member = build()
        task = db.patiently(lambda: store.inputs(held.id)).task_for(member, json.loads(held.task), db.place)
        with outside_any_run(), intercepting(resumer, whole_process=False), instead_of_the_terminal(resumer.ask):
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
        db.patiently(lambda: store.park(held, resumer.open_questions))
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
