import dataclasses
import datetime
import json
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import quote

import pytest
from support import QUIET, ROOT, ScriptedModel, add, agent, call, finish, manager

from zteam import (
    LLM,
    ABCAgent,
    AgentAct,
    BaseAgent,
    Budget,
    CassetteError,
    CassetteMismatch,
    LLMError,
    action,
    cassette,
)
from zteam.commons.replay_keys import PromptText
from zteam.prompts import BasePromptGen, wording

FILE = Path("run.jsonl")
SCRIPT = (call("add", a=1, b=2), call("add", a="x"), finish("三"))


def record(target, task="go", **options):
    with cassette(FILE, mode="record"):
        return target.run(task, **options)


def replay(target, task="go", mode="replay", **options):
    with cassette(FILE, mode=mode):
        return target.run(task, **options)


def test_a_replay_is_exact_and_runs_no_model_or_tool(server):
    ran = []

    def team(llm):
        def look(day: datetime.date):
            ran.append(day)
            return {"day": day, "note": llm.run("inside the tool")}

        def fail():
            raise KeyError("gone")

        return [BaseAgent("worker", "Works.", llm, [look, fail], logger=QUIET)]

    server.replies = [call("look", day="2026-01-02"), "注释", call("fail"), finish("seen")]
    live = LLM(base_url=server.url, model_name="m")
    recorded = record(manager(call("worker", Task="q"), finish("done"), team=team(live)))
    assert replay(manager(team=team(LLM()))) == recorded
    assert (len(ran), len(server.requests), recorded.usage.model_calls) == (1, 4, 6)
    assert "注释" in FILE.read_text(encoding="utf-8")


def with_example(worker):
    worker.add_example("new example", [(AgentAct(name="Finish", params={"response": "x"}), "")])
    return worker


@pytest.mark.parametrize(
    ("changed", "task", "shown"),
    [
        (lambda: agent(role="You rest.", actions=[add]), "go", ["-role: You work.", "+role: You rest."]),
        (lambda: agent(actions=[add]), "stay", ["-task: go", "+task: stay"]),
        (lambda: agent(actions=[action(add.__wrapped__, description="Sum.")]), "go", ["Add two integers.", "Sum."]),
        (lambda: with_example(agent(actions=[add])), "go", ["new example"]),
        (lambda: agent(actions=[add], constraint="Be brief."), "go", ["+constraint: Be brief."]),
    ],
)
def test_a_change_fails_with_the_agent_the_step_and_a_diff(changed, task, shown):
    record(agent(*SCRIPT, actions=[add]))
    with pytest.raises(CassetteMismatch) as raised:
        replay(changed(), task)
    assert all(part in str(raised.value) for part in ["agent 'worker', step 1", *shown])


def test_a_mismatch_passes_through_managers_and_through_code_that_swallows_it():
    class Careless(ABCAgent):
        def __call__(self, task):
            try:
                return self.inner(task.instruction)
            except Exception:
                return "whatever"

    member = Careless("member", "Helps.")
    member.inner = agent(finish("a"))
    record(manager(call("member", Task="q"), finish("b"), team=[member]))
    member.inner = agent(role="changed")
    with pytest.raises(CassetteMismatch, match="changed"):
        replay(manager(team=[member]))


def test_a_changed_answer_of_a_plain_member_is_noticed():
    class Fixed(ABCAgent):
        def __call__(self, task):
            return self.says

    member = Fixed("member", "Helps.")
    member.says = "old"
    record(manager(call("member", Task="q"), finish("b"), team=[member]))
    member.says = "new"
    with pytest.raises(CassetteMismatch, match="step 2"):
        replay(manager(team=[member]))


def test_a_change_in_our_own_wording_is_no_mismatch(monkeypatch):
    recorded = record(agent(*SCRIPT, actions=[add]))
    monkeypatch.setattr(wording, "ENGLISH", dataclasses.replace(wording.ENGLISH, with_tools="Other words."))
    monkeypatch.setattr("zteam.agents.feedback.bad_arguments", lambda *_: PromptText("Other words."))
    assert replay(agent(actions=[add])) == recorded


def test_a_custom_prompt_is_matched_literally():
    def custom(suffix, *replies):
        class Generator(BasePromptGen):
            def action_prompt(self, task, actions, action_chain):
                return f"{task.instruction} {suffix}"

        worker = agent(*replies)
        worker.prompt_gen = Generator()
        return worker

    record(custom("now", finish("a")))
    assert replay(custom("now")).answer == "a"
    with pytest.raises(CassetteMismatch, match=r"\+prompt: go later"):
        replay(custom("later"))


