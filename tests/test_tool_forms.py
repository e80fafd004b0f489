"""Tools as people write them, and MCP servers as they come."""

import asyncio
import copy
import math
import pickle
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from released_tools import SCHEMAS, Locker, mcp_server, read_note, ship
from support import LLAMA, QUIET, ROOT, add, agent, call, finish, served

from zteam import LLM, BaseAgent, ConfigError, ToolError, action, cassette, events, parse_actions
from zteam.actions import DocumentSearch, MCPServer


def observed(tool, **params):
    worker = agent(call(tool.action_name, **params), finish("x"), actions=[tool])
    *seen, result = worker.stream("Go.")
    assert result.completed
    return next(each.observation for each in seen if isinstance(each, events.Observed))


def test_what_a_partial_binds_is_neither_shown_nor_replaced():
    tool = action(partial(read_note, owner="guest"))
    assert observed(tool, title="a", owner="admin") == "a of guest"
    (worker := agent(finish("x"), actions=[tool])).run("Go.")
    assert "owner" not in worker.llm.prompts[0] and '"number": integer' in worker.llm.prompts[0]


def test_json_as_text_is_decoded_only_where_text_would_not_do():
    assert observed(action(ship), route='{"via": "locker", "number": 4}') == "locker"
    assert observed(action(read_note), title="[1]", owner="{}") == "[1] of {}"


def numbers():
    yield from map(int, ["1", "n/a"])


async def rooms():
    for each in "AB":
        yield each


async def in_a_group():
    async with asyncio.TaskGroup() as group:
        group.create_task(asyncio.to_thread(int, "n/a"))


async def awaits_a_cancelled_task():
    (job := asyncio.create_task(asyncio.sleep(5))).cancel()
    await job


@pytest.mark.parametrize(
    ("function", "told"),
    [
        (numbers, "invalid literal"),
        (rooms, '["A", "B"]'),
        (in_a_group, "ValueError: invalid literal"),
        (awaits_a_cancelled_task, "was cancelled"),
        (lambda: math.factorial(2000), "failed with ValueError"),
        (lambda: iter(int, 1), "yields more than"),
        (lambda: {"name": "\udcb6.txt", "size": 1}, '"size": 1'),
    ],
)
def test_whatever_a_tool_does_is_an_observation_and_replays(function, told):
    tool = action(function, name="tool")
    assert told in observed(tool)
    for mode in ("record", "replay"):
        with cassette("run.jsonl", mode):
            assert told in observed(tool)


def test_a_call_drafted_in_gemmas_thought_does_not_run():
    reply = f"<|channel>thought\n{call('add', a=1, b=1)}\nNo.\n<channel|>{call('add', a=2, b=2)}"
    assert [each.params for each in parse_actions(reply, [add])] == [{"a": 2, "b": 2}]


class Till:
    def __init__(self, total):
        self.total = total

    @action
    def count(self) -> int:
        return self.total


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda each: pickle.loads(pickle.dumps(each))])
def test_an_agent_that_has_run_can_be_copied_and_pickled(server, clone):
    tools = [add, Till(77).count, DocumentSearch(ROOT / "examples/documents"), partial(read_note, owner="guest")]
    script = [call("count"), call("Document_Search", query="Huawei"), call("Finish", via="locker", number=1)]
    worker = BaseAgent("clerk", "You work.", served(server, *script), tools, logger=QUIET, output=Locker)
    first = worker.run("Go.")
    server.replies = script
    assert clone(worker).run("Go.") == first and "Observation: 77" in str(server.requests[-1])


def test_a_key_from_the_settings_stays_out_of_a_pickle(server):
    Path(".env").write_text(f"OPENAI_BASE_URL={server.url}\nOPENAI_API_KEY=sk-from-the-file-1")
    data = pickle.dumps(LLM())
    assert b"sk-from" not in data and pickle.loads(data).api_key == "sk-from-the-file-1"


def test_a_forked_process_runs_async_tools():
    program = """
import asyncio, os, signal
from zteam.runtime.awaiting import settled
settled(asyncio.sleep(0))
if not os.fork():
    signal.alarm(20)
    os._exit(settled(asyncio.sleep(0, 7)))
raise SystemExit(os.waitstatus_to_exitcode(os.wait()[1]))
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == 7


def test_any_input_schema_is_shown_and_reaches_its_server(server):
    schemas = SCHEMAS | {"open": {"properties": {"a": {"type": "array", "items": True}}, "additionalProperties": True}}
    with mcp_server(schemas) as mcp:
        tools = {each.action_name: each for each in mcp.actions()}
        assert observed(tools["either"], shelf="x") == 'Got {"shelf": "x"}'
        assert observed(tools["bare"], any=1) == 'Got {"any": 1}'
        assert observed(tools["open"], a="[1]", b=2) == 'Got {"a": [1], "b": 2}'
        BaseAgent("a", "r", served(server, finish("x"), models=LLAMA), [mcp], logger=QUIET).run("Go.")
    request = server.requests[0]
    assert request["messages"][0]["content"].count('"wing": string (Its letter)') == 2 and "wing" in request["grammar"]
    assert request["messages"][0]["content"].count("Be brief.") == 1


def test_only_the_named_tools_need_approval():
    with mcp_server(approve=["bare"], prefix="x_") as mcp:
        assert [each.action_name for each in mcp.actions() if each.needs_approval] == ["x_bare"]
    with mcp_server(approve=["bar"]) as mcp, pytest.raises(ConfigError, match="no tool bar"):
        mcp.actions()


def test_structured_results_pictures_and_resources_are_passed_on():
    with MCPServer([sys.executable, ROOT / "tests/mock_mcp_server.py"], resources=True) as mcp:
        tools = {each.action_name: each for each in mcp.actions()}
        assert tools["summary"]() == '2 rooms.\n{"rooms": ["Juniper", "Larch"]}'
        assert len(tools["photo"]().images) == 1
        assert "notes://hours" in tools["read_resource"].action_desc
        assert observed(tools["read_resource"], uri="notes://hours") == "Nine to five."


def test_a_refused_key_is_named(server):
    server.replies = [(401, {})]
    with pytest.raises(ToolError, match="HTTP 401"):
        MCPServer(server.url).actions()
