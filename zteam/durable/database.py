"""Opening SQLite or PostgreSQL, and outlasting a database that is away."""

import logging
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, TypeVar

import sqlalchemy as sa
from filelock import FileLock
from sqlalchemy.dialects import postgresql, sqlite

from zteam.commons.databases import BAD_DATABASE, Where, locate
from zteam.commons.errors import ConfigError, DurableError
from zteam.commons.keys import remember_environment_keys, scrub
from zteam.durable import tables

T = TypeVar("T")

DEFAULT_FILE = ".zteam/runs.sqlite"
LEASE_SECONDS = 30
_POOL_SIZE = 4
_SET_UP_LOCK = 0x7A7465616D  # "zteam"
_RETRY_SECONDS = 0.5
_READ_ONLY = "25006"

log = logging.getLogger("zteam.durable")


class Database:
    def __init__(self, where: Where, lease: float = LEASE_SECONDS) -> None:
        self.place = locate(where, DEFAULT_FILE)
        self.url, self.lease = _as_url(self.place), lease
        self.is_sqlite = self.url.drivername == "sqlite"
        self.name = str(self.url.database) if self.is_sqlite else str(self.url.set(query={}))
        self.insert: Callable[[sa.Table], Any] = sqlite.insert if self.is_sqlite else postgresql.insert
        remember_environment_keys()
        self.engine = sa.create_engine(
            _for_reading(self.place) or self.url,
            pool_size=_POOL_SIZE,
            max_overflow=0,
            pool_timeout=None,
            hide_parameters=True,
            connect_args={"timeout": 60} if self.is_sqlite else {"connect_timeout": 10},
        )
        sa.event.listen(self.engine, "connect", self._configure)
        with self.explaining():
            self._version = self._stored_version()
            if self._version is None:
                self.set_up()

    @property
    def has_inputs(self) -> bool:
        if (self._version or 0) < 2:  # another process may have upgraded it
            self._version = self._stored_version()
        return (self._version or 0) >= 2

    @property
    def locks(self) -> Path:
        """The folder of an SQLite file's locks."""
        return Path(f"{self.url.database}-locks")

    @contextmanager
    def transaction(self) -> Iterator[sa.Connection]:
        with self.engine.begin() as connection:
            if self.is_sqlite:  # it has no row locks, and would begin only at the first write
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def execute(self, statement: sa.Executable, values: dict[str, Any] | None = None) -> list[sa.Row[Any]]:
        """One statement that returns rows, in one round trip, so that a pause here holds no lock."""
        with self.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            return list(connection.execute(statement, values))

    def patiently(self, work: Callable[[], T]) -> T:
        """`work` must be safe to repeat. Giving up would lose a result that has been paid for."""
        warned = False
        with self.explaining():
            while True:
                try:
                    return work()
                except sa.exc.DBAPIError as error:
                    if getattr(error.orig, "sqlstate", None) == _READ_ONLY:  # a failover left us on the standby
                        self.engine.dispose()
                    elif not (isinstance(error, sa.exc.OperationalError) or error.connection_invalidated):
                        raise
                    if "readonly database" in str(error.orig):
                        raise
                    if not warned:
                        log.warning("Waiting for the database %s: %s", self.name, _first_line(error))
                    warned = True
                    time.sleep(_RETRY_SECONDS)

    @contextmanager
    def explaining(self) -> Iterator[None]:
        try:
            yield
        except sa.exc.DBAPIError as error:
            raise DurableError(f"The database {self.name} failed: {_first_line(error)}") from None

    def _configure(self, connection: Any, record: Any) -> None:
        if not self.is_sqlite:  # or a paused process could hold a run's row for ever
            connection.execute(f"SET idle_in_transaction_session_timeout = {int(self.lease * 1000)}")
            connection.commit()

    def set_up(self) -> None:
        """Before a run is added. Until then an older database is left as it is, and reading waits for no lock."""
        if self._version == tables.VERSION:
            return
        if self.is_sqlite:
            self.make_locks()
            with FileLock(self.locks / "set-up"):
                self.execute(sa.text("PRAGMA journal_mode=WAL"))
        with self.transaction() as connection:
            if not self.is_sqlite:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_SET_UP_LOCK)))
            tables.metadata.create_all(connection)
            if not connection.execute(tables.versions.update().values(version=tables.VERSION)).rowcount:
                connection.execute(tables.versions.insert().values(version=tables.VERSION))
        self._version = tables.VERSION

    def make_locks(self) -> None:
        try:
            self.locks.mkdir(parents=True, exist_ok=True)
            TemporaryFile(dir=self.locks).close()
        except OSError as error:
            raise DurableError(f"Cannot write {self.name}: {error.strerror}.") from None

    def _stored_version(self) -> int | None:
        is_new = isinstance(self.place, Path) and not self.place.exists()
        if is_new or not sa.inspect(self.engine).has_table(tables.versions.name):
            return None
        version: int | None = next((each for (each,) in self.execute(sa.select(tables.versions))), None)
        if version and version > tables.VERSION:
            raise DurableError(
                f"{self.name} has format version {version}, and this zteam reads {tables.VERSION}. Upgrade zteam."
            )
        return version


def _as_url(place: Path | str) -> sa.URL:
    try:
        if isinstance(place, Path):
            return sa.URL.create("sqlite", database=str(place))
        return sa.make_url(place).set(drivername="postgresql+psycopg")
    except (sa.exc.ArgumentError, ValueError):
        raise ConfigError(BAD_DATABASE) from None


def _for_reading(place: Path | str) -> sa.URL | None:
    """SQLite makes a file beside the database even to read it, unless it is told that nobody writes."""
    if (
        isinstance(place, Path)
        and place.exists()
        and not (os.access(place.parent, os.W_OK) or Path(f"{place}-wal").exists())
    ):
        return sa.URL.create("sqlite", database=place.as_uri(), query={"uri": "true", "immutable": "1"})
    return None


def _first_line(error: sa.exc.DBAPIError) -> str:
    return scrub(str(error.orig)).partition("\n")[0]
