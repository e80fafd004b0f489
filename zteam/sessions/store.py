"""The table of turns, in SQLite or PostgreSQL. Each is a row, so no writer loses another's."""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from zteam.commons import history
from zteam.commons.errors import DurableError
from zteam.commons.extras import needs_extra
from zteam.commons.images import MAX_IMAGES
from zteam.commons.keys import remember_environment_keys, scrubbed_json, without_secrets
from zteam.commons.requests import LAPSE_SECONDS
from zteam.commons.results import ZTEAM_SOURCE, Message

# 3 has no images or turns that were taken back, 2 has no waits or summaries, and a row of 1 is only the messages.
VERSION = 4
LEASE_SECONDS = 15  # a running turn whose row is older has lost its process

_WAITS = "\x01"  # in place of a session's id, which is printable, on each row that holds a waiting run
_SUMMARIES = "\x02"
_IMAGES = "\x03"  # before a session's id, and before a turn's key, on the row that holds that turn's images
_MOST_AT_ONCE = 200
_TAKEN_BACK = Message(ZTEAM_SOURCE, "The user took back a message. These calls had been made for it, and they stand.")
_LOCK = 0x7A7465616E
_BUSY_SECONDS = 60
_ROW = "number, version, created, messages"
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
    setup: int = 0  # the most tokens that a role and its rules took
    came_with_history: bool = False  # from a chat client, which may therefore take it back
    is_taken_back: bool = False
    number: int = 0  # its place in the table, once it has been read


class Summary(NamedTuple):
    through: int = 0  # the number of the last turn in it
    text: str = ""  # on what the user said
    replies: str = ""


def messages_of(row: Row) -> list[Any]:
    """A turn's messages as data, the last with its changes. Only its changes are left of one that was taken back."""
    if row.is_taken_back:
        made = [each for each in row.lines if each["status"] != "refused"]
        return [history.to_data(_TAKEN_BACK) | {"changes": made}] if made else []
    return [*row.messages[:-1], row.messages[-1] | {"changes": row.lines}] if row.lines else list(row.messages)


def read_turns(db: Path | str, session: str, most: int = 2**31 - 1) -> dict[str, Row]:
    """The latest, oldest first, by key."""
    query = f"SELECT key, {_ROW} FROM zteam_turns WHERE session = ? ORDER BY number DESC LIMIT ?"
    return {key: _as_row(*rest) for key, *rest in reversed(_rows(db, query, session, most))}


def read_between(db: Path | str, session: str, after: int, before: int) -> list[Row]:
    """The oldest of the turns between those with these numbers."""
    query = f"SELECT {_ROW} FROM zteam_turns WHERE session = ? AND number > ? AND number < ? ORDER BY number LIMIT ?"
    return [_as_row(*each) for each in _rows(db, query, session, after, before, _MOST_AT_ONCE)]


def read_turn(db: Path | str, key: str) -> Row | None:
    rows = _rows(db, f"SELECT {_ROW} FROM zteam_turns WHERE key = ?", key)
    return _as_row(*rows[0]) if rows else None


def running_before(db: Path | str, session: str, key: str) -> dict[str, Row]:
    """The turns that began before this one, and that a living process is still taking."""
    own = f"coalesce((SELECT number FROM zteam_turns WHERE key = ?), {2**62})"
    latest = f"SELECT key, {_ROW} FROM zteam_turns WHERE session = ? AND number < {own} ORDER BY number DESC LIMIT ?"
    values = session, key, _MOST_AT_ONCE // 2, time.time() - LEASE_SECONDS, '{"is_running": true%'
    rows = _rows(db, f"SELECT * FROM ({latest}) AS latest WHERE created > ? AND messages LIKE ?", *values)
    return {key: _as_row(*rest) for key, *rest in rows}


def list_sessions(db: Path | str) -> list[str]:
    query = (
        "SELECT session FROM zteam_turns WHERE substr(messages, 1, 40) NOT LIKE ? GROUP BY session ORDER BY max(number)"
    )
    return [id for (id,) in _rows(db, query, '{%"messages": []%') if id.isprintable()]


def read_wait(db: Path | str, session: str) -> Any:
    """The session's one waiting run, as data, or `None`."""
    rows = _rows(db, "SELECT messages FROM zteam_turns WHERE key = ?", _WAITS + session)
    return json.loads(rows[0][0]) if rows else None


def drop_wait(db: Path | str, session: str) -> bool:
    """Whether it was there. Of two who try, only one is told so."""
    return bool(_change(db, "DELETE FROM zteam_turns WHERE key = ?", _WAITS + session))


def put_wait(db: Path | str, session: str, data: Any) -> None:
    """Keep it in place of any other of this session. All that have lapsed, in any session, go now."""
    _change(db, "DELETE FROM zteam_turns WHERE session = ? AND created < ?", _WAITS, time.time() - LAPSE_SECONDS)
    _add(db, _WAITS, _WAITS + session, _as_text(data))


