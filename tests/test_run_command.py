import io
import json
import sys
from pathlib import Path

import pytest
from support import call, finish

from zteam.cli import main, targets

APP = """
from zteam import LLM, BaseAgent, action

@action
def stock(item: str) -> int:
    print("tools may print")
    return 12

clerk = BaseAgent("clerk", "You look up stock.", LLM(model_name="mock"), [stock])
number = 3

def build():
    return clerk

def broken():
    return {}["nope"]
"""
SCRIPT = [call("stock", item="茶壶"), finish("有 12 个")]


@pytest.fixture(autouse=True)
def app(server, monkeypatch):
    Path("app.py").write_text(APP, encoding="utf-8")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setattr(sys, "path", list(sys.path))
    server.replies = list(SCRIPT)
    yield
    targets._run_file.cache_clear()


def typed(monkeypatch, data):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data), encoding="utf-8"))


@pytest.mark.parametrize("arguments", [["app.py:clerk", "多少？"], ["app.py:build", "--max-calls", "5", "多少？"]])
def test_only_the_answer_goes_to_standard_output(arguments, capsys):
    assert main(["run", *arguments]) == 0
    out, err = capsys.readouterr()
    assert out == "有 12 个\n"
    assert "tools may print" in err and "clerk calls" in err


def test_a_recording_replays_with_no_server(server, capsys):
    main(["run", "app.py:clerk", "go", "--record", "run.jsonl", "--json"])
    recorded = json.loads(capsys.readouterr().out)
    assert main(["run", "app.py:clerk", "go", "--replay", "run.jsonl", "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == recorded
    assert (recorded["answer"], recorded["usage"]["model_calls"], len(server.requests)) == ("有 12 个", 2, 2)


def test_a_fork_goes_live_at_its_step(server, capsys):
    main(["run", "app.py:clerk", "go", "--record", "old.jsonl"])
    server.replies = [finish("a dozen")]
    capsys.readouterr()
    assert main(["run", "app.py:clerk", "go", "--replay", "old.jsonl", "--fork-at", "2", "--record", "new.jsonl"]) == 0
    out, err = capsys.readouterr()
    assert (out, len(server.requests), "tools may print" in err) == ("a dozen\n", 3, False)


def test_the_task_may_come_from_a_file_saved_on_windows(server, monkeypatch):
    typed(monkeypatch, "\ufeff第一行\r\nsecond\r\n".encode())
    assert main(["run", "app.py:clerk"]) == 0
    assert server.requests[0]["messages"][1]["content"] == "Task: 第一行\nsecond"


def test_a_limit_is_no_answer(capsys):
    assert main(["run", "app.py:clerk", "go", "--max-calls", "1"]) == 1
    out, err = capsys.readouterr()
    assert out == "" and "budget_model_calls" in err


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        (["app.py:nobody", "go"], "Its agents are: clerk"),
        (["app.py:number", "go"], "gives a int"),
        (["app.py:broken", "go"], "app.py, line 16, failed with KeyError"),
        (["app.py", "go"], "such as app.py:agent"),
        (["gone.py:clerk", "go", "--record", "run.jsonl"], "no file gone.py"),
        (["app.py:clerk", "go", "--record", "app.py"], "not a cassette"),
        (["app.py:clerk", " "], "no task"),
        (["app.py:clerk", "go", "--replay", "gone.jsonl"], "no cassette"),
        (["app.py:clerk", "go", "--fork-at", "1"], "all three"),
        (["app.py:clerk", "go", "--max-steps", "-1"], "not negative"),
    ],
)
def test_a_mistake_gets_one_line(arguments, told, capsys):
    assert main(["run", *arguments]) == 1
    out, err = capsys.readouterr()
    assert out == "" and told in err and err.count("\n") == 1
    assert not list(Path().glob("*.jsonl*"))


def test_a_chat_remembers_until_told_to_start_afresh(server, monkeypatch, capsys):
    server.replies = [finish("Hello, Mei."), (400, {}), finish("Mei."), finish("No idea.")]
    typed(monkeypatch, b"I am Mei.\n\nThis one fails.\nWho am I?\n/new\nWho am I?\nexit\nnever sent\n")
    assert main(["chat", "app.py:clerk"]) == 0
    assert capsys.readouterr().out == "Hello, Mei.\nMei.\nNo idea.\n"
    assert ["Hello, Mei." in str(each) for each in server.requests] == [False, True, True, False]
