"""What a run may spend, and what it gives back."""

from dataclasses import asdict, dataclass, field, fields
from typing import Any, Generic

from typing_extensions import TypeVar

from zteam.commons.changes import Change, NotUndone
from zteam.commons.errors import ConfigError
from zteam.commons.requests import Request

TASK_SOURCE = "task"
ZTEAM_SOURCE = "zteam"
COMPLETED = "completed"

Output = TypeVar("Output", default=Any, covariant=True)


@dataclass(frozen=True, slots=True)
class Budget:
    """Caps on one run, shared by every agent in it. `None` means no cap.

    Args:
        steps: The most steps.
        model_calls: The most model calls.
        tokens: The most tokens, read and written. It is checked before each model call, so the last may overshoot.
        seconds: The longest time. It cuts a model call short, but waits for a tool that is running.
    """

    steps: int | None = None
    model_calls: int | None = None
    tokens: int | None = None
    seconds: float | None = None

    def __post_init__(self) -> None:
        for cap in fields(self):
            value = getattr(self, cap.name)
            if value is not None and not (isinstance(value, int | float) and value >= 0):
                raise ConfigError(f"Budget({cap.name}={value!r}): give a number that is not negative, or None.")


@dataclass(frozen=True)
class Usage:
    """What an agent spent, its members and tools included.

    Attributes:
        steps: The steps taken.
        model_calls: The model calls, side questions included.
        input_tokens: The tokens that models read.
        output_tokens: The tokens that they wrote.
    """

    steps: int = 0
    model_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    @property
    def by_model(self) -> dict[str, "Usage"]:
        """The replies and tokens of each model, by its name. It is no field, so that `astuple` gives four numbers."""
        return vars(self).get("_by_model") or {}

    def __add__(self, other: "Usage") -> "Usage":
        models = self.by_model
        if added := other.by_model:
            models = models | {name: models[name] + each if name in models else each for name, each in added.items()}
        total = Usage(
            self.steps + other.steps,
            self.model_calls + other.model_calls,
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
        )
        return split_by_model(total, models) if models else total


def split_by_model(usage: Usage, by_model: dict[str, Usage]) -> Usage:
    vars(usage)["_by_model"] = by_model
    return usage


def usage_of_reply(model: str, read: int, written: int) -> Usage:
    return split_by_model(Usage(0, 0, read, written), {model: Usage(0, 1, read, written)})


@dataclass(frozen=True, slots=True)
class Message:
    """The task, or what one agent said.

    Attributes:
        source: The agent's name, or "task" for the user.
        content: What was said.
        completed: Whether the content is an answer, and no notice of why there is none.
        stop_reason: Why the agent ended.
        usage: What it spent.
    """

    source: str
    content: str
    completed: bool = True
    stop_reason: str = COMPLETED
    usage: Usage = field(default_factory=Usage)


def message_as_data(message: Message) -> dict[str, Any]:
    return {each.name: getattr(message, each.name) for each in fields(Message)} | {"usage": asdict(message.usage)}


@dataclass(frozen=True, slots=True)
class Source:
    """A passage or page that a search returned.

    Attributes:
        location: A URL, or a file with its page, sheet or heading.
        title: Its title.
        text: What the model was shown of it.
    """

    location: str
    title: str
    text: str


@dataclass(frozen=True)
class Result(Generic[Output]):
    """How a run ended.

    Attributes:
        answer: The answer, or `None` unless the run completed.
        completed: Whether there is an answer.
        stop_reason: Why the run ended, such as "completed", "waiting" or "max_steps".
        messages: Any history, then the task, then what each agent answered.
        metadata: Whatever else the run reports.
        usage: What the whole run spent.
        output: The answer as an object, if the agent has `output=`.
        sources: What searches returned.
        changes: Each call of a tool with `changes=True`, in order, with how it went.
        account: zteam's own lines on the changes, to show after the answer.
        request: What a run that is waiting asks.
    """

    answer: str | None
    completed: bool
    stop_reason: str
    messages: list[Message]
    metadata: dict[str, Any]
    usage: Usage
    output: Output | None = None
    sources: list[Source] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    account: str = ""
    request: Request | None = None

    def undo(self) -> NotUndone:
        """Call the `undo=` of each change that is done, last first and once. Return the changes that still stand."""
        undoing = undoing_of(self)
        return undoing() if undoing else NotUndone(each for each in self.changes if each.may_have_acted)

    def __getstate__(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}  # a copy has no functions to undo with


def undoing_of(result: Result) -> Any:
    return vars(result).get("_undoing")


def with_undoing(result: Result, undoing: Any) -> Result:
    vars(result)["_undoing"] = undoing  # no field, so that a result is still plain data to `asdict`
    return result
