"""`Fallback`: several models as one."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from zteam.commons.chat import ChatMessage, Prompt, Reply
from zteam.commons.errors import CassetteError, ConfigError, LLMError
from zteam.commons.keys import describe_error
from zteam.commons.results import Usage
from zteam.llm.model import Model, TypedModel, answer_of, check_model, window_of
from zteam.llm.window import fit
from zteam.runtime.scope import this_scope


class Fallback(TypedModel):
    """The next model takes over when one is down or the agent is stuck, and keeps the task to its end."""

    def __init__(self, *models: Model) -> None:
        self.models: list[Model] = []
        for model in models:
            check_model(model)
            self.models += model.models if isinstance(model, Fallback) else [model]
        if len(self.models) < 2 or None in self.models:
            raise ConfigError("Fallback takes two or more models, the smallest first: Fallback(small, large).")

    def __repr__(self) -> str:
        return f"Fallback({', '.join(map(repr, self.models))})"

    @property
    def context_window(self) -> int:
        return max(map(window_of, self.models))

    @property
    def takes_asides(self) -> bool:
        return all(getattr(each, "takes_asides", True) for each in self.models)

    def _answer(self, prompt: Prompt) -> Reply:
        scope, errors = this_scope(), []
        for tier, model in list(enumerate(self.models))[prompt.tier :]:
            fitted = replace(prompt, messages=fit(prompt.messages, window_of(model))) if prompt.window else prompt
            if prompt.with_native_calls:
                fitted = replace(fitted, with_native_calls=partial(_for_tier, prompt.with_native_calls, tier))
            try:
                reply = answer_of(model)(fitted)
            except (ConfigError, CassetteError):
                raise
            except Exception as error:
                errors.append(error)
                continue
            if reply.server is None:  # an `LLM` counts for itself
                name = getattr(model, "model_name", None) or f"{type(model).__name__} {tier + 1}"
                scope.charge(Usage._of_model(name, 0, 0))
                reply = replace(reply, model=name)
            return replace(reply, tier=tier)
        failure = LLMError("No model gave an answer. " + " ".join(map(describe_error, errors)))
        failure.status = errors[-1].status if isinstance(errors[-1], LLMError) else None
        raise failure


def _for_tier(messages: Callable[[], Sequence[ChatMessage]], tier: int) -> list[ChatMessage]:
    """One provider refuses the signatures and reasoning of another."""
    return [
        each
        if each.tier == tier or not (each.echo or each.calls)
        else replace(each, echo={}, calls=tuple(replace(call, extra={}) for call in each.calls))
        for each in messages()
    ]
