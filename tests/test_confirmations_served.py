"""Confirmations and questions over HTTP, in durable runs, and on the command line."""

import io
import json
import shutil
import sys
import time
from pathlib import Path

import pytest
from starlette.testclient import TestClient
from support import ROOT, agent, chat, eventually, finish, team
from test_confirmations import ASK, DONE, LOOK, OTHER, RENEW, clerk

from zteam import ConfigError, DurableError, Human, Retry, Session, action, cassette, durable, modes
from zteam.cli import main, targets
from zteam.evaluation import Task, evaluate
from zteam.server import create_app, waits

APPROVER = {"authorization": "Bearer approver-key-1"}


def client_of(member, where, **settings):
    """A server that keeps its waits in memory, or in the `session` or `runs` that `where` names."""
    if "session" in where:
        settings["session"] = lambda request, user: Session(user)
    if "runs" in where:
        settings |= {"runs": durable.Runs("runs.sqlite"), "approver_key": "approver-key-1"}
    app = create_app(member, context=lambda request: request.headers.get("x-user", "r1"), **settings)
    return TestClient(app, base_url="http://127.0.0.1")


def post(client, *contents, **headers):
    messages = [{"role": ("user", "assistant")[at % 2], "content": each} for at, each in enumerate(contents)]
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return client.post("/v1/chat/completions", json={"messages": messages}, headers=headers).json()


def say(client, *contents, **headers):
    """The conversation, with the reply."""
    return [*contents, post(client, *contents, **headers)["choices"][0]["message"]["content"]]


everywhere = pytest.mark.parametrize("where", ["memory", "session", "runs", "session and runs"])


@everywhere
def test_a_client_that_sends_only_text_answers_a_question_and_confirms(where):
    worker, done = clerk(LOOK, ASK, RENEW, DONE, finish("Dune."))
    client = client_of(worker, where, max_runs=1)
    talk = say(client, "Renew my book.")
    assert talk[-1].startswith("Dune or Emma?\n\n[zteam] Reference: ")
    reply = post(client, *talk, "The first")
    talk += ["The first", reply["choices"][0]["message"]["content"]]
    assert (reply["zteam"]["status"], reply["zteam"]["request"]["calls"][0]["name"], done) == ("waiting", "renew", [])
    talk = say(client, *talk, "yes")
    assert talk[-1].startswith("Done.\n\n[zteam] Changed") and (done, len(worker.llm.prompts)) == (["L1"], 4)
    say(client, *talk, "Which was it?")
    assert "[zteam]" not in worker.llm.prompts[-1] and "Reference" not in worker.llm.prompts[-1]


@everywhere
def test_a_second_click_neither_runs_it_again_nor_confirms_the_next_change(where):
    worker, done = clerk(RENEW, OTHER, DONE)
    client = client_of(worker, where)
    talk = say(client, "Renew L1, then L2.")
    first, second = say(client, *talk, "yes"), say(client, *talk, "Yes")
    assert done == ["L1"] and "loan id: L2" in first[-1] and "loan id: L2" in second[-1]
    assert say(client, *first, "yes")[-1].startswith("Done.") and done == ["L1", "L2"]


@everywhere
def test_nobody_answers_anothers_request(where):
    worker, done = clerk(RENEW, finish("Yes to what?"), DONE)
    client = client_of(worker, where)
    talk = say(client, "Renew L1.")
    assert say(client, *talk, "yes", x_user="r2")[-1].startswith("Yes to what?") and not done
    assert say(client, *talk, "yes")[-1].startswith("Done.") and done == ["L1"]


@pytest.mark.parametrize("where", ["session", "runs", "session and runs"])
def test_it_goes_on_after_a_restart(where):
    talk = say(client_of(clerk(LOOK, RENEW)[0], where), "Renew Dune.")
    worker, done = clerk(DONE)
    assert say(client_of(worker, where), *talk, "是")[-1].startswith("Done.") and done == ["L1"]


