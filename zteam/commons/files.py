"""Reading and writing users' text files."""

import uuid
from contextlib import suppress
from pathlib import Path

from zteam.commons.errors import ConfigError
from zteam.commons.keys import scrub

MAX_FILE_BYTES = 256 * 2**20


def read_text(path: Path, errors: str = "strict") -> str:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise ConfigError(f"{path} is larger than {MAX_FILE_BYTES // 2**20} MB.")
        return path.read_text(encoding="utf-8-sig", errors=errors)
    except UnicodeDecodeError:
        raise ConfigError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}.") from None


def write_text(path: Path, text: str) -> None:
    """All or nothing, and without keys."""
    draft = path.with_name(f"{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_text(scrub(text) + "\n", encoding="utf-8", errors="backslashreplace", newline="\n")
        draft.replace(path)
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        raise ConfigError(f"Cannot write {path}: {error.strerror}.") from None
