"""Naming a database: an SQLite file, or PostgreSQL by its URL."""

import os
import re
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

from zteam.commons.errors import ConfigError, DurableError
from zteam.commons.keys import remember_key
from zteam.commons.settings import setting

Where = str | os.PathLike[str] | None

BAD_DATABASE = (
    "A database is the path of an SQLite file, or postgresql://USER:PASSWORD@HOST:PORT/NAME. "
    "In a password, write @ as %40."
)


def locate(where: Where, default: str) -> Path | str:
    """A file's full path, or a postgresql:// URL."""
    text = os.fspath(where or setting("ZTEAM_DB") or default)
    scheme, separator, rest = text.partition("://")
    if scheme == "sqlite" or not (separator or re.search(r"\b(host|dbname|user|password)\s*=", text)):
        return Path(text.removeprefix("sqlite:///")).expanduser().resolve()
    if scheme not in ("postgres", "postgresql", "postgresql+psycopg") or text.partition("?")[0].count("@") > 1:
        raise ConfigError(BAD_DATABASE)
    for password in (*passwords_in(text), os.getenv("PGPASSWORD")):
        remember_key(password)
    return f"postgresql://{rest}"


def passwords_in(url: str) -> list[str]:
    try:
        parts = urlsplit(url)
    except ValueError:
        raise ConfigError(BAD_DATABASE) from None
    return [*filter(None, [unquote(parts.password or "")]), *parse_qs(parts.query).get("password", ())]


def apart_from_the_database(path: str | os.PathLike[str], db: Path | str) -> Path:
    """The path of a file to write, unless that would replace the database."""
    file = Path(path).expanduser().resolve()
    if str(file) in (f"{db}{ending}" for ending in ("", "-wal", "-shm")):
        raise DurableError(f"{path} is the database itself. Name another file.")
    return file
