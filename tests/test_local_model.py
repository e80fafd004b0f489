"""`LLM.local`, with a mock in the engine's place. `.ci/run` tries the real one."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest
from engines import calls, stop_engines
from huggingface_hub import constants
from support import QUIET, ROOT, add

from zteam import LLM, BaseAgent, Budget, ConfigError, cassette, events
from zteam.cli import main
from zteam.commons.hub import read_hub_settings
from zteam.llm.local.lark import as_lark
from zteam.protocol.grammar import reply_grammar


@pytest.fixture(autouse=True)
def model(monkeypatch, tmp_path):
    shutil.copy(ROOT / "tests/mock_engine.py", "mistralrs.py")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HOME", str(tmp_path / "hf"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    Path("tiny").mkdir()
    Path("tiny/model.safetensors").write_text("weights")
    yield
    stop_engines()


def worker(llm):
    return BaseAgent("worker", "You work.", llm, [add], logger=QUIET)


def test_it_loads_once_at_the_first_live_call_and_quantises_once():
    agents = [worker(LLM.local("tiny")) for _ in range(4)]
    assert not Path("calls.jsonl").exists()
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda each: each.run("Hi."), agents))
    assert {(each.answer, each.usage.tokens) for each in results} == {("Hello.", 15)}
    stop_engines()
    agents[0].run("Hi.")
    assert [next(reversed(each)) for each in calls() if "model_id" in each] == ["write_uqff", "from_uqff", "from_uqff"]
    assert (calls()[-1]["grammar_type"], calls()[-1]["enable_thinking"]) == ("lark", False)


def test_it_streams_stops_at_a_budget_and_replays_without_weights():
    agent = worker(LLM.local("tiny"))
    assert len([each for each in agent.stream("Hi.") if isinstance(each, events.Token)]) == 2
    assert agent.run("Stall.", budget=Budget(seconds=0.3)).stop_reason == "budget_seconds"
    with cassette("run.jsonl", "record"):
        result = agent.run("Hi.")
    stop_engines()
    shutil.rmtree("tiny")
    with cassette("run.jsonl"):
        assert worker(LLM.local("tiny")).run("Hi.") == result


def test_a_first_start_that_was_killed_leaves_nothing_broken():
    Path("too-large").touch()
    with pytest.raises(ConfigError, match="lack of memory"):
        LLM.local("tiny").run("Hi.")
    Path("too-large").unlink()
    assert worker(LLM.local("tiny"))("Hi.") == "Hello."


def test_a_flag_or_a_setting_makes_a_plain_llm_local_and_nothing_else_does(capsys):
    Path("app.py").write_text("from zteam import *\nagent = BaseAgent('a', 'r', LLM())")
    Path("m.gguf").write_text("weights")
    assert main(["run", "app.py:agent", "Hi.", "--local-model", "m.gguf"]) == 0
    assert capsys.readouterr().out == "Hello.\n" and calls()[0]["quantized_filename"] == "m.gguf"
    with pytest.raises(ConfigError, match="--local"):
        LLM().run("Hi.")
    Path(".env").write_text("ZTEAM_LOCAL_MODEL=default")
    assert repr(LLM()) == "LLM.local('HuggingFaceTB/SmolLM3-3B')"
    assert LLM(base_url="http://127.0.0.1:1/v1").base_url


@pytest.mark.parametrize(
    ("name", "lacks", "told"),
    [
        ("gone.gguf", "", "no file or folder"),
        ("mistralrs.py", "", "neither a .gguf"),
        ("publisher/name", "", "HF_HUB_OFFLINE"),
        ("tiny", "memory", "of memory"),
        ("tiny", "disk", "of disk"),
        ("tiny", "engine", r"zteam\[local\]"),
    ],
)
def test_each_failure_is_one_sentence(monkeypatch, name, lacks, told):
    patches = {
        "memory": ("zteam.llm.local.weights._WORKING_BYTES", 2**60),
        "disk": ("shutil.disk_usage", lambda _: SimpleNamespace(free=0)),
        "engine": ("zteam.llm.local.transport.find_spec", lambda _: None),
    }
    if lacks:
        monkeypatch.setattr(*patches[lacks])
    with pytest.raises(ConfigError, match=told) as caught:
        LLM.local(name).run("Hi.")
    assert "\n" not in str(caught.value)


def test_no_terminal_of_the_grammar_recurs():
    rules = dict(line.split(": ", 1) for line in as_lark(reply_grammar([add])).splitlines())

    def depth(name):
        return 1 + max((depths[each] for each in rules[name].split() if each in rules), default=0)

    depths = {}
    while ready := [
        name
        for name in rules
        if name not in depths and all(each in depths or each not in rules for each in rules[name].split())
    ]:
        depths |= {name: depth(name) for name in ready}
    assert depths.keys() == rules.keys()


def test_the_hubs_settings_may_stand_in_dotenv_and_no_token_follows_them(monkeypatch):
    monkeypatch.setattr("os.environ", {"HF_HOME": "exported"})
    Path(".env").write_text("HF_ENDPOINT=http://127.0.0.1:1\nHF_HOME=other")
    read_hub_settings()
    assert os.environ == {
        "HF_HOME": "exported",
        "HF_ENDPOINT": "http://127.0.0.1:1",
        "HF_HUB_DISABLE_IMPLICIT_TOKEN": "1",
    }
