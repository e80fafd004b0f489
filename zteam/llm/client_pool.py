"""One client for each call in flight. A shared one checks every idle connection at every request."""

import os
import socket
import ssl
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any
from urllib.parse import urlsplit

import httpx2

from zteam.commons.keys import remember_secret_headers
from zteam.commons.network import is_loopback
from zteam.llm.endpoint import OPENAI_URL, Credentials
from zteam.runtime.scope import Scope

_MOST_IDLE = 200
_POLL_SECONDS = 0.5


class Client(httpx2.Client):
    """A client with one connection, which another thread can cut, even before the server has said a word."""

    _socket: socket.socket | None = None
    _is_cut = False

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
    def __init__(self, url: str, key: str | None, credentials: Credentials, limit: int) -> None:
        parts = urlsplit(url)
        self._headers = {"content-type": "application/json", "accept": "application/json", "user-agent": "zteam"}
        self._headers |= {"authorization": f"Bearer {key}"} if key else {}
        self._is_local = is_loopback(parts.hostname or "") or parts.hostname in ("0.0.0.0", "::")
        is_theirs = url in (OPENAI_URL, os.environ.get("OPENAI_BASE_URL", "").rstrip("/"))  # and no other server's
        given = (_headers_in_the_environment() if is_theirs else {}) | credentials.headers
        remember_secret_headers(given)
        self._headers |= given
        self._origin = httpx2.URL(url).origin
        self._only_for_origin = [*given, *["authorization"] * credentials.makes_keys]
        if self._is_local and parts.scheme == "http":  # it trusts nobody, and spares loading the certificates
            self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        else:
            self._tls = httpx2.create_ssl_context(trust_env=not self._is_local)
        self._idle: list[Client] = []
        self._process = os.getpid()
        self._room = threading.Semaphore(limit)

    @contextmanager
    def free_client(self, scope: Scope) -> Iterator[Client]:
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

    def _take(self) -> Client:
        if self._process != os.getpid():  # after a fork, two processes would read one connection
            self._process, self._idle = os.getpid(), []
        with suppress(IndexError):
            return self._idle.pop()
        # A system-wide proxy cannot reach a server on this machine.
        client = Client(trust_env=not self._is_local, verify=self._tls, follow_redirects=True)
        client.headers.clear()
        client.headers.update(self._headers)
        client.event_hooks = {"request": [partial(_keep_to_origin, self._origin, self._only_for_origin)]}
        return client


def _keep_to_origin(origin: object, names: list[str], request: httpx2.Request) -> None:
    """Take these headers off a request that was redirected elsewhere. httpx does so only for Authorization."""
    if request.url.origin != origin:
        for name in names:
            request.headers.pop(name, None)


def _headers_in_the_environment() -> dict[str, str]:
    """Those that OpenAI's own client reads from there."""
    named = {"openai-organization": "OPENAI_ORG_ID", "openai-project": "OPENAI_PROJECT_ID"}
    custom = (line.partition(":") for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines())
    headers = {name: os.environ[variable] for name, variable in named.items() if os.environ.get(variable)}
    return headers | {name.strip().lower(): value.strip() for name, colon, value in custom if colon}
