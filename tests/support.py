"""Stand-ins for a model and its server. They are scripted: nothing here is a real model's output."""

import base64
import json
import os
import re
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from zteam import LLM, ABCAgent, BaseAgent, ChatAgent, ManagerAgent, Team, action
from zteam.actions.toolset import Toolset
from zteam.logging import BaseAgentLogger
from zteam.runtime.members import everyone_in
from zteam.testing import ScriptedModel

ROOT = Path(__file__).parent.parent
PNG = base64.b64decode("iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg==")
QUIET = BaseAgentLogger()
LLAMA = [{"id": "m", "owned_by": "llamacpp", "meta": {"n_ctx": 8192}}]


def call(name, /, **params):
    return f"{name}[{json.dumps(params, ensure_ascii=False)}]"


def finish(answer):
    return call("Finish", response=answer)


def agent(*replies, name="worker", role="You work.", repeat=False, side="", **options):
    return BaseAgent(name, role, ScriptedModel(*replies, repeat=repeat, side=side), **{"logger": QUIET, **options})


def manager(*replies, team, name="boss", repeat=False, side="", **options):
    model = ScriptedModel(*replies, repeat=repeat, side=side)
    return ManagerAgent(model, name, "You lead.", TeamAgents=team, **{"logger": QUIET, **options})


def chat(name, *replies, **options):
    """It says its last reply again and again."""
    model = ScriptedModel(*replies or [f"from {name}"], repeat=True)
    return ChatAgent(name, f"You are {name}.", model, logger=QUIET, **options)


def team(members, mode, **options):
    return Team(members, mode, logger=QUIET, **options)


def speakers(result):
    return [message.source for message in result.messages[1:]]


def task_in(prompt):
    return re.findall(r"\n\nTask: (.*)", prompt)[-1]


def observations_in(prompt):
    return re.findall(r"\n\nObservation: (.*)", prompt)


def last_observation(agent):
    return "Observation: " + agent.llm.prompts[-1].rpartition("\n\nObservation: ")[2]


@action
def add(a: int, b: int) -> int:
    """Add two integers."""
    return a + b


def undeclared_tools(things):
    """The names of the tools, of any agents among these, that do not say whether they change anything."""
    agents = (each for thing in things if isinstance(thing, ABCAgent) for each in everyone_in(thing))
    tools = (tool for each in agents for tool in getattr(each, "actions", ()) if not isinstance(tool, Toolset))
    return [each.action_name for each in tools if each.changes is None]


def eventually(holds):
    """Wait for another thread. The deadline only turns a hang into a failure."""
    deadline = time.monotonic() + 30
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def require(found, program):
    """CI installs everything, so there a missing program fails."""
    if not found:
        (pytest.fail if os.environ.get("REQUIRE_PROGRAMS") else pytest.skip)(f"{program} is not installed")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def served(server, *replies, models=None, **options):
    """An LLM for the mock, which gives these replies."""
    server.replies, server.models = list(replies), models
    return LLM(base_url=server.url, model_name="m", **options)


def completion(content, finish_reason="stop", **message):
    choice = {"message": {"role": "assistant", "content": content, **message}, "finish_reason": finish_reason}
    return 200, {"choices": [choice], "usage": {"prompt_tokens": 10, "completion_tokens": 5}}


class MockServer(ThreadingHTTPServer):
    """A chat server on loopback. A reply is text, (status, body[, headers]), or a function of the handler."""

    daemon_threads = True
    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.replies, self.requests, self.headers, self.models = [], [], [], None
        self.props = {}
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, request, client_address):
        pass  # clients hang up on purpose


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.headers.append(self.headers)
        if self.path == "/props":
            return self.answer(200, self.server.props)
        return self.answer(*((200, {"data": self.server.models}) if self.server.models else (404, {})))

    def do_POST(self):
        server = self.server
        self.body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.requests.append(self.body)
        server.headers.append(self.headers)
        reply = server.replies.pop(0) if len(server.replies) > 1 else server.replies[0]
        reply = reply(self) if callable(reply) else reply
        if reply is not None:
            self.answer(*(completion(reply) if isinstance(reply, str) else reply))

    def stream(self, *pieces, end=True):
        """Send these as server-sent events, then the end of the reply unless told not to."""
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        chunks = [{"choices": [{"delta": {"content": each} if isinstance(each, str) else each}]} for each in pieces]
        usage = {"choices": [], "usage": {"prompt_tokens": 10, "completion_tokens": 5}}
        for chunk in chunks + [{"choices": [{"delta": {}, "finish_reason": "stop"}]}, usage] * end:
            self.wfile.write(f"data: {json.dumps(chunk, ensure_ascii=False)}\n\n".encode())

    def answer(self, status, body, headers=()):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(data), **dict(headers)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *args):
        pass
