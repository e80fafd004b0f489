import asyncio
import json
import os
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack
from pathlib import Path

import httpx2
import openai
import pytest
import uvicorn
from support import add, agent, call, chat, eventually, finish, last_observation, manager, team

from zteam import Budget, Human, LLMError, action, modes
from zteam.cli import main
from zteam.runtime.scope import this_scope
from zteam.server import create_app

HELLO = [{"role": "user", "content": "hello"}]
KEY = "key-1234567890"


@pytest.fixture
def serve():
    with ExitStack() as stack:

        def start(member, **options):
            listener = stack.enter_context(socket.create_server(("127.0.0.1", 0), backlog=512))
            running = uvicorn.Server(uvicorn.Config(create_app(member, **options), log_level="critical"))
            thread = threading.Thread(target=running.run, args=([listener],), daemon=True)
            thread.start()
            stack.callback(lambda: (setattr(running, "should_exit", True), thread.join()))
            url = f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
            return stack.enter_context(openai.OpenAI(base_url=url, api_key=KEY, max_retries=0))

        yield start


def ask(client, messages=HELLO, **fields):
    reply = client.chat.completions.create(model="any", messages=messages, **fields)
    if fields.get("stream"):
        return "".join(chunk.choices[0].delta.content or "" for chunk in reply)
    return reply.choices[0].message.content


def post(client, **options):
    return httpx2.post(f"{client.base_url}chat/completions", **options)


def test_earlier_messages_are_history(serve):
    worker = agent(finish("你叫梅。"))
    client = serve(worker)
    messages = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": [{"type": "text", "text": "我叫梅。"}]},
        {"role": "assistant", "content": "你好！"},
        {"role": "user", "content": "我叫什么？"},
    ]
    assert ask(client, messages, temperature=1) == "你叫梅。"
    assert f"Task: 我叫梅。\n\nAction: {finish('你好！')}" in worker.llm.prompts[0]
    assert worker.llm.prompts[0].endswith("system: Be brief.\n\nTask: 我叫什么？")
    assert [each.id for each in client.models.list()] == [client.models.retrieve("worker").id] == ["worker"]


def test_a_stream_has_progress_then_the_answer_then_usage(serve):
    member = agent("Thought: sums\nAction: " + call("add", a=1, b=2), finish("3"), actions=[add])
    client = serve(manager(call("worker", Task="add"), finish("three"), team=[member]))
    chunks = list(
        client.chat.completions.create(
            model="boss", messages=HELLO, stream=True, stream_options={"include_usage": True}
        )
    )
    deltas = [chunk.choices[0].delta for chunk in chunks[:-1]]
    reasoning = "".join(getattr(delta, "reasoning_content", "") for delta in deltas)
    assert all(line in reasoning for line in ("worker thinks: sums", "worker sees: 3", "worker answers: 3"))
    assert "".join(delta.content or "" for delta in deltas) == "three"
    assert (chunks[-2].choices[0].finish_reason, chunks[-1].usage.total_tokens) == ("stop", 0)


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("reply", "code"),
    [
        (call("add", a=1, b=2), "budget_model_calls"),
        (LLMError("private"), "model_server_failed"),
        (KeyError("private"), "run_failed"),
    ],
)
def test_a_failure_is_never_an_answer(serve, stream, reply, code):
    client = serve(agent(reply, actions=[add]), budget=Budget(model_calls=1))
    with pytest.raises(openai.APIError) as caught:
        ask(client.with_options(max_retries=2), stream=stream)
    assert caught.value.code == code and "private" not in str(caught.value)


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ({"content": b"{"}, 400),
        ({"content": b"[" * 900}, 400),
        ({"json": {"messages": []}}, 400),
        ({"json": {"messages": [{"role": "assistant", "content": "hi"}]}}, 400),
        ({"json": {"messages": [{"role": "user", "content": [{"type": "image_url"}]}]}}, 400),
        ({"json": {"messages": HELLO, "n": 2}}, 400),
        ({"content": b" " * 1001}, 413),
        ({"content": [b" " * 600] * 2}, 413),
        ({"json": {"messages": HELLO}, "headers": {"Host": "localhost.example"}}, 403),
        ({"json": {"messages": HELLO}, "headers": {"Origin": "https://127.0.0.1.example"}}, 403),
        ({"json": {"messages": HELLO}, "headers": {"Origin": "null"}}, 403),
    ],
)
def test_a_bad_request_runs_nothing(serve, options, status):
    worker = agent()
    reply = post(serve(worker, max_body=1000), **options)
    assert (reply.status_code, worker.llm.prompts) == (status, [])
    assert reply.json()["error"].keys() == {"message", "type", "param", "code"}


