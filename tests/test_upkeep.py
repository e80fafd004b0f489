"""Keeping cassettes and stored runs in order."""

import io
import shutil
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

import pytest
from support import ROOT, agent, call, finish, manager, served, task_in, team

from zteam import DurableError, LLMError, action, cassette, durable, modes
from zteam.cli import main

TESTS = """
import pathlib, pytest
from zteam import BaseAgent, action
from zteam.testing import ScriptedModel

@pytest.mark.cassette
@pytest.mark.parametrize("name", {names})
def test_it(name):
    @action
    def note():
        with pathlib.Path("ran").open("a") as file:
            file.write(name)
    agent = BaseAgent(name, "r", ScriptedModel("note[{{}}]", *['Finish[{{"response": "x"}}]'] * 2), [note])
    agent("First.")
    agent({second!r} if name == "b" else "Second.")
"""


def test_only_what_needs_it_is_recorded_and_unchanged_code_leaves_the_files_alone():
    def run(*flags, names="abc", second="Second."):
        Path("test_it.py").write_text(TESTS.format(names=list(names), second=second))
        Path("ran").write_text("")
        done = subprocess.run(
            [sys.executable, "-B", "-m", "pytest", *flags, "test_it.py"], capture_output=True, text=True
        )
        return done.returncode, Path("ran").read_text(), done.stdout

    def files():
        return {each.name: each.read_bytes() for each in Path("cassettes/test_it").iterdir()}

    assert run("--zteam-record", names="ab")[:2] == (0, "ab")
    assert run("--zteam-record=missing")[:2] == (0, "c")
    before = files()
    assert run("--zteam-record")[:2] == (0, "abc") and files() == before
    assert "--zteam-record=stale" in run(second="Changed.")[2]
    assert run("--zteam-record=stale", second="Changed.")[:2] == (0, "b")
    assert run(second="Changed.")[:2] == (0, "")


def test_two_that_extend_one_cassette_keep_both_runs():
    together = threading.Barrier(2, timeout=30)
    poet = agent(lambda prompt: finish(task_in(prompt)), repeat=True)

    def extend(task):
        with cassette("run.jsonl", "extend"):
            poet(task)
            together.wait()

    with cassette("run.jsonl", "record"):
        poet("snow")
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(extend, ["rain", "wind"]))
    with cassette("run.jsonl"):
        assert [agent()(each) for each in ("snow", "rain", "wind")] == ["snow", "rain", "wind"]


@pytest.mark.parametrize("shape", ["manager", "parallel", "tool"])
def test_a_members_outage_fails_the_run_and_a_retry_mends_it(server, shape):
    paid, member = [], agent()
    member.llm = served(server, (503, {}), max_retries=0)
    pay = action(lambda: paid.append(1), name="pay")

    def lead(prompt):
        steps = prompt.count("\n\nObservation: ")
        return [call("pay"), call("worker", Task="Go."), finish("42" if "42" in prompt else "No idea.")][steps]

    whole = {
        "manager": manager(lead, team=[member], actions=[pay], repeat=True),
        "tool": agent(lead, name="boss", actions=[pay, action(lambda Task: member(Task), name="worker")], repeat=True),
        "parallel": team([agent(call("pay"), finish("x"), name="payer", actions=[pay]), member], modes.parallel()),
    }[shape]
    with durable.Runs() as runs:
        with pytest.raises(LLMError):
            runs.run(whole, "Go.", id="r")
        assert runs.get("r").status == "failed"
        server.replies = [finish("42")]
        runs.retry("r")
        assert "42" in runs.run(whole, "Go.", id="r").answer and paid == [1]


def test_finished_runs_are_deleted_by_id_or_age_and_their_ids_are_free_again(db):
    pay = action(lambda: 1, name="pay", approve=True)
    with durable.Runs(db) as runs:
        runs.run(agent(call("pay"), actions=[pay]), "Pay.", id="waits")
        runs.run(agent(finish("x")), "Go.", id="done", context="u1")
        runs.cancel(runs.submit("app.py:team", "Go.", id="queued"))
        with pytest.raises(DurableError, match="not finished"):
            runs.delete("waits")
        assert runs.delete(older_than=timedelta(days=1)) == []
        assert main(["runs", "delete", "--older-than", "0s", "--db", db]) == 0
        assert [each.id for each in runs.all()] == ["waits"]
        assert runs.run(agent(finish("y")), "Other.", id="done").answer == "y"
        assert runs._store.queues.client.list_workflows() == []
        assert runs.delete("done") == ["done"]


@pytest.mark.parametrize(("typed", "status"), [("y\n", "queued"), ("\n", "waiting")])
def test_a_bare_approve_at_a_terminal_shows_the_question_first(monkeypatch, capsys, typed, status):
    durable.run(agent(call("pay"), actions=[action(lambda: 1, name="pay", approve=True)]), "Pay.", id="r")
    monkeypatch.setattr("sys.stdin", terminal := io.StringIO(typed))
    terminal.isatty = lambda: True
    main(["approve", "r"])
    assert "Question 1: worker wants to run pay" in capsys.readouterr().err
    assert durable.Runs().get("r").status == status


@pytest.mark.parametrize("version", [1, 2, 3])
def test_each_version_is_listed_while_locked_or_read_only_and_then_takes_new_runs(version, monkeypatch):
    shutil.copy(ROOT / f"tests/samples/runs-v{version}.sqlite", "runs.sqlite")
    with monkeypatch.context() as patch:
        patch.setattr("os.access", lambda *_: False)  # root can write anywhere
        with durable.Runs("runs.sqlite") as runs:
            ids = [each.id for each in runs.all()]
    assert ids and [each.name for each in Path().iterdir()] == ["runs.sqlite"]
    (other := sqlite3.connect("runs.sqlite", isolation_level=None)).execute("BEGIN IMMEDIATE")
    with durable.Runs("runs.sqlite") as runs:
        assert [each.id for each in runs.all()] == ids
        other.close()
        runs.run(agent(finish("x")), "Go.", id="new", context="u2")
        assert [each.context for each in runs.all()][-2:] == [{"name": "u1"} if version > 1 else None, "u2"]


def test_the_tables_of_an_earlier_dbos_are_migrated(monkeypatch):
    from dbos import DBOS, _migration

    later = _migration.sqlite_migrations[136:]
    del _migration.sqlite_migrations[136:]
    try:
        DBOS.migrate(f"sqlite:///{Path('runs.sqlite').resolve()}")
    finally:
        _migration.sqlite_migrations.extend(later)
    with durable.Runs("runs.sqlite") as runs:
        assert runs.get(runs.submit("app.py:team", "Go.")).status == "queued"
