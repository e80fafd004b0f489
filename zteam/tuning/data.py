"""Gathering the runs to learn from, and counting what is dropped and why."""

import hashlib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from zteam.commons.errors import CassetteError, ConfigError
from zteam.evaluation.folders import RESULTS, cassette_path
from zteam.evaluation.learning import outcomes_with_tries
from zteam.prompts.example_files import read_examples
from zteam.tuning.chains import Chain, Run, Unusable
from zteam.tuning.likeness import TasksToAvoid, wording_of
from zteam.tuning.pupils import Pupils
from zteam.tuning.recordings import runs_in

_HELD_BACK_SHARE = 10


class Data:
    def __init__(self, pupils: Pupils, check: TasksToAvoid) -> None:
        self.runs: list[Run] = []
        self.sources: Counter[str] = Counter()  # how many chains each gave
        self.dropped: Counter[str] = Counter()  # by reason
        self._pupils, self._check = pupils, check
        self._identities: set[str] = set()

    def add(self, path: Path, name: str = "", only: Collection[str] | None = None) -> None:
        """Take in an examples file, a cassette, an evaluation, or a folder of any of those. `only` names tasks."""
        if not path.exists():
            raise ConfigError(f"There is no file or folder {path}.")
        name = name or path.resolve().name
        self.sources[name] += 0
        for run in self._runs_at(path):
            if (only is None or run.task in only) and (chains := list(self._usable(run))):
                self.runs.append(replace(run, chains=chains))
                self.sources[name] += len(chains)

    def split(self) -> tuple[list[Run], list[Run]]:
        """The runs to learn, and those of a tenth of the tasks, to hold back. The same data always splits alike."""
        tasks = {wording_of(each.task) for each in self.runs}
        shuffled = sorted(tasks, key=lambda each: hashlib.sha256(each.encode(errors="replace")).digest())
        held = set(shuffled[: len(tasks) // _HELD_BACK_SHARE])
        parts: tuple[list[Run], list[Run]] = [], []
        for run in self.runs:
            parts[wording_of(run.task) in held].append(run)
        return parts

    def _runs_at(self, path: Path) -> Iterable[Run]:
        if path.name == RESULTS or (path / RESULTS).is_file():
            return self._evaluated(path if path.is_dir() else path.parent)
        if path.is_dir():
            return self._in_folder(path)
        if path.suffix.lower() == ".jsonl":
            return runs_in(path, self._pupils, self.dropped)
        examples = read_examples(path)
        return (Run(each.task, [Chain.of_example(agent, each)]) for agent, own in examples.items() for each in own)

    def _in_folder(self, folder: Path) -> Iterator[Run]:
        for path in sorted(each for each in folder.iterdir() if not each.name.startswith(".")):
            try:
                if (path.is_dir() and not path.is_symlink()) or path.suffix.lower() in (".json", ".jsonl"):
                    yield from self._runs_at(path)
            except (CassetteError, ConfigError) as error:  # a folder may hold other files too
                self.dropped[f"{error}".rstrip(".")] += 1

    def _evaluated(self, folder: Path) -> Iterator[Run]:
        for place, outcome in outcomes_with_tries(folder):
            if outcome.passed:
                runs = runs_in(cassette_path(place, outcome.id), self._pupils, self.dropped)
                yield from (replace(run, context=outcome.context) for run in runs)
            else:
                is_wrong = outcome.answer is not None
                self.dropped["their run was scored wrong" if is_wrong else "their run ended without an answer"] += 1

    def _usable(self, run: Run) -> Iterator[Chain]:
        is_a_check = self._check.has_a_copy_of(run.task)
        for chain in run.chains:
            try:
                if is_a_check:
                    raise Unusable("their task is one of those to check on")
                fitted = self._pupils.fitted(chain)
                is_personal = self._pupils.named(chain.agent) in self._pupils.needing_a_context
                if (identity := fitted.identity + (chain.instruction or "") * is_personal) in self._identities:
                    raise Unusable("they are duplicates")
            except Unusable as why:
                self.dropped[str(why)] += 1
            else:
                self._identities.add(identity)
                yield fitted
