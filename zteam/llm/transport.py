"""One HTTP exchange with a model server. Importing this module is slow, so `LLM` does it late."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import urljoin

import httpx2
from pydantic_core import PydanticSerializationError, to_json

from zteam.commons.errors import ConfigError
from zteam.commons.keys import describe_error, short_lived_key
from zteam.llm.client_pool import ClientPool
from zteam.llm.endpoint import Credentials, KeyFunction, fits_a_header
from zteam.llm.facts import Remedy
from zteam.llm.failures import Failure, from_status
from zteam.llm.replies import decode
from zteam.llm.streams import assemble, events, tokens_to
from zteam.runtime.awaiting import settled
from zteam.runtime.scope import Scope

MAX_REPLY_BYTES = 16 * 2**20
_CONNECT_SECONDS = 10
_PROBE_SECONDS = 5


class Transport:
    def __init__(self, url: str, key: str | None, credentials: Credentials, max_concurrency: int) -> None:
        self._key_function = credentials.key_function
        self._has_key = bool(key or credentials.makes_keys or credentials.secret_headers)
        base, mark, query = url.partition("?")
        self._url, self._query = base.rstrip("/") + "/", mark + query
        self._chat_url = httpx2.URL(f"{self._url}chat/completions{self._query}")
        self._clients = ClientPool(url, key, credentials, max_concurrency)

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
        # The key comes second, since it could expire while the request waits for its turn.
        with self._clients.free_client(scope) as client, _authorized(self._key_function) as headers:
            seconds = scope.seconds_left(seconds)
            deadline = time.monotonic() + seconds  # the client's own timeout is for each read, and not for all
            timeout = httpx2.Timeout(seconds, connect=min(seconds, _CONNECT_SECONDS))
            method, content = ("POST", _encoded(request)) if request else ("GET", None)
            try:
                with client.stream(
                    method, url, content=content, headers=headers, timeout=timeout, extensions={"trace": client.note}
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


@contextmanager
def _authorized(key_function: KeyFunction | None) -> Iterator[dict[str, str]]:
    """The headers for one request, with a new key if the program makes them."""
    if key_function is None:
        yield {}
        return
    try:
        key = settled(key_function())
    except Exception as error:  # it is likely to ask a server of its own, which may be back soon
        raise Failure(f"the api_key function failed with {describe_error(error)}", Remedy.RETRY) from None
    if not isinstance(key, str):
        raise ConfigError(f"The api_key function must return a string, not {type(key).__name__}.")
    if not ((key := key.strip()) and fits_a_header(key)):
        raise ConfigError("The api_key function must return a key: one line of printable ASCII, and not an empty one.")
    with short_lived_key(key):
        yield {"authorization": f"Bearer {key}"}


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
