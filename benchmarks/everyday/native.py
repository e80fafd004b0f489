"""The baseline: a plain loop of native tool calling on the openai SDK, with the same roles, tools and limits."""

import ast
import inspect
import json
import re
from collections.abc import Callable
from contextlib import suppress
from itertools import product
from typing import Any

import openai
from docstring_parser import parse
from pydantic import TypeAdapter, ValidationError, validate_call

from .bench import MAX_STEPS, MAX_TOKENS
from .spec import PlainAgent

_REPLY_TOKENS = 1024  # zteam's default
_CALL_START = re.compile(r"""\{\s*["'](?:name|arguments)["']""")
_BEFORE_CALLS = re.compile(r"(?:<\|?tool_call\|?>|```(?:json)?|[\s\[])*$")
# These chat templates leave `tool_calls` out of the history, so the model would see results without its calls.
_DROPS_CALLS = re.compile("smollm|granite-3", re.I)
# Granite 3's template leaves out its own instruction when it is given a system message.
_GRANITE_RULE = (
    "When a tool is required to answer the user's query, respond only with <|tool_call|> followed by a JSON list of "
    "tools used."
)


class Stopped(Exception):
    """Its text is the stop reason."""


class NativeRun:
    """One task. It has a name and a role, so `evaluate` takes it as an agent."""

    def __init__(
        self, spec: PlainAgent, client: openai.OpenAI, model: str, extra_body: dict[str, Any] | None = None
    ) -> None:
        self.name, self.role = spec.name, spec.role
        self.spec, self.client, self.model, self.extra_body = spec, client, model, extra_body
        self.model_calls = self.tokens = 0
        self.stop_reason = ""
        self.error: openai.APIError | None = None
        self.transcripts: list[list[Any]] = []
        self._is_granite = "granite-3" in model.lower()

    def __call__(self, task: Any, /) -> str | None:
        try:
            return self._solve(self.spec, task.instruction)
        except Stopped as stop:
            self.stop_reason = str(stop)
        except openai.APIError as error:
            self.error = error
        return None

    def _solve(self, spec: PlainAgent, task: str) -> str:
        tools = spec.tools | {member.name: self._as_tool(member) for member in spec.members}
        role = f"{spec.role}\n{_GRANITE_RULE}" if self._is_granite else spec.role
        messages: list[Any] = [{"role": "system", "content": role}, {"role": "user", "content": task}]
        self.transcripts.append(messages)
        made: list[tuple[str, Any]] = []
        for _ in range(MAX_STEPS):
            message = self._ask(messages, [_schema(name, tool) for name, tool in tools.items()])
            text = (message.content or "").rpartition("</think>")[2].strip()
            lifted = [(each.function.name, _read(each.function.arguments)) for each in message.tool_calls or ()]
            prose, calls = (text, lifted) if lifted else split_calls(text)
            # A small model tends to give its answer, and then its last call again.
            if not calls or (prose and all(each in made for each in calls)):
                messages.append({"role": "assistant", "content": text})
                return prose
            made += calls
            results = [_result(tools, *each) for each in calls]
            if lifted and not _DROPS_CALLS.search(self.model):
                messages.append(message.model_dump(exclude_none=True))
                for each, result in zip(message.tool_calls, results, strict=True):
                    messages.append({"role": "tool", "tool_call_id": each.id, "content": result})
            else:
                messages.append({"role": "assistant", "content": f"{prose}\n{self._written(calls)}".strip()})
                messages.append({"role": "tool", "content": "\n".join(results)})
        raise Stopped("max_steps")

    def _ask(self, messages: list[Any], tools: list[Any]) -> Any:
        if self.tokens >= MAX_TOKENS:
            raise Stopped("max_tokens")
        reply = self.client.chat.completions.create(
            model=self.model,
            messages=messages,
            tools=tools,
            temperature=0,
            max_tokens=_REPLY_TOKENS,
            extra_body=self.extra_body,
        )
        self.model_calls += 1
        self.tokens += reply.usage.prompt_tokens + reply.usage.completion_tokens if reply.usage else 0
        return reply.choices[0].message

    def _as_tool(self, member: PlainAgent) -> Callable[..., Any]:
        def ask(task: str) -> str:
            try:
                return self._solve(member, task)
            except Stopped as stop:
                return f"{member.name} did not finish: {stop}"

        ask.__doc__ = f"Ask the team member whose role is: {member.role}\n\nArgs:\n    task: a question or a request"
        return ask

    def _written(self, calls: list[tuple[str, Any]]) -> str:
        each = [json.dumps({"name": name, "arguments": arguments}, ensure_ascii=False) for name, arguments in calls]
        if self._is_granite:
            return f"<|tool_call|>[{', '.join(each)}]"
        return "\n".join(f"<tool_call>\n{call}\n</tool_call>" for call in each)


def split_calls(text: str) -> tuple[str, list[tuple[str, Any]]]:
    """The prose, and the calls that a server left in the text. Markers are optional, as servers may strip them."""
    prose, done = text, 0
    calls: list[tuple[str, Any]] = []
    for start in _CALL_START.finditer(text):
        call, length = _object_at(text[start.start() :])
        if start.start() >= done and "name" in call and ("arguments" in call or len(call) == 1):
            prose = prose if calls else _BEFORE_CALLS.sub("", text[: start.start()])
            calls.append((str(call["name"]), _read(call.get("arguments") or {})))
            done = start.start() + length
    return prose, calls


def _object_at(text: str) -> tuple[dict[str, Any], int]:
    """The model writes JSON, or a Python dict."""
    for end, read in product(re.finditer("}", text), (json.loads, ast.literal_eval)):
        with suppress(ValueError, SyntaxError, TypeError):
            if isinstance(found := read(text[: end.end()]), dict):
                return json.loads(json.dumps(found)), end.end()
    return {}, 0


def _read(arguments: Any) -> Any:
    with suppress(ValueError, TypeError):
        return json.loads(arguments or "{}")
    return arguments


def _schema(name: str, tool: Callable[..., Any]) -> dict[str, Any]:
    doc, parameters = parse(inspect.getdoc(tool) or ""), inspect.signature(tool).parameters
    properties = {key: TypeAdapter(each.annotation).json_schema() for key, each in parameters.items()}
    for each in doc.params:
        properties[each.arg_name]["description"] = each.description
    required = [key for key, each in parameters.items() if each.default is each.empty]
    schema = {"type": "object", "properties": properties, "required": required}
    description = (doc.description or "").strip()
    return {"type": "function", "function": {"name": name, "description": description, "parameters": schema}}


def _result(tools: dict[str, Callable[..., Any]], name: str, arguments: Any) -> str:
    if name not in tools:
        return f"Error: there is no tool {name}"
    try:
        result = validate_call(config={"coerce_numbers_to_str": True})(tools[name])(**arguments)
    except openai.APIError:
        raise
    except ValidationError as error:
        return "Error: " + "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    return result if isinstance(result, str) else json.dumps(result, ensure_ascii=False, default=str)
