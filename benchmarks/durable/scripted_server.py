"""A scripted model, and a ledger for the tool, on one server that remembers every call. No real model is involved."""

import json
import re
import threading
import time
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any


def wanted_answer(number: int) -> str:
    return f"left-{number}-paid right-{number}-paid"


class ScriptedServer(ThreadingHTTPServer):
    """`on_call` is given each call's name, such as "7 left 0", and for the tool its idempotency key."""

    daemon_threads = True
    request_queue_size = 1024

    def __init__(self, seconds: float, on_call: Callable[[str, str], None]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.seconds, self.on_call = seconds, on_call
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def handle_error(self, request: Any, client_address: Any) -> None:
        pass  # workers are killed on purpose


class _Handler(BaseHTTPRequestHandler):
    server: ScriptedServer
    protocol_version = "HTTP/1.1"
    wbufsize = -1

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        call, text = (body["call"], "paid") if "call" in body else _reply_to(body["messages"])
        self.server.on_call(call, body.get("key", ""))
        time.sleep(self.server.seconds)
        data = json.dumps({"choices": [{"message": {"content": text}, "finish_reason": "stop"}]}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments: Any) -> None:
        pass


def _reply_to(messages: list[dict[str, str]]) -> tuple[str, str]:
    """A reply repeats what the agent observed, so a result that reached the wrong branch spoils the answer."""
    who, number = messages[0]["content"].split()[0], messages[1]["content"].splitlines()[0].split()[-1]
    seen = [re.split(r"\s", each["content"])[1] for each in messages[3::2]]
    if seen:
        action = f"Finish[{json.dumps({'response': ' '.join(seen)})}]"
    elif who == "boss":
        action = "\n".join(f'{side}[{{"Task": "order {number}"}}]' for side in ("left", "right"))
    else:
        action = f'pay[{{"side": "{who}", "order": {number}}}]'
    return f"{number} {who} {len(seen)}", action
