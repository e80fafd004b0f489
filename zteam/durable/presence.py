"""Showing who is alive, with a lock that dies with its process.

PostgreSQL also ends a session that is silent for a whole lease, so a paused or cut-off process counts as dead.
"""

import secrets
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress

import sqlalchemy as sa
from filelock import FileLock, Timeout

from zteam.durable.database import Database

_HELD = sa.text(
    "SELECT classid::bigint << 32 | objid::bigint FROM pg_locks WHERE locktype = 'advisory' AND granted "
    "AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
)
_LONGEST_PING = 0.75
_RECONNECT_SECONDS = 3


@contextmanager
def present(db: Database) -> Iterator[str]:
    """A new name, which is alive until the block ends."""
    name = f"{secrets.randbits(62):016x}"
    if db.is_sqlite:
        db.make_locks()
        try:
            with FileLock(db.locks / name):
                yield name
        finally:
            (db.locks / name).unlink(missing_ok=True)
        return
    leaving = threading.Event()
    keeper = threading.Thread(target=_keep, args=(db, name, _lock(db, name), leaving), daemon=True)
    keeper.start()
    try:
        yield name
    finally:
        leaving.set()
        keeper.join(_RECONNECT_SECONDS)


def dead_among(db: Database, names: Iterable[str]) -> set[str]:
    if db.is_sqlite:
        return {name for name in set(names) if _is_free(db, name)}
    return set(names) - {f"{key:016x}" for (key,) in db.execute(_HELD)}


def grace(db: Database) -> float:
    """How long a lock must stay free. A broken connection drops it too, and the living need a moment to retake it."""
    return 0 if db.is_sqlite else _RECONNECT_SECONDS


def is_dead(db: Database, name: str) -> bool:
    if not dead_among(db, [name]):
        return False
    time.sleep(grace(db))
    return bool(dead_among(db, [name]))


def _is_free(db: Database, name: str) -> bool:
    try:
        with FileLock(db.locks / name, timeout=0):
            pass
    except Timeout:
        return False
    with suppress(OSError):
        (db.locks / name).unlink()
    return True


def _lock(db: Database, name: str) -> sa.Connection:
    with ExitStack() as on_failure:
        connection = on_failure.enter_context(db.engine.connect().execution_options(isolation_level="AUTOCOMMIT"))
        connection.detach()  # closing it must end the session, and it must not use up the pool
        connection.exec_driver_sql(f"SET idle_session_timeout = {int(db.lease * 1000)}")
        connection.exec_driver_sql(f"SELECT pg_advisory_lock({int(name, 16)})")
        on_failure.pop_all()
    return connection


def _keep(db: Database, name: str, connection: sa.Connection, leaving: threading.Event) -> None:
    while not leaving.wait(min(db.lease / 4, _LONGEST_PING)):
        try:
            if connection.closed:
                connection = _lock(db, name)
            connection.exec_driver_sql("SELECT 1")
        except sa.exc.DBAPIError:
            connection.close()
    connection.close()
