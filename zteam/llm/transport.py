"""One HTTP exchange with a model server. Importing this module is slow, so `LLM` does it late."""

import json
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import urljoin

import httpx2
from pydantic_core import PydanticSerializationError, to_json

from zteam.llm.client_pool import ClientPool
from zteam.llm.facts import Remedy
from zteam.llm.failures import Failure, from_status
from zteam.llm.replies import decode
from zteam.llm.streams import assemble, events, tokens_to
from zteam.runtime.scope import Scope

MAX_REPLY_BYTES = 16 * 2**20
_CONNECT_SECONDS = 10
_PROBE_SECONDS = 5


class Transport:
    def __init__(self, url: str, key: str | None, max_concurrency: int) -> None:
        self._has_key = bool(key)
        base, mark, query = url.partition("?")
        self._url, self._query = base.rstrip("/") + "/", mark + query
        self._chat_url = httpx2.URL(f"{self._url}chat/completions{self._query}")
        self._clients = ClientPool(url, key, max_concurrency)

    def look_up(self, path: str, seconds: float, scope: Scope) -> Any:
        """`None` when the server will not say: the chat request that follows reports any real fault."""
        try:
            url = httpx2.URL(urljoin(self._url, path) + self._query)
            return self._exchange(url, None, min(seconds, _PROBE_SECONDS), scope)
        except Failure as failure:
            if failure.remedy is Remedy.WAIT:
                raise
        return None

    def complete(self, request: dict[str, Any], seconds: float, scope: Scope) -> Any:
        return self._exchange(self._chat_url, request, seconds, scope)

    def _exchange(self, url: httpx2.URL, request: dict[str, Any] | None, seconds: float, scope: Scope) -> Any:
        with self._clients.free_client(scope) as client:
            seconds = scope.seconds_left(seconds)
            deadline = time.monotonic() + seconds  # the client's own timeout is for each read, and not for all
            timeout = httpx2.Timeout(seconds, connect=min(seconds, _CONNECT_SECONDS))
            method, content = ("POST", _encoded(request)) if request else ("GET", None)
            try:
                with client.stream(
                    method, url, content=content, timeout=timeout, extensions={"trace": client.note}
                ) as response:
                    chunks = _within_limits(response.iter_bytes(), deadline)
                    if not response.is_success:
                        said, wait = _error_in(b"".join(chunks)), response.headers.get("retry-after")
                        raise from_status(response.status_code, said, wait, request or {"model": ""}, self._has_key)
                    if "text/event-stream" in response.headers.get("content-type", ""):
                        return assemble(events(chunks), tokens_to(scope))
                    return decode(b"".join(chunks))
            except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
                raise Failure(_explain(error, seconds), Remedy.RETRY) from None


def _encoded(request: dict[str, Any]) -> bytes:
    try:
        return to_json(request)  # several times faster, which a long conversation feels at every step
    except PydanticSerializationError:  # half an emoji, which models do write
        return json.dumps(request, ensure_ascii=False).encode(errors="replace")


def _error_in(body: bytes) -> Any:
    with suppress(Failure):
        found = decode(body)
        return found.get("error", found) if isinstance(found, dict) else found
    return body.decode(errors="replace").strip()


def _explain(cause: BaseException | None, seconds: float) -> str:
    if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout):
        return f"cannot connect. Start the server, or check OPENAI_BASE_URL. ({cause})"
    if isinstance(cause, httpx2.TimeoutException):
        return f"it timed out after {seconds:g} s. A slow model needs a larger LLM(timeout=...)."
    return f"the connection broke. ({cause})"


def _within_limits(chunks: Iterator[bytes], deadline: float) -> Iterator[bytes]:
    size = 0
    for chunk in chunks:
        size += len(chunk)
        if size > MAX_REPLY_BYTES:
            raise Failure(f"its reply is larger than {MAX_REPLY_BYTES // 2**20} MB.")
        if time.monotonic() > deadline:
            raise httpx2.ReadTimeout("the reply is still arriving")
        yield chunk