@pytest.mark.parametrize("where", ["session", "session and runs"])
def test_a_session_needs_no_history_but_a_retried_yes_does_not_land_on_the_next_request(where):
    worker, done = clerk(RENEW, OTHER, DONE)
    client = client_of(worker, where)
    say(client, "Renew L1, then L2."), say(client, "yes")
    for server in (client, client_of(worker, where)):
        assert "loan id: L2" in say(server, "yes", x_stainless_retry_count="1")[-1] and done == ["L1"]
    assert say(client, "yes")[-1].startswith("Done.")


@everywhere
def test_a_humans_turn_reaches_the_user(where):
    writer = chat("writer", "A draft.", "A better draft.")
    client = client_of(team([writer, Human("me", "Judges."), writer], modes.sequential()), where)
    talk = say(client, "Write.")
    assert "A draft." in talk[-1] and say(client, *talk, "Shorter.")[-1] == "A better draft."


@pytest.mark.parametrize("where", ["memory", "runs"])
@pytest.mark.parametrize("steps", [None, True])
def test_a_customer_sees_a_record_only_where_they_may_see_steps(where, steps):
    assert ("Dune" in str(post(client_of(clerk(LOOK, RENEW)[0], where, steps=steps), "Renew it."))) == bool(steps)


def test_a_yes_is_no_approval_and_a_request_that_nobody_saw_is_shown_before_it_counts():
    worker, done = clerk(RENEW, finish("It is with our staff."), OTHER, DONE)
    worker.actions[0].approve_if = lambda call, user: call.arguments["loan_id"] == "L1"
    with client_of(worker, "session and runs") as client:
        run = f"/v1/runs/{post(client, 'Renew L1 and L2.')['zteam']['run']}"
        assert say(client, "yes")[-1].startswith("It is with our staff.") and not done
        unknown = {"question": 1, "answer": "yes", "approve": False}
        assert client.post(f"{run}/approve", json=unknown, headers=APPROVER).status_code == 400
        client.post(f"{run}/approve", json={"question": 1, "answer": "yes"}, headers=APPROVER)
        eventually(lambda: "request" in client.get(run).json())
        assert client.post(f"{run}/approve", json={"question": 2, "answer": "yes"}, headers=APPROVER).status_code == 409
        assert "loan id: L2" in say(client, "yes")[-1] and done == ["L1"]
        assert say(client, "yes")[-1].startswith("Done.") and done == ["L1", "L2"]
        assert "request" not in client.get(run).json()


def test_a_server_holds_only_so_many_waits_and_one_user_cannot_push_out_anothers(monkeypatch):
    monkeypatch.setattr(waits, "MOST_WAITS", 4)
    monkeypatch.setattr(waits, "MOST_WAITS_OF_A_USER", 2)
    worker, done = clerk(*[RENEW] * 8, DONE)
    client = client_of(worker, "memory")
    theirs = say(client, "Renew L1.", x_user="r2")
    oldest, *_ = [say(client, "Renew L1.") for _ in range(6)]
    assert "Please confirm" in say(client, *oldest, "yes")[-1] and not done
    assert say(client, *theirs, "yes", x_user="r2")[-1].startswith("Done.")


def test_a_served_conversation_replays_and_a_server_may_run_unattended():
    for mode, replies in (("record", [RENEW, DONE]), ("replay", [])):
        with cassette("run.jsonl", mode):
            client = client_of(clerk(*replies)[0], "memory")
            assert say(client, *say(client, "Renew L1."), "yes")[-1].startswith("Done.")
    assert say(client_of(clerk(RENEW, DONE)[0], "runs", confirm=False), "Renew L1.")[-1].startswith("Done.")


def test_a_durable_run_parks_for_its_user_and_numbers_its_questions_from_one(db):
    with durable.Runs(db) as runs:
        for id in ("one", "two"):
            worker, done = clerk(ASK, RENEW, OTHER, DONE)
            first = runs.run(worker, "Renew my books.", id=id)
            assert [(each.number, each.kind) for each in runs.get(id).questions] == [(1, "question")]
            second = worker.run("Both", history=first)
            for _ in range(2):
                third = runs.run(worker, "yes", id="unused", history=second)
            assert (third.request.calls[0].arguments["loan_id"], done) == ("L2", ["L1"])
            with pytest.raises(DurableError, match="not open"):
                worker.run("no", history=second)
            runs.approve(id, "no", question=3)
            assert (runs.run(worker, "Renew my books.", id=id, confirm=False).answer, done) == ("Done.", ["L1"])


