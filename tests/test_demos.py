"""These replay recordings of a real model."""

import runpy
import subprocess
import sys
from pathlib import Path

import pytest
import vcr
from support import ROOT, ScriptedModel, call, finish, undeclared_tools

from zteam import LLM, Session, cassette
from zteam.cli import main
from zteam.testing import replay

MUST_SHOW = runpy.run_path(str(ROOT / "fixtures/record.py"))["MUST_SHOW"]


def example(name):
    return runpy.run_path(str(ROOT / f"examples/{name}.py"))


@pytest.mark.parametrize("name", MUST_SHOW)
def test_each_recording_shows_what_its_demo_is_for(name):
    demo = example(name)
    with cassette(ROOT / f"fixtures/demos/{name}.jsonl"):
        result = demo["build"]().run(demo["TASK"])
    assert result.completed and undeclared_tools([demo["build"]()]) == []
    assert result.stop_reason != "fallback"
    assert MUST_SHOW[name](result)


def test_the_command_says_that_it_replays_and_prints_only_the_answer_on_standard_output():
    done = subprocess.run([sys.executable, "-m", "zteam", "demo", "search"], capture_output=True, encoding="utf-8")
    assert done.returncode == 0
    assert "replay of a real run of SmolLM3-3B" in done.stderr
    assert "Document_Search" in done.stderr
    assert "1975" in done.stdout
    assert "Document_Search[" not in done.stdout


def test_live_uses_the_configured_server(server, capsys):
    server.replies = [finish("from the mock")]
    Path(".env").write_text(f"OPENAI_BASE_URL={server.url}\nOPENAI_MODEL=m")
    assert main(["demo", "search", "--live", "--task", "Why?"]) == 0
    assert capsys.readouterr().out == "from the mock\n"
    server.replies = ["no action here"]
    assert main(["demo", "--live"]) == 1
    assert capsys.readouterr().out == ""


def test_live_without_a_server_says_what_to_set(capsys):
    assert main(["demo", "--live"]) == 1
    assert "OPENAI_BASE_URL=" in capsys.readouterr().err.splitlines()[-1]


def test_the_philosophers_through_the_real_client_and_the_recorded_wire():
    demo = example("philosophers")
    wire = ROOT / "fixtures/wire/philosophers.yaml"
    with vcr.use_cassette(str(wire), record_mode="none", match_on=["method", "path", "body"]) as played:
        live = demo["Symposium"](LLM(base_url="http://127.0.0.1:8080/v1", max_retries=0)).run(demo["TASK"])
        assert played.all_played
    with cassette(ROOT / "fixtures/demos/philosophers.jsonl"):
        assert demo["build"]().run(demo["TASK"]) == live


def test_the_coders_replay_produces_the_picture():
    assert main(["demo", "coder"]) == 0
    assert Path("zteam-demo/plot.png").read_bytes().startswith(b"\x89PNG")


def test_the_memory_example_keeps_each_users_notes_across_sessions():
    assistant = runpy.run_path(str(ROOT / "examples/memory.py"))["assistant"]()
    assistant.llm = ScriptedModel(call("remember", fact="Likes tea."), finish("Noted."), repeat=True)
    for user, day in [("u1", "monday"), ("u1", "friday"), ("u2", "friday")]:
        assistant.run("Hello.", context=user, session=Session(f"{user}/{day}"))
    assert ["- Likes tea." in each for each in assistant.llm.prompts] == [False, False, True, False]


def test_the_assistants_served_turns_replay_with_its_shop_down():
    triage = runpy.run_path(str(ROOT / "examples/assistant/desk.py"))["triage"]()
    asked, cancelled, billed = (replay(triage, each) for each in sorted((ROOT / "fixtures/assistant").iterdir()))
    assert [each.name for each in asked.request.calls] == ["cancel_order"]
    assert ([each.status for each in cancelled.changes], cancelled.messages[-1].source) == (["done"], "orders")
    assert ("35" in billed.answer, billed.messages[-1].source) == (True, "billing")
