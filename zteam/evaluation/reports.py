"""What an evaluation found."""

import math
import os
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Self

from zteam.commons.errors import ConfigError
from zteam.evaluation.folders import ResultsFile
from zteam.evaluation.outcomes import Outcome

_Z = 1.959964  # 95%


@dataclass(frozen=True)
class Comparison:
    """How two evaluations differ, task by task.

    Attributes:
        shared: How many tasks both evaluations have.
        gained: The id and text of each task that passes now and failed in the baseline.
        lost: The id and text of each task that fails now and passed in the baseline.
    """

    shared: int
    gained: list[str]
    lost: list[str]

    @property
    def p_value(self) -> float:
        """The chance of so uneven a split between two equally good agents, by a sign test."""
        changed, fewer = len(self.gained) + len(self.lost), min(len(self.gained), len(self.lost))
        return min(1.0, 2 * sum(math.comb(changed, count) for count in range(fewer + 1)) / (1 << changed))

    def __str__(self) -> str:
        changes = f"{len(self.gained)} gained and {len(self.lost)} lost"
        lines = [f"Of {self.shared} shared tasks, {changes} (p = {self.p_value:.2g})"]
        return "\n".join(lines + [f"  + {each}" for each in self.gained] + [f"  - {each}" for each in self.lost])


@dataclass(frozen=True)
class Report:
    """The results of an evaluation. Printing it gives a summary.

    Attributes:
        outcomes: One `Outcome` for each task that has run. Tasks that were since removed or reworded have none.
        planned: How many tasks the evaluation has in all. If there are fewer outcomes, it has not finished.
    """

    outcomes: list[Outcome]
    planned: int = 0

    def __post_init__(self) -> None:
        object.__setattr__(self, "planned", max(self.planned, len(self.outcomes)))

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> Self:
        """Read the report of an earlier evaluation.

        Args:
            folder: The folder that `evaluate` or `zteam eval` wrote.
        """
        results = ResultsFile.read(Path(folder))
        return cls(list(results.current.values()), results.planned)

    @property
    def successes(self) -> int:
        """How many tasks passed."""
        return sum(each.passed for each in self.outcomes)

    @property
    def success_rate(self) -> float:
        """The share of the tasks that passed, among those that have run."""
        return self.successes / (len(self.outcomes) or 1)

    @property
    def score(self) -> float:
        """The mean score of the tasks that have run."""
        return fmean([each.score for each in self.outcomes] or [0])

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval of the success rate, which holds for small samples."""
        if not self.outcomes:
            return 0.0, 1.0
        count, rate = len(self.outcomes), self.success_rate
        spread = _Z * math.sqrt(rate * (1 - rate) / count + _Z**2 / (4 * count**2))
        centre, scale = rate + _Z**2 / (2 * count), 1 + _Z**2 / count
        return max(0.0, (centre - spread) / scale), min(1.0, (centre + spread) / scale)

    @property
    def failures(self) -> dict[str, int]:
        """How many tasks failed for each cause, the most common first."""
        return dict(Counter(each.cause for each in self.outcomes if not each.passed).most_common())

    def compare(self, baseline: "Report") -> Comparison:
        """Find the tasks that were gained and lost since another evaluation.

        Args:
            baseline: The earlier report. Tasks are matched by their ids.
        """
        before = {each.id: each for each in baseline.outcomes}
        shared = [(each, before[each.id]) for each in self.outcomes if each.id in before]
        if not shared:
            raise ConfigError("The two runs have no task in common.")
        gained = [f"{new.id}: {new.task[:80]}" for new, old in shared if new.passed and not old.passed]
        lost = [f"{new.id}: {new.task[:80]}" for new, old in shared if old.passed and not new.passed]
        return Comparison(len(shared), gained, lost)

    def __str__(self) -> str:
        (low, high), count = self.interval, len(self.outcomes)
        partial = [f"Partial: only {count} of {self.planned} tasks have run. Evaluate again to resume."]
        if not count:
            return partial[0]
        calls, tokens, seconds = (
            fmean(getattr(each, name) for each in self.outcomes) for name in ("model_calls", "tokens", "seconds")
        )
        lines = [
            *partial * (count < self.planned),
            f"Success: {self.successes} of {count}, {self.success_rate:.0%} (95% interval {low:.0%} to {high:.0%})",
            f"Mean score: {self.score:.3f}",
            f"Per task: {calls:.1f} model calls, {tokens:,.0f} tokens, {seconds:.1f} seconds",
        ]
        if self.failures:
            lines.append("Failures: " + ", ".join(f"{cause} {number}" for cause, number in self.failures.items()))
        return "\n".join(lines)
