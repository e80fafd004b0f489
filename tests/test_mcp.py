import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, agent, call, eventually, finish, free_port, is_listening, last_observation, manager

from zteam import Budget, CassetteMismatch, ConfigError, ToolError, cassette
from zteam.actions import MCPServer

MOCK = [sys.executable, ROOT / "tests" / "mock_mcp_server.py"]
TIME = [sys.executable, "-m", "mcp_server_time", "--local-timezone", "UTC"]
CONVERT = call("convert_time", source_timezone="UTC", time="09:00", target_timezone="Asia/Shanghai")


def seen(server, reply):
    worker = agent(reply, finish("done"), actions=[server])
    worker("go")
    return last_observation(worker)


@pytest.mark.parametrize(
    ("options", "waits"), [({}, True), ({"read_only": ["repeat"]}, False), ({"confirm": False}, False)]
)
def test_a_tool_that_does_not_say_that_it_only_reads_waits_for_a_yes(options, waits):
    with MCPServer(MOCK, **options) as server:
        worker = agent(call("repeat", text="ab"), finish("done"), actions=[server])
        result = worker.run("Repeat ab.")
        assert bool(result.request) == waits
        assert result.completed or worker.run("yes", history=result).changes[0].result == "abab"


def test_a_published_server_is_recorded_and_replays_without_it():
    def shop(server, boss_says=(), worker_says=()):
        return manager(*boss_says, team=[agent(*worker_says, actions=[server]), agent(name="other")])

    with MCPServer(TIME) as server, cassette("run.jsonl", "record"):
        boss = shop(server, [call("worker", Task="convert"), finish("17:00")], [CONVERT, finish("17:00")])
        result = boss.run("go")
        assert "T17:00:00+08:00" in last_observation(boss.team[0])
        shown = next(line for line in boss.team[0].llm.prompts[0].split("\n") if line.startswith("- convert_time["))
        assert all(f'"{name}": <' in shown for name in ("source_timezone", "time", "target_timezone"))
    with cassette("run.jsonl"):
        assert shop(MCPServer(["no-such-program"])).run("go") == result
    with pytest.raises(CassetteMismatch, match="only"), cassette("run.jsonl"):
        shop(MCPServer(TIME, only=["get_current_time"])).run("go")


def test_a_server_that_never_answers_is_held_to_the_budget():
    silent = MCPServer([sys.executable, "-c", "import sys; sys.stdin.read()"])
    assert agent(actions=[silent]).run("go", budget=Budget(seconds=0.3)).stop_reason == "budget_seconds"


def test_errors_are_observations_and_a_crashed_server_is_started_again():
    with MCPServer(MOCK, prefix="my_", confirm=False) as server:
        assert '"text" is missing' in seen(server, call("my_repeat"))
        assert "Observation: [image: image/png]\n" in seen(server, call("my_picture"))
        assert "Error: my_who failed" in seen(server, call("my_who"))
        assert "Error: my_crash failed" in seen(server, call("my_crash"))
        assert "Observation: 好好好\n" in seen(server, call("my_repeat", text="好", times="3"))
        assert "Observation: 好好\n" in seen(server, call("my_repeat", text="好", times=None))


def test_http_sends_headers_that_never_reach_a_cassette():
    port, key = free_port(), "token-1234567890"
    with subprocess.Popen([*MOCK, str(port)]) as process:
        try:
            eventually(lambda: is_listening(port))
            url, headers = f"http://127.0.0.1:{port}/mcp", {"Authorization": f"Bearer {key}"}
            with (
                MCPServer(url, headers=headers, only=["who"], read_only=["who"]) as server,
                cassette("run.jsonl", "record"),
            ):
                assert "Bearer [hidden key]" in seen(server, call("who"))
                assert [each.action_name for each in server.actions()] == ["who"]
            assert key not in Path("run.jsonl").read_text()
            with MCPServer(url, approve=lambda question: "not today") as server:
                assert "not today" in seen(server, call("crash"))
            with MCPServer(url, only=["nope"]) as server, pytest.raises(ConfigError, match="It has: repeat"):
                server.actions()
        finally:
            process.kill()


@pytest.mark.parametrize("where", [["no-such-program"], [shutil.which("true") or "true"], "closed port"])
def test_a_server_that_cannot_be_reached_is_named(where):
    server = MCPServer(where if isinstance(where, list) else f"http://127.0.0.1:{free_port()}/mcp?key=hush")
    with pytest.raises(ToolError, match="Cannot connect to the MCP server") as caught:
        agent(actions=[server])("go")
    assert "hush" not in str(caught.value)


def test_a_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    monkeypatch.delitem(sys.modules, "zteam.actions.mcp.connection", raising=False)
    with pytest.raises(ConfigError, match=r'pip install "zteam\[mcp\]"'):
        MCPServer(MOCK).actions()
