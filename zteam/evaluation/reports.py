"""What an evaluation found."""

import json
import math
import os
from collections import Counter
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any, Self

from zteam.commons.errors import ConfigError
from zteam.commons.files import read_text
from zteam.evaluation.histories import read_history
from zteam.evaluation.tasks import Task

RESULTS = "results.jsonl"
HEADER = {"format": "zteam-eval", "version": 3}  # 2 has no `history`, `context` or `recorded`, and 1 no `extra` either
PASS_MARK = 0.5
_Z = 1.959964  # 95%


@dataclass(frozen=True)
class Outcome:
    id: str
    task: str
    expected: Any
    answer: str | None
    scorer: str
    score: float
    stop_reason: str
    model_calls: int
    tokens: int
    seconds: float
    model: str = ""
    error: str = ""
    chains: dict[str, list[Any]] = field(default_factory=dict)  # each agent's solved tasks, as in an examples file
    extra: dict[str, Any] = field(default_factory=dict)
    history: list[dict[str, Any]] = field(default_factory=list)
    context: Any = None  # as data, without its secrets and connections
    recorded: dict[str, Any] = field(default_factory=dict)

    def as_task(self) -> Task:
        history = read_history(self.history, f"Task {self.id}")
        return Task(self.id, self.task, self.expected, self.extra, history, self.context, self.recorded)

    @property
    def passed(self) -> bool:
        return self.score >= PASS_MARK

    @property
    def cause(self) -> str:
        return "" if self.passed else "wrong_answer" if self.answer is not None else self.stop_reason

    def to_line(self) -> str:
        return json.dumps(asdict(self), ensure_ascii=False)


@dataclass(frozen=True)
class Comparison:
    """Task by task. `p_value` is the chance of so uneven a split between two equally good runs."""

    shared: int
    gained: list[str]
    lost: list[str]

    @property
    def p_value(self) -> float:
        changed, fewer = len(self.gained) + len(self.lost), min(len(self.gained), len(self.lost))
        return min(1.0, 2 * sum(math.comb(changed, count) for count in range(fewer + 1)) / (1 << changed))

    def __str__(self) -> str:
        changes = f"{len(self.gained)} gained and {len(self.lost)} lost"
        lines = [f"Of {self.shared} shared tasks, {changes} (p = {self.p_value:.2g})"]
        return "\n".join(lines + [f"  + {each}" for each in self.gained] + [f"  - {each}" for each in self.lost])


@dataclass(frozen=True)
class Report:
    outcomes: list[Outcome]

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> Self:
        path = Path(folder) / RESULTS
        lines = read_text(path, errors="replace").split("\n")  # a kill may cut the last character in two
        rows: list[Any] = []
        for number, line in enumerate(lines, 1):
            try:
                if line.strip():
                    rows.append(Outcome(**json.loads(line)) if rows else json.loads(line))
            except (ValueError, TypeError, RecursionError):
                if number < len(lines):  # a last line with no end was being written when the run was killed
                    raise ConfigError(f"{path}, line {number}, is damaged.") from None
        if rows[:1] not in ([HEADER | {"version": each}] for each in (1, 2, 3)):
            raise ConfigError(f"{path} does not start with {json.dumps(HEADER)}, so this zteam cannot read it.")
        return cls(list({each.id: each for each in rows[1:]}.values()))

    @property
    def successes(self) -> int:
        return sum(each.passed for each in self.outcomes)

    @property
    def success_rate(self) -> float:
        return self.successes / len(self.outcomes)

    @property
    def score(self) -> float:
        return fmean(each.score for each in self.outcomes)

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval of the success rate, which holds for small samples."""
        count, rate = len(self.outcomes), self.success_rate
        spread = _Z * math.sqrt(rate * (1 - rate) / count + _Z**2 / (4 * count**2))
        centre, scale = rate + _Z**2 / (2 * count), 1 + _Z**2 / count
        return max(0.0, (centre - spread) / scale), min(1.0, (centre + spread) / scale)

    @property
    def failures(self) -> dict[str, int]:
        return dict(Counter(each.cause for each in self.outcomes if not each.passed).most_common())

    def compare(self, baseline: "Report") -> Comparison:
        before = {each.id: each for each in baseline.outcomes}
        shared = [(each, before[each.id]) for each in self.outcomes if each.id in before]
        if not shared:
            raise ConfigError("The two runs have no task in common.")
        gained = [f"{new.id}: {new.task[:80]}" for new, old in shared if new.passed and not old.passed]
        lost = [f"{new.id}: {new.task[:80]}" for new, old in shared if old.passed and not new.passed]
        return Comparison(len(shared), gained, lost)

    def __str__(self) -> str:
        (low, high), count = self.interval, len(self.outcomes)
        calls, tokens, seconds = (
            fmean(getattr(each, name) for each in self.outcomes) for name in ("model_calls", "tokens", "seconds")
        )
        lines = [
            f"Success: {self.successes} of {count}, {self.success_rate:.0%} (95% interval {low:.0%} to {high:.0%})",
            f"Mean score: {self.score:.3f}",
            f"Per task: {calls:.1f} model calls, {tokens:,.0f} tokens, {seconds:.1f} seconds",
        ]
        if self.failures:
            lines.append("Failures: " + ", ".join(f"{cause} {number}" for cause, number in self.failures.items()))
        return "\n".join(lines)
