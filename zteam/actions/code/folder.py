"""The work folder. Code may have planted links in it, so nothing here follows one out."""

import base64
import os
import stat
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from zteam.commons.errors import CassetteError
from zteam.commons.keys import scrub

MAX_FILES = 50
MAX_RECORDED_BYTES = 20 * 2**20

Snapshot = dict[str, tuple[int, int]]


class BadFilename(Exception):
    """The message is written for the model."""


def write_inside(folder: Path, name: str, data: bytes) -> None:
    try:
        path = (folder / name).resolve()
        inside = path.is_relative_to(folder) and path != folder and not PureWindowsPath(name).anchor
        if not inside or any(part.startswith(".") for part in path.relative_to(folder).parts):
            raise BadFilename(f"{name} is outside the work folder, or hidden. Use a plain name, such as script.py.")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)  # it may be a pipe, or a hard link
        path.write_bytes(data)
    except (OSError, ValueError, RuntimeError) as error:
        raise BadFilename(f"{name} cannot be written: {getattr(error, 'strerror', None) or error}.") from None


def snapshot(folder: Path) -> Snapshot:
    found: Snapshot = {}
    pending = [folder]
    while pending:
        with suppress(OSError), os.scandir(pending.pop()) as entries:
            for entry in (each for each in entries if not each.name.startswith(".")):
                status = entry.stat(follow_symlinks=False)
                if stat.S_ISDIR(status.st_mode):
                    pending.append(Path(entry.path))
                elif stat.S_ISREG(status.st_mode):
                    found[Path(entry.path).relative_to(folder).as_posix()] = status.st_mtime_ns, status.st_size
    return found


def table_heads(folder: Path, names: list[str]) -> list[str]:
    heads = []
    for name in sorted(each for each in names if each.lower().endswith((".csv", ".tsv")))[:3]:
        with suppress(OSError), (folder / name).open(encoding="utf-8-sig", errors="replace") as table:
            heads.append(f"The first line of {name} is: {table.readline(300).strip()}")
    return heads


def pack(folder: Path, names: list[str]) -> dict[str, str]:
    """The files that fit in a cassette, in base64."""
    packed, room = {}, MAX_RECORDED_BYTES
    for name in names:
        with suppress(OSError):
            if (size := (folder / name).stat().st_size) <= room:
                text = (folder / name).read_bytes().decode("latin-1")
                packed[name] = base64.b64encode(scrub(text).encode("latin-1")).decode()
                room -= size
    return packed


def unpack(folder: Path, packed: dict[str, str]) -> None:
    for name, data in packed.items():
        try:
            write_inside(folder, name, base64.b64decode(data))
        except (BadFilename, ValueError) as error:
            raise CassetteError(f"A recorded file cannot be restored: {error}") from None
