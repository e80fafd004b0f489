"""One session with an MCP server, held open on zteam's event loop."""

import asyncio
import atexit
import base64
import json
import sys
import time
from collections.abc import Awaitable, Sequence
from concurrent.futures import Future, wait
from contextlib import AsyncExitStack, suppress
from contextvars import Context
from typing import Any, TypeVar
from urllib.parse import urlsplit

import httpx2
from mcp import Client, MCPError, SessionNotFoundError, StdioServerParameters, stdio_client, types
from mcp.client.streamable_http import streamable_http_client

from zteam.actions.schemas import as_one_object
from zteam.actions.seen import leaves
from zteam.actions.structured import Structured
from zteam.commons.errors import ToolError
from zteam.commons.images import as_image, with_pictures
from zteam.commons.keys import describe_error
from zteam.commons.network import is_loopback
from zteam.commons.text import as_text, clip
from zteam.runtime.awaiting import background_loop, wait_for
from zteam.runtime.scope import current_scope

T = TypeVar("T")

_POLL_SECONDS = 0.2
_MOST_PAGES = 100
_MOST_RESOURCES = 30
_CLOSE_SECONDS = 10


class Connection:
    def __init__(self, server: str | list[str], env: dict[str, str], headers: dict[str, str], timeout: float) -> None:
        self._server, self._env, self._headers, self._timeout = server, env, headers, timeout
        self._loop, self._closing = background_loop(), asyncio.Event()
        self._status = 0  # the package does not pass it on
        opened: Future[tuple[Client, list[dict[str, Any]]]] = Future()
        # In an empty context, since it outlives the run that first needed it.
        self._holder = Context().run(asyncio.run_coroutine_threadsafe, self._hold(opened), self._loop)
        try:
            self._client, self.tools = _within(timeout, opened)
        except BaseException as error:
            self._holder.cancel()
            if not isinstance(error, Exception):
                raise
            # The rest of an address or a command may hold a key.
            where = urlsplit(server).netloc.rpartition("@")[2] if isinstance(server, str) else server[0]
            why = (
                f"it answered HTTP {self._status}. Check its headers="
                if self._status in (401, 403)
                else describe_error(error)
            )
            raise ToolError(f"Cannot connect to the MCP server {where}: {why}") from None
        atexit.register(self.close)

    @property
    def is_broken(self) -> bool:
        return self._holder.done() or self._closing.is_set()

    def call(self, name: str, arguments: dict[str, Any]) -> Any:
        result = self._await(self._client.call_tool(name, arguments))
        if result.is_error:
            raise ToolError(as_text(_as_result(result.content)))
        return _as_result(result.content, result.structured_content)

    def read(self, uri: str) -> Any:
        return _as_result(self._await(self._client.read_resource(uri)).contents)

    def resources(self) -> list[str]:
        """The first of them, each as its address and what it is."""
        if not self._client.server_capabilities.resources:
            return []
        listed: list[Any] = [(each.uri, each) for each in self._await(self._client.list_resources()).resources]
        with suppress(ToolError):  # a server need not have templates
            listed += [
                (each.uri_template, each)
                for each in self._await(self._client.list_resource_templates()).resource_templates
            ]
        return [f"{uri} ({clip(each.description or each.name, 100)})" for uri, each in listed[:_MOST_RESOURCES]]

    def _await(self, request: Awaitable[T]) -> T:
        try:
            return wait_for(request, self._loop)
        except Exception as error:
            # Never tried again here, since it may have had its effect. The next call connects anew.
            # The package raises RuntimeError at a result that does not fit the tool's own schema.
            is_alive = type(error) is RuntimeError or (
                isinstance(error, MCPError) and error.code != types.CONNECTION_CLOSED
            )
            if not is_alive or isinstance(error, SessionNotFoundError):
                self.close()
            raise ToolError(describe_error(error)) from None

    def close(self) -> None:
        atexit.unregister(self.close)
        self._loop.call_soon_threadsafe(self._closing.set)
        wait([self._holder], _CLOSE_SECONDS)

    async def _hold(self, opened: "Future[tuple[Client, list[dict[str, Any]]]]") -> None:
        """The package needs one task to both enter and leave a session."""
        try:
            async with AsyncExitStack() as stack:
                client = Client(await self._transport(stack), read_timeout_seconds=self._timeout)
                await stack.enter_async_context(client)
                opened.set_result((client, await _list_tools(client)))
                await self._closing.wait()
        except Exception as error:
            if not opened.done():
                opened.set_exception(error)

    async def _transport(self, stack: AsyncExitStack) -> Any:
        if isinstance(self._server, list):
            command = StdioServerParameters(command=self._server[0], args=self._server[1:], env=self._env)
            return stdio_client(command, sys.__stderr__ or sys.stderr)  # a notebook's has no file behind it

        async def note(response: httpx2.Response) -> None:
            self._status = response.status_code

        http = httpx2.AsyncClient(
            event_hooks={"response": [note]},
            headers=self._headers,
            timeout=httpx2.Timeout(self._timeout, read=None),
            trust_env=not is_loopback(urlsplit(self._server).hostname or ""),
        )
        return streamable_http_client(self._server, http_client=await stack.enter_async_context(http))


