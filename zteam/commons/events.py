"""What happens during a run, as it happens."""

from dataclasses import dataclass
from typing import Any

from zteam.commons.results import Message


@dataclass(frozen=True, slots=True)
class Event:
    """`source` names the agent, `depth` counts the agents above it, and `address` is unique within the run."""

    source: str
    depth: int
    address: str


@dataclass(frozen=True, slots=True)
class AgentStarted(Event):
    """An agent, a team or a member takes a task."""

    task: str


@dataclass(frozen=True, slots=True)
class AgentFinished(Event):
    """An agent has answered or stopped."""

    message: Message


@dataclass(frozen=True, slots=True)
class ActionTaken(Event):
    """A model has written a call, or a thought."""

    name: str
    params: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Observed(Event):
    """A call has given its result."""

    name: str
    observation: str


@dataclass(frozen=True, slots=True)
class CallStarted(Event):
    """A call to the outside begins. `kind` is "model", "tool" and so on; `name` is the tool's."""

    kind: str
    name: str


@dataclass(frozen=True, slots=True)
class CallFinished(Event):
    """A call to the outside has ended. `error` is the type of any exception."""

    kind: str
    name: str
    error: str | None


@dataclass(frozen=True, slots=True)
class Token(Event):
    """A piece of a model's raw reply, or of its separate `reasoning`."""

    text: str
    reasoning: bool = False


@dataclass(frozen=True, slots=True)
class AnswerToken(Event):
    """A piece of the run's answer. The pieces add up to exactly that."""

    text: str
