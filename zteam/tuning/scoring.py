"""Scoring a model on work that it has not learned, and finding how sure it must be to be trusted."""

import json
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any

from zteam.actions.base import BaseAction
from zteam.actions.inner import INNER_NAMES
from zteam.agents.reading import read_steps
from zteam.commons.chat import Reply
from zteam.commons.errors import LLMError
from zteam.commons.files import read_text, write_text
from zteam.commons.identities import digest
from zteam.commons.requests import Confirm
from zteam.commons.results import Budget
from zteam.commons.terminal import tell
from zteam.commons.text import as_text, estimate_tokens
from zteam.evaluation.folders import cassette_path
from zteam.evaluation.running import evaluate
from zteam.evaluation.scorers import exact, f1
from zteam.evaluation.targets import Target
from zteam.evaluation.tasks import Task
from zteam.evaluation.trials import Scorer
from zteam.llm.model import Model, ask, trying
from zteam.recording.reader import Recording
from zteam.tuning.chains import Run
from zteam.tuning.pupils import Exchange, Pupils

TRUSTED_SHARE = 0.95  # of the runs that are not handed over, so many must be right
_LEAST_OVERLAP = 0.5
_LONGEST_VALUE = 30  # in characters. Longer text is prose, whose wording may vary


@dataclass(frozen=True)
class Trial:
    """How a model did on one task."""

    is_right: bool
    sureness: float  # the probability of the least likely token in the run


def threshold_for(trials: Sequence[Trial]) -> float:
    """The lowest sureness from which enough runs were right. If there is none it is 1, and all are handed over."""
    threshold, right, count = 1.0, 0, 0
    for sureness, same in groupby(sorted(trials, key=lambda each: -each.sureness), lambda each: each.sureness):
        verdicts = [each.is_right for each in same]
        right, count = right + sum(verdicts), count + len(verdicts)
        if right >= TRUSTED_SHARE * count and all(verdicts):
            threshold = sureness
    return threshold if trials else 0


@dataclass(frozen=True)
class Check:
    """The user's tasks, run with the real tools."""

    target: Target
    tasks: Sequence[Task]
    scorer: Scorer
    budget: Budget | None
    confirm: Confirm

    name = "check"

    def trials(self, model: Model, folder: Path) -> list[Trial]:
        with trying(model, 0):
            report = evaluate(
                self.target, self.tasks, folder, scorer=self.scorer, budget=self.budget, confirm=self.confirm
            )
        if error := next((each.error for each in report.outcomes if each.stop_reason == "server_error"), ""):
            raise LLMError(f"The model could not be scored: {error} Run this again to resume.")
        return [Trial(each.passed, sureness_in(cassette_path(folder, each.id))) for each in report.outcomes]


def sureness_in(cassette: Path) -> float:
    """How sure a tuned model was of a recorded run."""
    recording = Recording(cassette)
    recording.load()
    steps = (each for each in map(recording.whole, recording.steps()) if each.result and "aside" not in each.request)
    return float(min((each.result.get("sureness", 0) for each in steps), default=0))


@dataclass(frozen=True)
class HeldBack:
    """Runs that were not learned. A model is right on one if it takes each of its steps. No tool is run."""

    runs: Sequence[Run]
    pupils: Pupils

    name = "held-back"

    def trials(self, model: Model, folder: Path) -> list[Trial]:
        trials = []
        for run in self.runs:
            exchanges = [self.pupils.exchanges(chain) for chain in run.chains]
            shown = as_text([[each.prompt.text for each in own] for own in exchanges])
            path = folder / f"{digest([shown, *(each.identity for each in run.chains)])}.json"
            if not path.exists():  # or else it is from before an interruption
                write_text(path, json.dumps(asdict(self._trial(model, run, exchanges))))
            trials.append(Trial(**json.loads(read_text(path))))
            tell(f"{len(trials)}/{len(self.runs)} {'passed' if trials[-1].is_right else 'differs from the data'}")
        return trials

    def _trial(self, model: Model, run: Run, exchanges: list[list[Exchange]]) -> Trial:
        sureness = 1.0
        for chain, own in zip(run.chains, exchanges, strict=True):
            for exchange in own:
                # An untuned model may write on without end.
                settings = replace(exchange.prompt.settings, max_tokens=2 * estimate_tokens(exchange.reply) + 100)
                reply = ask(model, replace(exchange.prompt, settings=settings))
                sureness = min(sureness, reply.sureness or 0)
                if not _does_the_same(reply, exchange, self.pupils.actions[chain.agent]):
                    return Trial(False, sureness)
        return Trial(True, sureness)


def _does_the_same(reply: Reply, wanted: Exchange, actions: Sequence[BaseAction]) -> bool:
    if not actions:
        return _says_the_same(reply.text, wanted.reply)
    given, right = (read_steps(each, actions)[0].call for each in (reply, Reply(wanted.reply)))
    return (given.name, given.arguments.keys()) == (right.name, right.arguments.keys()) and all(
        _is_alike(given.arguments[name], value, is_prose=right.name in INNER_NAMES)
        for name, value in right.arguments.items()
    )


def _is_alike(given: Any, right: Any, is_prose: bool) -> bool:
    if isinstance(right, str) and (is_prose or len(right) > _LONGEST_VALUE):
        return _says_the_same(as_text(given), right)
    return bool(exact(as_text(given), as_text(right)))


def _says_the_same(given: str, right: str) -> bool:
    """Whether it has all the figures of the right text, and about its words."""
    return set(re.findall(r"\d+", right)) <= set(re.findall(r"\d+", given)) and f1(given, right) >= _LEAST_OVERLAP
