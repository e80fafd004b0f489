"""An evaluation's folder: where its files are, and how its results are read and written."""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from zteam.commons.errors import ConfigError
from zteam.commons.files import locked, read_text, write_text
from zteam.commons.keys import scrub
from zteam.evaluation.outcomes import Outcome

RESULTS = "results.jsonl"
CASSETTES = "cassettes"
_FORMAT = "zteam-eval"
_VERSION = 3  # 2 has no `planned`, `set_aside`, `settings`, `history`, `context` or `recorded`, and 1 no `extra` either


def cassette_path(folder: Path, task_id: str) -> Path:
    """An id is the user's text: keep it readable, but never a path, and distinct whatever the letter case."""
    digest = hashlib.sha256(task_id.encode(errors="replace")).hexdigest()[:6]
    return folder / CASSETTES / f"{re.sub(r'[^0-9A-Za-z_-]+', '_', task_id)[:60]}-{digest}.jsonl"


def files_of_evaluation(folder: Path) -> list[Path]:
    """Its results and cassettes, and those that `learn` keeps inside it."""
    folders = {folder, *(each.parent for each in folder.rglob(RESULTS))}
    return [file for each in folders for file in (each / RESULTS, *(each / CASSETTES).glob("*.jsonl"))]


@contextmanager
def sole_use_of(folder: Path, is_private: bool = False) -> Iterator[None]:
    """In the block, no other evaluation writes to the folder."""
    busy = f"Another evaluation is writing to {folder}. Wait for it, or use another folder."
    with locked(
        folder / ".lock", lambda: folder.mkdir(0o700 if is_private else 0o777, parents=True, exist_ok=True), busy
    ):
        yield


@dataclass
class ResultsFile:
    """The outcomes by task id. Those `set_aside` do not count, but serve again if their task and settings return."""

    path: Path
    planned: int = 0
    current: dict[str, Outcome] = field(default_factory=dict)
    set_aside: dict[str, Outcome] = field(default_factory=dict)

    @classmethod
    def read(cls, folder: Path) -> Self:
        results = cls(folder / RESULTS)
        first, *lines = read_text(results.path, errors="replace").lstrip().split("\n")  # a kill may cut a character
        try:
            header = json.loads(first)
            is_known = header["format"] == _FORMAT and header["version"] in range(1, _VERSION + 1)
            results.planned = int(header.get("planned", 0))
        except (ValueError, TypeError, KeyError, RecursionError):
            is_known = False
        if not is_known:
            known = json.dumps({"format": _FORMAT, "version": _VERSION})
            raise ConfigError(f"{results.path} does not start with {known}, so this zteam cannot read it.")
        for number, line in enumerate(lines, 2):
            try:
                if line.strip():
                    fields = {**json.loads(line)}
                    outcomes = results.set_aside if fields.pop("set_aside", False) else results.current
                    outcomes[fields.get("id", "")] = Outcome(**fields)
            except (ValueError, TypeError, RecursionError):
                if number <= len(lines):  # a last line with no end was being written when the run was killed
                    raise ConfigError(f"{results.path}, line {number}, is damaged.") from None
        return results

    @property
    def stored(self) -> dict[str, Outcome]:
        return self.set_aside | self.current

    def write(self) -> None:
        header = json.dumps({"format": _FORMAT, "version": _VERSION, "planned": self.planned})
        unused = (each for id, each in self.set_aside.items() if id not in self.current)
        marked = (json.dumps({"set_aside": True, **json.loads(each.to_line())}, ensure_ascii=False) for each in unused)
        write_text(self.path, "\n".join([header, *marked, *(each.to_line() for each in self.current.values())]))

    def append(self, outcome: Outcome) -> None:
        self.current[outcome.id] = outcome
        with self.path.open("a", encoding="utf-8", errors="backslashreplace") as file:
            file.write(scrub(outcome.to_line()) + "\n")
