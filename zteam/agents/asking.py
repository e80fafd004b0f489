"""How an agent calls its model."""

from collections.abc import Callable
from typing import Any

from zteam.commons.errors import ConfigError
from zteam.commons.text import as_text
from zteam.llm.prompt import Prompt, as_prompt, call_model
from zteam.llm.window import DEFAULT_WINDOW
from zteam.runtime.scope import current_scope

_HINTS = {"temperature": 0, "max_tokens": 1024, "stop": ["\nObservation:"]}
# After an unreadable reply: the cap or the stop word may be what cut it.
_ROOMY_HINTS = {"temperature": 0, "max_tokens": 4096}
_LAYER = "llm_layer"


def check_model(llm: Any) -> None:
    # Agents that replace the loop pass None.
    if llm is not None and not callable(getattr(llm, "run", None)):
        raise ConfigError(f"llm must be an LLM, or an object with run(prompt), not a {type(llm).__name__}.")


def window_of(llm: Any) -> int:
    window = getattr(llm, "context_window", None)
    return window if isinstance(window, int) else DEFAULT_WINDOW


def with_hints(text: str, roomy: bool = False) -> Prompt:
    prompt = as_prompt(text)
    prompt.hints = prompt.hints or (_ROOMY_HINTS if roomy else _HINTS)
    return prompt


def reply_was_cut() -> bool:
    scope = current_scope()
    return bool(scope and scope.notes.pop("cut_off", False))


def ask_through(layer: Callable[[str], Any], prompt: str) -> str:
    """Call a user's `llm_layer`. One that goes to a model by its own means is recorded and counted as a whole."""
    scope = current_scope()
    if scope is None:
        return as_text(layer(prompt) or "")
    address, interceptor = scope.next_address, scope.run.interceptor
    if interceptor and interceptor.expects(address, _LAYER):
        return call_model(prompt, layer, _LAYER)
    reply = as_text(layer(prompt) or "")
    return call_model(prompt, lambda _: reply, _LAYER) if scope.next_address == address else reply
