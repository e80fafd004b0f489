"""One app's settings, and what they make of a request: who asks, and whether there is room."""

import inspect
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import copy_context
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request

from zteam.commons.errors import ConfigError
from zteam.commons.keys import remember_environment_keys, remember_key
from zteam.commons.requests import Confirm, check_confirm
from zteam.commons.results import Budget
from zteam.runtime.members import Member, check_member
from zteam.server import gate
from zteam.server.archive import Archive
from zteam.server.refusals import Refusal, failed
from zteam.server.waits import ServerDesk

if TYPE_CHECKING:
    from zteam.durable import Runs

T = TypeVar("T")


@dataclass(repr=False)
class Service:
    member: Member
    api_key: str | None
    loopback_only: bool
    budget: Budget | None
    approved: set[str]
    max_runs: int
    max_body: int | None
    context: Callable[[Request], Any] | None
    session: Callable[[Request, Any], Any] | None
    runs: "Runs | None"
    approver_key: str | None
    steps: bool
    origins: list[str]
    confirm: Confirm = True
    archive: Archive | None = None
    _running: int = 0
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def check(self) -> None:
        check_member(self.member)
        check_confirm(self.confirm)
        if not (self.api_key or self.context or self.loopback_only):
            raise ConfigError("A server that others can reach needs an api_key, or a context that tells who asks.")
        if self.max_runs < 1 or (self.max_body is not None and self.max_body < 1):
            raise ConfigError("The limits on concurrent runs and on the size of a request must be positive.")
        if not all(each is None or callable(each) for each in (self.context, self.session)):
            raise ConfigError("context is a function of the request, and session one of the request and that context.")
        if not (self.runs is None or hasattr(self.runs, "_go_on")):
            raise ConfigError(f"runs is a zteam.durable.Runs, not {type(self.runs).__name__}.")
        if self.approver_key is not None and (self.approver_key.strip() in ("", self.api_key) or not self.runs):
            raise ConfigError("An approver_key needs runs=, and must be neither empty nor the key that clients have.")
        if self.archive:
            self.archive.check()
        remember_key(self.api_key)
        remember_key(self.approver_key)
        remember_environment_keys()

    @property
    def desk(self) -> ServerDesk:
        return ServerDesk(self.approved, self.steps)

    def admit(self, request: Request, needs_key: bool = True) -> None:
        has_key = gate.has_key(request, self.api_key)
        if self.loopback_only:  # a container calls this machine by another name, but no web page has the key
            gate.check_origin(request, any_host=has_key or self.is_approver(request), origins=self.origins)
        if self.api_key and needs_key and not has_key:
            raise Refusal(401, "invalid_api_key", "Send this server's key as Authorization: Bearer KEY.")

    def is_approver(self, request: Request) -> bool:
        return gate.has_key(request, self.approver_key)

    async def context_of(self, request: Request) -> Any:
        context = await _ask(self.context, request)
        if context is None and not (self.api_key or self.loopback_only):  # it was all that kept strangers out
            raise Refusal(401, "refused", "This server does not know who you are.")
        return context

    async def session_of(self, request: Request, context: Any) -> Any:
        return await _ask(self.session, request, context)

    def take_slot(self) -> None:
        with self._lock:
            if self._running >= self.max_runs:
                raise Refusal(429, "too_many_runs", f"The limit of {self.max_runs} runs at once is reached.")
            self._running += 1

    def free_slot(self) -> None:
        with self._lock:
            self._running -= 1

    def on_a_thread(self, work: Callable[[], T]) -> "Future[T]":
        """With a slot of its own, until it is done, whoever still waits for it."""
        outcome: Future[T] = Future()
        outcome.set_running_or_notify_cancel()

        def run() -> None:
            try:
                outcome.set_result(work())
            except BaseException as error:
                outcome.set_exception(error if isinstance(error, Refusal) else failed(error))
            finally:
                self.free_slot()

        threading.Thread(target=copy_context().run, args=(run,), daemon=True).start()
        return outcome


async def _ask(function: Callable[..., Any] | None, *given: Any) -> Any:
    try:
        found = function and await run_in_threadpool(function, *given)
        return await found if inspect.isawaitable(found) else found
    except HTTPException as refusal:
        raise Refusal(refusal.status_code, "refused", str(refusal.detail), headers=refusal.headers) from None
    except Exception as error:
        raise failed(error) from None
