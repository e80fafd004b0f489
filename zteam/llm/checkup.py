"""Probing a server for what keeps a model from finishing tasks."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from zteam.commons.chat import Reply, Settings, plain_prompt
from zteam.commons.errors import LLMError
from zteam.llm.client import LLM
from zteam.llm.endpoint import public_url
from zteam.llm.facts import UNKNOWN, Server
from zteam.llm.formats import CONSTRAINING
from zteam.llm.model import ask
from zteam.protocol.shapes import ChoiceShape
from zteam.runtime.effects import MODEL
from zteam.runtime.interceptor import new_scope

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
        _ask(llm, "Reply with one word: hello", window=llm.context_window)
    except LLMError as error:
        yield Finding("problem", "Server", str(error))
        return
    profile = llm._profile
    kind = "an OpenAI-compatible server" if profile.server is UNKNOWN else profile.server.name
    where = f"at {public_url(llm.base_url)}" if llm.base_url else "in a process of its own, with no port"
    yield Finding("ok", "Server", f"{kind} answers {where}")
    if profile.models and llm.model_name not in profile.models and f"{llm.model_name}:latest" not in profile.models:
        offered = ", ".join(profile.models[:20])
        yield Finding(
            "note",
            "Model",
            f"the server answers, but does not list {llm.model_name}. Set OPENAI_MODEL to one of: {offered}",
        )
    else:
        yield Finding("ok", "Model", llm.model_name or "the server's default")
    yield _thinking(profile.server, profile.thinks)
    yield _constraints(llm)
    if context is None and not llm.base_url:  # it never cuts a prompt, and would take minutes to show that
        yield Finding("ok", "Context", f"prompts are kept within {llm.context_window:,} tokens")
    elif context != 0:
        yield _window(llm, context)


def format_in_use(llm: LLM) -> Finding:
    """After an agent has run, since a server may refuse a format only then."""
    name, why = llm._formats()[0]
    return Finding("ok", "Format", f"{name}, because {why}. LLM(format=...) chooses another")


def _ask(
    llm: LLM, text: str, max_tokens: int | None = None, shape: ChoiceShape | None = None, window: int | None = None
) -> tuple[Reply, int]:
    """The reply, and how many tokens the server read."""
    prompt = replace(
        plain_prompt(text), settings=Settings(0, max_tokens), shape=shape, window=window, may_overflow=True
    )
    with new_scope(MODEL, "", None) as scope:
        return ask(llm, prompt), scope.usage.input_tokens


def _thinking(server: Server, thinks: bool) -> Finding:
    if not thinks:
        return Finding("ok", "Thinking", "off")
    switch = f"LLM(extra_body={server.thinking_off})" if server.thinking_off else "a field in LLM(extra_body=...)"
    return Finding("note", "Thinking", f"on. It is kept out of answers, but is slow. Turn it off with {switch}")


def _constraints(llm: LLM) -> Finding:
    shape = ChoiceShape([_CODE_WORD + "-7"])
    if not any(name in CONSTRAINING for name, _ in llm._formats()):
        return Finding("note", "Constraints", "not used here")
    try:
        reply, _ = _ask(llm, "Name one colour.", 64, shape)
    except LLMError as error:
        return Finding("problem", "Constraints", f"{error} Upgrade the server, or pass LLM(guide=False)")
    if reply.format not in CONSTRAINING:
        return Finding("note", "Constraints", "the server refuses them for this model")
    if reply.text.lower().removesuffix(".") in shape.choices:
        return Finding("ok", "Constraints", "enforced")
    return Finding("problem", "Constraints", "the server ignores them, so a small model will stray. Upgrade the server")


def _window(llm: LLM, context: int | None) -> Finding:
    """Send more than should fit. A server that refuses is safe; one that answers must have read it all."""
    server = llm._profile.server.name
    reported = None if llm._profile.server.assumed_window else llm._profile.window
    size = context or (reported + 100 if reported else _PROBE_TOKENS)
    filler = " ".join(random.Random(0).choices(_FILLER, k=size))  # each word is at least one token
    text = f"The code word is {_CODE_WORD}.\n{filler}\nWhat is the code word? Reply with that word only."
    try:
        reply, read = _ask(llm, text, 16)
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
    if 0 < read < size * 0.95:
        remedy = (
            "set OLLAMA_CONTEXT_LENGTH on the server" if server == "ollama" else "raise the server's context length"
        )
        text = f"the server silently truncated a prompt of {size:,} tokens to {read:,}"
        if read >= llm.context_window * 0.95:
            return Finding("note", "Context", f"{text}. Agents keep within that; for more, {remedy}")
        return Finding("problem", "Context", f"{text}. Pass LLM(context_window={read}), or {remedy}")
    if _CODE_WORD not in reply.text.lower():
        return Finding(
            "note",
            "Context",
            f"the model did not recall the start of {size:,} tokens, so the server may truncate silently",
        )
    advice = f". zteam assumes {llm.context_window:,}: pass LLM(context_window=...)" * (llm.context_window < size)
    return Finding("ok", "Context", f"at least {size:,} tokens are read whole{advice}")
