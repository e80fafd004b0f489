"""zteam and its peers, each given the same model, temperature, tools and number of model calls."""

import ast
import inspect
import json
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import product
from types import GenericAlias
from typing import Annotated, Any, Literal

import openai
from public_sets import Problem, Tool

from zteam import LLM, BaseAgent, action
from zteam.logging import BaseAgentLogger

MAX_CALLS = 8
_PYTHON_TYPES = {"string": str, "integer": int, "number": float, "boolean": bool, "object": dict}

# From a problem, and a client that counts its own use, to the answer.
System = Callable[[Problem, openai.OpenAI, str], str]


def zteam_agent(problem: Problem, llm: LLM) -> BaseAgent:
    return BaseAgent("agent", problem.role, llm, map(_as_action, problem.tools), logger=BaseAgentLogger())


def _as_action(tool: Tool) -> Any:
    def function(**arguments: Any) -> str:
        return tool.work(**arguments)

    vars(function)["__signature__"] = inspect.Signature(
        [
            inspect.Parameter(
                name,
                inspect.Parameter.KEYWORD_ONLY,
                annotation=Annotated[_hint(schema), schema.get("description", "")],
                default=inspect.Parameter.empty if name in tool.parameters.get("required", ()) else None,
            )
            for name, schema in tool.parameters["properties"].items()
        ]
    )
    return action(function, name=tool.name, description=tool.description)


def _hint(schema: dict[str, Any]) -> Any:
    if schema["type"] == "array":
        return GenericAlias(list, _hint(schema["items"])) if "items" in schema else list
    return Literal[tuple(schema["enum"])] if "enum" in schema else _PYTHON_TYPES[schema["type"]]


def native(problem: Problem, client: openai.OpenAI, model: str) -> str:
    """The server's own tool calling. llama.cpp leaves this model's calls in the text, so they are read from there."""
    tools = {each.name: each for each in problem.tools}
    offered: Any = [
        {
            "type": "function",
            "function": {"name": each.name, "description": each.description, "parameters": each.parameters},
        }
        for each in problem.tools
    ]
    messages: Any = [{"role": "system", "content": problem.role}, {"role": "user", "content": problem.task.text}]
    made: list[tuple[str, Any]] = []
    while True:
        message = client.chat.completions.create(model=model, messages=messages, tools=offered).choices[0].message
        text = with_calls_as_text(message)
        calls = calls_in(text)
        if not calls:
            return text
        if all(each in made for each in calls):  # it tends to give its answer, and then its last call again
            return text[: text.index("{")].removesuffix("<tool_call>")
        made += calls
        results = [_result(tools, *each) for each in calls]
        messages += [{"role": "assistant", "content": text}, {"role": "tool", "content": "\n".join(results)}]


def with_calls_as_text(message: Any) -> str:
    lifted = [
        {"name": each.function.name, "arguments": json.loads(each.function.arguments)}
        for each in message.tool_calls or ()
    ]
    return (message.content or "") + "".join(f"<tool_call>{json.dumps(each)}</tool_call>" for each in lifted)


def calls_in(text: str) -> list[tuple[str, Any]]:
    calls = []
    for start in re.finditer(r"""\{\s*["']name["']""", text):
        if "arguments" in (call := _object_at(text[start.start() :])):
            calls.append((call["name"], call["arguments"]))
    return calls


def _object_at(text: str) -> Any:
    """The model writes JSON, or a Python dict."""
    for end, read in product(re.finditer("}", text), (json.loads, ast.literal_eval)):
        with suppress(ValueError, SyntaxError, TypeError):
            return read(text[: end.end()])
    return {}


def _result(tools: dict[str, Tool], name: str, arguments: Any) -> str:
    try:
        return tools[name].work(**arguments)
    except Exception as error:
        return f"Error: {error!r}"


def zigent(problem: Problem, client: openai.OpenAI, model: str) -> str:
    """Zigent 0.0.4, with what its tutorial's two patches do: a leading newline, and a space after "Action:"."""
    from zigent.actions import BaseAction
    from zigent.agents import BaseAgent as ZigentAgent
    from zigent.commons import TaskPackage
    from zigent.llm.agent_llms import LLM as ZigentLLM
    from zigent.logging.base import BaseAgentLogger as Silent

    class Patched(ZigentLLM):  # type: ignore[misc]
        def run(self, prompt: str) -> str:
            reply = re.sub(r"^\s*(Action:\s*)?", "", super().run(prompt))
            return reply + "]" * (reply.count("[") > reply.count("]"))  # which a stop word took

    def as_action(tool: Tool) -> Any:
        required = tool.parameters.get("required", ())
        docs = {name: _in_words(each, name in required) for name, each in tool.parameters["properties"].items()}
        kind = type(tool.name, (BaseAction,), {"__call__": lambda self, **arguments: tool.work(**arguments)})
        return kind(tool.name, tool.description, docs)

    llm = Patched("unused", str(client.base_url), model)
    llm.client = client
    # Zigent reads only the first line of a reply, and the model would write on for minutes.
    completions = client.chat.completions
    vars(completions)["create"] = partial(completions.create, stop=["]\n", ".\n"])
    agent = ZigentAgent("agent", problem.role, llm, [as_action(each) for each in problem.tools], logger=Silent())
    return str(agent(TaskPackage(instruction=problem.task.text, task_id=problem.task.id)))


def _in_words(schema: dict[str, Any], required: bool = True) -> str:
    """A parameter as Zigent's users describe one. Shown its JSON Schema, the model passes that as the value."""
    kind = " or ".join(map(str, schema.get("enum", [schema["type"]])))
    if "items" in schema:
        kind += f" of {_in_words(schema['items'])}"
    fields = [f"{name} {_in_words(each)}" for name, each in schema.get("properties", {}).items()]
    return " ".join([f"({'' if required else 'optional '}{kind})", schema.get("description", ""), *fields]).strip()


def smolagents(problem: Problem, client: openai.OpenAI, model: str) -> str:
    """Its default agent, which writes Python. That runs in smolagents' own interpreter, which is not a sandbox."""
    from smolagents import CodeAgent, LogLevel, OpenAIModel
    from smolagents import Tool as SmolTool

    def as_tool(tool: Tool) -> Any:
        required, names = tool.parameters.get("required", ()), list(tool.parameters["properties"])
        inputs = {
            name: {"type": each["type"], "description": each.get("description", ""), "nullable": name not in required}
            for name, each in tool.parameters["properties"].items()
        }
        members: dict[str, Any] = {
            "name": tool.name,
            "description": tool.description,
            "inputs": inputs,
            "output_type": "string",
        }
        members |= {
            "skip_forward_signature_validation": True,
            "forward": lambda self, *values, **named: tool.work(**dict(zip(names, values, strict=False)), **named),
        }
        return type(tool.name, (SmolTool,), members)()

    llm = OpenAIModel(model, api_base=str(client.base_url), api_key="unused")
    llm.client = client
    tools = [as_tool(each) for each in problem.tools]
    return str(CodeAgent(tools, llm, instructions=problem.role, verbosity_level=LogLevel.OFF).run(problem.task.text))


PEERS: dict[str, System] = {"native": native, "zigent": zigent, "smolagents": smolagents}
