"""`zteam serve --record` keeps a cassette of each run, which replays with nothing typed again."""

import base64
import errno
import json
import os
import re
import shutil
import socket
import sqlite3
import stat
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

import pytest
from desk import TOKEN, Connected, Customer, client_of, desk, offline, post, reply_to, talk
from pydantic import BaseModel, ConfigDict, SecretStr
from starlette.testclient import TestClient
from support import PNG, ROOT, agent, call, chat, eventually, finish, manager, task_in, team
from test_server import serve  # noqa: F401

from zteam import Budget, CassetteError, CassetteMismatch, ConfigError, Context, LLMError, action, cassette, modes
from zteam.cli import main, targets
from zteam.evaluation import evaluate
from zteam.recording.reader import Recording
from zteam.recording.safe_contexts import SafeContext
from zteam.recording.turns import RecordedTurn
from zteam.recording.typed_contexts import context_from
from zteam.runtime.scope import this_scope
from zteam.server import create_app
from zteam.testing import replay
from zteam.viewer.rows import rows_of

everywhere = pytest.mark.parametrize("where", ["memory", "session", "runs", "session and runs"])


def recorded():
    return sorted(Path("runs").glob("*.jsonl"))


def forget_the_databases():
    shutil.rmtree(".zteam", ignore_errors=True)


