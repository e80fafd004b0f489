"""Reading a cassette file."""

import json
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from zteam.commons.errors import CassetteError
from zteam.recording.format import FORMAT, IMAGE, MAX_LINE, VERSION, Entry, entry_key
from zteam.recording.growth import grow


class Recording:
    """The entries of a cassette, by key, in the order of the file."""

    def __init__(self, path: Path) -> None:
        self.path, self.version = path, VERSION
        self.entries: dict[str, Entry] = {}
        self._whole: dict[str, Entry] = {}  # the latest expanded entry of each chain
        self._lock = threading.Lock()

    def load(self, may_be_cut: bool = False) -> None:
        """A kill may leave half a last line, which a reader who only looks can do without."""
        lines = self._lines(may_be_cut)
        _, header = next(lines, (1, None))
        if not isinstance(header, dict) or header.get("format") != FORMAT:
            raise CassetteError(f"{self.path} is not a zteam cassette: it does not start with the cassette header.")
        if header.get("version") not in range(1, VERSION + 1):
            raise CassetteError(
                f"{self.path} has format version {header.get('version')!r}, and this zteam reads up to {VERSION}. "
                "Upgrade zteam."
            )
        self.version = header["version"]
        self.add_lines(lines)

    def add_lines(self, lines: Iterable[tuple[int, Any]]) -> None:
        for number, data in lines:
            try:
                entry = Entry.model_validate(data)
            except ValidationError as error:
                first = error.errors()[0]
                raise self._damaged(number, f"{'.'.join(map(str, first['loc']))} {first['msg']}".strip()) from None
            if entry.key in self.entries:
                raise self._damaged(number, f"{entry.at} is recorded twice")
            if entry.after is not None and entry.after not in self.entries:
                raise self._damaged(number, f"it follows {entry.after}, which is missing")
            if entry.kind == IMAGE and not str(entry.result).startswith("data:image/"):
                raise self._damaged(number, "it is not an image")
            if entry.kind == "model" and not (
                entry.error or entry.spent or entry.halted or entry.waits or _has_text(entry.result)
            ):
                raise self._damaged(number, "the model's reply is missing")
            self.entries[entry.key] = entry

    def images_of(self, entry: Entry) -> list[Entry]:
        try:
            return [self.entries[entry_key(IMAGE, digest)] for digest in entry.images]
        except KeyError:
            raise CassetteError(f"{self.path} is damaged: an image of {entry.at} is missing.") from None

    def steps(self) -> list[Entry]:
        """The model calls. A step's number, for the viewer and for a fork, is its place here, from 1."""
        return [entry for entry in self.entries.values() if entry.kind == "model"]

    def cut_before(self, step: int) -> None:
        """Forget this step, and all that was recorded after it."""
        steps = self.steps()
        if not (isinstance(step, int) and 1 <= step <= len(steps)):
            raise CassetteError(f"{self.path} has steps 1 to {len(steps)}, so it cannot be forked at {step!r}.")
        sessions = (each.at for each in self.entries.values() if each.kind == "session")
        if any(steps[step - 1].at.startswith(f"{each}/") for each in sessions):
            raise CassetteError(
                f"Step {step} wrote a session's summary, which a fork cannot do again. Take a later step."
            )
        while self.entries.popitem()[1] is not steps[step - 1]:
            pass

    def whole(self, entry: Entry) -> Entry:
        """The entry with its full request."""
        with self._lock:
            pending = []
            while entry.after is not None and entry.key not in self._whole:
                pending.append(entry)
                entry = self.entries[entry.after]
            entry = self._whole.pop(entry.key, entry)
            try:
                for step in reversed(pending):
                    grown = {"request": grow(step.request, entry.request), "sent": grow(step.sent, entry.sent)}
                    entry = step.model_copy(update={**grown, "after": None})
            except (KeyError, TypeError):
                raise CassetteError(f"{self.path} is damaged: {step.at} does not fit the step before it.") from None
            if pending:
                self._whole[entry.key] = entry
            return entry

    def _lines(self, may_be_cut: bool) -> Iterator[tuple[int, Any]]:
        try:
            with self.path.open(encoding="utf-8-sig", errors="replace" if may_be_cut else "strict") as file:
                for number, line in enumerate(iter(lambda: file.readline(MAX_LINE + 1), ""), 1):
                    if len(line) > MAX_LINE:
                        raise self._damaged(number, f"it is longer than {MAX_LINE:,} characters")
                    if line.strip() and not (may_be_cut and not line.endswith("\n") and not _is_json(line)):
                        yield number, self._decode(number, line)
        except FileNotFoundError:
            raise CassetteError(f'There is no cassette at {self.path}. Make one with mode="record".') from None
        except UnicodeDecodeError:
            raise CassetteError(f"{self.path} is not UTF-8 text. Save it again as UTF-8.") from None
        except OSError as error:
            raise CassetteError(f"Cannot read {self.path}: {error.strerror}.") from None

    def _decode(self, number: int, line: str) -> Any:
        try:
            return json.loads(line)
        except (ValueError, RecursionError):
            raise self._damaged(number, "it is not one complete JSON object") from None

    def _damaged(self, number: int, why: str) -> CassetteError:
        return CassetteError(f"{self.path}, line {number}, is damaged: {why}.")


def _has_text(result: Any) -> bool:
    return isinstance(result, dict) and isinstance(result.get("text"), str)


def _is_json(line: str) -> bool:
    try:
        return bool(json.loads(line))
    except (ValueError, RecursionError):
        return False
