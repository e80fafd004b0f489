"""Telling whether two tasks are so alike that one gives the other away."""

from collections.abc import Iterable

from zteam.evaluation.scorers import tokens_of

_CLOSE = 0.8  # the share of their words that two tasks have in common


def wording_of(task: str) -> str:
    """The task without its letter case, punctuation and articles."""
    return " ".join(tokens_of(task))


class TasksToAvoid:
    def __init__(self, tasks: Iterable[str]) -> None:
        self._words = [set(tokens_of(each)) for each in tasks]

    def has_one_close_to(self, task: str) -> bool:
        return any(self._close_to(set(tokens_of(task))))

    def has_a_copy_of(self, task: str) -> bool:
        """Whether one differs only by a few added words. The same request about another record is no copy."""
        words = set(tokens_of(task))
        return any(words <= each or each <= words for each in self._close_to(words))

    def _close_to(self, words: set[str]) -> list[set[str]]:
        return [each for each in self._words if 2 * len(each & words) >= _CLOSE * (len(each) + len(words))]
