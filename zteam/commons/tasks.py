"""Tasks and actions, with Zigent's fields. Assignments are not validated: programs put dicts in `answer`."""

import time
import uuid
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, PrivateAttr

from zteam.commons.errors import ConfigError
from zteam.commons.history import History, as_messages
from zteam.commons.images import as_images
from zteam.commons.requests import Confirm, check_confirm
from zteam.commons.results import Message

if TYPE_CHECKING:
    from zteam.commons.briefing import Briefing


class AgentAct(BaseModel):
    """One call, as examples and hooks have it: `Name[params]`.

    Attributes:
        name: The tool's name.
        params: Its arguments, by name.
        desc: Any part of the model's reply that was not acted on.
    """

    model_config = ConfigDict(extra="forbid")

    name: str
    desc: str | None = None
    params: dict[str, Any] = Field(default_factory=dict)


ActObsChainType = list[tuple[AgentAct, Any]]
Exchange = tuple[str, str]  # digests of a user's message, and of the reply to it


@runtime_checkable
class KeepsTurns(Protocol):
    """What a run needs of a `Session`."""

    id: str

    def take_turn(self, member: Any, task: "TaskPackage") -> Any: ...

    def add_note(self, note: Message) -> None: ...

    def withdraw(self, wait_id: str) -> bool: ...


@dataclass(frozen=True)
class RunInput:
    """What a run is given beside the fields of its task."""

    context: Any = None
    session: KeepsTurns | None = None
    briefing: "Briefing | None" = None  # a team's task, as the conversation that `instruction` spells out
    confirm: Confirm = None
    # The id of the session's wait that the sender has seen, "" if they have seen none, and `None` if that is not known.
    has_seen: str | None = None
    exchanges: tuple[Exchange, ...] = ()  # the history that a chat client sent, beside a session

    @property
    def has_a_user(self) -> bool:
        return self.context is not None or bool(self.session)

    def __deepcopy__(self, memo: Any) -> "RunInput":
        return self  # a context may hold connections


class TaskPackage(BaseModel):
    """A task, as a member or a hook gets it.

    Attributes:
        instruction: The task's text.
        completion: "active", and then "completed" once there is an answer.
        answer: The answer.
        history: The conversation before the task.
        images: Pictures that go with it, as paths or bytes.
        creator: Who gave the task.
        executor: Who is to do it.
    """

    model_config = ConfigDict(extra="forbid")

    instruction: str
    completion: str = "active"
    creator: str = Field(default="", validation_alias=AliasChoices("creator", "task_creator"))
    executor: str = Field(default="", validation_alias=AliasChoices("executor", "task_executor"))
    timestamp: float | str = Field(default_factory=time.time)
    answer: Any = ""
    priority: int = 5
    task_id: str = Field(default_factory=lambda: str(uuid.uuid4()))
    history: list[Message] = Field(default_factory=list)
    images: Any = Field(default=(), exclude=True)  # paths or bytes

    _input: RunInput = PrivateAttr(default=RunInput())
    # Each agent's work on this task, by agent id. It lives here so that it is freed with the task.
    _attempts: dict[str, Any] = PrivateAttr(default_factory=dict)


def input_of(task: TaskPackage) -> RunInput:
    return task._input


def add_input(task: TaskPackage, **given: Any) -> None:
    task._input = replace(task._input, **given)


def attempts_at(task: TaskPackage) -> dict[str, Any]:
    return task._attempts


def afresh(task: TaskPackage, given: RunInput) -> TaskPackage:
    """A copy of the task on which no agent has worked, with this input."""
    copy = task.model_copy(update={"completion": "active", "answer": "", "history": list(task.history)})
    copy._input, copy._attempts = given, {}
    return copy


def as_task(task: str | TaskPackage) -> TaskPackage:
    if isinstance(task, str):
        package = TaskPackage(instruction="")
        package.instruction = task  # validation would turn a `PromptText` into a plain string
        return package
    if not isinstance(task, TaskPackage):
        raise ConfigError(f"A task is a str or a TaskPackage, not {type(task).__name__}.")
    return task


def task_with(
    task: str | TaskPackage,
    name: str,
    history: History = None,
    context: Any = None,
    session: Any = None,
    images: Any = None,
    confirm: Confirm = None,
) -> TaskPackage:
    """The task of a run of the agent with this name, with all else that its caller gave."""
    package = as_task(task)
    check_confirm(confirm)
    if not (session is None or isinstance(session, KeepsTurns)):
        raise ConfigError(f'session is a Session, such as Session("chat-42"), not {type(session).__name__}.')
    if history is not None:
        package.history = as_messages(history, name)
    if images is not None:
        package.images = as_images(images)
    add_input(package, context=context, session=session, confirm=confirm)
    return package
