"""Writing a cassette file. Nothing takes the cassette's own name until it is complete."""

import os
import threading
import uuid
from collections import OrderedDict
from contextlib import suppress
from pathlib import Path

from zteam.commons.errors import CassetteError
from zteam.recording.format import FORMAT, MAX_LINE, VERSION, Entry, root_of, to_line
from zteam.recording.growth import shrink
from zteam.recording.saving import replace_if_changed

# Agents at work at the same time. Past this, one of them merely writes a request out in full.
_OPEN_CHAINS = 1024


class Writer:
    def __init__(self, path: Path, is_private: bool = False) -> None:
        self.keys: set[str] = set()
        self.roots: set[str] = set()
        self._draft = path.with_name(f"{path.name}.{uuid.uuid4().hex[:8]}.partial")
        self._shrinker = Shrinker()
        self._lock = threading.Lock()
        if path.is_dir():
            raise CassetteError(f"Cannot write {path}: it is a folder.")
        try:
            path.parent.mkdir(0o700 if is_private else 0o777, parents=True, exist_ok=True)
            self._draft.touch(0o600 if is_private else 0o666, exist_ok=False)
            # Half a surrogate pair is written as its escape, which JSON reads back.
            self._file = self._draft.open("w", encoding="utf-8", errors="backslashreplace", newline="\n")
        except OSError as error:
            raise CassetteError(f"Cannot write {path}: {error.strerror}.") from None
        self._file.write(to_line({"format": FORMAT, "version": VERSION}) + "\n")

    def write(self, entry: Entry) -> None:
        """Add an entry that holds its full request."""
        with self._lock:
            if self._file.closed or entry.key in self.keys:  # closed: a thread outlived the cassette
                return
            line = line_of(self._shrinker.shrunk(entry))
            try:
                self._file.write(line + "\n")
                self._file.flush()
            except OSError as error:
                raise CassetteError(f"Cannot write {self._draft}: {error.strerror}.") from None
            self.keys.add(entry.key)
            self.roots.add(root_of(entry.at))

    def save_as(self, path: Path, unless_same: bool = False) -> None:
        with self._lock, self._file:
            self._file.flush()
            os.fsync(self._file.fileno())
        (replace_if_changed if unless_same else Path.replace)(self._draft, path)

    def discard(self) -> None:
        with self._lock, suppress(OSError):  # closing writes what a full disk has already refused
            self._file.close()
        self._draft.unlink(missing_ok=True)


def line_of(entry: Entry) -> str:
    defaults = Entry.model_fields
    line = to_line({name: value for name, value in entry if value != defaults[name].default})
    if len(line) >= MAX_LINE:
        raise CassetteError(f"The result at {entry.at} is too large to record: over {MAX_LINE:,} characters.")
    return line


class Shrinker:
    """Rewrites each model call as its growth over an earlier one."""

    def __init__(self) -> None:
        self._latest: OrderedDict[tuple[str, str], Entry] = OrderedDict()

    def shrunk(self, entry: Entry) -> Entry:
        if entry.kind != "model":
            return entry
        # The agent's last step, or else its last turn in the same run.
        chains = [(entry.at.rpartition("/")[0], ""), (root_of(entry.at), entry.agent)]
        earlier = [self._latest.pop(chain, None) for chain in chains]
        previous = earlier[0] or earlier[1]
        self._latest.update(dict.fromkeys(chains, entry))
        while len(self._latest) > _OPEN_CHAINS:
            self._latest.popitem(last=False)
        if not previous or (previous.request.keys(), previous.sent.keys()) != (entry.request.keys(), entry.sent.keys()):
            return entry
        growth = {"request": shrink(entry.request, previous.request), "sent": shrink(entry.sent, previous.sent)}
        return entry.model_copy(update={**growth, "after": previous.at})