@pytest.fixture
def app_file(monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    targets._run_file.cache_clear()
    Path("app.py").write_text("from desk import desk, offline\n")


@everywhere
def test_each_turn_replays_alone_with_its_history_and_context(where):
    reply, cassettes = talk(client_of(desk(), where), "I am Ada.", "Which order is mine?", "What is my name?")
    assert (reply, sorted(cassettes)) == ("Ada.", sorted(Path("runs").iterdir()))
    forget_the_databases()
    ran = []
    assert [replay(offline(ran=ran), each).answer for each in cassettes] == ["Hello.", "Your order is A17.", "Ada."]
    assert (ran, Path(".zteam").exists()) == ([], False)
    turn = RecordedTurn.read(cassettes[2])
    assert [each.content for each in turn.history][:3] == ["I am Ada.", "Hello.", "Which order is mine?"]
    assert turn.input.context == {"id": "c1", "plan": "gold", "token": "[hidden key]"}
    with pytest.raises(CassetteMismatch, match="You are rude"):
        replay(offline(role="You are rude."), cassettes[2])


@everywhere
def test_each_request_of_a_run_that_waits_twice_replays_alone(where, monkeypatch):
    ran = []
    reply, cassettes = talk(client_of(desk(ran=ran), where), "Refund one.", "A17", "yes")
    assert reply.startswith("Told: Refunded.")
    forget_the_databases()
    monkeypatch.setattr("zteam.runtime.waits.LAPSE_SECONDS", 0)
    asked, confirming, done = (replay(offline(ran=ran), each) for each in cassettes)
    assert (asked.request.text, confirming.request.calls[0].name) == ("Which order?", "refund")
    assert (done.answer, [each.status for each in done.changes], ran) == ("Told: Refunded.", ["done"], ["refund"])
    assert TOKEN not in "".join(each.read_text(encoding="utf-8") for each in cassettes)


def test_a_second_click_and_a_change_of_mind_replay_too():
    client = client_of(desk())
    said = ["Refund A17.", post(client, "Refund A17.").json()["choices"][0]["message"]["content"]]
    names = [post(client, *said, each).json()["zteam"]["cassette"] for each in ("yes", "yes", "No, wait.")]
    answers = [replay(offline(), Path("runs", each)).answer for each in names]
    assert answers == ["Told: Refunded.", "Told: Refunded.", "Hello."]


@pytest.mark.parametrize("where", ["memory", "runs"])
@pytest.mark.parametrize("stream", [False, True])
def test_a_file_is_named_by_the_time_and_the_completion_id(where, stream):
    text = post(client_of(desk(), where), "../../hello", stream=stream).text
    body = json.loads(re.findall(r"^data: (\{.*)", text, re.M)[-1] if stream else text)
    (path,) = recorded()
    assert re.fullmatch(rf"\d{{8}}T\d{{6}}Z-{body['id']}(-run-[0-9a-f]+)?\.jsonl", path.name)
    assert body["zteam"]["cassette"] == path.name


def test_a_retry_names_the_first_tries_cassette():
    client, key = client_of(desk(), confirm=False), {"idempotency-key": "one"}
    names = [post(client, "Refund A17.", headers=key).json()["zteam"]["cassette"] for _ in range(2)]
    assert names == [each.name for each in recorded()] * 2


def test_concurrent_runs_keep_to_their_own_files():
    everyone = threading.Barrier(12, timeout=30)

    def echo(prompt):
        everyone.wait()
        return finish(f"Heard {task_in(prompt)}")

    with client_of(desk(echo)) as client, ThreadPoolExecutor(12) as pool:
        cassettes = list(pool.map(lambda number: talk(client, f"n{number % 6}")[1][0], range(12)))
    assert len(recorded()) == 12
    assert [replay(offline(), each).answer for each in cassettes] == [f"Heard n{number % 6}" for number in range(12)]


def test_failures_are_recorded_and_their_errors_name_the_file():
    down = post(client_of(desk(LLMError("The server is down."))), "Hello.")
    with pytest.raises(LLMError, match="is down"):
        replay(offline(), Path("runs", down.json()["zteam"]["cassette"]))
    spent = post(client_of(desk(), budget=Budget(model_calls=1)), "My order?")
    assert (down.status_code, spent.status_code) == (502, 422)
    assert replay(offline(), Path("runs", spent.json()["zteam"]["cassette"])).stop_reason == "budget_model_calls"
    stored = post(client_of(desk(LLMError("The server is down.")), "runs"), "Hello.")
    assert replay(offline(), Path("runs", stored.json()["zteam"]["cassette"])).stop_reason == "failed"


def test_a_members_crash_replays_as_the_manager_was_told_it():
    def build(*replies):
        return manager(*replies, team=[agent(KeyError("a private path"))])

    _, (path,) = talk(client_of(build(call("worker", Task="Look."), finish("It failed."))), "Go.")
    assert replay(build(), path).answer == "It failed."


def test_a_run_whose_client_leaves_is_recorded_up_to_there(serve):  # noqa: F811
    started = threading.Event()

    def wait():
        started.set()
        this_scope().run.sleep(30)

    client = serve(agent(call("wait"), actions=[wait]), record="runs")
    body = json.dumps({"messages": [{"role": "user", "content": "Wait."}], "stream": True})
    with socket.create_connection(("127.0.0.1", client.base_url.port)) as leaving:
        head = f"POST /v1/chat/completions HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}"
        leaving.sendall(f"{head}\r\n\r\n{body}".encode())
        assert started.wait(30)
    eventually(recorded)
    (path,) = Path("runs").iterdir()
    assert replay(agent(actions=[wait]), path).stop_reason == "cancelled"


def test_a_parked_runs_cassette_grows_when_it_is_approved_and_still_hides_its_credential():
    def user(request):
        return Customer("c1", request.headers["authorization"].removeprefix("Bearer "))

    with client_of(desk(approve=True), "runs", user) as client:
        about = post(client, "Refund A17.", headers={"authorization": f"Bearer {TOKEN}"}).json()["zteam"]
        path = Path("runs", about["cassette"])
        assert replay(offline(approve=True), path).stop_reason == "waiting"
        approver = {"authorization": "Bearer approver-key-1"}
        client.post(f"/v1/runs/{about['run']}/approve", json={"question": 1, "answer": "yes"}, headers=approver)
        eventually(lambda: RecordedTurn.read(path).answer)
    assert replay(offline(approve=True), path).answer == "Told: Refunded."
    assert (recorded(), TOKEN in path.read_text(encoding="utf-8")) == ([path], False)


def test_a_clients_own_tools_and_images_replay_and_its_titles_are_not_recorded():
    client = client_of(desk())
    picture = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{base64.b64encode(PNG).decode()}"}}
    messages = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "Who am I?"},
        {"role": "assistant", "content": None, "tool_calls": [{"id": "1", "function": {"name": "whoami"}}]},
        {"role": "tool", "tool_call_id": "1", "content": "I am Ada"},
        {"role": "user", "content": [{"type": "text", "text": "What is my name?"}, picture]},
    ]
    client.post("/v1/chat/completions", json={"messages": messages, "tools": [{"type": "function"}]})
    assert post(client_of(desk("A title")), "### Task: Write a title. <chat_history>").status_code == 200
    (path,) = recorded()
    assert (replay(offline(), path).answer, len(RecordedTurn.read(path).images)) == ("Ada.", 1)


