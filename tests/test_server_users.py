"""One server, many users: contexts, sessions, approvals, and what clients may not see."""

import base64
import json
import runpy
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pytest
from starlette.exceptions import HTTPException
from starlette.testclient import TestClient
from support import PNG, ROOT, agent, call, eventually, finish, manager, served

from zteam import ConfigError, Context, Session, action, cassette, durable
from zteam.server import create_app

APPROVER = {"authorization": "Bearer approver-key-1"}


@dataclass
class User:
    id: str


def signed_in(request):
    if "x-user" not in request.headers:
        raise HTTPException(401, "Sign in.")
    return User(request.headers["x-user"])


def client_of(member, **settings):
    return TestClient(create_app(member, **settings), base_url="http://127.0.0.1")


def ask(client, *contents, stream=False, **headers):
    messages = [{"role": ("user", "assistant")[at % 2], "content": each} for at, each in enumerate(contents)]
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return client.post("/v1/chat/completions", json={"messages": messages, "stream": stream}, headers=headers)


@pytest.fixture
def desk(db):
    paid = []

    @action(approve_if=lambda call, user: True)
    def refund(user: Context[User]) -> str:
        paid.append(user)
        return f"Paid {user.id}."

    def model(prompt):
        now = prompt.rpartition("\n\nTask: ")[2]
        if now.startswith("Refund") and "Observation: " not in now:
            return call("refund")
        return finish(
            prompt.rpartition("\n\nObservation: ")[2].partition("\n")[0]
            if "\n\nObservation: " in prompt
            else "Nothing."
        )

    def start():
        settings = {"context": signed_in, "session": lambda request, user: Session(user.id, db)}
        return client_of(
            agent(model, repeat=True, actions=[refund]),
            runs=durable.Runs(db),
            approver_key="approver-key-1",
            **settings,
        )

    return start, paid


@pytest.mark.parametrize("stream", [False, True])
def test_a_parked_refund_survives_a_restart_and_racing_approvals_pay_its_customer_once(desk, stream):
    start, paid = desk
    with start() as client:
        reply = ask(client, "Refund me.", stream=stream, x_user="u1")
        parked = json.loads(reply.text.split("\n\n")[-3].removeprefix("data: ")) if stream else reply.json()
        assert (reply.status_code, parked["zteam"]["status"], paid) == (200, "waiting", []) and "approval" in reply.text
    url = f"/v1/runs/{parked['zteam']['run']}"
    with start() as client:
        (run,) = client.get("/v1/runs?status=waiting", headers=APPROVER).json()["data"]
        yes = {"question": run["questions"][0]["number"], "answer": "yes"}
        assert run["context"] == {"id": "u1"}
        with ThreadPoolExecutor(6) as pool:
            statuses = pool.map(
                lambda _: client.post(f"{url}/approve", json=yes, headers=APPROVER).status_code, range(6)
            )
            assert sorted(statuses) == [200] + [409] * 5
        eventually(lambda: client.get(url, headers={"x-user": "u1"}).json()["status"] == "completed")
        assert client.get(url, headers={"x-user": "u1"}).json()["answer"] == "Paid u1."
        assert paid == [User("u1")]
        answers = [
            ask(client, "Well?", x_user=each).json()["choices"][0]["message"]["content"] for each in ("u1", "u2")
        ]
        assert answers == ["Paid u1.", "Nothing."]


def test_no_client_approves_or_reads_anothers_run(desk):
    with desk[0]() as client:
        assert ask(client, "Hi.").json()["error"]["message"] == "Sign in."
        url = f"/v1/runs/{ask(client, 'Refund me.', x_user='u1').json()['zteam']['run']}"
        own = {"x-user": "u1", "authorization": "Bearer client-key-1"}
        assert client.get(url, headers={"x-user": "u2"}).status_code == 404
        assert client.get(url).status_code == 401
        assert client.get("/v1/runs", headers=own).status_code == 403
        assert client.post(f"{url}/approve", json={"question": 1, "answer": "yes"}, headers=own).status_code == 403
        assert client.post(f"{url}/approve", json={"answer": "yes"}, headers=APPROVER).status_code == 400
        assert client.get(url, headers=own).json()["status"] == "waiting"
    with pytest.raises(ConfigError, match="approver_key"):
        create_app(agent(), api_key="same-key-1", approver_key="same-key-1", runs=durable.Runs())