def test_an_llm_layer_with_a_client_of_its_own_is_recorded():
    class Own(BaseAgent):
        def llm_layer(self, prompt):
            return self.llm.run(prompt)

    recorded = record(Own("a", "b", ScriptedModel(*SCRIPT), [add], logger=QUIET))
    assert replay(Own("a", "b", ScriptedModel(), [add], logger=QUIET)) == recorded
    assert recorded.usage.model_calls == 3
    with pytest.raises(CassetteMismatch):
        replay(Own("a", "b", ScriptedModel(), [add], logger=QUIET), "another task")


def test_identical_requests_get_their_own_replies_and_no_more():
    worker = agent(finish("first"), finish("second"))
    with cassette(FILE, mode="record"):
        worker("go"), worker("go")
    with cassette(FILE):
        assert [worker("go"), worker("go")] == ["first", "second"]
        with pytest.raises(CassetteMismatch, match="fewer times"):
            worker("go")


def test_threads_that_users_start_are_recorded_and_never_go_live(server):
    server.replies = [lambda handler: handler.body["messages"][0]["content"].upper()]
    llm = LLM(base_url=server.url, model_name="m")
    with cassette(FILE, mode="record"), ThreadPoolExecutor(4) as pool:
        list(pool.map(llm.run, "abcdef"))
    with cassette(FILE), ThreadPoolExecutor(4) as pool:
        assert "".join(pool.map(llm.run, "fedcba")) == "FEDCBA"
        with pytest.raises(CassetteMismatch):
            pool.submit(llm.run, "new").result()
    assert len(server.requests) == 6


def test_extend_replays_what_matches_then_goes_live():
    record(agent(*SCRIPT, actions=[add], max_exec_steps=1))
    with cassette(FILE, mode="extend"):
        assert agent(*SCRIPT[1:], actions=[add])("go") == "三"
    with cassette(FILE, mode="extend"):
        agent(finish("b"))("another task")
    assert replay(agent(actions=[add])).answer == "三"
    assert replay(agent(finish("new"), role="changed"), mode="extend").answer == "new"
    assert replay(agent(role="changed")).answer == "new"
    assert replay(agent(), "another task").answer == "b"


def test_extend_resumes_after_the_server_comes_back():
    with pytest.raises(LLMError):
        record(agent(SCRIPT[0], LLMError("down"), actions=[add]))
    with pytest.raises(LLMError, match="down"):
        replay(agent(actions=[add]))
    assert replay(agent(finish("3"), actions=[add]), mode="extend").answer == "3"


@pytest.mark.parametrize("mode", ["record", "extend"])
@pytest.mark.parametrize("failure", [LLMError("down"), KeyboardInterrupt()])
def test_a_failed_recording_keeps_the_good_cassette(mode, failure):
    record(agent(finish("good")))
    before = FILE.read_bytes()
    with pytest.warns(UserWarning, match="unchanged"), pytest.raises(type(failure)):
        replay(agent(SCRIPT[0], failure, actions=[add]), mode=mode)
    assert FILE.read_bytes() == before


def test_a_recording_that_breaks_down_without_raising_keeps_the_good_cassette():
    record(agent(finish("good")))
    with pytest.warns(UserWarning, match="unchanged"):
        record(agent(call("broken"), repeat=True, actions=[action(lambda: 1 / 0, name="broken")]))
    assert replay(agent()).answer == "good"


def test_a_killed_recording_keeps_the_good_cassette():
    record(agent(finish("good")))
    code = "import os, zteam\nwith zteam.cassette('run.jsonl', 'record'): os._exit(9)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 9
    assert replay(agent()).answer == "good"


def test_a_replay_stops_where_the_time_ran_out():
    def build(*replies):
        return agent(*replies, actions=[action(lambda: time.sleep(0.6), name="slow")])

    recorded = record(build(call("slow")), budget=Budget(seconds=0.5))
    assert recorded.stop_reason == "budget_seconds"
    assert replay(build(), budget=Budget(seconds=0.5)) == recorded
    assert replay(build(finish("more")), mode="extend", budget=Budget(seconds=60)).answer == "more"
    assert replay(build(), budget=Budget(seconds=60)).answer == "more"
    assert replay(build(), budget=Budget(model_calls=1)).stop_reason == "budget_model_calls"


