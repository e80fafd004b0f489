"""The routes."""

import asyncio
import time
from collections.abc import Collection, Coroutine
from contextlib import suppress
from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from zteam.commons.errors import ConfigError
from zteam.commons.keys import remember_environment_keys, remember_key
from zteam.commons.results import Budget, Result
from zteam.commons.tasks import TaskPackage
from zteam.runtime.bridges import Stream, run_on_thread
from zteam.runtime.members import Member, check_member
from zteam.runtime.people import instead_of_the_terminal
from zteam.server import gate
from zteam.server.chat_request import ChatRequest, read_request
from zteam.server.completion import Completion, progress, server_event, to_json
from zteam.server.refusals import Refusal, failed, unanswered

_KEEP_ALIVE_SECONDS = 15  # a small model can be silent for longer than a proxy waits


def create_app(
    member: Member,
    *,
    api_key: str | None = None,
    loopback_only: bool = True,
    budget: Budget | None = None,
    approved: Collection[str] = (),
    max_runs: int = 256,
    max_body: int = 2**20,
) -> Starlette:
    """An ASGI app. `approved` names the actions that may run although they need approval."""
    check_member(member)
    if not (api_key or loopback_only):
        raise ConfigError("A server that others can reach needs an api_key.")
    if min(max_runs, max_body) < 1:
        raise ConfigError("The limits on concurrent runs and on the size of a request must be positive.")
    remember_key(api_key)
    remember_environment_keys()
    names = {approved} if isinstance(approved, str) else set(approved)
    endpoint = _Endpoint(member, api_key, loopback_only, budget, names, max_runs, max_body)
    routes = [
        Route("/health", endpoint.health),
        Route("/v1/models", endpoint.models),
        Route("/v1/models/{name:path}", endpoint.model),
        Route("/v1/chat/completions", endpoint, methods=["POST"]),
    ]
    return Starlette(routes=routes, exception_handlers={Refusal: _refuse, HTTPException: _refuse})


class _Endpoint:
    def __init__(
        self,
        member: Member,
        key: str | None,
        loopback_only: bool,
        budget: Budget | None,
        approved: set[str],
        max_runs: int,
        max_body: int,
    ) -> None:
        self._member, self._budget, self._approved = member, budget, approved
        self._key, self._loopback_only = key, loopback_only
        self._max_runs, self._max_body, self._running = max_runs, max_body, 0
        self._listing = {"id": member.name, "object": "model", "created": int(time.time()), "owned_by": "zteam"}

    async def health(self, request: Request) -> Response:
        self._admit(request, needs_key=False)
        return _json({"status": "ok"})

    async def models(self, request: Request) -> Response:
        self._admit(request)
        return _json({"object": "list", "data": [self._listing]})

    async def model(self, request: Request) -> Response:
        self._admit(request)
        if request.path_params["name"] != self._member.name:
            raise Refusal(404, "model_not_found", f"The only model here is {self._member.name!r}.", "model")
        return _json(self._listing)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Chat completions, in plain ASGI: a run must end when its client leaves, even while nothing is being sent."""
        request = Request(scope, receive)
        self._admit(request)
        try:
            chat = read_request(await gate.read_body(request, self._max_body))
        except ClientDisconnect:
            return
        task = chat.task_for(self._member.name)
        if self._running >= self._max_runs:
            raise Refusal(429, "too_many_runs", f"The limit of {self._max_runs} runs at once is reached.")
        self._running += 1
        try:
            with instead_of_the_terminal(lambda _, action: "yes" if action and action in self._approved else None):
                work = self._stream(chat, task, send) if chat.stream else self._answer(task, request, send)
                await _while_connected(work, receive)
        finally:
            self._running -= 1

    def _admit(self, request: Request, needs_key: bool = True) -> None:
        if self._loopback_only:
            gate.check_origin(request)
        if self._key and needs_key:
            gate.check_key(request, self._key)

    async def _answer(self, task: TaskPackage, request: Request, send: Send) -> None:
        try:
            result = await run_on_thread(self._member, task, self._budget)
        except (Exception, SystemExit) as error:
            raise failed(error) from None
        if not result.completed:
            raise unanswered(result)
        await _json(Completion(self._member.name).whole(result))(request.scope, request.receive, send)

    async def _stream(self, chat: ChatRequest, task: TaskPackage, send: Send) -> None:
        async def write(data: bytes, more: bool = True) -> None:
            await send({"type": "http.response.body", "body": data, "more_body": more})

        async def keep_alive() -> None:
            while True:
                await asyncio.sleep(_KEEP_ALIVE_SECONDS)
                await write(b": working\n\n")

        headers = [(b"content-type", b"text/event-stream"), (b"cache-control", b"no-cache")]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        completion, pinging = Completion(self._member.name), asyncio.create_task(keep_alive())
        try:
            await write(completion.delta(role="assistant", content=""))
            async with Stream(self._member, task, self._budget) as events:
                async for event in events:
                    if isinstance(event, Result):
                        ending = _ending(completion, event, chat)
                    elif line := progress(event):
                        await write(completion.delta(reasoning_content=line))
        except (Exception, SystemExit) as error:
            ending = server_event(failed(error).body)
        finally:
            pinging.cancel()
        await write(ending + b"data: [DONE]\n\n", more=False)


def _ending(completion: Completion, result: Result, chat: ChatRequest) -> bytes:
    if result.answer is None:
        return server_event(unanswered(result).body)
    wants_usage = chat.stream_options and chat.stream_options.include_usage
    usage = completion.usage(result) if wants_usage else b""
    return completion.delta(content=result.answer) + completion.delta("stop") + usage


async def _while_connected(work: Coroutine[Any, Any, None], receive: Receive) -> None:
    async def disconnected() -> None:
        while (await receive())["type"] != "http.disconnect":
            pass

    working, watching = asyncio.create_task(work), asyncio.create_task(disconnected())
    try:
        await asyncio.wait([working, watching], return_when=asyncio.FIRST_COMPLETED)
    finally:
        watching.cancel()
        working.cancel()
    with suppress(asyncio.CancelledError):
        await working


def _json(data: Any, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(to_json(data), status, headers, "application/json")


async def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        error = Refusal(error.status_code, "unknown_url", f"{error.detail}. Chat is at POST /v1/chat/completions.")
    assert isinstance(error, Refusal)
    return _json(error.body, error.status, error.headers)
