"""The order and the pace of training."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from zteam.tuning.tokens import Sample

BATCH_TOKENS = 768  # about two chains. In a short training, many small steps teach more than a few large ones
_SORTED_TOGETHER = 48
_PEAK_RATE = 8e-4
_WARMING_UP = 0.04
_USUAL_PASSES, _MOST_PASSES = 2, 12
_FEWEST_STEPS = 120

Batch = list[Sample]


def batches_of(samples: Sequence[Sample], passes: int | None) -> list[Batch]:
    """Every step's batch. Unless `passes` is given, little data is gone over more often."""
    random = Random(0)
    first = _one_pass(samples, random)
    passes = passes or min(max(_USUAL_PASSES, -(-_FEWEST_STEPS // len(first))), _MOST_PASSES)
    return first + [batch for _ in range(passes - 1) for batch in _one_pass(samples, random)]


def _one_pass(samples: Sequence[Sample], random: Random) -> list[Batch]:
    """Shuffled batches, each of samples that are about as long, since padding costs as much as text."""
    shuffled, batches = random.sample(list(samples), len(samples)), list[Batch]()
    for start in range(0, len(shuffled), _SORTED_TOGETHER):
        batch: Batch = []
        for sample in sorted(shuffled[start : start + _SORTED_TOGETHER], key=lambda each: -len(each.ids)):
            longest = len(batch[0].ids) if batch else 0
            if not batch or longest * (len(batch) + 1) > BATCH_TOKENS or longest > 2 * len(sample.ids):
                batches.append(batch := [])
            batch.append(sample)
    return random.sample(batches, len(batches))


@dataclass
class Progress:
    """Training ends with its steps or its time, whichever is first, and the learning rate falls towards that end."""

    steps: int
    budget: float | None  # in seconds
    step: int = 0
    seconds: float = 0
    tokens: int = 0

    @property
    def share(self) -> float:
        return max(self.step / self.steps, self.seconds / self.budget if self.budget else 0)

    @property
    def is_over(self) -> bool:
        another = self.seconds / self.step if self.step else 0
        return self.step >= self.steps or bool(self.budget and self.seconds + another > self.budget)

    @property
    def learning_rate(self) -> float:
        return _PEAK_RATE * max(min(self.share / _WARMING_UP, (1 - self.share) / (1 - _WARMING_UP)), 0.02)

    def line(self, loss: float) -> str:
        left = self.seconds * (1 - self.share) / self.share
        return (
            f"Training: {min(self.share, 1):.0%}, step {self.step}, loss {loss:.3f}, "
            f"{self.tokens / self.seconds:.0f} tokens a second, {max(left, 0) / 60:.1f} minutes left"
        )
