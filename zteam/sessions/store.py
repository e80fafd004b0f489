"""The table of turns, in SQLite or PostgreSQL. Each is a row, so no writer loses another's."""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from zteam.commons.errors import DurableError
from zteam.commons.extras import needs_extra
from zteam.commons.keys import remember_environment_keys, scrubbed_json, without_secrets

VERSION = 2  # a row of 1 is only the messages
LEASE_SECONDS = 15  # a running turn whose row is older has lost its process

_LOCK = 0x7A7465616E
_BUSY_SECONDS = 60
_TABLES = (
    "CREATE TABLE IF NOT EXISTS zteam_turns (number {serial}, session TEXT NOT NULL, key TEXT NOT NULL UNIQUE, "
    "version INTEGER NOT NULL, created DOUBLE PRECISION NOT NULL, messages TEXT NOT NULL)",
    "CREATE INDEX IF NOT EXISTS zteam_turns_by_session ON zteam_turns (session, number)",
)

Execute = Callable[..., Any]


class Row(NamedTuple):
    """A turn. Its `messages` are empty until it has something to keep."""

    is_running: bool = False
    messages: Sequence[Any] = ()
    lines: Sequence[Any] = ()  # of its run's ledger
    twin: Sequence[Any] = ()  # those of the same request, sent at the same time
    owner: Sequence[str] = ()
    task: str = ""  # a digest


def read_turns(db: Path | str, session: str, most: int = 2**31 - 1) -> dict[str, Row]:
    """The latest, oldest first, by key."""
    query = "SELECT key, version, created, messages FROM zteam_turns WHERE session = ? ORDER BY number DESC LIMIT ?"
    return {key: _as_row(*rest) for key, *rest in reversed(_rows(db, query, session, most))}


def read_turn(db: Path | str, key: str) -> Row | None:
    rows = _rows(db, "SELECT version, created, messages FROM zteam_turns WHERE key = ?", key)
    return _as_row(*rows[0]) if rows else None


def running_before(db: Path | str, session: str, key: str) -> dict[str, Row]:
    """The turns that began before this one, and that a living process is still taking."""
    own = "coalesce((SELECT number FROM zteam_turns AS own WHERE own.key = ?), number + 1)"
    where = f"session = ? AND created > ? AND messages LIKE ? AND number < {own}"
    values = session, time.time() - LEASE_SECONDS, '{"is_running": true%', key
    rows = _rows(db, f"SELECT key, version, created, messages FROM zteam_turns WHERE {where}", *values)
    return {key: _as_row(*rest) for key, *rest in rows}


def list_sessions(db: Path | str) -> list[str]:
    query = (
        "SELECT session FROM zteam_turns WHERE substr(messages, 1, 40) NOT LIKE ? GROUP BY session ORDER BY max(number)"
    )
    return [id for (id,) in _rows(db, query, '{%"messages": []%')]


def delete_session(db: Path | str, session: str) -> bool:
    return bool(_rows(db, "DELETE FROM zteam_turns WHERE session = ? RETURNING number", session))


def drop_turn(db: Path | str, key: str) -> None:
    _rows(db, "DELETE FROM zteam_turns WHERE key = ? RETURNING number", key)


def update_turn(db: Path | str, key: str, row: Row) -> None:
    statement = "UPDATE zteam_turns SET version = ?, created = ?, messages = ? WHERE key = ? RETURNING number"
    _rows(db, statement, VERSION, time.time(), _as_text(row), key)


def add_turn(db: Path | str, session: str, key: str, row: Row, must_replace: bool = False) -> None:
    """Add it last, in place of any with this key. With `must_replace`, a session that was deleted stays so."""
    with _transaction(db) as execute:
        if not isinstance(db, Path):  # so that numbers become visible in their order
            execute("SELECT pg_advisory_xact_lock(?)", _LOCK)
        if not _has_table(db, execute):
            serial = "INTEGER PRIMARY KEY" if isinstance(db, Path) else "BIGSERIAL PRIMARY KEY"
            for statement in _TABLES:
                execute(statement.format(serial=serial))
        if execute("DELETE FROM zteam_turns WHERE key = ? RETURNING number", key).fetchall() or not must_replace:
            columns = "(session, key, version, created, messages) VALUES (?, ?, ?, ?, ?)"
            execute(f"INSERT INTO zteam_turns {columns}", session, key, VERSION, time.time(), _as_text(row))


def _as_row(version: int, written: float, text: str) -> Row:
    if version > VERSION:
        raise DurableError(f"That session has format version {version}, and this zteam reads {VERSION}. Upgrade zteam.")
    row = Row(**json.loads(text)) if version > 1 else Row(messages=json.loads(text))
    return row._replace(is_running=row.is_running and written > time.time() - LEASE_SECONDS)


def _as_text(row: Row) -> str:
    remember_environment_keys()
    return scrubbed_json(row._asdict()).encode(errors="backslashreplace").decode()


def _rows(db: Path | str, statement: str, *values: Any) -> list[Any]:
    if isinstance(db, Path) and not db.exists():
        return []
    with _transaction(db) as execute:
        return list(execute(statement, *values)) if _has_table(db, execute) else []


def _has_table(db: Path | str, execute: Execute) -> bool:
    in_sqlite = "SELECT max(name) FROM sqlite_master WHERE name = 'zteam_turns'"
    return bool(execute(in_sqlite if isinstance(db, Path) else "SELECT to_regclass('zteam_turns')").fetchall()[0][0])


@contextmanager
def _transaction(db: Path | str) -> Iterator[Execute]:
    driver: Any
    if isinstance(db, Path):
        import sqlite3 as driver
    else:
        with needs_extra("durable"):
            import psycopg as driver
    try:
        if isinstance(db, Path):
            db.parent.mkdir(parents=True, exist_ok=True)
        options = {"timeout": _BUSY_SECONDS} if isinstance(db, Path) else {"connect_timeout": 10}
        with closing(driver.connect(db, **options)) as connection, connection:
            mark = "?" if isinstance(db, Path) else "%s"
            yield lambda statement, *values: connection.execute(statement.replace("?", mark), values)
    except (driver.Error, OSError) as error:
        why = f"The database {str(db).partition('?')[0]} failed: {error}".partition("\n")[0]
        raise DurableError(without_secrets(why)) from None
