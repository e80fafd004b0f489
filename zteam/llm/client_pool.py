"""One client for each call in flight. A shared one checks every idle connection at every request."""

import os
import socket
import ssl
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import httpx2
import openai

from zteam.commons.network import is_loopback
from zteam.llm.endpoint import OPENAI_URL
from zteam.runtime.scope import Scope

_MOST_IDLE = 200
_POLL_SECONDS = 0.5


class _Client(openai.OpenAI):
    """A client with one connection, which another thread can cut, even before the server has said a word."""

    _socket: socket.socket | None = None
    _is_cut = False
    shares_settings = False

    @property
    def default_headers(self) -> dict[str, Any]:
        """None that describe this machine, nor any that the environment holds for another server."""
        plain = {"Accept": "application/json", "Content-Type": "application/json", "User-Agent": self.user_agent}
        others = super().default_headers if self.shares_settings else {}
        return plain | {name: value for name, value in others.items() if not name.startswith("X-Stainless")}

    def cut(self) -> None:
        """Closing a response does not wake the thread that is reading it; shutting its socket does."""
        self._is_cut = True
        if self._socket:
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)

    def note(self, event: str, details: dict[str, Any]) -> None:
        if event.endswith(("connect_tcp.complete", "start_tls.complete")):
            self._socket = details["return_value"].get_extra_info("socket")
            if self._is_cut:
                self.cut()


class ClientPool:
    def __init__(self, url: str, key: str | None, limit: int) -> None:
        parts = urlsplit(url)
        self._url, self._query, self._key = url.partition("?")[0], dict(parse_qsl(parts.query)), key
        self._is_local = is_loopback(parts.hostname or "") or parts.hostname in ("0.0.0.0", "::")
        self._is_configured = url in (OPENAI_URL, os.environ.get("OPENAI_BASE_URL", "").rstrip("/"))
        if self._is_local and parts.scheme == "http":  # it trusts nobody, and spares loading the certificates
            self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        else:
            self._tls = httpx2.create_ssl_context(trust_env=not self._is_local)
        self._idle: list[_Client] = []
        self._process = os.getpid()
        self._room = threading.Semaphore(limit)

    @contextmanager
    def free_client(self, scope: Scope) -> Iterator[openai.OpenAI]:
        while not self._room.acquire(timeout=scope.seconds_left(_POLL_SECONDS)):
            scope.run.check()
        try:
            scope.run.check()
            client = self._take()
            try:
                with scope.run.on_cancel(client.cut):
                    yield client
            finally:
                if len(self._idle) < _MOST_IDLE and not scope.run.cancelled:
                    self._idle.append(client)
                else:
                    client.close()
        finally:
            self._room.release()

    def _take(self) -> _Client:
        if self._process != os.getpid():  # after a fork, two processes would read one connection
            self._process, self._idle = os.getpid(), []
        with suppress(IndexError):
            return self._idle.pop()
        # A system-wide proxy cannot reach a server on this machine.
        http = openai.DefaultHttpx2Client(trust_env=not self._is_local, verify=self._tls)
        http.headers.clear()  # the client has its own
        key = self._key or "unused"  # when it is missing, the package sends OPENAI_API_KEY
        client = _Client(base_url=self._url, api_key=key, default_query=self._query, max_retries=0, http_client=http)
        client.shares_settings = self._is_configured
        http.event_hooks["request"].append(lambda request: request.extensions.update(trace=client.note))
        return client
