"""Native tool calling: the server's own `tools` and `tool_calls`."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import reduce
from itertools import takewhile

from zteam.actions.inner import INNER_ACT_KEY, FinishAct
from zteam.commons.chat import Call, ChatMessage, ModelRequest, Prompt, Reply, ToolSpec
from zteam.commons.tasks import AgentAct
from zteam.commons.text import as_data, estimate_tokens
from zteam.llm.aliases import parameter_aliases, wire_name, with_aliased_parameters, with_keys_renamed
from zteam.llm.facts import CallSyntax, Remedy
from zteam.llm.profile import Profile
from zteam.llm.window import fit
from zteam.protocol import read_reply
from zteam.protocol.envelopes import NAMING_TAG, TAG
from zteam.protocol.formatting import format_reply
from zteam.protocol.shapes import ActionShape
from zteam.protocol.syntax import lazy_scan
from zteam.protocol.unfinished import finish_so_far, prose_so_far

_OPEN_TAG = re.compile(r"<[\w|=▁｜]{0,40}\Z")
_ALIAS_ENDING = re.compile(r"_[0-9a-f]{8}\b")  # spares most replies a walk through every schema
_LONGEST_LEAD_IN = 100  # tokens
# A streamed call of this is surely the answer, which plain text is only once it has ended.
_FINISH = ToolSpec(
    FinishAct.action_name,
    "Give your final answer to the user. Always prefer this to a plain reply.",
    {"type": "object", "properties": {INNER_ACT_KEY: {"type": "string"}}, "required": [INNER_ACT_KEY]},
)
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
        tools += [_FINISH] if prompt.draft and prompt.draft.could_change else []
        messages = fit(prompt.with_native_calls(), prompt.window, prompt.shape.tools_size)
        if Remedy.ALIAS_PARAMETERS in profile.needs:
            messages = list(_with_aliased_arguments(messages, tools))
            tools = [replace(each, schema=with_aliased_parameters(each.schema)) for each in tools]
        if profile.written_calls and tools:
            messages = list(_with_calls_written(messages, profile.written_calls))
        request = ModelRequest(messages, replace(prompt.settings, stop=None), tools)
        return _with_short_descriptions(request, longest) if (longest := profile.longest_description) else request

    def read(self, reply: Reply, prompt: Prompt) -> Reply:
        assert isinstance(prompt.shape, ActionShape)
        real = {wire_name(each.name): each.name for each in prompt.shape.tools if wire_name(each.name) != each.name}
        if _ALIAS_ENDING.search(f"{reply.text} {[each.arguments for each in reply.calls]}"):
            aliases = parameter_aliases([each.schema for each in prompt.shape.tools])
            real |= {alias: name for name, alias in aliases.items()}
        thought = text = reduce(lambda text, alias: text.replace(alias, real[alias]), real, reply.text)
        calls = [
            replace(each, name=real.get(each.name, each.name), arguments=with_keys_renamed(each.arguments, real))
            for each in reply.calls
        ]
        # Native calls are made at once, so an answer among them was written without their results, wherever it stands.
        calls.sort(key=lambda each: each.name == FinishAct.action_name)
        if not calls:
            reading = read_reply(text, prompt.shape.actions, cut_off=reply.cut_off)
            # An answer may well mention an action. A call that the server left in the text looks like one.
            is_last = _bare_call().search(text) and text.rstrip("` \n").endswith(("]", "}"))
            is_call: object = _call_tag().search(text) or (is_last and not (reading.unknown and reading.thought))
            is_call = is_call or reply.is_miswritten or (reading.acts and not reading.thought)
            is_unusable = reply.cut_off or (reply.is_miswritten and not reading.acts)
            if is_unusable or (is_call and reading.problem not in ("", "prose")):
                return replace(reply, text=text)  # the loop says what is wrong with it
            if is_call and reading.acts:
                thought, calls = reading.thought, [Call(each.name, each.params) for each in reading.acts]
            else:
                thought, calls = "", [Call(FinishAct.action_name, {INNER_ACT_KEY: text})]
        text = format_reply(thought, (AgentAct(name=each.name, params=each.arguments) for each in calls))
        return replace(reply, text=text, thought=thought, calls=tuple(calls))

    def answer_in(self, prompt: Prompt, request: ModelRequest) -> Callable[[str], str]:
        """Words before a call are no answer. Until the model has shown that it writes none, a short text waits."""
        if _FINISH in request.tools:
            return lambda _: ""
        steps = takewhile(lambda each: not each.opens_task, reversed(request.messages))
        had_words = [bool(each.text) for each in steps if each.calls]
        may_lead_to_a_call = bool(request.tools) and (any(had_words) or not had_words)
        names = [FinishAct.action_name, *(each.name for each in request.tools)]
        openers = ("Thought:", "Action:", "{", "```json", "```tool", *(f"{name}[" for name in names))

        def read(reply: str) -> str:
            text = prose_so_far(reply)
            if text.startswith(openers) or _call_tag().search(text) or _bare_call().search(text):
                return finish_so_far(text)
            is_early = may_lead_to_a_call and estimate_tokens(text) < _LONGEST_LEAD_IN
            return "" if is_early or any(each.startswith(text) for each in openers) else _OPEN_TAG.sub("", text)

        return read


def _with_aliased_arguments(messages: Sequence[ChatMessage], tools: Sequence[ToolSpec]) -> Iterator[ChatMessage]:
    """The model is shown its earlier calls as it wrote them."""
    aliases = parameter_aliases([each.schema for each in tools])
    for message in messages:
        calls = (replace(each, arguments=with_keys_renamed(each.arguments, aliases)) for each in message.calls)
        yield replace(message, calls=tuple(calls))


def _with_short_descriptions(request: ModelRequest, longest: int) -> ModelRequest:
    """The whole of a longer description moves to the system message, so the model loses none of it."""
    moved = [f"{each.name}: {each.description}" for each in request.tools if len(each.description) > longest]
    first, *rest = request.messages
    return replace(
        request,
        messages=[replace(first, text="\n\n".join([first.text, *moved])), *rest],
        tools=[replace(each, description=each.description[:longest]) for each in request.tools],
    )


def _with_calls_written(messages: Sequence[ChatMessage], syntax: CallSyntax) -> Iterator[ChatMessage]:
    for message in messages:
        added = syntax.instruction if message.role == "system" else ""
        if message.calls:
            calls = ({"name": wire_name(each.name), "arguments": as_data(each.arguments)} for each in message.calls)
            written = syntax.between.join(json.dumps(each, ensure_ascii=False) for each in calls)
            added = syntax.opening + written + syntax.closing
        yield replace(message, text=f"{message.text}\n{added}".strip()) if added else message
