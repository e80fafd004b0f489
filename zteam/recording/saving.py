"""Giving a new recording the cassette's name, without a needless change, and without losing another writer's runs."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from zteam.commons.errors import CassetteError
from zteam.recording.format import to_line
from zteam.recording.reader import Recording

_LOCK_SECONDS = 60
# What differs between two runs that did the same: the clock, and the ids and signatures that a provider makes up.
_INCIDENTAL = {"started": True, "seconds": True, "result": {"echo": True, "calls": {"__all__": {"id", "extra"}}}}


def replace_if_changed(draft: Path, path: Path) -> None:
    with suppress(CassetteError):
        if path.is_file() and _substance(path) == _substance(draft):
            draft.unlink()
            return
    draft.replace(path)


@contextmanager
def one_at_a_time(path: Path) -> Iterator[None]:
    from filelock import SoftFileLock, Timeout

    lock = SoftFileLock(path.with_name(f"{path.name}.lock"), timeout=_LOCK_SECONDS)
    try:
        with lock:
            yield
    except Timeout:
        raise CassetteError(
            f"Another process is saving {path}, so this is left beside it. If none is, delete {lock.lock_file}."
        ) from None


def _substance(path: Path) -> dict[str, int]:
    recording = Recording(path)
    recording.load()
    found = {}
    for key, entry in recording.entries.items():
        left_out: Any = _INCIDENTAL if entry.kind == "model" else {"started", "seconds"}
        found[key] = hash(to_line(recording.whole(entry).model_dump(exclude=left_out, warnings=False), sort_keys=True))
    return found
