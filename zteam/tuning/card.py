"""What a tuned model was trained on and how it scored, as a result and as the README in its folder."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from zteam.tuning.scoring import Trial

CARD_FILE = "README.md"
_CAUTION = "The model can repeat what it was trained on, tool results included. Share it only as you would that data."


@dataclass(frozen=True)
class Card:
    """`before` and `after` have a trial for each task that was checked or held back. `folder` holds the model."""

    folder: Path
    base: str
    chains: Mapping[str, int]  # that were learned, by agent
    sources: Mapping[str, int]  # the usable chains of each
    dropped: Mapping[str, int]  # by reason
    passes: float
    minutes: float
    tokens: int
    was_checked: bool
    before: Sequence[Trial]
    after: Sequence[Trial]
    threshold: float

    @property
    def is_worse(self) -> bool:
        return _right(self.after) < _right(self.before)

    def __str__(self) -> str:
        return "\n".join([self._training, *self._scores(), _CAUTION])

    def as_markdown(self) -> str:
        parts = [
            "# A model tuned by zteam",
            f"It is {self.base}, whose licence applies, with a LoRA adapter merged in. It knows the tools that "
            "`zteam.json` lists, and expects zteam's short prompts. Give this folder to `LLM.local`.",
            _CAUTION,
            "## Training",
            self._training,
            "\n".join(f"- {name}: {count} chains" for name, count in self.sources.items()),
            *dropped_lines(self.dropped),
            "## Scores",
            *self._scores(),
        ]
        return "\n\n".join(parts)

    @property
    def _training(self) -> str:
        chains = ", ".join(f"{count} for {agent}" for agent, count in self.chains.items())
        return (
            f"It learned from {sum(self.chains.values())} chains ({chains}) for {self.minutes:.1f} minutes: "
            f"{self.tokens:,} tokens, or {self.passes:.2f} passes over them."
        )

    def _scores(self) -> Iterator[str]:
        if not self.after:
            yield "It was not scored, as there were under ten tasks and none to check on. So it never hands over."
            return
        count, kept = len(self.after), [each for each in self.after if each.sureness >= self.threshold]
        did = "tasks to check on, it got" if self.was_checked else "runs that were held back, it got"
        before = f" Before tuning it got {_right(self.before)}." if self.before else ""
        yield f"Of the {count} {did} {_right(self.after)} right.{before}"
        if self.is_worse:
            yield "It scores worse than before."
        yield (
            f"In a Fallback it hands over when a token is less likely than {self.threshold:.2f}. That keeps "
            f"{len(kept)} of those {count}, of which {_right(kept)} were right. Expect less on new tasks, since the "
            "threshold was fitted on these."
        )


def dropped_lines(dropped: Mapping[str, int]) -> list[str]:
    return [f"Dropped {count} because {why}." for why, count in sorted(dropped.items(), key=lambda each: -each[1])]


def _right(trials: Sequence[Trial]) -> int:
    return sum(each.is_right for each in trials)
