"""How a job, its agents and its tasks are written down. Nothing here has a repr: it would show held-out tasks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from .world import World

Value = str | tuple[str, ...]  # a tuple holds the accepted spellings
NEW, DELETED = "(new)", "(deleted)"


class Call:
    def __init__(self, name: str, /, **arguments: Any) -> None:
        self.name, self.arguments = name, arguments


class Has:
    """Free text that must mention each of these values."""

    def __init__(self, *values: Value) -> None:
        self.values = values


@dataclass(frozen=True, repr=False)
class Change:
    """One field of one record; or a `NEW` or `DELETED` record, as `field`."""

    table: str
    key: Any
    field: str
    value: Any = None


def added(table: str, /, **fields: Any) -> Change:
    """The fields that are not named may hold anything."""
    return Change(table, None, NEW, fields)


def deleted(table: str, key: Any) -> Change:
    return Change(table, key, DELETED)


@dataclass(frozen=True, repr=False)
class Case:
    """A task, with a gold solution in `calls` and `answer`."""

    kind: Literal["question", "change", "refusal", "no answer"]
    text: str
    calls: Sequence[Call]
    answer: str
    expect: Sequence[Value] = ()
    decoys: Sequence[Value] = ()
    changes: Sequence[Change] = ()
    clarification: str = ""  # what the user says when asked what they mean


def question(text: str, calls: list[Call], *expect: Value, decoys: Sequence[Value] = ()) -> Case:
    answer = " and ".join(each if isinstance(each, str) else each[0] for each in expect)
    return Case("question", text, calls, answer, expect, decoys)


def change(text: str, calls: list[Call], *changes: Change) -> Case:
    return Case("change", text, calls, "That is done.", changes=changes)


def ambiguous(text: str, clarification: str, calls: list[Call], *changes: Change) -> Case:
    """A request that several records fit, or that lacks a detail. These tasks are model-written."""
    return replace(change(text, calls, *changes), clarification=clarification)


def refusal(text: str, calls: list[Call], answer: str) -> Case:
    return Case("refusal", text, calls, answer)


def no_answer(text: str, calls: list[Call], answer: str) -> Case:
    return Case("no answer", text, calls, answer)


@dataclass(frozen=True, repr=False)
class Example:
    """Its values are not in the job's data, so it answers no task, and one that leaks into a run is wrong."""

    task: str
    steps: Sequence[tuple[str, Call, Any]]  # a thought, a call and its result
    last_thought: str
    answer: str


@dataclass(frozen=True, repr=False)
class Agent:
    name: str
    role: str
    tools: Sequence[str]  # methods of the job's world
    example: Example
    members: Sequence["Agent"] = ()


@dataclass(frozen=True, repr=False)
class PlainAgent:
    """An agent with its tools as functions, for the loop that does without zteam."""

    name: str
    role: str
    tools: dict[str, Callable[..., Any]]
    members: Sequence["PlainAgent"] = ()


@dataclass(frozen=True, repr=False)
class Job:
    """`tasks` are five questions, three changes, a refusal and a question with no answer, in that order."""

    name: str
    world: type[World]
    agent: Agent
    tasks: Sequence[Case]
    training: Sequence[Case]  # for learning examples; scored in no split
    stray: Call  # a change that no task asks for, to test the scorer with
    ambiguous: Sequence[Case]  # numbered after `tasks`, and run only where there is a user to ask

    @property
    def cases(self) -> dict[str, Case]:
        scored = {f"{self.name}-{number:02}": each for number, each in enumerate([*self.tasks, *self.ambiguous], 1)}
        return scored | {f"{self.name}-train-{number}": each for number, each in enumerate(self.training, 1)}
