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
from zteam.commons.requests import LAPSE_SECONDS

VERSION = 3  # 2 has no waits, and a row of 1 is only the messages
LEASE_SECONDS = 15  # a running turn whose row is older has lost its process

_WAITS = "\x01"  # in place of a session's id, which is printable, on each row that holds a waiting run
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
    return [id for (id,) in _rows(db, query, '{%"messages": []%') if id != _WAITS]


def read_wait(db: Path | str, session: str) -> Any:
    """The session's one waiting run, as data, or `None`."""
    rows = _rows(db, "SELECT messages FROM zteam_turns WHERE key = ?", _WAITS + session)
    return json.loads(rows[0][0]) if rows else None


def drop_wait(db: Path | str, session: str) -> bool:
    """Whether it was there. Of two who try, only one is told so."""
    return bool(_rows(db, "DELETE FROM zteam_turns WHERE key = ? RETURNING number", _WAITS + session))


def put_wait(db: Path | str, session: str, data: Any) -> None:
    """Keep it in place of any other of this session. All that have lapsed, in any session, go now."""
    lapsed = "DELETE FROM zteam_turns WHERE session = ? AND created < ? RETURNING number"
    _rows(db, lapsed, _WAITS, time.time() - LAPSE_SECONDS)
    _add(db, _WAITS, _WAITS + session, _as_text(data))


def replace_wait(db: Path | str, session: str, old: Any, new: Any) -> None:
    statement = "UPDATE zteam_turns SET messages = ? WHERE key = ? AND messages = ? RETURNING number"
    _rows(db, statement, _as_text(new), _WAITS + session, _as_text(old))


def delete_session(db: Path | str, session: str) -> bool:
    drop_wait(db, session)
    return bool(_rows(db, "DELETE FROM zteam_turns WHERE session = ? RETURNING number", session))


def drop_turn(db: Path | str, key: str) -> None:
    _rows(db, "DELETE FROM zteam_turns WHERE key = ? RETURNING number", key)


def update_turn(db: Path | str, key: str, row: Row) -> None:
    statement = "UPDATE zteam_turns SET version = ?, created = ?, messages = ? WHERE key = ? RETURNING number"
    _rows(db, statement, VERSION, time.time(), _as_text(row._asdict()), key)


def add_turn(db: Path | str, session: str, key: str, row: Row, must_replace: bool = False) -> None:
    """Add it last, in place of any with this key. With `must_replace`, a session that was deleted stays so."""
    _add(db, session, key, _as_text(row._asdict()), must_replace)


def _add(db: Path | str, session: str, key: str, text: str, must_replace: bool = False) -> None:
    with _transaction(db) as execute:
        if not isinstance(db, Path):  # so that numbers become visible in their order
            execute("SELECT pg_advisory_xact_lock(?)", _LOCK)
        if not _has_table(db, execute):
            serial = "INTEGER PRIMARY KEY" if isinstance(db, Path) else "BIGSERIAL PRIMARY KEY"
            for statement in _TABLES:
                execute(statement.format(serial=serial))
        if execute("DELETE FROM zteam_turns WHERE key = ? RETURNING number", key).fetchall() or not must_replace:
            columns = "(session, key, version, created, messages) VALUES (?, ?, ?, ?, ?)"
            execute(f"INSERT INTO zteam_turns {columns}", session, key, VERSION, time.time(), text)


def _as_row(version: int, written: float, text: str) -> Row:
    if version > VERSION:
        raise DurableError(f"That session has format version {version}, and this zteam reads {VERSION}. Upgrade zteam.")
    row = Row(**json.loads(text)) if version > 1 else Row(messages=json.loads(text))
    return row._replace(is_running=row.is_running and written > time.time() - LEASE_SECONDS)


def _as_text(data: Any) -> str:
    remember_environment_keys()
    return scrubbed_json(data).encode(errors="backslashreplace").decode()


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
