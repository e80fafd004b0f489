"""Durable runs inside one process. A `Crash` stands in for a kill; test_durable_processes.py has real ones."""

import asyncio
import shutil
import sqlite3
import threading
from pathlib import Path

import pytest
from pydantic import BaseModel
from support import ROOT, add, agent, call, chat, finish, last_observation, manager, team

from zteam import (
    LLM,
    Budget,
    CassetteMismatch,
    ConfigError,
    DurableError,
    Human,
    LLMError,
    action,
    cassette,
    durable,
    idempotency_key,
    modes,
)

Crash = KeyboardInterrupt
ADD = call("add", a=1, b=2)
AWKWARD = "中文 \0 \ud83d '; DROP TABLE zteam_runs; --"


@pytest.fixture
def runs(db):
    with durable.Runs(db) as opened:
        yield opened


def crash(runs, member, task="go", **options):
    with pytest.raises(Crash):
        runs.run(member, task, id="x", **options)


def test_a_finished_id_returns_its_stored_result_and_refuses_another_task(runs):
    result = runs.run(agent(ADD, finish(AWKWARD), actions=[add]), AWKWARD, id="x")
    assert result.completed and runs.run(agent(), AWKWARD, id="x") == result == runs.get("x").result
    with pytest.raises(DurableError, match="another task"):
        runs.run(agent(), "other", id="x")
    with pytest.raises(DurableError, match="has already completed"):
        runs.cancel("x")


def test_only_the_call_in_flight_is_repeated_and_its_key_is_stable(runs):
    keys = []

    def pay(amount: int):
        keys.append(idempotency_key())
        if len(keys) == 2:
            raise Crash

    crash(runs, agent(call("pay", amount=1), call("pay", amount=2), actions=[pay]))
    result = runs.run(agent(finish("paid"), actions=[pay]), "go", id="x")
    assert keys[0] != keys[1] == keys[2] and len(keys) == 3 and result.usage.model_calls == 3
    runs.run(agent(call("pay", amount=1), finish("paid"), actions=[pay]), "go", id="y")
    assert keys[3] != keys[0]


def test_an_unfinished_tool_may_ask_the_model_something_else(runs, server):
    server.replies, prompts = ["a reply"], ["first", "second"]

    def think():
        LLM(base_url=server.url, model_name="m").run(prompts.pop(0))
        if prompts:
            raise Crash

    crash(runs, agent(call("think"), actions=[think]))
    assert runs.run(agent(finish("done"), actions=[think]), "go", id="x").completed


@pytest.mark.parametrize(
    ("changed", "told"),
    [
        (lambda: team([agent(role="You rest."), chat("b")], modes.sequential()), r"'worker', step 1(.|\n)*You rest"),
        (lambda: team([agent(), chat("b")], modes.sequential(), name="renamed"), "no longer fits"),
        (lambda: team([agent(), chat("b")], modes.parallel()), "now works in parallel"),
    ],
)
def test_a_changed_program_is_told_where_and_the_run_is_kept(runs, changed, told):
    crash(runs, team([agent(finish("one")), chat("b", Crash())], modes.sequential()))
    with pytest.raises(CassetteMismatch, match=told):
        runs.run(changed(), "go", id="x")
    assert runs.get("x").status == "failed"
    assert runs.run(team([agent(), chat("b")], modes.sequential()), "go", id="x").answer == "from b"


def test_a_failed_model_call_is_asked_again_unless_the_run_went_on_from_it(runs):
    refused = LLMError("too long")
    refused.status = 400
    boss = manager(
        call("worker", Task="t"),
        call("worker", Task="u"),
        LLMError("down"),
        team=[agent(refused, finish("ok"))],
    )
    with pytest.raises(LLMError):
        runs.run(boss, "go", id="x")
    assert runs.get("x").error == "LLMError: down"
    result = runs.run(manager(finish("done"), team=[agent()]), "go", id="x")
    assert [each.completed for each in result.messages] == [True, False, True, True]


def test_a_budget_counts_the_steps_before_the_crash_and_the_export_replays(runs):
    budget = Budget(model_calls=2)
    crash(runs, agent(ADD, Crash(), actions=[add]), budget=budget)
    result = runs.run(agent(call("add", a=2, b=2), actions=[add]), "go", id="x")
    assert (result.stop_reason, runs.get("x").status) == ("budget_model_calls", "stopped")
    runs.export("x", "run.jsonl")
    with cassette("run.jsonl"):
        assert agent(actions=[add]).run("go", budget=budget) == result


def test_two_approvals_park_parallel_members_at_depth(runs):
    sent = []
    send = action(lambda to: sent.append(to) or "sent", name="send", approve=True)

    def shop(a=(), b=(), boss=()):
        members = [agent(*script, name=name, actions=[send]) for name, script in (("a", a), ("b", b))]
        return manager(*boss, team=[team(members, modes.parallel())])

    result = runs.run(shop([call("send", to="A")], [call("send", to="B")], [call("team", Task="t")]), "go", id="x")
    asked = {each.agent: each for each in result.metadata["questions"]}
    assert (result.stop_reason, asked["b"].text) == ("waiting", 'b wants to run send[{"to": "B"}]')
    with pytest.raises(DurableError, match="which question"):
        runs.approve("x")
    runs.approve("x", question=asked["b"].number)
    assert runs.run(shop(b=[finish("b sent")]), "go", id="x").metadata["questions"] == [asked["a"]]
    runs.approve("x", "not today")
    last = shop(a=[finish("a did not")], boss=[finish("half")])
    assert (runs.run(last, "go", id="x").answer, sent) == ("half", ["B"])
    assert "not today" in last_observation(last.team[0].members[0])
    with pytest.raises(DurableError, match="no open question"):
        runs.approve("x")