def test_a_key_guards_everything_but_health(serve):
    client = serve(chat("a"), api_key=KEY, loopback_only=False)
    assert ask(client, extra_headers={"Host": "team.example"}) == "from a"
    assert httpx2.get(str(client.base_url.join("/health"))).json() == {"status": "ok"}
    for attempt in (ask, lambda wrong: wrong.models.list()):
        with pytest.raises(openai.AuthenticationError):
            attempt(client.with_options(api_key="wrong"))


@pytest.mark.parametrize(("approved", "told"), [([], "refused and not run"), (["wipe"], "wiped")])
def test_approval_is_never_asked_at_the_servers_terminal(serve, monkeypatch, approved, told):
    monkeypatch.setattr("builtins.input", lambda question: "yes")
    worker = agent(call("wipe"), finish("done"), actions=[action(lambda: "wiped", name="wipe", approve=True)])
    ask(serve(worker, approved=approved))
    assert told in last_observation(worker)
    client = serve(team([Human("person", "You check.")], modes.sequential()), approved=approved)
    assert client.chat.completions.create(model="any", messages=HELLO).zteam["status"] == "waiting"


@pytest.mark.parametrize("stream", [False, True])
def test_a_client_that_leaves_cancels_its_run_and_frees_its_place(serve, stream):
    runs = []

    def wait():
        runs.append(this_scope().run)
        runs[0].sleep(30)

    client = serve(agent(call("wait"), finish("second client"), actions=[wait]), max_runs=1)
    body = json.dumps({"messages": HELLO, "stream": stream})
    with socket.create_connection(("127.0.0.1", client.base_url.port)) as first:
        head = f"POST /v1/chat/completions HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}"
        first.sendall(f"{head}\r\n\r\n{body}".encode())
        eventually(lambda: runs)
        with pytest.raises(openai.RateLimitError):
            ask(client)
    eventually(lambda: runs[0].cancelled)
    assert ask(client.with_options(max_retries=2)) == "second client"


def test_200_clients_at_once_each_get_their_own_answer(serve):
    everyone = threading.Barrier(200, timeout=60)

    def echo(prompt):
        everyone.wait()
        return finish(prompt.rpartition("Task: ")[2])

    async def crowd(url):
        async with openai.AsyncOpenAI(base_url=url, api_key=KEY, max_retries=0) as client:

            async def one(number):
                messages = [{"role": "user", "content": f"client {number}"}]
                reply = await client.chat.completions.create(model="m", messages=messages, stream=number % 2 == 1)
                if number % 2:
                    return "".join([chunk.choices[0].delta.content or "" async for chunk in reply])
                return reply.choices[0].message.content

            return await asyncio.gather(*map(one, range(200)))

    assert asyncio.run(crowd(serve(agent(echo, repeat=True)).base_url)) == [f"client {n}" for n in range(200)]


def test_another_address_needs_a_key(capsys, monkeypatch):
    monkeypatch.delenv("ZTEAM_API_KEY", raising=False)
    Path("app.py").write_text("from zteam import *\nteam = BaseAgent('bot', 'You chat.', LLM())")
    assert main(["serve", "app.py:team", "--host", "0.0.0.0"]) == 1
    assert "ZTEAM_API_KEY" in capsys.readouterr().err


def test_the_llm_command_chats_with_the_serve_command(server, tmp_path):
    server.replies = [finish("Hello, Mei."), finish("You are Mei.")]
    Path("app.py").write_text(
        f"from zteam import *\nbot = BaseAgent('bot', 'You chat.', LLM('k', {server.url!r}, 'm'))"
    )
    command = [sys.executable, "-m", "zteam", "serve", "app.py:bot", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = process.stderr.readline().split()[-1]
            Path("extra-openai-models.yaml").write_text(f"- model_id: bot\n  model_name: bot\n  api_base: {url}\n")
            settings = {"env": {**os.environ, "LLM_USER_PATH": str(tmp_path)}, "text": True, "input": ""}
            llm = [sys.executable, "-m", "llm"]
            assert subprocess.check_output([*llm, "-m", "bot", "I am Mei."], **settings).strip() == "Hello, Mei."
            assert subprocess.check_output([*llm, "-c", "--no-stream", "Who?"], **settings).strip() == "You are Mei."
        finally:
            process.terminate()
    assert "Hello, Mei." in server.requests[1]["messages"][2]["content"]
