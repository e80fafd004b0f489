"""The model boundary: a typed prompt goes in, and a typed reply comes out, as one effect."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from inspect import getattr_static
from typing import Any, NamedTuple, Protocol

from zteam.commons.chat import Prompt, Reply, Settings
from zteam.commons.errors import ConfigError
from zteam.commons.events import Token
from zteam.commons.text import as_text
from zteam.llm.profile import Profile
from zteam.llm.text_models import Exchange, pending, pending_exchange, with_edits
from zteam.llm.window import DEFAULT_WINDOW
from zteam.llm.wire import as_sent
from zteam.runtime.effects import MODEL, effect, kind_ahead
from zteam.runtime.scope import current_scope, this_scope


class TextModel(Protocol):
    """A model of your own that takes the whole prompt as one string, and returns its reply."""

    def run(self, prompt: str, /) -> Any: ...


class ChatModel(Protocol):
    """A model of your own that takes messages in OpenAI's form, with "role" and "content", and returns its reply."""

    def run_messages(self, messages: list[dict[str, Any]], /) -> Any: ...


Model = TextModel | ChatModel


class CannotSee(ConfigError):
    """The task has images, and the model takes none."""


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
        exchange.reply = recorded(typed, self.reply_to)
        return exchange.reply.text

    def reply_to(self, prompt: Prompt) -> Reply:
        raise NotImplementedError

    def _learn_window(self) -> None:
        pass


def ask(model: Model, prompt: Prompt) -> Reply:
    if trial := _trial.get():
        model, settings = trial.model or model, replace(prompt.settings, temperature=trial.temperature)
        prompt = prompt if prompt.is_side_question else replace(prompt, settings=settings)
    return recorded(prompt, answer_of(model))


def answer_of(model: Any) -> Callable[[Prompt], Reply]:
    """How to put a prompt to this kind of model."""
    if getattr(getattr(model, "run", None), "__func__", None) is TypedModel.run:
        return model.run.__self__.reply_to  # type: ignore[no-any-return]
    return partial(_through_messages, model) if _takes_messages(model) else partial(through_text, model.run)


def _takes_messages(model: Any) -> bool:
    return getattr_static(model, "run_messages", None) is not None  # a mock seems to have every method


def needs_help(model: Any) -> bool:
    """Whether it runs on the user's own machines, where models are small, and is neither tuned nor told otherwise."""
    model = _in_place_of(model)
    return getattr(model, "guide", False) is True and not (getattr(model, "is_hosted", False) or is_tuned(model))


def is_tuned(model: Any) -> bool:
    return getattr(_in_place_of(model), "is_tuned", False) is True


def _in_place_of(model: Any) -> Any:
    return (trial.model if (trial := _trial.get()) else None) or model


@contextmanager
def trying(model: Model | None, temperature: float) -> Iterator[None]:
    """In the block every agent samples at this temperature, and asks `model` in place of its own."""
    token = _trial.set(_Trial(model, temperature))
    try:
        yield
    finally:
        _trial.reset(token)


def through_text(run: Callable[[str], Any], prompt: Prompt) -> Reply:
    """Ask a model that takes a string. If it hands that to an `LLM`, the prompt's structure is found again."""
    prompt = replace(prompt, draft=None) if prompt.draft else prompt  # it may edit the reply, so that is not streamed
    with pending(Exchange(prompt)) as exchange:
        said = run(prompt.text)
    if prompt.task_images and not exchange.reply:
        raise CannotSee("The task has images, but a model whose run(prompt) takes only text cannot see. Use an LLM.")
    return replace(exchange.reply or Reply(""), text="" if said is None else as_text(said))


def _through_messages(model: ChatModel, prompt: Prompt) -> Reply:
    said = model.run_messages(list(as_sent(prompt.messages, Profile())))
    return Reply("" if said is None else as_text(said))


def recorded(prompt: Prompt, answer: Callable[[Prompt], Reply], name: str = "") -> Reply:
    caller = current_scope()
    if caller and caller.kind == MODEL:  # the model that an agent called wraps this one
        return answer(prompt)
    streamed = False

    def perform() -> dict[str, Any]:
        nonlocal streamed
        reply = answer(prompt)
        streamed = this_scope().streamed
        return (replace(reply, told=prompt.draft.close()) if prompt.draft else reply).to_data()

    reply = Reply.from_data(effect(MODEL, prompt, perform, name=name))
    if reply.told and caller and caller.voice and not caller.is_catching_up:  # a wait ends what was being told
        caller.voice.starts = list(reply.told)
    if caller and not (streamed or prompt.is_side_question):  # a replay, or a model that cannot stream
        caller.emit(Token, reply.text)
    return reply


def check_model(llm: Any) -> None:
    # Agents that replace the loop pass None.
    if llm is not None and not (callable(getattr(llm, "run", None)) or _takes_messages(llm)):
        raise ConfigError(
            f"llm must be an LLM, or have run(prompt) or run_messages(messages), which a {type(llm).__name__} does not."
        )


def window_of(llm: Any) -> int:
    window = getattr(llm, "context_window", None)
    return window if isinstance(window, int) else DEFAULT_WINDOW


def smallest_window_of(llm: Any) -> int:
    return min(map(window_of, _models_in(llm)))


def learn_window(llm: Any) -> bool:
    """Find out the window before the first call does, unless that will be replayed. Give whether it has changed."""
    scope, before, first = this_scope(), window_of(llm), _models_in(_in_place_of(llm))[0]
    is_live = not kind_ahead(scope) and (not scope.interceptor or scope.interceptor.can_go_live)
    if is_live and isinstance(first, TypedModel):
        first._learn_window()  # noqa: SLF001
    return window_of(llm) != before


def _models_in(llm: Any) -> list[Any]:
    return getattr(llm, "models", [llm]) if isinstance(llm, TypedModel) else [llm]
