"""LangChain's own tools, as actions."""

import asyncio
import os
import subprocess
import sys
from dataclasses import dataclass
from datetime import date
from typing import Annotated

import pytest
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import (
    BaseTool,
    InjectedToolArg,
    InjectedToolCallId,
    StructuredTool,
    Tool,
    ToolException,
    tool,
)
from langsmith import tracing_context
from langsmith.utils import tracing_is_enabled
from pydantic import AfterValidator, BaseModel, Field, model_validator, v1
from support import agent, call, finish, last_observation

from zteam import ConfigError, Context, Seen, Session, action, cassette
from zteam.actions import Python


@pytest.fixture(autouse=True)
def no_telemetry(monkeypatch):
    """Whatever the developer's own settings say."""
    for name in [name for name in os.environ if name.startswith(("LANGCHAIN_", "LANGSMITH_"))]:
        monkeypatch.delenv(name)
    with tracing_context(enabled=False):
        yield


@dataclass
class User:
    user_id: str


def ran(given, /, context=None, **params):
    """The observation, and the first prompt."""
    name = getattr(given, "action_name", None) or given.name
    worker = agent(call(name, **params), finish("ok"), actions=[given])
    worker.run("Go.", context=context)
    return last_observation(worker).removeprefix("Observation: ").partition("\n")[0], worker.llm.prompts[0]


@tool(parse_docstring=True)
def shift(day: date, days: int = 1) -> str:
    """Move a date.

    Args:
        day: Where to start.
        days: How far.
    """
    return str(date.fromordinal(day.toordinal() + days))


def test_a_function_tool_is_shown_validated_and_run():
    seen, prompt = ran(shift, day="2026-03-01", days="2")
    assert seen == "2026-03-03"
    assert '- shift[{"day": <date as YYYY-MM-DD: Where to start>, "days": <optional integer: How far>}] Move' in prompt
    assert ran(shift, day="soon")[0].startswith("Error: shift was not run: day cannot be soon")


def test_nothing_is_traced_and_zteam_imports_no_langchain():
    @tool
    def traced() -> bool:
        """Say whether tracing is on."""
        return bool(tracing_is_enabled())

    assert ran(traced)[0] == "false"
    program = "import sys, zteam; sys.exit(any(name.startswith(('langchain', 'langsmith')) for name in sys.modules))"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


class Counting(BaseTool):
    name: str = "count"
    description: str = "Count on."
    total: int = 0

    def _run(self, by: int, run_manager=None) -> int:
        self.total += by
        return self.total

    async def _arun(self, by: int) -> int:
        raise NotImplementedError


class AsyncOnly(BaseTool):
    name: str = "later"
    description: str = "Answer later."

    def _run(self, text: str) -> str:
        raise NotImplementedError

    async def _arun(self, text: str) -> str:
        await asyncio.sleep(0)
        return text.upper()


def test_subclasses_async_tools_and_single_input_tools():
    @tool
    async def shout(text: str, config: RunnableConfig) -> str:
        """Shout."""
        return text.upper()

    counting = Counting()
    assert (ran(counting, by="2")[0], counting.total) == ("2", 2)
    assert ran(AsyncOnly(), text="a")[0] == ran(shout, text="a")[0] == "A"
    assert ran(Tool("upper", lambda text: text.upper(), "Shout."), tool_input="a")[0] == "A"
    assert '"config"' not in ran(shout, text="a")[1] and "run_manager" not in ran(counting, by=1)[1]


def test_json_schemas_and_old_models():
    class Old(v1.BaseModel):
        size: int

    schema = {"type": "object", "properties": {"size": {"type": "integer"}, "type": {"type": "string"}}}
    for args_schema in (schema | {"required": ["size"]}, Old):
        sized = StructuredTool.from_function(lambda **given: given, None, "sized", "Size it.", args_schema=args_schema)
        assert ran(sized, size="3")[0] == '{"size": 3}' and '"size" is missing' in ran(sized)[0]
    sized = StructuredTool.from_function(lambda **given: given, None, "sized", "Size it.", args_schema=schema)
    assert ran(sized, size=None, type="tool_call")[0] == '{"type": "tool_call"}'