def test_a_durable_run_goes_on_unattended_as_it_began_and_past_checks_are_not_asked_again():
    def once_only(call, turn):
        if call.name == "renew" and call.arguments["loan_id"] in done:
            raise Retry("It was renewed already.")

    worker, done = clerk(RENEW, ConnectionError(), OTHER, DONE, checks=[once_only])
    with pytest.raises(ConnectionError):
        durable.run(worker, "Renew L1 and L2.", id="a", confirm=False)
    assert (durable.run(worker, "Renew L1 and L2.", id="a").answer, done) == ("Done.", ["L1", "L2"])


@pytest.mark.parametrize("first", ["plain", "durable"])
@pytest.mark.parametrize("second", ["plain", "durable"])
def test_a_sessions_next_message_answers_whether_or_not_either_run_is_durable(first, second):
    worker, done = clerk(RENEW, DONE, approve_if=lambda call, user: False)
    for message, kind in (("Renew L1.", first), ("yes", second)):
        options = {"session": Session("s")}
        result = (
            worker.run(message, **options) if kind == "plain" else durable.run(worker, message, id=message, **options)
        )
    assert (result.answer, done) == ("Done.", ["L1"])


def test_a_confirmed_change_that_a_crash_cut_short_is_not_made_again():
    def renew(loan_id):
        done.append(loan_id)
        raise KeyboardInterrupt

    done = []
    worker = agent(RENEW, DONE, actions=[action(renew, changes=True)])
    with pytest.raises(KeyboardInterrupt):
        durable.run(worker, "Renew L1.", id="a", confirm=lambda request: True)
    assert ([each.status for each in durable.run(worker, "Renew L1.", id="a").changes], done) == (["unknown"], ["L1"])


def test_a_run_that_was_submitted_as_unattended_is_so_whoever_takes_it():
    worker, done = clerk(RENEW, DONE)
    with durable.Runs() as runs:
        runs.submit("app.py:clerk", "Renew L1.", id="a", confirm=False)
        assert (runs.run(worker, "Renew L1.", id="a").answer, done) == ("Done.", ["L1"])


def test_only_one_run_goes_on_from_a_plain_result():
    worker, done = clerk(RENEW, DONE, RENEW, RENEW)
    waiting = worker.run("Renew L1.")
    assert [durable.run(worker, "yes", id="a", history=waiting).answer for _ in range(2)] == ["Done."] * 2
    assert durable.run(worker, "yes", id="b", history=waiting).request and worker.run("yes", history=waiting).request
    assert done == ["L1"]


def test_a_parked_request_lapses_and_a_retry_asks_again(db, monkeypatch):
    with durable.Runs(db) as runs:
        worker, done = clerk(RENEW, RENEW, RENEW, DONE)
        runs.run(worker, "Renew L1.", id="late"), runs.run(worker, "Renew L1.", id="forgotten")
        monkeypatch.setattr(time, "time", lambda now=time.time: now() + 25 * 3600)
        with pytest.raises(DurableError, match="cancelled"):
            runs.approve("late")
        runs.run(worker, "Renew L1.", id="new")
        assert [each.id for each in runs.all("waiting")] == ["new"]
        runs.retry("late")
        assert runs.run(worker, "Renew L1.", id="late").metadata["questions"][0].number == 2 and not done


def test_an_evaluation_says_at_once_that_nobody_can_confirm():
    tasks, (worker, done) = [Task("1", "Renew L1.", "Done")], clerk(RENEW, DONE)
    with pytest.raises(ConfigError, match=r"renew.*--yes"):
        evaluate(worker, tasks, "out")
    assert [evaluate(worker, tasks, "out", confirm=False).successes for _ in range(2)] == [1, 1] and done == ["L1"]


