"""Native tool calling: the server's own `tools` and `tool_calls`."""

import json
import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from zteam.actions.inner import INNER_ACT_KEY, FinishAct
from zteam.commons.chat import Call, ChatMessage, ModelRequest, Prompt, Reply
from zteam.commons.tasks import AgentAct
from zteam.commons.text import as_data
from zteam.llm.facts import CallSyntax
from zteam.llm.profile import Profile
from zteam.llm.window import fit
from zteam.protocol import read_reply
from zteam.protocol.envelopes import NAMING_TAG, TAG
from zteam.protocol.formatting import format_reply
from zteam.protocol.shapes import ActionShape
from zteam.protocol.syntax import lazy_scan

_call_tag = lazy_scan(rf"{TAG}|{NAMING_TAG}|Action: ?\w")
_bare_call = lazy_scan(r'\w\[\{|"arguments"')


class Native:
    def suits(self, prompt: Prompt) -> bool:
        return prompt.with_native_calls is not None

    def write(self, prompt: Prompt, profile: Profile) -> ModelRequest:
        assert prompt.with_native_calls and prompt.window and isinstance(prompt.shape, ActionShape)
        tools = [
            each
            if wire_name(each.name) == each.name
            else replace(each, name=wire_name(each.name), description=f"{each.name}: {each.description}")
            for each in prompt.shape.tools
        ]
        messages = fit(prompt.with_native_calls(), prompt.window, prompt.shape.tools_size)
        if profile.written_calls and tools:
            messages = list(_with_calls_written(messages, profile.written_calls))
        return ModelRequest(messages, replace(prompt.settings, stop=None), tools)

    def read(self, reply: Reply, prompt: Prompt) -> Reply:
        assert isinstance(prompt.shape, ActionShape)
        real = {wire_name(each.name): each.name for each in prompt.shape.tools if wire_name(each.name) != each.name}
        text = reply.text
        for alias, name in real.items():
            text = text.replace(alias, name)
        thought, calls = text, [replace(each, name=real.get(each.name, each.name)) for each in reply.calls]
        if not calls:
            reading = read_reply(text, prompt.shape.actions, cut_off=reply.cut_off)
            # An answer may well mention an action. A call that the server left in the text looks like one.
            is_last = _bare_call().search(text) and text.rstrip("` \n").endswith(("]", "}"))
            is_call: object = _call_tag().search(text) or (is_last and not (reading.unknown and reading.thought))
            is_call = is_call or (reading.acts and not reading.thought)
            if reply.cut_off or (is_call and reading.problem not in ("", "prose")):
                return replace(reply, text=text)  # the loop says what is wrong with it
            if is_call and reading.acts:
                thought, calls = reading.thought, [Call(each.name, each.params) for each in reading.acts]
            else:
                thought, calls = "", [Call(FinishAct.action_name, {INNER_ACT_KEY: text})]
        text = format_reply(thought, (AgentAct(name=each.name, params=each.arguments) for each in calls))
        return replace(reply, text=text, thought=thought, calls=tuple(calls))


@lru_cache(maxsize=4096)
def wire_name(name: str) -> str:
    """Providers take only these characters in a name."""
    if re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name):
        return name
    readable = "_".join(re.findall("[A-Za-z0-9]+", name))[:50] or "tool"
    return f"{readable}_{zlib.crc32(name.encode(errors='replace')):08x}"


def _with_calls_written(messages: Sequence[ChatMessage], syntax: CallSyntax) -> Iterator[ChatMessage]:
    for message in messages:
        added = syntax.instruction if message.role == "system" else ""
        if message.calls:
            calls = ({"name": wire_name(each.name), "arguments": as_data(each.arguments)} for each in message.calls)
            written = syntax.between.join(json.dumps(each, ensure_ascii=False) for each in calls)
            added = syntax.opening + written + syntax.closing
        yield replace(message, text=f"{message.text}\n{added}".strip()) if added else message