@pytest.mark.parametrize("way", ["gather", "task group"])
def test_a_tool_cannot_swallow_a_parked_run(runs, way):
    inner = agent(call("send"), finish("sent"), actions=[action(lambda: "ok", name="send", approve=True)])

    async def fan_out():
        if way == "gather":
            await asyncio.gather(inner.arun("send it"), return_exceptions=True)
        else:
            async with asyncio.TaskGroup() as group:
                group.create_task(inner.arun("send it"))

    outer = agent(call("fan_out"), finish("all sent"), actions=[fan_out])
    assert runs.run(outer, "go", id="x").stop_reason == "waiting"
    runs.approve("x")
    assert (runs.run(outer, "go", id="x").answer, inner.llm.replies) == ("all sent", [])


def test_another_call_at_the_same_place_has_another_key(runs):
    keys, amounts = [], [6, 7]

    def pay(amount):
        keys.append(idempotency_key())
        if amounts:
            raise Crash

    def delegate():
        amount = amounts.pop()
        return agent(call("pay", amount=amount), finish("paid"), role=f"You pay {amount}.", actions=[pay])("pay")

    crash(runs, agent(call("delegate"), actions=[delegate]))
    runs.run(agent(finish("done"), actions=[delegate]), "go", id="x")
    assert len(set(keys)) == 2


def test_a_human_parks_the_run(runs):
    flow = team([chat("writer", "a draft"), Human("editor", "You edit.")], modes.sequential())
    assert runs.run(flow, "go", id="x").metadata["questions"][0].text == "writer: a draft"
    runs.approve("x", "改好了")
    assert (runs.run(flow, "go", id="x").answer, len(flow.members[0].llm.prompts)) == ("改好了", 1)


def test_an_id_never_runs_twice_at_once_and_a_cancelled_run_keeps_its_steps(runs):
    def meddle():
        errors = []

        def second():
            with pytest.raises(DurableError) as caught:
                runs.run(agent(), "go", id="x")
            errors.append(caught)

        (thread := threading.Thread(target=second)).start()
        thread.join()
        runs.cancel("x")
        with pytest.raises(DurableError, match="still finishing"):
            runs.retry("x")
        return str(errors[0].value)

    assert runs.run(agent(call("meddle"), actions=[meddle]), "go", id="x").stop_reason == "cancelled"
    with pytest.raises(DurableError, match="was cancelled"):
        runs.run(agent(), "go", id="x")
    runs.retry("x")
    worker = agent(finish("done"), actions=[meddle])
    assert runs.run(worker, "go", id="x").completed and "already running" in last_observation(worker)


def test_a_stored_answer_is_typed(runs):
    class Count(BaseModel):
        count: int

    runs.run(agent(call("Finish", count=3), output=Count), "go", id="x")
    assert runs.run(agent(output=Count), "go", id="x").output == Count(count=3)


def test_no_key_is_stored(monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", key := "sk-durable-1234567890")
    durable.run(agent(call("leak"), finish(key), actions=[action(lambda: key, name="leak")]), "go", id="x")
    with pytest.raises(ConfigError, match="holds an API key"):
        durable.run(agent(), f"use {key}", id="y")
    stored = b"".join(path.read_bytes() for path in Path(".zteam").glob("runs.sqlite*") if path.is_file())
    assert b"[hidden key]" in stored and key.encode() not in stored


def test_a_database_that_cannot_be_used_is_explained():
    Path("notes.txt").write_text("These are my notes, and not a database at all.")
    for where, told in [
        ("notes.txt", "not a database"),
        ("mysql://x", "A database is"),
        ("host=db password=hush", "A database is"),
        ("postgresql://u:p@hush@127.0.0.1/x", "%40"),
        ("postgresql://u:hush@127.0.0.1:1/x", "failed"),
    ]:
        with pytest.raises((DurableError, ConfigError), match=told) as caught:
            durable.Runs(where)
        assert "hush" not in str(caught.value)


def test_the_frozen_sample_of_version_1_resumes_and_a_later_version_is_refused():
    def shop(*script):
        return team([agent(*script, actions=[add]), Human("editor", "You edit.")], modes.sequential())

    shutil.copy(ROOT / "tests/samples/runs-v1.sqlite", "runs.sqlite")
    with durable.Runs("runs.sqlite") as runs:
        assert [(each.id, each.status) for each in runs.all()] == [("done", "completed"), ("parked", "waiting")]
        assert runs.get("done").result.answer == "三"
        runs.approve("parked", "好的")
        assert [each.content for each in runs.run(shop(), "一加二", id="parked").messages] == ["一加二", "三", "好的"]
    with sqlite3.connect("runs.sqlite") as connection:
        connection.execute("UPDATE zteam_version SET version = 99")
    with pytest.raises(DurableError, match="version 99"):
        durable.Runs("runs.sqlite")