def replace_wait(db: Path | str, session: str, old: Any, new: Any) -> None:
    statement = "UPDATE zteam_turns SET messages = ? WHERE key = ? AND messages = ?"
    _change(db, statement, _as_text(new), _WAITS + session, _as_text(old))


def read_summary(db: Path | str, session: str) -> Summary:
    rows = _rows(db, "SELECT messages FROM zteam_turns WHERE key = ?", _SUMMARIES + session)
    return Summary(**json.loads(rows[0][0])) if rows else Summary()


def put_summary(db: Path | str, session: str, summary: Summary) -> None:
    _add(db, _SUMMARIES, _SUMMARIES + session, _as_text(summary._asdict()))
    if not read_between(db, session, summary.through - 1, summary.through + 1):  # the session was deleted meanwhile
        drop_summary(db, session)


def drop_summary(db: Path | str, session: str) -> None:
    drop_turn(db, _SUMMARIES + session)


def read_images(db: Path | str, key: str) -> list[str]:
    """The URLs of a turn's images, if they are still kept."""
    rows = _rows(db, "SELECT messages FROM zteam_turns WHERE key = ?", _IMAGES + key)
    return json.loads(rows[0][0]) if rows else []


def put_images(db: Path | str, session: str, key: str, urls: Sequence[str]) -> None:
    """Keep a turn's images, and delete those that are too far back for any model to be shown."""
    _add(db, _IMAGES + session, _IMAGES + key, json.dumps(urls))
    kept = MAX_IMAGES if read_turn(db, key) else 0  # the session may have been deleted meanwhile
    latest = "SELECT number FROM zteam_turns WHERE session = ? ORDER BY number DESC LIMIT ?"
    statement = f"DELETE FROM zteam_turns WHERE session = ? AND number NOT IN ({latest})"
    _change(db, statement, _IMAGES + session, _IMAGES + session, kept)


def delete_session(db: Path | str, session: str) -> bool:
    drop_wait(db, session)
    had_turns = bool(_change(db, "DELETE FROM zteam_turns WHERE session = ?", session))
    _change(db, "DELETE FROM zteam_turns WHERE session = ?", _IMAGES + session)
    drop_summary(db, session)
    return had_turns


def drop_turn(db: Path | str, key: str) -> None:
    _change(db, "DELETE FROM zteam_turns WHERE key = ?", key)


def update_turn(db: Path | str, key: str, row: Row) -> None:
    statement = "UPDATE zteam_turns SET version = ?, created = ?, messages = ? WHERE key = ?"
    _change(db, statement, VERSION, time.time(), _row_as_text(row), key)


def add_turn(db: Path | str, session: str, key: str, row: Row, must_replace: bool = False) -> None:
    """Add it last, in place of any with this key. With `must_replace`, a session that was deleted stays so."""
    _add(db, session, key, _row_as_text(row), must_replace)


def _add(db: Path | str, session: str, key: str, text: str, must_replace: bool = False) -> None:
    with _transaction(db) as execute:
        if not isinstance(db, Path):  # so that numbers become visible in their order
            execute("SELECT pg_advisory_xact_lock(?)", _LOCK)
        if not _has_table(db, execute):
            serial = "INTEGER PRIMARY KEY" if isinstance(db, Path) else "BIGSERIAL PRIMARY KEY"
            for statement in _TABLES:
                execute(statement.format(serial=serial))
        if execute("DELETE FROM zteam_turns WHERE key = ?", key).rowcount or not must_replace:
            columns = "(session, key, version, created, messages) VALUES (?, ?, ?, ?, ?)"
            execute(f"INSERT INTO zteam_turns {columns}", session, key, VERSION, time.time(), text)


def _row_as_text(row: Row) -> str:
    return _as_text({name: value for name, value in row._asdict().items() if name != "number"})


def _as_row(number: int, version: int, written: float, text: str) -> Row:
    if version > VERSION:
        raise DurableError(f"That session has format version {version}, and this zteam reads {VERSION}. Upgrade zteam.")
    row = Row(**json.loads(text)) if version > 1 else Row(messages=json.loads(text))
    return row._replace(number=number, is_running=row.is_running and written > time.time() - LEASE_SECONDS)


def _as_text(data: Any) -> str:
    remember_environment_keys()
    return scrubbed_json(data).encode(errors="backslashreplace").decode()


def _rows(db: Path | str, statement: str, *values: Any) -> list[Any]:
    if isinstance(db, Path) and not db.exists():
        return []
    with _transaction(db) as execute:
        return list(execute(statement, *values)) if _has_table(db, execute) else []


def _change(db: Path | str, statement: str, *values: Any) -> int:
    """How many rows it changed. SQLite before 3.35 has no clause that returns them."""
    if isinstance(db, Path) and not db.exists():
        return 0
    with _transaction(db) as execute:
        return int(execute(statement, *values).rowcount) if _has_table(db, execute) else 0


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