APP = f"""
from zteam import BaseAgent, action
from zteam.testing import ScriptedModel

loans = []
renew = action(lambda loan_id: loans.append(loan_id), name="renew", changes=True, undo=lambda change, _: loans.pop())

def reply(prompt):
    task = prompt.rpartition("Task: ")[2]
    return {finish("Undone.")!r} if "Undone" in prompt else {DONE!r} if "Observation: " in task else {RENEW!r}

clerk = BaseAgent("clerk", "You work.", ScriptedModel(reply, repeat=True), [renew])
"""


@pytest.fixture
def zteam(monkeypatch, capsys):
    Path("app.py").write_text(APP, encoding="utf-8")
    monkeypatch.setattr(sys, "path", list(sys.path))

    def run(*arguments, typed=""):
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        return main(arguments), *capsys.readouterr()

    yield run
    targets._run_file.cache_clear()


@pytest.mark.parametrize("session", [[], ["--session", "s"]])
def test_chat_takes_the_next_line_as_the_answer_and_can_undo(zteam, session):
    status, out, err = zteam("chat", "app.py:clerk", *session, typed="/undo\nRenew L1.\nyes\n/undo\n/undo\nAnd now?\n")
    assert out.index("Please confirm") < out.index("Changed: renew") < out.index("Undone: renew") < out.index("Undone.")
    assert (status, targets.load("app.py:loans"), err.count("no change that /undo")) == (0, [], 2)


def test_run_says_how_to_answer_or_to_run_unattended(zteam):
    status, out, err = zteam("run", "app.py:clerk", "Renew L1.", "--session", "s", "--json")
    assert (status, json.loads(out)["request"]["kind"], "--yes" in err) == (1, "confirmation", True)
    assert zteam("run", "app.py:clerk", "yes", "--session", "s")[0] == 0
    assert (zteam("run", "app.py:clerk", "Renew L1.", "--yes")[0], targets.load("app.py:loans")) == (0, ["L1"] * 2)


@pytest.mark.parametrize("command", [["eval", "tasks.csv"], ["submit", "Renew L1."], ["worker"]])
def test_commands_with_no_user_need_yes(zteam, command):
    Path("tasks.csv").write_text("task,expected\nRenew L1.,Done\n")
    status, _, err = zteam(command[0], "app.py:clerk", *command[1:])
    assert (status, "--yes" in err) == (1, True)
    assert command == ["worker"] or zteam(command[0], "app.py:clerk", *command[1:], "--yes")[0] == 0


def frozen_clerk(*replies):
    """The program that made the samples below."""
    done = []
    renew = action(lambda loan_id: done.append(loan_id) or "Renewed.", name="renew", changes=True)
    return agent(*replies, actions=[renew]), done


def test_the_frozen_samples_of_waiting_runs_go_on(monkeypatch):
    for name in ("cassette-v5.jsonl", "sessions-v3.sqlite", "runs-v4.sqlite"):
        shutil.copy(ROOT / "tests/samples" / name, name)
    worker, done = frozen_clerk(DONE, DONE)
    with cassette("cassette-v5.jsonl"):
        assert worker.run("yes", history=worker.run("续借 L1")).answer == "Done."
    monkeypatch.setattr(time, "time", lambda: 1_798_630_000)  # so that they have not lapsed
    assert worker.run("是", session=Session("聊天 1", "sessions-v3.sqlite"), context={"id": "ann"}).answer == "Done."
    with durable.Runs("runs-v4.sqlite") as runs:
        runs.approve("parked", question=1)
        assert (runs.run(worker, "续借 L1", id="parked").answer, done) == ("Done.", ["L1"] * 2)


def test_an_approved_change_that_a_crash_cut_short_is_not_made_again_in_an_unattended_run():
    started = []

    @action(changes=True, approve=lambda question: True)
    def pay() -> str:
        """Pay."""
        started.append(1)
        raise KeyboardInterrupt

    worker = agent("pay[{}]", DONE, actions=[pay])
    with pytest.raises(KeyboardInterrupt):
        durable.run(worker, "Pay.", id="a", confirm=False)
    result = durable.run(worker, "Pay.", id="a", confirm=False)
    assert (started, [each.status for each in result.changes]) == ([1], ["unknown"])
