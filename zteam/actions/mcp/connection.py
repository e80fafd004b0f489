"""One session with an MCP server, held open on zteam's event loop."""

import asyncio
import atexit
import sys
import time
from concurrent.futures import Future, wait
from contextlib import AsyncExitStack
from contextvars import Context
from typing import Any, TypeVar
from urllib.parse import urlsplit

import httpx2
from mcp import Client, MCPError, SessionNotFoundError, StdioServerParameters, stdio_client, types
from mcp.client.streamable_http import streamable_http_client

from zteam.commons.errors import ToolError
from zteam.commons.keys import describe_error
from zteam.commons.network import is_loopback
from zteam.commons.text import as_text
from zteam.runtime.awaiting import background_loop, wait_for
from zteam.runtime.scope import current_scope

T = TypeVar("T")

_POLL_SECONDS = 0.2
_MOST_PAGES = 100
_CLOSE_SECONDS = 10


class Connection:
    def __init__(self, server: str | list[str], env: dict[str, str], headers: dict[str, str], timeout: float) -> None:
        self._server, self._env, self._headers, self._timeout = server, env, headers, timeout
        self._loop, self._closing = background_loop(), asyncio.Event()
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
            raise ToolError(f"Cannot connect to the MCP server {where}: {describe_error(_cause(error))}") from None
        atexit.register(self.close)

    @property
    def is_broken(self) -> bool:
        return self._holder.done() or self._closing.is_set()

    def call(self, name: str, arguments: dict[str, Any]) -> str:
        try:
            result = wait_for(self._client.call_tool(name, arguments), self._loop)
        except Exception as error:
            # Never tried again here, since it may have had its effect. The next call connects anew.
            is_alive = isinstance(error, MCPError) and error.code != types.CONNECTION_CLOSED
            if not is_alive or isinstance(error, SessionNotFoundError):
                self.close()
            raise ToolError(describe_error(_cause(error))) from None
        text = "\n".join(map(_as_text, result.content))
        if result.is_error:
            raise ToolError(text)
        return text or ("" if result.structured_content is None else as_text(result.structured_content))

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
        http = httpx2.AsyncClient(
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
                for each in tools
            ]
    raise ToolError(f"its list of tools has more than {_MOST_PAGES} pages")


def _declared(hints: types.ToolAnnotations | None) -> dict[str, bool]:
    if hints and hints.read_only_hint is not None:
        return {"changes": not hints.read_only_hint}
    return {"changes": True} if hints and hints.destructive_hint is not None else {}


def _as_text(part: Any) -> str:
    """A text model cannot read a picture, and its base64 would fill the context."""
    content = getattr(part, "resource", part)
    text = getattr(content, "text", None)
    return text if isinstance(text, str) else f"[{part.type}: {getattr(content, 'uri', None) or content.mime_type}]"


def _cause(error: BaseException) -> BaseException:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error
