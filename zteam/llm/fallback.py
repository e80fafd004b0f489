"""`Fallback`: several models as one."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from zteam.commons.chat import ChatMessage, Prompt, Reply
from zteam.commons.errors import CassetteError, ConfigError, LLMError
from zteam.commons.keys import describe_error
from zteam.commons.results import usage_of_reply
from zteam.llm.aliases import with_portable_ids
from zteam.llm.model import CannotSee, Model, TypedModel, answer_of, check_model, is_tuned, needs_help, window_of
from zteam.llm.tuned import OutOfDate
from zteam.llm.window import within
from zteam.runtime.scope import this_scope

log = logging.getLogger("zteam")


class Fallback(TypedModel):
    """Several models as one, so that a small model does what it can and a larger one does the rest.

    The next model takes over when one is down, when a tuned one is unsure, or when the agent is stuck. It then keeps
    the task to its end.

    Args:
        *models: Two or more models, in the order in which to try them. Each is an `LLM`, a model of your own or
            another `Fallback`.

    Raises:
        ConfigError: There are fewer than two models, or one of them is no model.
    """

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
    def guide(self) -> bool:
        return needs_help(self.models[0])

    @property
    def is_tuned(self) -> bool:
        return is_tuned(self.models[0])

    def reply_to(self, prompt: Prompt) -> Reply:
        scope, errors = this_scope(), []
        for tier, model in list(enumerate(self.models))[prompt.tier :]:
            fitted = _for_tier(within(prompt, window_of(model)), tier)
            is_last = tier + 1 == len(self.models)
            if is_tuned(model) and not is_last:  # it may turn out to be unsure
                fitted = replace(fitted, draft=None)
            scope.follower = None
            try:
                reply = answer_of(model)(fitted)
            except Exception as error:
                is_unfit = isinstance(error, CannotSee | OutOfDate)
                if isinstance(error, ConfigError | CassetteError) and (is_last or not is_unfit):
                    raise
                errors.append(error)
                if not is_last:  # or a wrong key would send every task to the costly model, unnoticed
                    log.warning(
                        "Model %d of a Fallback failed, so the next takes over: %r", tier + 1, describe_error(error)
                    )
                continue
            if reply.is_unsure and not is_last:  # none of its calls has run yet
                log.info("Model %d of a Fallback is unsure, so the next takes over.", tier + 1)
                continue
            if reply.server is None:  # an `LLM` counts for itself
                name = getattr(model, "model_name", None) or f"{type(model).__name__} {tier + 1}"
                scope.charge(usage_of_reply(name, 0, 0))
                reply = replace(reply, model=name)
            return replace(reply, tier=tier)
        failure = LLMError("No model gave an answer. " + " ".join(map(describe_error, errors)))
        failure.status = errors[-1].status if isinstance(errors[-1], LLMError) else None
        raise failure


def _for_tier(prompt: Prompt, tier: int) -> Prompt:
    native, again = prompt.with_native_calls, prompt.for_window
    return replace(
        prompt,
        with_native_calls=native and partial(_own_echoes, native, tier),
        for_window=again and (lambda window: _for_tier(again(window), tier)),
    )


def _own_echoes(messages: Callable[[], Sequence[ChatMessage]], tier: int) -> list[ChatMessage]:
    """One provider refuses the signatures, reasoning and call ids of another."""
    return [
        each
        if each.tier == tier or not (each.echo or each.calls)
        else replace(each, echo={}, calls=tuple(replace(call, extra={}) for call in each.calls))
        for each in with_portable_ids(messages(), lambda each: each.tier != tier)
    ]