def test_validators_apply_once_and_a_refusal_is_no_change():
    class Payment(BaseModel):
        cents: Annotated[int, AfterValidator(lambda dollars: dollars * 100)] = Field(alias="dollars", gt=0)
        tags: list[str] = Field(default_factory=list)

        @model_validator(mode="after")
        def small(self):
            if self.cents > 1000:
                raise ValueError("too much")
            return self

    pay = StructuredTool.from_function(lambda cents, tags: [cents, tags], None, "pay", "Pay.", args_schema=Payment)
    assert ran(pay, dollars=5, tags=None)[0] == "[500, []]"
    result = agent(call("pay", dollars=50), finish("no"), actions=[action(pay, changes=True, confirm=False)]).run("Go.")
    assert result.changes[0].status == "failed" and "too much" in result.changes[0].result


def test_injected_arguments_come_from_the_context_and_never_from_the_model():
    @tool
    def whose(
        item: str,
        user_id: Annotated[str, InjectedToolArg],
        call_id: Annotated[str, InjectedToolCallId],
        shop: Annotated[str, InjectedToolArg] = "main",
    ) -> str:
        """Say whose it is."""
        return f"{item} {user_id} {shop} {len(call_id)}"

    for context in (User("u1"), {"user_id": "u1"}):
        seen, prompt = ran(whose, context, item="lamp", user_id="u2", shop="other")
        assert seen == "lamp u1 main 32" and '- whose[{"item": <string>}]' in prompt
    with pytest.raises(ConfigError, match="injected argument user_id"):
        ran(whose, item="lamp", user_id="u2")


def test_context_and_seen_work_there_too():
    @tool
    def order(id: Annotated[str, Seen], user: Context[User]) -> str:
        """Show an order."""
        return f"{id} of {user.user_id}"

    seen, prompt = ran(order, User("u1"), id="Go")
    assert seen == "Go of u1" and '- order[{"id": <string>}]' in prompt
    assert "Do not guess" in ran(order, User("u1"), id="A17")[0]


@pytest.mark.parametrize(("handler", "said"), [(False, "sold out"), (True, "sold out"), ("Try later.", "Try later.")])
def test_a_tool_exception_is_a_failure_even_when_handled(handler, said):
    def buy() -> str:
        raise ToolException("sold out")

    buying = action(StructuredTool.from_function(buy, description="Buy.", handle_tool_error=handler), changes=True)
    (change,) = agent(call("buy"), finish("no"), actions=[buying]).run("Go.", confirm=False).changes
    assert (change.status, change.result) == ("unknown", f"Error: buy failed with ToolError: {said}")


@pytest.mark.parametrize("handles_errors", [False, True])
def test_content_reaches_the_model_and_code_without_its_artifact(handles_errors):
    @tool(response_format="content_and_artifact")
    def rows() -> tuple[list[dict[str, int]], object]:
        """List the rows."""
        return [{"n": 1}, {"n": 2}], object()

    rows.handle_tool_error = handles_errors
    assert ran(rows)[0] == '[{"n": 1}, {"n": 2}]'
    assert Python(tools=[rows])("sum(row['n'] for row in rows())") == "3"


def test_a_declared_change_waits_for_a_yes_and_replays():
    def talk(counting):
        worker = agent(call("add_on", by=3), finish("Done."), actions=[action(counting, name="add_on", changes=True)])
        chat = Session("chat", "chats.sqlite")
        assert worker.run("Add 3.", session=chat).stop_reason == "waiting" and counting.total == 0
        return [(each.status, each.result) for each in worker.run("yes", session=chat).changes], counting.total

    with cassette("run.jsonl", mode="record"):
        assert talk(Counting()) == ([("done", 3)], 3)
    with cassette("run.jsonl", mode="replay"):
        assert talk(Counting()) == ([("done", 3)], 0)


def test_a_lone_tool_or_its_class_is_refused():
    with pytest.raises(ConfigError, match="actions is a list"):
        agent(actions=shift)
    with pytest.raises(ConfigError, match="Counting is a class"):
        agent(actions=[Counting])
