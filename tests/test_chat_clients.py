"""What chat clients do besides sending the next message: their own requests, edits, and images that come again."""

import base64
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from starlette.testclient import TestClient
from support import PNG, QUIET, ROOT, agent, call, finish, served

from zteam import BaseAgent, ChatAgent, Session, action, cassette, durable
from zteam.server import create_app
from zteam.sessions import store

URL = "data:image/png;base64," + base64.b64encode(PNG).decode()
SHOWING = [{"type": "text", "text": "What is this?"}, {"type": "image_url", "image_url": {"url": URL}}]
OK = "Noted."


def client_of(member, **settings):
    return TestClient(create_app(member, **settings), base_url="http://127.0.0.1")


def say(client, *contents, system=None):
    messages = [{"role": ("user", "assistant")[at % 2], "content": each} for at, each in enumerate(contents)]
    messages[:0] = [{"role": "system", "content": system}] * bool(system)
    reply = client.post("/v1/chat/completions", json={"messages": messages}).raise_for_status()
    return reply.json()["choices"][0]["message"]["content"]


def tasks_in(session):
    return " ".join(each.content for each in session.messages() if each.source == "task")


CHOOSING = "Available Tools: []\n\nYour task is to choose and return the correct tool(s) from the list of available"


@pytest.mark.parametrize(
    ("system", "message", "is_the_clients"),
    [
        (CHOOSING, "Query: Order tea.", True),
        (None, "Your task is to reflect the speaker's likely facial expression.\nMessage: ```Order tea.```", True),
        (None, "You have been provided with a set of responses from various models.\nResponses from models: x", True),
        (None, "### Task:\nRespond to the user query using the provided context.\nOrder tea.", False),
        ("Available Tools: a kettle", "Query: Order tea.", False),
    ],
)
def test_a_clients_own_request_is_offered_no_tools(system, message, is_the_clients):
    worker = agent(finish("x"), actions=[action(lambda: "Ordered.", name="order")])
    say(client_of(worker), message, system=system)
    assert ("order[" not in worker.llm.prompts[0]) == is_the_clients


@pytest.mark.parametrize(
    ("requests", "standing"),
    [
        pytest.param(["A", "A B", "A C", "A C D"], "A C D", id="edited"),
        pytest.param(["A", "A B", "A B"], "A B", id="regenerated"),
        pytest.param(["A", "A B", "A B C", "A D"], "A D", id="edited further back"),
        pytest.param(["A", "A B", "A C", "A B D"], "A B D", id="back to the first branch"),
        pytest.param(["A", "A Y", "A Y B", "A Y B Y", "A Y C"], "A Y C", id="after a message that recurs"),
        pytest.param(["A", "A Y", "A Y Y", "Y Y", "Y Y"], "A Y Y Y Y", id="only the latest turns are sent"),
        pytest.param(["A", "B", "C"], "A B C", id="no history is sent"),
        pytest.param(["A", "B", "A C"], "A B C", id="a turn from elsewhere"),
        pytest.param(["A", "A B", "A X C"], "A B C", id="a message was reworded"),
    ],
)
def test_a_session_follows_the_clients_history(requests, standing):
    worker = agent(finish(OK), repeat=True)
    client = client_of(worker, session=lambda *_: Session("s"))
    for request in requests:
        say(client, *request.replace(" ", f" {OK} ").split())
    shown = [line.removeprefix("Task: ") for line in worker.llm.prompts[-1].splitlines() if line.startswith("Task: ")]
    assert tasks_in(Session("s")) == " ".join(shown) == standing


@pytest.mark.parametrize("is_stored", [False, True])
def test_the_changes_of_a_turn_that_was_taken_back_are_still_known(is_stored):
    book = action(lambda: "Receipt RC7.", name="book", changes=True, confirm=False)
    worker = agent(finish(OK), call("book"), finish("Booked."), finish(OK), actions=[book])
    with durable.Runs() as runs:
        client = client_of(worker, session=lambda *_: Session("s"), runs=runs if is_stored else None)
        for request in (["Hello."], ["Hello.", OK, "Book for twelve."], ["Hello.", OK, "Is there room?"]):
            say(client, *request)
    assert "RC7" in worker.llm.prompts[-1] and "twelve" not in worker.llm.prompts[-1]


def test_editing_the_message_that_led_to_a_request_closes_that_request():
    book = action(lambda guests: "Booked.", name="book", changes=True)
    worker = agent(finish(OK), call("book", guests=12), call("book", guests=5), finish("Done."), actions=[book])
    client = client_of(worker, session=lambda *_: Session("s"))
    say(client, "Hello.")
    assert "12" in say(client, "Hello.", OK, "Book for 12.")
    request = say(client, "Hello.", OK, "Book for 5.")
    assert "book(guests=5)" in say(client, "Hello.", OK, "Book for 5.", request, "yes")
    assert "12" not in worker.llm.prompts[-1]