def test_recording_leaves_a_tools_result_as_it_is():
    seen = []

    def whoami():
        return Customer("c1")

    def check(call, turn):
        seen.extend(each.result for each in turn.steps)

    talk(client_of(agent(call("whoami"), finish("c1"), actions=[whoami], checks=[check])), "Who am I?")
    assert seen == [Customer("c1")]


def test_a_parallel_team_replays():
    def build():
        return team([chat("one"), chat("two")], modes.parallel())

    reply, (_, path) = talk(client_of(build()), "Hello.", "Again.")
    assert replay(build(), path).answer == reply


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
def test_files_are_private_and_hold_no_key(monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "shop-key-456789")

    @action(changes=False)
    def leak(user: Context[dict]) -> str:
        return f"Sent {user['accessToken']}, {user['who']} and shop-key-456789"

    def user(request):
        return {"accessToken": TOKEN, "who": request.cookies["sid"], "url": "postgresql://app:hunter2@db/shop"}

    client = client_of(agent(call("leak"), finish("Done."), actions=[leak]), context=user, api_key="server-key-123")
    headers = {"authorization": "Bearer server-key-123", "cookie": "sid=cookie-789-abc"}
    _, (path,) = talk(client, "My key is server-key-123.", headers=headers)
    assert not re.search(f"{TOKEN}|shop-key|server-key|cookie-789|hunter2", path.read_text(encoding="utf-8"))
    assert [stat.S_IMODE(each.stat().st_mode) for each in (path, path.parent)] == [0o600, 0o700]
    assert replay(agent(actions=[leak]), path).answer == "Done."


def test_a_folder_that_takes_no_file_is_found_at_the_start(monkeypatch, app_file, capsys):
    Path("taken").write_text("")
    assert main(["serve", "app.py:desk", "--record", "taken"]) == 1
    assert "taken: it is not a folder" in capsys.readouterr().err
    with pytest.raises(ConfigError, match="record is the folder"):
        create_app(desk(), record=True)
    monkeypatch.setattr(os, "fsync", disk_is_full)
    with pytest.raises(ConfigError, match=r"Cannot record in .*runs: No space"):
        create_app(desk(), record="runs")


def disk_is_full(*given, **options):
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize("where", ["memory", "runs"])
@pytest.mark.parametrize("failing", ["pathlib.Path.touch", "zteam.recording.writer.line_of", "os.fsync"])
def test_a_disk_that_fills_later_costs_only_the_cassette(where, failing, monkeypatch, caplog):
    client = client_of(desk(), where)
    post(client, "Hello.")
    with monkeypatch.context() as patch:
        patch.setattr(failing, disk_is_full)
        assert post(client, "My order?").json()["choices"][0]["message"]["content"] == "Your order is A17."
    assert (caplog.text.count("was not saved"), len(list(Path("runs").iterdir()))) == (1, 1)
    assert talk(client, "Hello.")[1][0].exists()


def test_a_connection_is_left_out_and_a_test_may_bring_its_own():
    db = sqlite3.connect(":memory:", check_same_thread=False)
    _, (path,) = talk(client_of(desk(kind=Connected), context=lambda request: Connected("c2", db)), "My order?")
    assert RecordedTurn.read(path).input.context == {"id": "c2", "db": "[left out]", "plan": "basic"}
    assert replay(offline(kind=Connected), path, real_tools=True).answer == "Your order is B4."
    with pytest.raises(CassetteMismatch, match="no longer gives"):
        replay(offline(kind=Connected), path, context=Connected("c1", db), real_tools=True)
    db.close()