def test_an_answer_from_the_command_line_is_finished_by_the_server(desk, db):
    with desk[0]() as client, durable.Runs(db) as runs:
        runs.approve(id := ask(client, "Refund me.", x_user="u1").json()["zteam"]["run"])
        eventually(lambda: runs.get(id).status == "completed")


@pytest.mark.parametrize("stream", [False, True])
def test_a_tools_exception_is_logged_and_reaches_no_client_even_through_a_model(caplog, stream):
    @action
    def look() -> str:
        raise OSError("cannot reach postgresql://shop:pa55word@db.internal/orders")

    def repeat(prompt):
        return finish(prompt.rpartition("Observation: ")[2].partition("\n")[0])

    member = agent(call("look"), repeat, actions=[look])
    reply = ask(client_of(manager(call("worker", Task="Look."), repeat, team=[member])), "Hi.", stream=stream)
    assert reply.status_code == 200 and "OSError" in reply.text and "db.internal" not in reply.text
    assert "Traceback" in caplog.text and "in look" in caplog.text and "db.internal" in caplog.text
    assert "db.internal" not in member.llm.prompts[1]
    assert "pa55word" not in caplog.text + member.llm.prompts[1]


def test_without_steps_a_stream_has_only_the_answer():
    worker = agent("Thought: secret\nAction: " + finish("Hello."))
    text = ask(client_of(worker, steps=False), "Hi.", stream=True).text
    assert "Hello." in text and "secret" not in text


def test_a_clients_own_chores_run_no_tools_and_join_no_session():
    worker = agent('{"title": "Tea"}', actions=[action(lambda: 1 / 0, name="order")])
    client = client_of(worker, session=lambda *_: Session("s"))
    reply = ask(client, "### Task:\nGenerate a title.\n<chat_history>\nUSER: Order tea.\n</chat_history>")
    assert reply.json()["choices"][0]["message"]["content"] == '{"title": "Tea"}'
    assert "order[" not in worker.llm.prompts[0] and Session.all() == []


def test_containers_with_the_key_and_local_pages_are_let_in():
    client, key = client_of(agent(finish("x"), repeat=True), api_key="client-key-1"), "Bearer client-key-1"
    assert ask(client, "Hi.", host="host.docker.internal", authorization=key).status_code == 200
    assert ask(client, "Hi.", host="host.docker.internal").status_code == 403
    for origin, allowed in (("http://localhost:3000", True), ("http://localhost.example", False)):
        reply = client.options(
            "/v1/chat/completions", headers={"origin": origin, "access-control-request-method": "POST"}
        )
        assert ("access-control-allow-origin" in reply.headers) == allowed


def test_a_phone_photo_is_accepted_a_bad_earlier_one_is_a_note_and_a_path_is_refused(server, tmp_path):
    def showing(url):
        return [{"type": "text", "text": "Look."}, {"type": "image_url", "image_url": {"url": url}}]

    worker, photo = agent(), "data:image/png;base64," + base64.b64encode(PNG + bytes(8 * 2**20)).decode()
    worker.llm = served(server, finish("x"))
    client = client_of(worker)
    assert ask(client, showing("data:image/png;base64,AAAA"), "Yes.", showing(photo)).status_code == 200
    messages = server.requests[0]["messages"]
    assert "An image was here" in messages[1]["content"] and messages[-1]["content"][0]["image_url"]["url"] == photo
    (tmp_path / "own.png").write_bytes(PNG)
    for url in (str(tmp_path / "own.png"), server.url):
        assert ask(client, showing(url)).status_code == 400
    assert ask(client, "x" * 2**21).status_code == 413


def test_the_support_desks_real_conversations_replay():
    example = runpy.run_path(str(ROOT / "examples/support_desk.py"))
    turns = runpy.run_path(str(ROOT / "fixtures/record_support_desk.py"))["TURNS"]
    for name, (customer, task, expected) in turns.items():
        with cassette(ROOT / f"fixtures/support_desk/{name}.jsonl"):
            result = example["desk"]().run(
                task, context=example["Customer"](customer), session=Session(f"{customer}/main")
            )
        assert all(each in (result.answer or result.request.text) for each in expected)


def test_the_support_desk_can_take_a_refund_back():
    example = runpy.run_path(str(ROOT / "examples/support_desk.py"))
    desk = agent(*[call("refund", order="A17", amount=35), finish("Done.")] * 2, actions=[example["refund"]])
    for _ in range(2):  # the second refund would fail if the first still stood
        result = desk.run("Refund A17.", context=example["Customer"]("c1"), confirm=False)
        assert (result.changes[0].status, result.undo()) == ("done", [])
