"""Real commands, really killed. The `work` tool notes each call, then waits for a file named after its argument."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import psycopg
import pytest
from support import ROOT, eventually

from zteam.cli import main
from zteam.durable import Runs

APP = """
import os, time
from zteam import BaseAgent, action, idempotency_key
from zteam.testing import ScriptedModel

@action
def work(gate: str) -> str:
    with open("calls", "a") as file:
        print(gate, idempotency_key(), os.getpid(), file=file)
    while gate.startswith("gate") and not os.path.exists(f"{gate}-{os.getpid()}") and not os.path.exists(gate):
        time.sleep(0.02)
    return f"{gate}@{os.getpid()}"

@action(approve=True)
def send() -> str:
    return "sent"

def reply(prompt):
    todo = prompt.split("Task: ")[1].splitlines()[0].split()
    seen = [m.split()[0] for m in prompt.split("Observation: ")[1:]]
    if len(seen) == len(todo):
        return 'Finish[{"response": "%s"}]' % " ".join(seen)
    return "send[{}]" if todo[len(seen)] == "send" else 'work[{"gate": "%s"}]' % todo[len(seen)]

team = BaseAgent("team", "You work.", ScriptedModel(reply, repeat=True), [work, send])

def wipe():
    open("wiped", "w")
"""


@pytest.fixture
def start(db, monkeypatch):
    Path("app.py").write_text(APP)
    Path("calls").touch()
    monkeypatch.setenv("ZTEAM_DB", db)
    monkeypatch.setattr(sys, "path", list(sys.path))
    processes = []

    def command(*arguments):
        processes.append(
            subprocess.Popen([sys.executable, "-m", "zteam", *arguments], stdout=subprocess.PIPE, text=True)
        )
        return processes[-1]

    yield command
    for process in processes:
        with process:
            process.kill()


@pytest.fixture
def runs(db):
    with Runs(db) as opened:
        yield opened


def calls(column=0):
    return [line.split()[column] for line in Path("calls").read_text().splitlines()]


def reaches(runs, id, status):
    eventually(lambda: runs.get(id).status == status)
    return runs.get(id)


def test_the_same_command_resumes_after_kill_9(start):
    command = "run", "app.py:team", "a gate b", "--durable", "--id", "x"
    first = start(*command)
    eventually(lambda: len(calls()) == 2)
    assert start(*command).wait() == 1
    first.kill()
    first.wait()
    Path("gate").touch()
    second = start(*command)
    assert second.communicate()[0] == f"a@{first.pid} gate@{second.pid} b@{second.pid}\n"
    assert calls() == ["a", "gate", "gate", "b"] and calls(1)[1] == calls(1)[2]


def test_a_parked_run_frees_its_slot_and_outlives_the_worker(start, runs, capsys):
    Path("tasks.csv").write_text("\ufeffID;Task\r\nx;a send\r\ny;b\r\n", encoding="utf-8")
    assert main(["submit", "app.py:team", "--file", "tasks.csv"]) == 0
    runs.submit("app.py:wipe", "c", id="z")
    first = start("worker", "app.py", "--slots", "1")
    reaches(runs, "x", "waiting"), reaches(runs, "y", "completed")
    first.kill()
    assert main(["runs"]) == 0
    assert "team wants to run send[{}]" in capsys.readouterr().out
    assert (main(["approve", "x", "yes, go ahead"]), main(["approve", "x"])) == (1, 0)
    start("worker", "app.py:team")
    assert reaches(runs, "x", "completed").result.answer == f"a@{first.pid} sent"
    assert main(["runs", "export", "-o", "results.jsonl"]) == 0
    results = [json.loads(line) for line in Path("results.jsonl").read_text().splitlines()]
    assert [each["status"] for each in results] == ["completed", "completed", "queued"] and not Path("wiped").exists()
    assert main(["runs", "export", "x", "-o", "x.jsonl"]) == main(["view", "x.jsonl"]) == 0
    assert main(["run", "app.py:team", "a send", "--replay", "x.jsonl"]) == 0 and sorted(calls()) == ["a", "b"]


def test_a_dead_workers_run_is_taken_over_and_the_limit_holds_across_workers(start, runs):
    runs.submit_all("app.py:team", {"x": "a gate", "y": "b"})
    first = start("worker", "app.py", "--limit", "1")
    eventually(lambda: calls() == ["a", "gate"])
    runs.submit("other.py:team", "a sign of life", id="other")
    Path("other.py").write_text("from zteam import *\nteam = Human('h', 'r', ask=lambda _: 'here')")
    second = start("worker", "app.py", "other.py")
    reaches(runs, "other", "completed")
    assert runs.get("y").status == "queued"
    first.kill()
    first.wait()
    Path("gate").touch()
    assert reaches(runs, "x", "completed").result.answer == f"a@{first.pid} gate@{second.pid}"
    reaches(runs, "y", "completed")


@pytest.mark.parametrize("db", ["postgresql"], indirect=True)
def test_a_paused_worker_cannot_damage_the_run_when_it_wakes(start, runs):
    runs.submit("app.py:team", "gate1 gate2 last", id="x")
    sleeper = start("worker", "app.py", "--lease", "1")
    eventually(calls)
    sleeper.send_signal(signal.SIGSTOP)
    heir = start("worker", "app.py")
    Path("gate1").touch()
    eventually(lambda: "gate2" in calls())
    sleeper.send_signal(signal.SIGCONT)
    sleeper.terminate()
    assert sleeper.wait() == 0
    Path("gate2").touch()
    assert reaches(runs, "x", "completed").result.answer == f"gate1@{heir.pid} gate2@{heir.pid} last@{heir.pid}"
    assert calls() == ["gate1", "gate1", "gate2", "last"]


@pytest.mark.parametrize("db", ["postgresql"], indirect=True)
def test_a_run_outlasts_dropped_sessions_and_a_read_only_spell(start, runs, db, capfd):
    runs.submit("app.py:team", "gate last", id="x")
    start("worker", "app.py"), start("worker", "app.py")
    eventually(calls)
    runs.close()
    with psycopg.connect(db, autocommit=True) as admin:
        admin.execute(f"ALTER DATABASE {admin.info.dbname} SET default_transaction_read_only = on")
        others = "datname = current_database() AND pid <> pg_backend_pid()"
        admin.execute(f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE {others}")
        Path("gate").touch()
        eventually(lambda: "Waiting for the database" in capfd.readouterr().err)
        admin.execute(f"ALTER DATABASE {admin.info.dbname} RESET default_transaction_read_only")
    reaches(runs, "x", "completed")
    assert calls() == ["gate", "last"]


@pytest.mark.parametrize("db", ["sqlite"], indirect=True)
def test_an_export_never_replaces_the_database(runs, db):
    assert main(["runs", "export", "--db", db, "-o", db]) == 1 and list(runs.all()) == []


@pytest.mark.parametrize("db", ["sqlite"], indirect=True)
@pytest.mark.parametrize(("drain", "status", "made"), [("60", "completed", ["gate", "b"]), ("0", "queued", ["gate"])])
def test_sigterm_finishes_a_run_or_hands_it_back(start, runs, capfd, drain, status, made):
    runs.submit_all("app.py:team", {"x": "gate b", "y": "c"})
    worker = start("worker", "app.py", "--slots", "1", "--drain", drain)
    eventually(calls)
    worker.terminate()
    eventually(lambda: "Draining" in capfd.readouterr().err)
    Path("gate").touch()
    assert worker.wait() == 0
    assert (runs.get("x").status, runs.get("y").status, calls()) == (status, "queued", made)


@pytest.mark.parametrize("db", ["postgresql"], indirect=True)
def test_the_fault_run_in_short(db):
    command = [sys.executable, ROOT / "benchmarks/durable/faults.py", "--runs", "30", "--kills", "3"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
