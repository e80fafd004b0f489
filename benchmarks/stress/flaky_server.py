"""A scripted model server that fails a share of its calls. No real model is involved."""

import hashlib
import json
import random
import socket
import struct
import threading
import time
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from zteam import LLM, BaseAgent, ChatAgent, ManagerAgent, Team, action, modes
from zteam.logging import BaseAgentLogger

FAULTS = ("429", "500", "reset", "stall", "null", "cut reply", "cut body")
STALL_SECONDS = 3


class FlakyServer(ThreadingHTTPServer):
    daemon_threads = True
    request_queue_size = 4096

    def __init__(self, share: float, seed: int = 1, seconds: float = 0) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.share, self.seed, self.seconds = share, seed, seconds
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.tries, self.faults = Counter[str](), Counter[str]()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def fault_for(self, messages: Any) -> str:
        """It depends on the request and on how often it was made, and not on how threads were scheduled."""
        request = hashlib.sha256(json.dumps(messages).encode()).hexdigest()
        self.tries[request] += 1
        chance = random.Random(f"{self.seed} {request} {self.tries[request]}")
        fault = chance.choice(FAULTS) if chance.random() < self.share else "none"
        self.faults[fault] += 1
        return fault

    def handle_error(self, request: Any, client_address: Any) -> None:
        pass  # clients give up on a stall


class _Handler(BaseHTTPRequestHandler):
    server: FlakyServer
    protocol_version = "HTTP/1.1"
    wbufsize = -1

    def do_POST(self) -> None:
        messages = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"]
        fault, text = self.server.fault_for(messages), _reply_to(messages)
        time.sleep(STALL_SECONDS if fault == "stall" else self.server.seconds)
        self.close_connection = fault in ("reset", "stall", "cut body")
        if fault in ("reset", "stall"):
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            return
        content = {"null": None, "cut reply": text[: len(text) * 9 // 10]}.get(fault, text)
        choice = {"message": {"content": content}, "finish_reason": "length" if fault == "cut reply" else "stop"}
        data = json.dumps({"error": {"message": fault}} if fault.isdecimal() else {"choices": [choice]}).encode()
        self.send_response(int(fault) if fault.isdecimal() else 200)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data[: len(data) // 2] if fault == "cut body" else data)

    def log_message(self, *arguments: Any) -> None:
        pass


def _reply_to(messages: list[dict[str, str]]) -> str:
    """Each agent passes on whatever it was given, so a failure that looks like an answer spoils the result."""
    who, task = messages[0]["content"].split()[0], messages[1]["content"]
    if who == "editor":
        return messages[-1]["content"].partition("boss: ")[2].partition("\n")[0] + " checked"
    seen = [each["content"].removeprefix("Observation: ").partition("\n")[0] for each in messages[3::2]]
    found = [each for each in seen if not ("did not finish" in each or "Your actions are" in each)]
    if found:
        return f"Action: Finish[{json.dumps({'response': found[-1]})}]"
    number = task.split()[2]
    return f'Action: clerk[{{"Task": "item {number}"}}]' if who == "boss" else f'Action: look[{{"item": {number}}}]'


def build_team(llm: LLM, everyone: threading.Barrier | None = None) -> Team:
    """Five model calls and a tool call, when nothing fails."""
    quiet = BaseAgentLogger()

    @action
    def look(item: int) -> str:
        if everyone:
            everyone.wait()
        return f"shelf-{item}-of-the-warehouse"

    boss = ManagerAgent(
        llm, "boss", "boss", TeamAgents=[BaseAgent("clerk", "clerk", llm, [look], logger=quiet)], logger=quiet
    )
    return Team([boss, ChatAgent("editor", "editor", llm, logger=quiet)], modes.sequential(), logger=quiet)


def wanted_answer(number: int) -> str:
    return f"shelf-{number}-of-the-warehouse checked"
