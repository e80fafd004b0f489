"""One client for each call in flight. A shared one checks every idle connection at every request."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import httpx2
import openai

from zteam.commons.network import is_loopback
from zteam.runtime.scope import Scope

_MOST_IDLE = 200
_POLL_SECONDS = 0.5
_CONNECTED = ("connect_tcp.complete", "start_tls.complete")


class Line:
    """The one connection of a client, so that another thread can hang up, even before the server has said a word."""

    def __init__(self) -> None:
        self._socket: socket.socket | None = None
        self.is_cut = False

    def watch(self, request: httpx2.Request) -> None:
        request.extensions["trace"] = self._note

    def cut(self) -> None:
        """Closing a response does not wake the thread that is reading it; shutting its socket does."""
        self.is_cut = True
        if self._socket:
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)

    def _note(self, event: str, details: dict[str, Any]) -> None:
        if event.endswith(_CONNECTED):
            self._socket = details["return_value"].get_extra_info("socket")
            if self.is_cut:
                self.cut()


class Lanes:
    def __init__(self, url: str, key: str | None, limit: int) -> None:
        parts = urlsplit(url)
        self._url, self._query, self._key = url.partition("?")[0], dict(parse_qsl(parts.query)), key
        self._is_local = is_loopback(parts.hostname or "") or parts.hostname in ("0.0.0.0", "::")
        self._tls = httpx2.create_ssl_context(trust_env=not self._is_local)
        self._idle: list[tuple[openai.OpenAI, Line]] = []
        self._room = threading.Semaphore(limit)

    @contextmanager
    def free_client(self, scope: Scope) -> Iterator[openai.OpenAI]:
        while not self._room.acquire(timeout=scope.seconds_left(_POLL_SECONDS)):
            scope.run.check()
        try:
            scope.run.check()
            client, line = self._take()
            try:
                with scope.run.on_cancel(line.cut):
                    yield client
            finally:
                if len(self._idle) < _MOST_IDLE and not scope.run.cancelled:
                    self._idle.append((client, line))
                else:
                    client.close()
        finally:
            self._room.release()

    def _take(self) -> tuple[openai.OpenAI, Line]:
        with suppress(IndexError):
            return self._idle.pop()
        line = Line()
        # A system-wide proxy cannot reach a server on this machine.
        http = openai.DefaultHttpx2Client(
            trust_env=not self._is_local, verify=self._tls, event_hooks={"request": [line.watch]}
        )
        key = self._key or "unused"  # when it is missing, the package sends OPENAI_API_KEY
        client = openai.OpenAI(
            base_url=self._url, api_key=key, default_query=self._query, max_retries=0, http_client=http
        )
        return client, line
