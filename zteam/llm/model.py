"""The model boundary: a typed prompt goes in, and a typed reply comes out, as one effect."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, Protocol

from zteam.commons.chat import Exchange, Prompt, Reply, Settings
from zteam.commons.errors import ConfigError
from zteam.commons.events import Token
from zteam.commons.text import as_text
from zteam.llm.edits import with_edits
from zteam.llm.window import DEFAULT_WINDOW
from zteam.runtime.effects import MODEL, effect
from zteam.runtime.scope import current_scope, this_scope


class Model(Protocol):
    """All that an agent needs of a model."""

    def run(self, prompt: str, /) -> Any: ...


class _Trial(NamedTuple):
    model: Model | None
    temperature: float


_trial: ContextVar[_Trial | None] = ContextVar("zteam_trial", default=None)


class TypedModel:
    """One of zteam's own. Agents give it their prompts as they are, unless its `run` was replaced."""

    def run(self, prompt: str) -> str:
        """The model's reply, without its reasoning."""
        if not isinstance(prompt, str):
            raise ConfigError(f"A prompt is a str, not {type(prompt).__name__}.")
        exchange = pending_exchange()
        typed = with_edits(exchange.prompt, prompt)
        if exchange.prompt and prompt != exchange.prompt.text:  # it may now ask for something other than an action
            typed = replace(typed, shape=None, settings=Settings())
        exchange.reply = recorded(typed, self._answer)
        return exchange.reply.text

    def _answer(self, prompt: Prompt) -> Reply:
        raise NotImplementedError


def ask(model: Model, prompt: Prompt) -> Reply:
    if trial := _trial.get():
        model, settings = trial.model or model, replace(prompt.settings, temperature=trial.temperature)
        prompt = prompt if prompt.is_aside else replace(prompt, settings=settings)
    return recorded(prompt, answer_of(model))


def answer_of(model: Model) -> Callable[[Prompt], Reply]:
    run = model.run
    if getattr(run, "__func__", None) is TypedModel.run:
        return run.__self__._answer  # type: ignore[attr-defined, no-any-return]
    return partial(through_text, run)


@contextmanager
def trying(model: Model | None, temperature: float) -> Iterator[None]:
    """In the block every agent samples at this temperature, and asks `model` in place of its own."""
    token = _trial.set(_Trial(model, temperature))
    try:
        yield
    finally:
        _trial.reset(token)


def through_text(run: Callable[[str], Any], prompt: Prompt) -> Reply:
    """Ask something that takes a string. If it hands that to an `LLM`, the prompt's structure is found again."""
    with pending(Exchange(prompt)) as exchange:
        said = run(prompt.text)
    if prompt.task_images and not (exchange.reply or getattr(getattr(run, "__self__", None), "takes_images", False)):
        raise ConfigError("The task has images, but a model whose run(prompt) takes only text cannot see. Use an LLM.")
    return replace(exchange.reply or Reply(""), text="" if said is None else as_text(said))


@contextmanager
def pending(exchange: Exchange) -> Iterator[Exchange]:
    """Where zteam's own method finds the structure again, when a user's code calls it with a string."""
    scope = current_scope()
    if scope is None:
        yield exchange
        return
    outer, scope.exchange = scope.exchange, exchange
    try:
        yield exchange
    finally:
        scope.exchange = outer


def pending_exchange() -> Exchange:
    scope = current_scope()
    return (scope and scope.exchange) or Exchange()


def recorded(prompt: Prompt, answer: Callable[[Prompt], Reply], name: str = "") -> Reply:
    caller = current_scope()
    if caller and caller.kind == MODEL:  # the model that an agent called wraps this one
        return answer(prompt)
    streamed = False

    def perform() -> dict[str, Any]:
        nonlocal streamed
        reply = answer(prompt)
        streamed = this_scope().streamed
        return reply.to_data()

    reply = Reply.from_data(effect(MODEL, prompt, perform, name=name))
    if caller and not (streamed or prompt.is_aside):  # a replay, or a model that cannot stream
        caller.emit(Token, reply.text)
    return reply


def check_model(llm: Any) -> None:
    # Agents that replace the loop pass None.
    if llm is not None and not callable(getattr(llm, "run", None)):
        raise ConfigError(f"llm must be an LLM, or an object with run(prompt), not a {type(llm).__name__}.")


def window_of(llm: Any) -> int:
    window = getattr(llm, "context_window", None)
    return window if isinstance(window, int) else DEFAULT_WINDOW