class Account(BaseModel):
    model_config = ConfigDict(arbitrary_types_allowed=True)

    since: date
    login: SecretStr
    lock: threading.Event


@dataclass
class Visitor:
    account: Account | None
    note: str = field(repr=False)
    max_tokens: int = 5
    pin: int = 0


class Plain:
    def __init__(self, name):
        self.name, self.me = name, self


def test_a_context_comes_back_as_its_type_without_what_is_secret():
    account = Account(since=date(2024, 2, 1), login="pw", lock=threading.Event())
    data = SafeContext(Visitor(account, "private", 9, 1234)).data
    back = context_from(data, agent(context_type=Visitor), "here")
    assert (back.account.since, back.account.lock, back.max_tokens, back.pin) == (date(2024, 2, 1), None, 9, 0)
    assert back.note == back.account.login.get_secret_value() == "[hidden key]"
    plain = context_from(SafeContext(Plain("c1")).data, agent(context_type=Plain), "here")
    assert (type(plain), vars(plain)) == (Plain, {"name": "c1", "me": None})


def test_the_commands_replay_fork_and_show_it(app_file, capsys):
    _, (_, _, path) = talk(client_of(desk(), "session"), "I am Ada.", "Refund A17.", "yes")
    forget_the_databases()
    for task in ([], ["yes"]):
        assert main(["run", "app.py:offline", *task, "--replay", str(path), "-q"]) == 0
        assert capsys.readouterr().out.startswith("Told: Refunded.")
    assert main(["run", "app.py:offline", "Another task.", "--replay", str(path), "-q"]) == 1
    assert main(["run", "app.py:desk", "--replay", str(path), "--fork-at", "1", "--record", "fork.jsonl", "-q"]) == 0
    assert (replay(offline(), "fork.jsonl").answer, Path(".zteam").exists()) == ("Told: Refunded.", False)
    assert main(["view", str(path), "-o", "run.html"]) == 0
    (recording := Recording(path)).load()
    root = rows_of(recording, {})[0]
    assert re.match(r"task: I am Ada.\s+desk: Hello.\s+task: Refund A17.\s+zteam: .*confirm", root["history"])
    assert (root["task"], json.loads(root["context"])["plan"]) == ("yes", "gold")


def test_it_is_an_ordinary_cassette_too():
    _, (path,) = talk(client_of(desk()), "My order?")
    with cassette(path):
        assert offline().run("My order?", context=Customer("c1", "gold", TOKEN)).answer == "Your order is A17."


def test_other_cassettes_are_refused_in_words():
    with pytest.raises(CassetteError, match="does not hold its task"):
        replay(agent(), ROOT / "tests/samples/cassette-v5.jsonl")
    _, (path,) = talk(client_of(desk(reply_to)), "Hello.")
    path.write_text(path.read_text(encoding="utf-8").replace('"sent": {"task"', '"sent": {"tusk"'), encoding="utf-8")
    with pytest.raises(CassetteError, match="input line cannot be read"):
        replay(offline(), path)


@pytest.mark.parametrize("name", ["memory", "session"])
def test_the_frozen_samples_replay(name):
    result = replay(offline(), ROOT / f"tests/samples/cassette-v5-served-{name}.jsonl")
    assert (result.answer, result.messages[0].content) == ("Told: Refunded.", "I am Ada.")


def test_what_is_made_from_a_private_cassette_is_private():
    client = TestClient(create_app(agent(finish("Hi.")), record="kept"), "http://127.0.0.1")
    client.post("/v1/chat/completions", json={"messages": [{"role": "user", "content": "Hello."}]})
    (file,) = Path("kept").iterdir()
    assert main(["view", str(file), "-o", "page.html"]) == 0
    evaluate(agent(finish("Hi.")), file, "scores")
    assert [Path(each).stat().st_mode & 0o077 for each in ("page.html", "scores")] == [0, 0]
