"""The table of turns, in SQLite or PostgreSQL. Each is a row, so no writer loses another's."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from zteam.commons.errors import DurableError
from zteam.commons.extras import needs_extra
from zteam.commons.keys import without_secrets

VERSION = 1

_SET_UP_LOCK = 0x7A7465616E
_BUSY_SECONDS = 60
_TABLES = (
    "CREATE TABLE IF NOT EXISTS zteam_turns (number {serial}, session TEXT NOT NULL, key TEXT NOT NULL UNIQUE, "
    "version INTEGER NOT NULL, created DOUBLE PRECISION NOT NULL, messages TEXT NOT NULL)",
    "CREATE INDEX IF NOT EXISTS zteam_turns_by_session ON zteam_turns (session, number)",
)

Execute = Callable[..., Any]


def read_turns(db: Path | str, session: str, most: int = 2**31 - 1) -> list[str]:
    """The latest, oldest first."""
    rows = _rows(
        db, "SELECT version, messages FROM zteam_turns WHERE session = ? ORDER BY number DESC LIMIT ?", session, most
    )
    if newer := [version for version, _ in rows if version > VERSION]:
        raise DurableError(
            f"That session has format version {newer[0]}, and this zteam reads {VERSION}. Upgrade zteam."
        )
    return [messages for _, messages in reversed(rows)]


def list_sessions(db: Path | str) -> list[str]:
    return [id for (id,) in _rows(db, "SELECT session FROM zteam_turns GROUP BY session ORDER BY max(number)")]


def delete_session(db: Path | str, session: str) -> bool:
    return bool(_rows(db, "DELETE FROM zteam_turns WHERE session = ? RETURNING number", session))


def drop_turn(db: Path | str, key: str) -> None:
    _rows(db, "DELETE FROM zteam_turns WHERE key = ? RETURNING number", key)


def add_turn(db: Path | str, session: str, key: str, messages: str) -> None:
    """In place of any with this key, since a durable run may come here again."""
    with _transaction(db) as execute:
        if not _has_table(db, execute):
            if not isinstance(db, Path):
                execute("SELECT pg_advisory_xact_lock(?)", _SET_UP_LOCK)
            serial = "INTEGER PRIMARY KEY" if isinstance(db, Path) else "BIGSERIAL PRIMARY KEY"
            for statement in _TABLES:
                execute(statement.format(serial=serial))
        execute("DELETE FROM zteam_turns WHERE key = ?", key)
        columns = "(session, key, version, created, messages) VALUES (?, ?, ?, ?, ?)"
        execute(
            f"INSERT INTO zteam_turns {columns} ON CONFLICT DO NOTHING", session, key, VERSION, time.time(), messages
        )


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
