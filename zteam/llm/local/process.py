"""Talking with the engine's process through its pipes. No port is opened."""

import json
import os
import queue
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Generator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from zteam.commons.text import clip

_POLL_SECONDS = 0.2
_KILLED, _ILLEGAL_INSTRUCTION = (-9, 137), (-4, 0xC000001D)
# It is given files, and may fetch nothing itself.
_ENVIRONMENT = {"HF_HUB_OFFLINE": "1", "NO_COLOR": "1", "RUST_BACKTRACE": "0", "MISTRALRS_ISQ_SINGLETHREAD": "1"}


class EngineError(Exception):
    """What the engine said."""


class EngineDied(EngineError):
    """How it died."""


class EngineProcess:
    command = (sys.executable, "-P", str(Path(__file__).with_name("child.py")))

    def __init__(self) -> None:
        self.owner = os.getpid()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            self.command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=dict(os.environ) | _ENVIRONMENT,
            start_new_session=True,  # Ctrl-C ends a run, and the model stays loaded for the next
        )
        self._inboxes: dict[int, queue.SimpleQueue[dict[str, Any]]] = {}
        self._ids, self._lock = count(), threading.Lock()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    @property
    def is_alive(self) -> bool:
        return self.owner == os.getpid() and self._reader.is_alive()

    def ask(self, request: dict[str, Any], while_waiting: Callable[[], None]) -> Generator[Any, None, None]:
        """The chunks of the reply. `while_waiting` raises to give up."""
        id, is_over = next(self._ids), False
        inbox = self._inboxes[id] = queue.SimpleQueue()
        try:
            self._send({"id": id, "request": request})
            while not is_over:
                while_waiting()
                was_alive = self.is_alive
                try:
                    message = inbox.get(timeout=_POLL_SECONDS)
                except queue.Empty:
                    if was_alive:
                        continue
                    raise EngineDied(self._cause_of_death()) from None
                is_over = "chunk" not in message
                if "error" in message:
                    raise EngineError(clip(" ".join(message["error"].split()).rstrip("."), 400))
                if not is_over:
                    yield message["chunk"]
        finally:
            del self._inboxes[id]
            if not is_over:
                self._send({"id": id})

    def close(self) -> None:
        if self.owner == os.getpid():
            self._process.kill()
            self._process.wait()

    def _send(self, message: dict[str, Any]) -> None:
        assert self._process.stdin
        with self._lock, suppress(OSError):  # its death is noticed by whoever waits
            text = json.dumps(message, ensure_ascii=False).encode(errors="replace").decode()  # it takes no half emoji
            self._process.stdin.write(json.dumps(json.loads(text)).encode() + b"\n")
            self._process.stdin.flush()

    def _read(self) -> None:
        for message in map(json.loads, (line for line in self._process.stdout or () if line.endswith(b"\n"))):
            if inbox := self._inboxes.get(message["id"]):
                inbox.put(message)

    def _cause_of_death(self) -> str:
        code = self._process.wait()
        self._log.seek(max(self._log.seek(0, os.SEEK_END) - 400, 0))
        last_words = " ".join(self._log.read().decode(errors="replace").split())
        if code in _KILLED or "memory allocation" in last_words:
            return "it was killed, most likely for lack of memory: close other programs, or choose a smaller model"
        if code in _ILLEGAL_INSTRUCTION:
            return "it needs instructions that this processor lacks, so use a model server"
        return f"it ended with status {code} ({last_words})"