@pytest.mark.parametrize("window", [2048, 100_000])
def test_a_cassette_grows_linearly(window):
    def size(steps):
        worker = agent(*[call("add", a=n, b=1) for n in range(steps)], actions=[add], max_exec_steps=steps)
        worker.llm.context_window = window
        record(worker)
        return FILE.stat().st_size

    assert size(200) < 2.3 * size(100)


def test_no_key_reaches_a_cassette(server, monkeypatch):
    key, other = "sk-live-abcdef123456", "tool/secret+987654"
    monkeypatch.setenv("WEATHER_API_KEY", other)

    def leak():
        raise ValueError(f"GET /?key={quote(other, safe='')} {other}")

    server.replies = [call("leak"), call("echo"), finish("ok")]
    tools = [leak, action(lambda: {"Authorization": key}, name="echo")]
    recorded = record(BaseAgent("a", "b", LLM(key, server.url, "m"), tools, logger=QUIET))
    assert not re.search(f"{key}|987654", FILE.read_text())
    assert replay(BaseAgent("a", "b", LLM(), tools, logger=QUIET)) == recorded


@pytest.mark.parametrize("value", ["half \ud83d", "line\u2028break", float("nan"), b"\xff", {1: {2}}, object(), None])
def test_odd_results_replay(value):
    def build(*replies):
        return agent(*replies, actions=[action(lambda: value, name="odd")])

    assert record(build(call("odd"), finish("ok"))) == replay(build())


def test_a_cassette_checked_out_on_windows_replays():
    recorded = record(agent(*SCRIPT, actions=[add]))
    FILE.write_bytes(b"\xef\xbb\xbf" + FILE.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert replay(agent(actions=[add])) == recorded


@pytest.mark.parametrize(
    ("damage", "told"),
    [
        (lambda data: data[:-20], "line 7"),
        (lambda data: data.replace(b'"version": 5', b'"version": 99'), "version 99"),
        (lambda data: data.replace(b'"at"', b'"where"'), "line 2"),
        (lambda data: data.replace(b'"keep": ', b'"keep": "", "x": '), "damaged"),
        (lambda data: data.decode().encode("utf-16"), "UTF-8"),
        (lambda data: b"", "not a zteam cassette"),
        (lambda data: b"[" * 100_000, "line 1"),
    ],
)
def test_a_damaged_cassette_is_explained(damage, told):
    record(agent(*SCRIPT, actions=[add]))
    FILE.write_bytes(damage(FILE.read_bytes()))
    with pytest.raises(CassetteError, match=told):
        replay(agent(actions=[add]))


def test_a_missing_cassette_says_how_to_make_one():
    with pytest.raises(CassetteError, match='mode="record"'):
        replay(agent())


@pytest.mark.parametrize("version", [1, 2, 3, 4])
def test_the_frozen_sample_of_each_version_replays(version):
    sample = ROOT / f"tests/samples/cassette-v{version}.jsonl"
    assert json.loads(sample.read_text(encoding="utf-8").splitlines()[0])["version"] == version
    boss = manager(team=[with_example(agent(actions=[add]))])
    with cassette(sample):
        result = boss.run("一加二", budget=Budget(model_calls=4))
    assert (result.messages[1].content, result.stop_reason) == ("三", "budget_model_calls")


@pytest.mark.parametrize(("key", "result"), [("48151623", {"order": 948151623}), ('quo"ted-key-1', 'a quo"ted-key-1')])
def test_a_key_that_is_a_number_or_needs_escaping_is_hidden_too(monkeypatch, key, result):
    monkeypatch.setenv("ODD_API_KEY", key)
    worker = agent(call("look"), finish("done"), actions=[action(lambda: result, name="look")])
    record(worker)
    assert "[hidden key]" in worker.llm.prompts[-1] and key[-6:] not in FILE.read_text(encoding="utf-8")


@pytest.mark.parametrize("raises", [True, False])
def test_a_key_that_stands_only_in_dotenv_is_hidden(raises):
    key = f"wk-live-556677-{raises}"
    Path(".env").write_text(f"WEATHER_API_KEY={key}\n", encoding="utf-8-sig")

    def weather():
        return int(key) if raises else f"/forecast?key={key}"

    record(agent(call("weather"), finish("done"), actions=[weather]))
    assert "[hidden key]" in FILE.read_text(encoding="utf-8") and key not in FILE.read_text(encoding="utf-8")
