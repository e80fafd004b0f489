"""Zigent's hooks take and give plain strings. These adapters stand between them and the typed loop."""

from collections.abc import Callable
from functools import partial
from typing import Any

from zteam.commons.chat import Exchange, Prompt, Reply
from zteam.commons.text import as_text
from zteam.llm.edits import with_edits
from zteam.llm.model import pending, recorded, through_text
from zteam.runtime.scope import current_scope

_LAYER = "llm_layer"


def is_replaced(method: Any, original: Callable[..., Any]) -> bool:
    return getattr(method, "__func__", None) is not original


def through_generator(action_prompt: Callable[..., Any], **given: Any) -> Prompt:
    with pending(Exchange()) as exchange:
        text = as_text(action_prompt(**given))
    return with_edits(exchange.prompt, text)


def through_layer(layer: Callable[[str], Any], prompt: Prompt) -> Reply:
    """A layer that goes to a model by its own means is recorded and counted as a whole."""
    scope = current_scope()
    if scope is None:
        return through_text(layer, prompt)
    address = scope.next_address
    if scope.interceptor and scope.interceptor.expects(address, _LAYER):
        return recorded(prompt, partial(through_text, layer), _LAYER)
    reply = through_text(layer, prompt)
    return recorded(prompt, lambda _: reply, _LAYER) if scope.next_address == address else reply
