"""One HTTP exchange through the `openai` package. Importing this module is slow, so `LLM` does it late."""

import json
import time
from collections.abc import Iterator
from typing import Any
from urllib.parse import urljoin

import httpx2
import openai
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
        self._url = url.partition("?")[0].rstrip("/") + "/"
        self._clients = ClientPool(url, key, max_concurrency)
        unsent = ["x-stainless-retry-count", "x-stainless-read-timeout"] + ["Authorization"] * (not key)
        self._headers: dict[str, Any] = dict.fromkeys(unsent, openai.omit)

    def look_up(self, path: str, seconds: float, scope: Scope) -> Any:
        """`None` when the server will not say: the chat request that follows reports any real fault."""
        options: openai.RequestOptions = {"timeout": min(seconds, _PROBE_SECONDS), "headers": self._headers}
        try:
            with self._clients.free_client(scope) as client:
                return client.get(urljoin(self._url, path), cast_to=object, options=options)
        except openai.APIStatusError as error:
            failure = from_status(error.status_code, error.body, None, {"model": ""}, self._has_key)
            if failure.remedy is Remedy.WAIT:
                raise failure from None
        except (openai.OpenAIError, ValueError):
            pass
        return None

    def complete(self, request: dict[str, Any], seconds: float, scope: Scope) -> Any:
        with self._clients.free_client(scope) as client:
            return self._post(client, request, scope.seconds_left(seconds), scope)

    def _post(self, client: openai.OpenAI, request: dict[str, Any], seconds: float, scope: Scope) -> Any:
        deadline = time.monotonic() + seconds
        try:
            response = client.post(
                self._url + "chat/completions",
                content=_encoded(request),
                cast_to=httpx2.Response,
                stream=True,  # only so that we read the body: the package's timeout is per read, not in total
                options={
                    "timeout": httpx2.Timeout(seconds, connect=min(seconds, _CONNECT_SECONDS)),
                    "headers": self._headers,
                },
            )
            try:
                return _read(response, deadline, scope)
            finally:
                response.close()
        except openai.APIStatusError as error:
            retry_after = error.response.headers.get("retry-after")
            raise from_status(error.status_code, error.body, retry_after, request, self._has_key) from None
        except (openai.APIConnectionError, httpx2.HTTPError) as error:
            cause = error.__cause__ if isinstance(error, openai.APIConnectionError) else error
            raise Failure(_explain(cause, seconds), Remedy.RETRY) from None


def _encoded(request: dict[str, Any]) -> bytes:
    try:
        return to_json(request)  # several times faster, which a long conversation feels at every step
    except PydanticSerializationError:  # half an emoji, which models do write
        return json.dumps(request, ensure_ascii=False).encode(errors="replace")


def _read(response: httpx2.Response, deadline: float, scope: Scope) -> Any:
    chunks = _within_limits(response.iter_bytes(), deadline)
    if "text/event-stream" not in response.headers.get("content-type", ""):
        return decode(b"".join(chunks))
    return assemble(events(chunks), tokens_to(scope))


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
