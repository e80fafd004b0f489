"""Reading and writing users' text files."""

import os
import re
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from zteam.commons.errors import ConfigError
from zteam.commons.keys import scrub

MAX_FILE_BYTES = 256 * 2**20
_HEAD = 16 * 2**20  # in characters. It has room for a first line with pictures in it


def read_text(path: Path, errors: str = "strict") -> str:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise ConfigError(f"{path} is larger than {MAX_FILE_BYTES // 2**20} MB.")
        return path.read_text(encoding="utf-8-sig", errors=errors)
    except UnicodeDecodeError:
        raise ConfigError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}.") from None


def write_text(path: Path, text: str, is_private: bool = False) -> None:
    """All or nothing, and without keys. Only its owner can read a private file."""
    draft = path.with_name(f"{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.touch(0o600 if is_private else 0o666)
        draft.write_text(scrub(text) + "\n", encoding="utf-8", errors="backslashreplace", newline="\n")
        draft.replace(path)
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        raise ConfigError(f"Cannot write {path}: {error.strerror}.") from None


@contextmanager
def locked(file: Path, make_its_folder: Callable[[], object], busy: str) -> Iterator[None]:
    """Hold this lock file during the block. `busy` is the error if another process has it."""
    from filelock import FileLock, Timeout

    lock = FileLock(file, timeout=0)
    try:
        make_its_folder()
        lock.acquire()
    except Timeout:
        raise ConfigError(busy) from None
    except OSError as error:
        raise ConfigError(f"Cannot write {file.parent}: {error.strerror}.") from None
    try:
        yield
    finally:
        lock.release()


def refuse_to_replace(outputs: Iterable[Path], inputs: Iterable[Path], what: str) -> None:
    """Raise if an output is one of the inputs, by any link or spelling. `what` names those, as "the cassette" does."""
    read = {each for path in inputs for each in _identities(path)}
    for path in outputs:
        if read & _identities(path):
            raise ConfigError(f"{path} is {what} itself, so it will not be replaced. Name another file or folder.")


def refuse_another_kind(path: Path, mark: str, kind: str) -> None:
    """Raise if the file is there with something in it, and lacks the pattern `mark` that every file of `kind` has."""
    if not os.path.isfile(place := os.path.realpath(path)):  # noqa: PTH113, it never raises
        return
    try:
        with Path(place).open(encoding="utf-8-sig", errors="replace") as file:
            head = file.read(_HEAD)
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}.") from None
    if head.strip() and not re.search(mark, head, re.MULTILINE):
        raise ConfigError(f"{path} exists and is not {kind}, so it will not be replaced. Name another file.")


def _identities(path: Path) -> set[object]:
    """Where the path leads, and the file's own number, which hard links and other letter cases share."""
    found: set[object] = set()
    for place in {os.path.realpath(path), os.path.realpath(os.path.expanduser(path))}:  # noqa: PTH111, it never raises
        found.add(os.path.normcase(place))
        with suppress(OSError):
            if (status := Path(place).stat()).st_ino:
                found.add((status.st_dev, status.st_ino))
    return found
