"""The routes."""

import asyncio
import os
import time
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from zteam.commons.requests import Confirm
from zteam.commons.results import Budget
from zteam.runtime.members import Member
from zteam.server.archive import Archive
from zteam.server.chatting import Chat
from zteam.server.completion import json_response
from zteam.server.parking import Parking
from zteam.server.refusals import Refusal
from zteam.server.service import Service

if TYPE_CHECKING:
    from zteam.durable import Runs

_LOCAL_PAGES = r"https?://(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?"


def create_app(
    member: Member,
    *,
    api_key: str | None = None,
    loopback_only: bool = True,
    budget: Budget | None = None,
    approved: Collection[str] = (),
    max_runs: int = 256,
    max_body: int | None = None,
    context: Callable[[Request], Any] | None = None,
    session: Callable[[Request, Any], Any] | None = None,
    runs: "Runs | None" = None,
    approver_key: str | None = None,
    steps: bool | None = None,
    origins: Collection[str] = (),
    confirm: Confirm = True,
    record: str | os.PathLike[str] | None = None,
) -> Starlette:
    """Make an ASGI app that offers an agent or team as a model, through OpenAI's chat API.

    Args:
        member: The agent or team that answers. Its name is the model's name.
        api_key: The key that clients must send as a bearer token.
        loopback_only: Whether to refuse a request whose `Host` or `Origin` is not this machine. `False` needs an
            `api_key` or a `context`.
        budget: What each run may spend.
        approved: The names of the tools that may run although they need an approval.
        max_runs: The most runs at once. A further request gets status 429.
        max_body: The most bytes in a request. The default is 1 MiB apart from images, and 64 MiB with them.
        context: A function of the request that returns the run's context, which says who the user is. It may be
            async, and raises `HTTPException` to turn a request away.
        session: A function of the request and that context, which returns the conversation's `Session` or `None`.
        runs: A `durable.Runs` in which to store each run, so that it survives a restart and can wait for an approval.
        approver_key: The key for listing stored runs and answering their approvals. It needs `runs`.
        steps: Whether clients are sent the agent's steps, tool results included. By default they are sent only if
            there is no `context`.
        origins: The web origins that may call the app from a browser, besides pages on this machine.
        confirm: `True` has each change wait for the user's next message, and `False` runs changes without asking. A
            function answers each request in the user's place.
        record: A folder that gets a cassette of each run.

    Returns:
        A Starlette app, to give to `zteam serve` or any ASGI server, or to mount in an app of your own.

    Raises:
        ConfigError: An argument is not valid, or others could reach the app with no key and no `context`.
    """
    names = {approved} if isinstance(approved, str) else set(approved)
    pages = [origins] if isinstance(origins, str) else list(origins)
    service = Service(
        member,
        api_key,
        loopback_only,
        budget,
        names,
        max_runs,
        max_body,
        context,
        session,
        runs,
        approver_key,
        context is None if steps is None else steps,
        pages,
        confirm,
        None if record is None else Archive(record),
    )
    service.check()
    parking = Parking(service)
    listing = {"id": member.name, "object": "model", "created": int(time.time()), "owned_by": "zteam"}

    async def health(request: Request) -> Response:
        service.admit(request, needs_key=False)
        parking.start()
        return json_response({"status": "ok"})

    async def models(request: Request) -> Response:
        service.admit(request)
        if request.path_params.get("name", member.name) != member.name:
            raise Refusal(404, "model_not_found", f"The only model here is {member.name!r}.", "model")
        return json_response(listing if request.path_params else {"object": "list", "data": [listing]})

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        parking.start(asyncio.get_running_loop())
        yield
        parking.stop()

    app = Starlette(
        routes=[
            Route("/health", health),
            Route("/v1/models", models),
            Route("/v1/models/{name:path}", models),
            Route("/v1/chat/completions", Chat(service, parking), methods=["POST"]),
            Route("/v1/runs", parking.list_runs),
            Route("/v1/runs/{id}", parking.show_run),
            Route("/v1/runs/{id}/approve", parking.approve, methods=["POST"]),
        ],
        middleware=[
            Middleware(
                CORSMiddleware,
                allow_origins=pages,
                allow_origin_regex=_LOCAL_PAGES,
                allow_methods=["GET", "POST"],
                allow_headers=["*"],
            )
        ],
        exception_handlers={Refusal: _refuse, HTTPException: _refuse},
        lifespan=lifespan,
    )
    app.state.zteam = service
    return app


async def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        error = Refusal(error.status_code, "unknown_url", f"{error.detail}. Chat is at POST /v1/chat/completions.")
    assert isinstance(error, Refusal)
    return json_response(error.body, error.status, error.headers)