def test_a_summary_of_a_turn_that_was_taken_back_goes_too():
    worker, session = agent(finish(OK), repeat=True), Session("s")
    client = client_of(worker, session=lambda *_: session)
    say(client, "A")
    say(client, "A", OK, "Twelve guests.")
    last = max(each.number for each in store.read_turns(session.db, "s").values())
    store.put_summary(session.db, "s", store.Summary(last, "There are twelve."))
    say(client, "A", OK, "Five guests.")
    assert "welve" not in worker.llm.prompts[-1] and "Task: A" in worker.llm.prompts[-1]


def test_a_session_needs_no_statement_that_old_sqlite_lacks(monkeypatch):
    statements, connect = [], sqlite3.connect

    def traced(*given, **options):
        (connection := connect(*given, **options)).set_trace_callback(statements.append)
        return connection

    monkeypatch.setattr(sqlite3, "connect", traced)
    worker = agent(call("book"), finish(OK), actions=[action(lambda: "Booked.", name="book", changes=True)])
    assert [worker.run(each, session=Session("s")).completed for each in ("Book.", "yes")] == [False, True]
    assert (Session("s").delete(), Session("s").delete()) == (True, False)
    assert statements and not any("RETURNING" in each for each in statements)


def pictures_in(request):
    return json.dumps(request).count("data:image/")


def porter(server, *replies, kind=BaseAgent, **options):
    return kind("porter", "You look.", served(server, *replies or [finish(OK)], **options), logger=QUIET)


@pytest.mark.parametrize("kind", [BaseAgent, ChatAgent])
def test_a_follow_up_sees_the_image_however_the_conversation_is_kept(server, kind):
    worker = porter(server, kind=kind)
    first = worker.run("What is this?", images=[PNG], session=Session("s"))
    worker.run("And its label?", session=Session("s"))
    worker.run("And its label?", history=first)
    worker.run("And its label?", history=[{"role": "user", "content": SHOWING}, {"role": "assistant", "content": OK}])
    with durable.Runs() as runs:
        runs.run(worker, "And its colour?", id="r", session=Session("s"))
        for settings in ({}, {"runs": runs}):
            say(client_of(worker, **settings), SHOWING, OK, "And its label?")
    assert list(map(pictures_in, server.requests)) == [1] * 7


def test_a_session_shows_its_latest_images_in_their_own_turns_and_is_deleted_with_them(server, db):
    worker, session = porter(server, context_window=6000), Session("s", db)
    for ending in (b"a", b"b", b"c"):
        worker.run("What is this?", images=[PNG + ending], session=session)
    worker.run("Which is larger?", session=session)
    asked = [each["content"] for each in server.requests[-1]["messages"] if each["role"] == "user"]
    shown = [base64.b64decode(each[0]["image_url"]["url"].split(",")[1])[-1:] for each in asked[1:3]]
    assert (shown, pictures_in(server.requests[-1])) == ([b"b", b"c"], 2)
    assert [each.id for each in Session.all(db)] == ["s"] and session.delete()
    if isinstance(session.db, Path):
        with closing(sqlite3.connect(db)) as connection:
            assert connection.execute("SELECT * FROM zteam_turns").fetchall() == []


def test_a_cassette_holds_a_sessions_image_once_and_replays_without_the_database(server):
    worker = porter(server)
    for mode in ("record", "replay"):
        with cassette("run.jsonl", mode):
            results = [
                worker.run(task, images=images, session=Session("s", f"{mode}.sqlite"))
                for task, images in (("What is this?", [PNG]), ("Its label?", None), ("Its size?", None))
            ]
        assert all(each.completed for each in results)
    assert Path("run.jsonl").read_text().count(URL) == 1 and not Path("replay.sqlite").exists()


@pytest.mark.parametrize(("status", "said"), [(500, "image input is not supported"), (400, "No."), (413, "Too large")])
def test_an_earlier_image_that_is_refused_does_not_end_the_conversation(server, status, said):
    def reply(handler):
        return (status, {"error": {"message": said}}) if pictures_in(handler.body) else finish(OK)

    worker = porter(server, reply)
    with pytest.warns(UserWarning, match="earlier turns"):
        assert say(client_of(worker), SHOWING, "I cannot see.", "Then say hello.") == OK
    assert "An image was here" in str(server.requests[-1]) and worker.llm.context_window == 32768


def test_the_frozen_sample_of_a_session_with_an_image_opens(server):
    session = Session("聊天 1", shutil.copy(ROOT / "tests/samples/sessions-v4.sqlite", "chat.sqlite"))
    ChatAgent("worker", "You look.", served(server, "Grey."), logger=QUIET).run("Which colour?", session=session)
    assert "data:image/png;base64," in str(server.requests[0]["messages"])
    assert [each.content for each in session.messages()][1:] == ["A dot.", "Which colour?", "Grey."]
