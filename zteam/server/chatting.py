"""Chat completions, in plain ASGI: a run must end when its client leaves, even while nothing is being sent."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.types import Receive, Scope, Send

from zteam.agents.handoffs import holder_of, routes_from
from zteam.commons.errors import account_for, changes_of
from zteam.commons.events import Event
from zteam.commons.history import SYSTEM_SOURCE
from zteam.commons.holders import line_for
from zteam.commons.results import Result
from zteam.commons.tasks import TaskPackage, add_input, input_of, task_with
from zteam.commons.text import is_chinese
from zteam.runtime.bridges import run_on_thread
from zteam.runtime.members import Member
from zteam.runtime.people import at_desk
from zteam.runtime.waits import open_request
from zteam.server.archive import CASSETTE, Label
from zteam.server.chat_request import ChatRequest, read_request
from zteam.server.client_tasks import clerk_for, client_task_in
from zteam.server.completion import Completion, json_response, server_event
from zteam.server.parking import Parking
from zteam.server.refusals import Refusal, failed, unanswered
from zteam.server.service import Service
from zteam.server.tries import Fingerprint, Tries
from zteam.server.waits import Waits, request_content
from zteam.server.watching import Tell, watched
from zteam.sessions import Session
from zteam.sessions.waiting import mark_shown

_KEEP_ALIVE_SECONDS = 15  # a small model can be silent for longer than a proxy waits
_WAITING = {
    False: "Your request needs a person's approval. It has been passed on, and will go ahead once they answer.",
    True: "您的请求需要人工审批，已经提交，答复后会继续处理。",
}


class Chat:
    def __init__(self, service: Service, parking: Parking) -> None:
        self._service, self._parking, self._tries = service, parking, Tries()
        self._waits = Waits()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        service, request = self._service, Request(scope, receive)
        service.admit(request)
        try:
            chat = await read_request(request, service.max_body)
        except ClientDisconnect:
            return
        member = service.member
        task, context = chat.task_for(member.name, routes_from(member)), await service.context_of(request)
        system = [each for each in task.history if each.source == SYSTEM_SOURCE]
        if own_task := client_task_in(task.instruction, "\n".join(each.content for each in system)):
            member = clerk_for(member, own_task)
        elif session := await service.session_of(request, context):  # it has the turns that the client sends again
            task = task_with(task, member.name, system, context, session)
            add_input(task, exchanges=chat.exchanges)
        else:
            task = task_with(task, member.name, context=context)
        deltas, loop = asyncio.Queue[dict[str, str]](), asyncio.get_running_loop()
        completion = Completion(service.member.name, service.steps)

        def tell(event: Event) -> None:
            if delta := completion.news_of(event):
                with suppress(RuntimeError):  # the loop has closed
                    loop.call_soon_threadsafe(deltas.put_nowait, delta)

        mark = self._tries.admit(await Fingerprint.of(request, task), service.take_slot)
        # A retry that names no request may be that of a yes which has been taken, and whose reply was lost.
        add_input(
            task, confirm=service.confirm, has_seen="" if chat.has_seen is None and mark.is_retry else chat.has_seen
        )
        watcher = tell if chat.stream else None
        is_recorded = service.archive and member is service.member  # a chat's title is not the team's work
        label = Label.of(request, completion) if is_recorded else None
        run = partial(self._run, member, task, mark, completion, watcher, label, len(await request.body()))

        async def answer() -> None:
            await json_response(completion.whole(await run()))(scope, receive, send)

        try:
            await _while_connected(_stream(chat, completion, run, deltas, send) if chat.stream else answer(), receive)
        finally:
            if not completion.is_stored:  # a stored run goes on without its client, and keeps the slot
                service.free_slot()

    async def _run(
        self,
        member: Member,
        task: TaskPackage,
        mark: Fingerprint,
        completion: Completion,
        watcher: Tell,
        label: Label | None,
        size: int,
    ) -> Result:
        """A result that has an answer for the client, or else a `Refusal`. Either way they hear of any change."""
        holder = holder_of(member, task.history)
        try:
            result = await self._result(member, task, mark, completion, watcher, label)
        except asyncio.CancelledError:
            raise
        except BaseException as error:
            refusal = error if isinstance(error, Refusal) else failed(error)
            completion.tell_of(changes_of(refusal), account_for(refusal))
            refusal.about_run = completion.run | ({"status": "failed"} if "run" in completion.run else {})
            raise refusal from None
        completion.tell_of(result.changes, result.account)
        if result.request and open_request(result.messages):
            return await self._asking(result, task, completion, size)
        if completion.run.get("status") == "waiting":
            return replace(result, answer=_WAITING[is_chinese(task.instruction)])
        if result.answer is None:
            refusal = unanswered(result)
            summary = result.metadata.get("summary")
            refusal.about_run = completion.run | ({"summary": summary} if summary else {})
            raise refusal
        if (now := holder_of(member, result.messages)) != holder and not input_of(task).session:
            completion.handoff = line_for(now, task.instruction)
        return result

    async def _asking(self, result: Result, task: TaskPackage, completion: Completion, size: int) -> Result:
        """The result with its request as the reply, once the next message will find the wait."""
        shown, given = open_request(result.messages), input_of(task)
        assert shown is not None
        assert result.request
        if completion.is_stored and isinstance(given.session, Session):
            await run_in_threadpool(mark_shown, given.session, shown.id)
        elif shown.wait and not completion.is_stored:
            self._waits.hold(shown.wait, size, has_a_user=given.context is not None)
        completion.run |= {"status": "waiting", "request": result.request.to_data()}
        return replace(result, answer=request_content(result, None if given.session else completion.run.get("run")))

    async def _result(
        self,
        member: Member,
        task: TaskPackage,
        mark: Fingerprint,
        completion: Completion,
        watcher: Tell,
        label: Label | None,
    ) -> Result:
        service, given = self._service, input_of(task)
        answers = "" if given.session else given.has_seen or ""
        if service.runs and member is service.member:
            completion.run["status"], completion.is_stored = "running", True
            result = await asyncio.wrap_future(self._parking.begin(task, mark, completion.run, watcher, answers, label))
            stopped = result.stop_reason if result.stop_reason in ("waiting", "cancelled") else "stopped"
            completion.run["status"] = "completed" if result.completed else stopped
            return result
        with watched(watcher), at_desk(service.desk):
            self._waits.attach(task, answers)
            run = partial(run_on_thread, member, task, service.budget)
            if not (service.archive and label):
                return await self._tries.once(mark, task.instruction, run)
            recorded = partial(service.archive.record, run, task, label)
            result = await self._tries.once(mark, task.instruction, recorded)
            label.tell_of(result.metadata.get(CASSETTE))  # a retry gets the first try's
            return result


async def _stream(
    chat: ChatRequest,
    completion: Completion,
    run: Callable[[], Coroutine[Any, Any, Result]],
    deltas: asyncio.Queue[dict[str, str]],
    send: Send,
) -> None:
    async def write(data: bytes, more: bool = True) -> None:
        await send({"type": "http.response.body", "body": data, "more_body": more})

    running = asyncio.create_task(run())
    running.add_done_callback(lambda _: deltas.put_nowait({}))
    try:
        headers = [(b"content-type", b"text/event-stream"), (b"cache-control", b"no-cache")]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        await write(completion.delta(role="assistant", content=""))
        while True:
            try:
                async with asyncio.timeout(_KEEP_ALIVE_SECONDS):
                    delta = await deltas.get()
            except TimeoutError:
                await write(b": working\n\n")
                continue
            if not delta:
                break
            await write(completion.delta(None, **delta))
        result = await running
        ending = completion.ending(result, bool(chat.stream_options and chat.stream_options.include_usage))
    except Refusal as refusal:
        ending = server_event(refusal.body)
    finally:
        running.cancel()
    await write(ending + b"data: [DONE]\n\n", more=False)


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
