"""One client for each call in flight. A shared one checks every idle connection at every request."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import parse_qsl, urlsplit

import httpx2
import openai

from zteam.commons.network import is_loopback
from zteam.runtime.scope import Scope

_MOST_IDLE = 200
_POLL_SECONDS = 0.5


class Lanes:
    def __init__(self, url: str, key: str | None, limit: int) -> None:
        parts = urlsplit(url)
        self._url, self._query, self._key = url.partition("?")[0], dict(parse_qsl(parts.query)), key
        self._is_local = is_loopback(parts.hostname or "") or parts.hostname in ("0.0.0.0", "::")
        self._tls = httpx2.create_ssl_context(trust_env=not self._is_local)
        self._idle = [self._new_client()]
        self._room = threading.Semaphore(limit)

    @contextmanager
    def free_client(self, scope: Scope) -> Iterator[openai.OpenAI]:
        while not self._room.acquire(timeout=scope.seconds_left(_POLL_SECONDS)):
            scope.run.check()
        try:
            scope.run.check()
            client = self._take()
            try:
                yield client
            finally:
                if len(self._idle) < _MOST_IDLE:
                    self._idle.append(client)
                else:
                    client.close()
        finally:
            self._room.release()

    def _take(self) -> openai.OpenAI:
        try:
            return self._idle.pop()
        except IndexError:
            return self._new_client()

    def _new_client(self) -> openai.OpenAI:
        return openai.OpenAI(
            base_url=self._url,
            api_key=self._key or "unused",  # when it is missing, the package sends OPENAI_API_KEY
            default_query=self._query,
            max_retries=0,
            # A system-wide proxy cannot reach a server on this machine.
            http_client=openai.DefaultHttpx2Client(trust_env=not self._is_local, verify=self._tls),
        )
