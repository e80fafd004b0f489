"""Stored runs behind a server: they park for an approval, are answered over HTTP, and are then finished here."""

import asyncio
import threading
import time
from concurrent.futures import Future
from contextlib import nullcontext, suppress
from contextvars import Context
from dataclasses import asdict
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, StrictInt
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response

from zteam.commons.changes import account_of
from zteam.commons.errors import AlreadyRunning, DurableError
from zteam.commons.keys import describe_error
from zteam.commons.results import Result
from zteam.commons.tasks import TaskPackage
from zteam.runtime.awaiting import callers_loop
from zteam.server import gate
from zteam.server.archive import Label
from zteam.server.completion import changes_as_data, json_response
from zteam.server.refusals import Refusal, failed, log, parsed
from zteam.server.service import Service
from zteam.server.tries import REMEMBERED_SECONDS, Fingerprint
from zteam.server.waits import request_content
from zteam.server.watching import Tell, watched

if TYPE_CHECKING:
    from zteam.durable import StoredRun
    from zteam.durable.served import ServedRuns

_PATROL_SECONDS = 1
_POLL_SECONDS = 0.2
_PAGE = 100
_LONGEST_APPROVAL = 2**16


class _Approval(BaseModel, extra="forbid"):  # or {"approve": false} beside an answer would pass unnoticed
    question: StrictInt  # so that a yes cannot land on a later question than the one that was read
    answer: str


class Parking:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._loop: asyncio.AbstractEventLoop | None = None
        self._patrol: threading.Thread | None = None
        self._wake = threading.Event()
        self._in_hand: set[str] = set()

    def start(self, loop: asyncio.AbstractEventLoop | None = None) -> None:
        """At start-up or, since a mounted app is not told of that, at the first request."""
        self._loop = loop or self._loop
        if self._service.runs and not self._patrol:
            self._patrol = threading.Thread(target=Context().run, args=(self._keep_looking,), daemon=True)
            self._patrol.start()

    def stop(self) -> None:
        self._patrol = self._loop = None
        self._wake.set()

    def begin(
        self,
        task: TaskPackage,
        mark: Fingerprint,
        about: dict[str, Any],
        watcher: Tell,
        answers: str,
        label: Label | None,
    ) -> Future[Result]:
        """Store the run and do it, or join the one that an earlier try began. Its id is put in `about`.

        `answers` is the id of the run whose request the client has seen, where no session says what is open.
        """

        def work() -> Result:
            id = mark.is_retry and self._runs.latest_like(mark.digest, REMEMBERED_SECONDS)
            if answers and not id:
                with watched(None):
                    id = self._runs.add_answer(answers, task, self._service.budget)
            if not id:
                self._runs.add(id := mark.new_run_id(), task, self._service.budget)
            about["run"] = id
            while True:
                try:
                    return self._go_on(id, watcher, label)
                except AlreadyRunning:
                    time.sleep(_POLL_SECONDS)

        self.start()
        return self._service.on_a_thread(work)

    async def list_runs(self, request: Request) -> Response:
        self._admit_approver(request)
        status, before = map(request.query_params.get, ("status", "before"))
        found = await _stored(self._runs.latest, status, before, _PAGE + 1)
        data = [_for_approver(each) for each in found[:_PAGE]]
        return json_response({"object": "list", "data": data, "has_more": len(found) > _PAGE})

    async def show_run(self, request: Request) -> Response:
        service = self._service
        if service.is_approver(request):
            self._admit_approver(request)
            return json_response(_for_approver(await self._named_in(request)))
        service.admit(request)
        context = await service.context_of(request)
        run = await self._named_in(request)
        session = await service.session_of(request, context)
        if not await _stored(self._runs.is_owned_by, run.id, context, session if context is None else None):
            raise _no_such_run()
        shown = _for_its_user(run, service.steps)
        # It may have come to a request after an approval, with no client listening.
        if run.result and await _stored(self._runs.is_still_asking, run, session):
            shown["request"] = request_content(run.result, None if session else run.id)
        return json_response(shown)

    async def approve(self, request: Request) -> Response:
        self._admit_approver(request)
        approval = parsed(_Approval, await gate.read_body(request, _LONGEST_APPROVAL))
        run = await self._named_in(request)
        try:
            await run_in_threadpool(self._runs.runs.approve, run.id, approval.answer, question=approval.question)
        except DurableError as error:
            now = await self._named_in(request)
            if approval.question in [each.number for each in now.questions]:
                raise failed(error) from None
            raise Refusal(
                409, "not_open", f"Question {approval.question} is not open. The run is {now.status}."
            ) from None
        self._wake.set()
        return json_response(_for_approver(await self._named_in(request)))

    @cached_property
    def _runs(self) -> "ServedRuns":
        if not self._service.runs:
            raise Refusal(404, "unknown_url", "This server stores no runs.")
        from zteam.durable.served import ServedRuns

        return ServedRuns(self._service.runs, self._service.member, self._service.approver_key)

    def _admit_approver(self, request: Request) -> None:
        self._service.admit(request, needs_key=False)
        if self._runs and not self._service.is_approver(request):
            status = 403 if "authorization" in request.headers else 401
            raise Refusal(status, "not_an_approver", "This needs the approver's key, as Authorization: Bearer KEY.")

    async def _named_in(self, request: Request) -> "StoredRun":
        self.start()
        run: StoredRun | None = await _stored(self._runs.get, request.path_params["id"])
        if run is None:
            raise _no_such_run()
        return run

    def _go_on(self, id: str, watcher: Tell, label: Label | None = None) -> Result:
        callers_loop.set(self._loop)
        archive = self._service.archive
        with watched(watcher), archive.exporting(self._runs, id, label) if archive else nullcontext():
            return self._runs.go_on(id, self._service.confirm, self._service.desk)

    def _keep_looking(self) -> None:
        complaint = ""
        while self._patrol is threading.current_thread():
            self._wake.clear()
            try:
                for id in (each for each in self._runs.unattended() if each not in self._in_hand):
                    with suppress(Refusal):  # it waits for a slot
                        self._service.take_slot()
                        self._in_hand.add(id)
                        self._service.on_a_thread(partial(self._finish, id))
            except Exception as error:
                if complaint != (complaint := describe_error(error)):
                    log.warning("Could not look for runs to finish: %r", complaint)
            self._wake.wait(_PATROL_SECONDS)

    def _finish(self, id: str) -> None:
        try:
            with suppress(DurableError):  # another server took it first
                if self._runs.rescue(id):
                    self._go_on(id, None)
        finally:
            self._in_hand.discard(id)


async def _stored(read: Any, *given: Any) -> Any:
    try:
        return await run_in_threadpool(read, *given)
    except Exception as error:
        raise failed(error) from None


def _for_its_user(run: "StoredRun", with_results: bool) -> dict[str, Any]:
    shown: dict[str, Any] = {"id": run.id, "status": run.status, "answer": run.result and run.result.answer}
    if account := run.result.account if run.result else account_of(run.changes, run.task):
        shown |= {"changes": changes_as_data(run.changes, with_results), "account": account}
    return shown


def _for_approver(run: "StoredRun") -> dict[str, Any]:
    shown = {name: getattr(run, name) for name in ("task", "context", "created")}
    return _for_its_user(run, True) | shown | {"questions": list(map(asdict, run.questions))}


def _no_such_run() -> Refusal:
    return Refusal(404, "run_not_found", "There is no such run.")
