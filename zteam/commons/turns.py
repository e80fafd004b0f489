"""What a check is shown of the run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from zteam.commons.chat import Call
from zteam.commons.results import Message


@dataclass(frozen=True)
class Step:
    """A call that an agent made. With `error`, it raised or was refused, and `result` says why."""

    thought: str
    call: Call
    result: Any
    error: bool


@dataclass(frozen=True)
class Turn:
    """One agent's work on one task, so far."""

    task: str
    history: Sequence[Message]
    steps: Sequence[Step]
    context: Any = None


Check = Callable[[Call, Turn], Any]
