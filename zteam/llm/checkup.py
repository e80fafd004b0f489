"""Probing a server for what keeps a model from finishing tasks."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from zteam.commons.errors import LLMError
from zteam.llm.client import LLM
from zteam.llm.endpoint import public_url
from zteam.llm.prompt import Prompt
from zteam.protocol.shapes import ChoiceShape
from zteam.runtime.effects import MODEL
from zteam.runtime.scope import Scope, new_scope

_ENOUGH_WINDOW = 4096
_PROBE_TOKENS = 6000  # past the 2,048 and 4,096 that servers default to
_FILLER = "river stone cloud field green light house water paper music".split()  # noqa: SIM905
_CODE_WORD = "marigold"


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "note", "problem"]
    subject: str
    text: str


def check_server(llm: LLM, context: int | None) -> Iterator[Finding]:
    """`context` is the prompt size to try, in tokens: `None` chooses one, and 0 skips that probe."""
    try:
        _, scope = _ask(
            llm, Prompt([{"role": "user", "content": "Reply with one word: hello"}], None, llm.context_window)
        )
    except LLMError as error:
        yield Finding("problem", "Server", str(error))
        return
    profile = llm._profile
    kind = profile.server if profile.is_self_hosted else "an OpenAI-compatible server"
    yield Finding("ok", "Server", f"{kind} answers at {public_url(llm.base_url or '')}")
    if profile.models and llm.model_name not in profile.models and f"{llm.model_name}:latest" not in profile.models:
        offered = ", ".join(profile.models[:20])
        yield Finding(
            "note",
            "Model",
            f"the server answers, but does not list {llm.model_name}. Set OPENAI_MODEL to one of: {offered}",
        )
    else:
        yield Finding("ok", "Model", llm.model_name or "the server's default")
    yield _thinking(profile.server, scope)
    yield _constraints(llm)
    if context != 0:
        yield _window(llm, context)


def _ask(llm: LLM, prompt: Prompt, **hints: Any) -> tuple[str, Scope]:
    prompt.hints = {"temperature": 0, **hints}
    with new_scope(MODEL, "", None) as scope:
        return llm.run(prompt), scope


def _thinking(server: str, scope: Scope) -> Finding:
    if "reasoning" not in scope.notes:
        return Finding("ok", "Thinking", "off")
    switch = (
        '{"reasoning_effort": "none"}' if server == "ollama" else '{"chat_template_kwargs": {"enable_thinking": False}}'
    )
    advice = f"LLM(extra_body={switch})" if server != "unknown" else "your provider's field in LLM(extra_body=...)"
    return Finding(
        "note",
        "Thinking",
        f"on. It is kept out of answers, but is slow and rules out constraints. Turn it off with {advice}",
    )


def _constraints(llm: LLM) -> Finding:
    prompt = Prompt([{"role": "user", "content": "Name one colour."}], None)
    prompt.shape = ChoiceShape([_CODE_WORD + "-7"])
    if llm._profile.thinks or not llm._profile.constraint(prompt.shape):
        return Finding("note", "Constraints", "not used here, so replies are free text for the parser")
    try:
        reply, _ = _ask(llm, prompt, max_tokens=64)
    except LLMError as error:
        return Finding("problem", "Constraints", f"{error} Upgrade the server, or pass LLM(guide=False)")
    if reply.lower().removesuffix(".") in prompt.shape.choices:
        return Finding("ok", "Constraints", "enforced")
    return Finding("problem", "Constraints", "the server ignores them, so a small model will stray. Upgrade the server")


def _window(llm: LLM, context: int | None) -> Finding:
    """Send more than should fit. A server that refuses is safe; one that answers must have read it all."""
    server = llm._profile.server
    reported = llm._profile.window if server != "ollama" else None
    size = context or (reported + 100 if reported else _PROBE_TOKENS)
    filler = " ".join(random.Random(0).choices(_FILLER, k=size))  # each word is at least one token
    text = f"The code word is {_CODE_WORD}.\n{filler}\nWhat is the code word? Reply with that word only."
    try:
        reply, scope = _ask(llm, Prompt([{"role": "user", "content": text}], None), max_tokens=16)
    except LLMError as error:
        if "too long" not in str(error):
            return Finding("problem", "Context", f"a prompt of {size:,} tokens failed. {error}")
        if reported and size < reported * 0.9:
            text = f"the server lists {reported:,} tokens, but refused {size:,}. Pass a smaller LLM(context_window=...)"
            return Finding("problem", "Context", text)
        if reported and reported < _ENOUGH_WINDOW:
            return Finding(
                "problem", "Context", f"only {reported:,} tokens. Start the server with {_ENOUGH_WINDOW:,} or more"
            )
        known = f"{reported:,} tokens" if reported else f"under {size:,} tokens, so pass LLM(context_window=...)"
        return Finding("ok" if reported else "note", "Context", f"{known}; longer prompts are refused, not cut")
    read = scope.usage.input_tokens
    if 0 < read < size * 0.95:
        remedy = (
            "set OLLAMA_CONTEXT_LENGTH on the server" if server == "ollama" else "raise the server's context length"
        )
        text = f"the server silently truncated a prompt of {size:,} tokens to {read:,}"
        if read >= llm.context_window * 0.95:
            return Finding("note", "Context", f"{text}. Agents keep within that; for more, {remedy}")
        return Finding("problem", "Context", f"{text}. Pass LLM(context_window={read}), or {remedy}")
    if _CODE_WORD not in reply.lower():
        return Finding(
            "note",
            "Context",
            f"the model did not recall the start of {size:,} tokens, so the server may truncate silently",
        )
    advice = f". zteam assumes {llm.context_window:,}: pass LLM(context_window=...)" * (llm.context_window < size)
    return Finding("ok", "Context", f"at least {size:,} tokens are read whole{advice}")
