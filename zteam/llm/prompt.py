"""A prompt that is one string to any model object, and a conversation to `LLM`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol, Self

from zteam.commons.events import Token
from zteam.commons.text import Worded, as_text
from zteam.protocol.shapes import Shape
from zteam.runtime.effects import MODEL, effect
from zteam.runtime.scope import current_scope, this_scope

ChatMessage = dict[str, str]


class Model(Protocol):
    """All that an agent needs of a model."""

    def run(self, prompt: str, /) -> Any: ...


@dataclass(frozen=True)
class Objection:
    """Why a reply is sent back, and what may replace it."""

    text: str
    shape: Shape
    only_if: "Prompt | None" = None  # a question for the model, which must answer yes
    otherwise: "Objection | None" = None


class Prompt(Worded):
    """`messages` are the same text by role. `hints` are request fields that the user's own settings override."""

    messages: list[ChatMessage]
    hints: dict[str, Any]
    # These two are for small models, and apply on the servers that people run them on.
    shape: Shape | None = None
    review: Callable[[str], Objection | None] | None = None
    is_aside = False  # so its reply is not streamed to the user
    window: int | None  # the context window that the messages were fitted to

    def __new__(cls, messages: list[ChatMessage], basis: Any, window: int | None = None) -> Self:
        prompt = super().__new__(cls, "\n\n".join([message["content"] for message in messages]), basis)
        prompt.messages, prompt.hints, prompt.window = messages, {}, window
        return prompt


def as_prompt(text: str) -> Prompt:
    return text if isinstance(text, Prompt) else Prompt([{"role": "user", "content": text}], text)


def call_model(prompt: str, complete: Callable[[str], Any], name: str = "") -> str:
    """One model call as an effect. Whether the reply was cut off is left in the caller's scope."""
    caller = current_scope()
    if caller and caller.kind == MODEL:  # the model that an agent called is an `LLM`, or wraps one
        return as_text(complete(prompt))
    streamed = False

    def perform() -> dict[str, Any]:
        nonlocal streamed
        text, notes = complete(prompt), this_scope().notes
        streamed = notes.pop("streamed", False)
        return {**notes, "text": "" if text is None else as_text(text)}

    reply = effect(MODEL, as_prompt(prompt), perform, name=name)
    if caller:
        caller.notes["cut_off"] = reply.get("cut_off", False)
        if not streamed:  # a replay, or a model that cannot stream
            caller.emit(Token, reply["text"])
    return str(reply["text"])
