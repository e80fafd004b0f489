"""What crosses the boundary between an agent and its model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol

from zteam.commons.images import Image
from zteam.commons.replay_keys import HasReplayKey
from zteam.commons.text import as_text, estimate_tokens

IMAGE_TOKENS = 700


@dataclass(frozen=True)
class Call:
    """One call of a tool.

    Attributes:
        name: The tool's name.
        arguments: Its arguments, by name.
        id: The provider's id for a native call.
        extra: Whatever else the provider wants sent back with it.
    """

    name: str
    arguments: dict[str, Any]
    id: str = field(default="", compare=False, repr=False)
    extra: dict[str, Any] = field(default_factory=dict, compare=False, repr=False)


@dataclass(frozen=True)
class ChatMessage:
    role: str
    text: str
    calls: tuple[Call, ...] = ()
    call_id: str = ""  # of the call that this is the result of
    echo: dict[str, Any] = field(default_factory=dict)  # fields of a reply that its provider wants back
    tier: int = 0  # of the `Fallback`'s model that wrote it
    opens_task: bool = False
    is_result: bool = False  # of a call, so it may shrink once it is old
    images: Sequence[Image] = ()
    earlier_images: Sequence[Image] = ()  # of earlier turns, which a model that cannot see does without

    @cached_property
    def size(self) -> int:
        """In tokens, roughly."""
        calls = sum(estimate_tokens(as_text(each.arguments)) + 12 for each in self.calls)
        return estimate_tokens(self.text) + calls + IMAGE_TOKENS * (len(self.images) + len(self.earlier_images))


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    schema: dict[str, Any]


@dataclass(frozen=True)
class Settings:
    """How an agent would have its reply sampled. What the user gave to the `LLM` wins."""

    temperature: float | None = None
    max_tokens: int | None = None
    stop: str | None = None


class Shape(Protocol):
    """The syntax of the replies to a prompt, in each form that a server may be able to enforce."""

    @property
    def grammar(self) -> str: ...

    @property
    def schema(self) -> dict[str, Any]: ...

    @property
    def json_form(self) -> str:
        """What a model is told when it must write JSON."""

    def from_json(self, reply: str) -> str:
        """The reply in the usual form. One that ignores the schema is left as it is."""


class Draft(Protocol):
    """Takes the answer in a reply, while that is being written."""

    could_change: bool  # so words that lead up to a call could be a false claim, and must never be told

    def offer(self, text: str, /) -> None: ...

    def close(self) -> list[str]:
        """Give what the run has told of its answer so far."""


@dataclass(frozen=True)
class ShortPrompt:
    """A prompt for a model that was tuned for it."""

    subject: str  # the agent's name, or the kind of side question
    messages: Sequence[ChatMessage]
    shape: Shape | None = None
    tools: dict[str, Any] = field(default_factory=dict)  # those that the messages leave out, by name


@dataclass(frozen=True)
class Prompt(HasReplayKey):
    """What is asked of a model, before a format is chosen. `replay_key` is what a cassette compares."""

    messages: Sequence[ChatMessage]
    replay_key: Any
    settings: Settings = field(default_factory=Settings)
    shape: Shape | None = None
    window: int | None = None  # the context window that the messages were fitted to
    # The same conversation, with calls and their results as messages of their own kinds.
    with_native_calls: Callable[[], Sequence[ChatMessage]] | None = None
    edited: bool = False  # by a hook, from one of zteam's own
    is_side_question: bool = False  # no step of the task, so its reply is not streamed
    tier: int = 0  # the first of a `Fallback`'s models to ask
    short: Callable[[int], ShortPrompt] | None = None  # given the window
    may_overflow: bool = False  # it is there to find out what the server does with too much
    draft: Draft | None = None
    for_window: "Callable[[int], Prompt] | None" = None  # writes it again, for a smaller one

    @cached_property
    def text(self) -> str:
        """As one string, for hooks, loggers, and models that take nothing else."""
        return "\n\n".join([message.text for message in self.messages])

    @property
    def task_images(self) -> Sequence[Image]:
        return next((each.images for each in reversed(self.messages) if each.opens_task), ())


def plain_prompt(text: str) -> Prompt:
    return Prompt([ChatMessage("user", text)], text)


@dataclass(frozen=True)
class ModelRequest:
    """A prompt in one format."""

    messages: Sequence[ChatMessage]
    settings: Settings
    tools: Sequence[ToolSpec] = ()
    constraint: str | dict[str, Any] | None = None  # a grammar, or a JSON Schema

    @property
    def size(self) -> int:
        return sum(each.size for each in self.messages) + (estimate_tokens(as_text(self.tools)) if self.tools else 0)


@dataclass(frozen=True)
class Reply:
    """`text` is in zteam's own language, whatever the format. `calls` are there when it need not be parsed."""

    text: str
    calls: tuple[Call, ...] = ()
    thought: str = ""  # what came with `calls`
    reasoning: str = ""
    cut_off: bool = False
    is_miswritten: bool = False  # the server says that it was meant as a call, so it is no answer
    echo: dict[str, Any] = field(default_factory=dict)
    model: str | None = None
    server: str | None = None
    window: int | None = None
    format: str = "text"
    tier: int = 0
    sureness: float | None = None  # the probability of its least likely token, from a tuned model
    is_unsure: bool = False
    told: Sequence[str] = ()  # the starts of an answer that were streamed, which a replay must end up with too

    def to_data(self) -> dict[str, Any]:
        data = {name: value for name, value in vars(self).items() if value or name == "text"}
        return data | {"calls": [vars(each) for each in self.calls]} if self.calls else data

    @staticmethod
    def from_data(data: dict[str, Any]) -> "Reply":
        known = {name: value for name, value in data.items() if name in Reply.__dataclass_fields__}
        known["calls"] = tuple(Call(**each) for each in data.get("calls", ()))
        return Reply(**known)