def _within(seconds: float, future: "Future[T]") -> T:
    """Its result, unless the run is cancelled or out of time first."""
    scope, deadline = current_scope(), time.monotonic() + seconds
    while not wait([future], scope.seconds_left(_POLL_SECONDS) if scope else _POLL_SECONDS).done:
        if scope:
            scope.run.check()
        if time.monotonic() > deadline:
            raise TimeoutError(f"no answer within {seconds:g} s")
    return future.result()


async def _list_tools(client: Client) -> list[dict[str, Any]]:
    tools: list[types.Tool] = []
    cursor = None
    for _ in range(_MOST_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools += page.tools
        if not (cursor := page.next_cursor):
            return [
                {"name": each.name, "description": each.description or "", "schema": each.input_schema}
                | _declared(each.annotations)
                | {"takes": as_one_object(each.input_schema)}
                | ({"instructions": client.instructions} if client.instructions else {})
                for each in tools
            ]
    raise ToolError(f"its list of tools has more than {_MOST_PAGES} pages")


def _declared(hints: types.ToolAnnotations | None) -> dict[str, bool]:
    return {"changes": not (hints and hints.read_only_hint)}


def _as_result(parts: Sequence[Any], structured: Any = None) -> Any:
    """The text, with any structured result that says more than it, and the pictures."""
    shown = list(map(_as_part, parts))
    text = "\n".join(each for each in shown if isinstance(each, str))
    if structured is not None and (not shown or not _is_said_in(text, structured)):
        shown.append(as_text(structured))
    if bytes in map(type, shown):
        return with_pictures(shown)
    whole = "\n".join(map(str, shown))
    return whole if structured is None else Structured(whole, _unwrapped(structured, text))


def _unwrapped(structured: Any, text: str) -> Any:
    """What the tool returned. Servers put anything but an object under "result", and do not in the text."""
    is_wrapped = isinstance(structured, dict) and structured.keys() == {"result"} and not _is_json_of(text, structured)
    return structured["result"] if is_wrapped else structured


def _is_json_of(text: str, data: Any) -> bool:
    try:
        return bool(json.loads(text) == data)
    except (ValueError, RecursionError):
        return False


def _as_part(part: Any) -> str | bytes:
    content = getattr(part, "resource", part)
    if isinstance(text := getattr(content, "text", None), str):
        return text
    with suppress(ValueError):  # it is sound, or some other file, whose base64 would fill the context
        return as_image(base64.b64decode(getattr(content, "data", None) or getattr(content, "blob", ""))).data
    return f"[{getattr(part, 'type', 'resource')}: {getattr(content, 'uri', None) or content.mime_type}]"


def _is_said_in(text: str, structured: Any) -> bool:
    """Most servers send the same result in both forms, and in the same order."""
    if _is_json_of(text, structured):
        return True
    at = 0
    for value in map(str, leaves(structured)):
        forms = (value, json.dumps(value)[1:-1], json.dumps(value, ensure_ascii=False)[1:-1])
        if (at := next((found for each in forms if (found := text.find(each, at)) >= 0), -1)) < 0:
            return False
    return True
