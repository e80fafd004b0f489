"""What bounds the work on one reply, and the exception that ends a reading."""

from typing import Literal

Problem = Literal["", "empty", "prose", "unknown", "malformed", "truncated", "too_large"]

MAX_CHARACTERS = 4 * 1024 * 1024
MAX_DEPTH = 100
MAX_ACTIONS = 128

_MIN_STEPS = 10_000
_STEPS_PER_CHARACTER = 1 / 50
_CHARACTERS_PER_STEP = 256


class Unreadable(Exception):
    """What stands here is not a complete call."""

    def __init__(self, problem: Literal["malformed", "truncated"]) -> None:
        self.problem: Problem = problem
        self.name = ""  # of the call, once it is known


class TooLarge(Exception):
    """A limit was passed. Unlike `Unreadable`, no other reading of the same text is worth trying."""


class Effort:
    """The work left for one reply.

    Prose and valid JSON are passed over in C. Each turn of a Python loop costs a step, and so does text that a failed
    attempt may leave to be read again. That is what keeps hostile replies linear. The charges follow measured
    time, a few microseconds to a step, so that no way of spending the budget is much slower than another.
    """

    def __init__(self, reply: str) -> None:
        self._left = max(_MIN_STEPS, len(reply) * _STEPS_PER_CHARACTER)

    def spend(self, steps: float = 1, *, characters: int = 0) -> None:
        self._left -= steps + characters / _CHARACTERS_PER_STEP
        if self._left < 0:
            raise TooLarge
