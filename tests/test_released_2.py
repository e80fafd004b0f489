"""What the second release stored still replays and resumes."""

import json
import shutil
from functools import partial

import pytest
from released_2_programs import DONE, FOLDER, KEY, PROGRAMS, RAN, ROLE, RUNS, client_of, outcome, turn_of
from support import LLAMA, call, eventually

from zteam import LLM, Session, cassette, durable

RESULTS = json.loads((FOLDER / "results.json").read_text(encoding="utf-8"))

pytestmark = pytest.mark.filterwarnings("ignore:.*recorded by an earlier zteam")


@pytest.fixture(autouse=True)
def nothing_has_run():
    RAN.clear()


@pytest.fixture
def runs():
    shutil.copy(FOLDER / "runs.sqlite", "runs.sqlite")
    with durable.Runs("runs.sqlite") as stored:
        yield stored


def live(server, *steps):
    """A model that takes these steps, then finishes. To any side question it says "request"."""
    left = iter(steps)
    server.models = LLAMA
    server.replies = [lambda handler: next(left, DONE) if ROLE in str(handler.body) else "request"]
    return partial(LLM, base_url=server.url)


def first_step(server):
    return next(str(each) for each in server.requests if ROLE in str(each))


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_cassette_replays_to_the_same_result_and_does_so_once_extended(name, server):
    shutil.copy(FOLDER / f"{name}.jsonl", "run.jsonl")
    server.replies = ["Hello."]
    for mode in ("replay", "extend", "replay"):
        with cassette("run.jsonl", mode):
            assert list(map(outcome, PROGRAMS[name][0](LLM))) == RESULTS[name]
            if mode == "extend":
                LLM(base_url=server.url, model_name="m").run("Hi.")
        assert RAN == []


@pytest.mark.parametrize("name", ["parked", "parked_member", "parked_session"])
def test_a_parked_run_makes_only_the_approved_call(name, runs, server):
    build, task, _ = RUNS[name]
    assert runs.get(name).status == "waiting"
    runs.approve(name)
    assert runs.run(build(live(server)), task, id=name).answer == "Done."
    assert RAN == ["ship A17"]
    assert "Paid." in first_step(server) and "Shipped." in first_step(server)
    if name == "parked_session":
        said = [each.content for each in Session("s", "runs.sqlite").messages()]
        assert said == ["Refund A17.", "Done.", task, "Done."]


def test_a_served_run_is_listed_and_approved_over_http(runs, server):
    approver = {"authorization": f"Bearer {KEY}"}
    with client_of(live(server), runs) as client:
        (run,) = client.get("/v1/runs?status=waiting", headers=approver).json()["data"]
        url, yes = f"/v1/runs/{run['id']}", {"question": run["questions"][0]["number"], "answer": "yes"}
        assert client.post(f"{url}/approve", json=yes, headers=approver).status_code == 200
        eventually(lambda: client.get(url, headers=approver).json()["status"] not in ("queued", "running"))
        assert client.get(url, headers=approver).json()["answer"] == "Done."
    assert RAN == ["ship A17"]


def test_a_run_that_failed_after_a_repeat_was_sent_back_does_not_make_the_change_again(runs, server):
    build, task, _ = RUNS["failed"]
    assert runs.get("failed").status == "failed"
    assert runs.run(build(live(server)), task, id="failed").answer == "Done."
    assert RAN == [] and "Paid." in first_step(server)


def test_a_run_that_was_summed_up_gives_its_stored_result_and_exports_a_cassette_that_replays(runs):
    build, task, _ = RUNS["summed_up"]
    assert [outcome(runs.run(build(LLM), task, id="summed_up"))] == RESULTS["summed_up"]
    runs.export("summed_up", "run.jsonl")
    with cassette("run.jsonl"):
        assert [outcome(build(LLM).run(task))] == RESULTS["summed_up"]
    assert RAN == []


@pytest.mark.parametrize(
    ("user", "tasks", "answered", "shown"),
    [
        ("u1", ["Refund my first order.", "Credit me.", "Refund B08."], [True, True, False], ["Credited u1.", "Paid."]),
        ("u2", ["Refund A17."], [False], ["Paid."]),
    ],
)
def test_a_session_goes_on_and_shows_the_changes_that_were_made(server, user, tasks, answered, shown):
    shutil.copy(FOLDER / "sessions.sqlite", "sessions.sqlite")
    session = Session(user, "sessions.sqlite")
    before = session.messages()
    assert [each.content for each in before[::2]] == tasks
    assert [each.completed for each in before[1::2]] == answered
    assert turn_of(live(server, call("orders")), user, "What are my orders?").answer == "Done."
    assert RAN == ["orders"]
    assert all(each in first_step(server) for each in shown)
    assert "Paid." in first_step(server).rpartition(tasks[-1])[2]  # the unanswered turn's change
    assert session.messages()[:-2] == before
