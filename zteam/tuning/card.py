"""What a tuned model was trained on and how it scored, as a result and as the README in its folder."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from zteam.tuning.scoring import Trial

CARD_FILE = "README.md"
_CAUTION = "The model can repeat what it was trained on, tool results included. Share it only as you would that data."


@dataclass(frozen=True)
class Card:
    """Says what a tuned model was trained on and how it scored. `tune` returns it, and you can print it.

    A chain is one task with the steps that solve it.

    Args:
        folder: The folder that holds the new model. If an older model scored better and was kept, this is not the
            folder that you named.
        base: The name of the model that the training started from.
        chains: How many chains were learned, for each agent.
        sources: How many usable chains each source of data gave.
        dropped: How many chains or tasks were left out, for each reason.
        passes: How many times the training went over the data.
        minutes: How long the training took.
        tokens: How many tokens the training read.
        was_checked: Whether the scores are from your own test tasks, and not from a part of the data.
        held_back: How many chains were kept out of the training, to score the model.
        had_a_rival: Whether `before` is about a tuned model that the folder already held, and not the base model.
        before: How the earlier model did on each scored task. Each item has `is_right` and `sureness`.
        after: How the new model did on the same tasks.
        threshold: The model is unsure of a reply if any token in it has a lower probability than this.
    """

    folder: Path
    base: str
    chains: Mapping[str, int]  # that were learned, by agent
    sources: Mapping[str, int]  # the usable chains of each
    dropped: Mapping[str, int]  # by reason
    passes: float
    minutes: float
    tokens: int
    was_checked: bool
    held_back: int  # chains
    had_a_rival: bool  # `before` is of the tuned model that the folder held, and not of the base
    before: Sequence[Trial]
    after: Sequence[Trial]
    threshold: float

    @property
    def is_worse(self) -> bool:
        """Whether the new model got fewer tasks right than the earlier one."""
        return _right(self.after) < _right(self.before)

    def __str__(self) -> str:
        return "\n".join([self._training, *self._scores(), _CAUTION])

    def as_markdown(self) -> str:
        """Return the text of the `README.md` in the model's folder."""
        parts = [
            "# A model tuned by zteam",
            f"It was made from the model `{self.base}`, whose licence applies. It knows the tools that "
            "`zteam.json` lists, and expects zteam's short prompts. Give this folder to `LLM.local`.",
            _CAUTION,
            "## Training",
            self._training,
            "\n".join(f"- {name}: {_counted(count, 'chain')}" for name, count in self.sources.items()),
            *[f"Of those, {self.held_back} were held back to score it."] * bool(self.held_back),
            *dropped_lines(self.dropped),
            "## Scores",
            *self._scores(),
        ]
        return "\n\n".join(parts)

    @property
    def _training(self) -> str:
        chains = ", ".join(f"{count} for {agent}" for agent, count in self.chains.items())
        total = _counted(sum(self.chains.values()), "chain")
        return (
            f"It learned from {total} ({chains}) for {self.minutes:.1f} minutes: "
            f"{self.tokens:,} tokens, or {self.passes:.2f} passes over them."
        )

    def _scores(self) -> Iterator[str]:
        if not self.after:
            yield "It was not scored, as there were under ten tasks and none to check on. So it never hands over."
            return
        count, kept = len(self.after), [each for each in self.after if each.sureness >= self.threshold]
        tasks = f"{_counted(count, 'task')} {'to check on' if self.was_checked else 'held back'}"
        rival = "The model that was in its folder" if self.had_a_rival else "Before tuning it"
        yield f"Of {tasks}, it got {_right(self.after)} right." + f" {rival} got {_right(self.before)}." * bool(
            self.before
        )
        if self.is_worse:
            yield "It scores worse than before."
        if not _right(self.after):
            yield "It has not learned the job. Give it more chains, or more minutes."
        if self.threshold == 1:
            yield "Even its surest runs were too often wrong, so in a Fallback it always hands over."
        else:
            yield (
                f"In a Fallback it hands over when a token is less likely than {self.threshold:.2f}. It would have "
                f"kept {_counted(len(kept), 'task')}, with {_right(kept)} right. Expect less on new tasks, since the "
                "threshold was fitted on these."
            )


def dropped_lines(dropped: Mapping[str, int]) -> list[str]:
    return [f"Dropped {count} because {why}." for why, count in sorted(dropped.items(), key=lambda each: -each[1])]


def _right(trials: Sequence[Trial]) -> int:
    return sum(each.is_right for each in trials)


def _counted(count: int, thing: str) -> str:
    return f"{count} {thing}{'s' * (count != 1)}"
