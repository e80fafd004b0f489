"""Chat completions, in plain ASGI: a run must end when its client leaves, even while nothing is being sent."""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import replace
from typing import Any

from starlette.requests import ClientDisconnect, Request
from starlette.types import Receive, Scope, Send

from zteam.commons.results import Result
from zteam.commons.tasks import TaskPackage, task_with
from zteam.prompts.wording import is_chinese
from zteam.runtime.bridges import run_on_thread
from zteam.runtime.members import Member
from zteam.runtime.people import instead_of_the_terminal
from zteam.server.chat_request import ChatRequest, read_request
from zteam.server.chores import clerk_for, is_chore
from zteam.server.completion import Completion, json_response, server_event
from zteam.server.parking import Parking
from zteam.server.refusals import Refusal, failed, unanswered
from zteam.server.service import Service
from zteam.server.watching import Tell, watched

_KEEP_ALIVE_SECONDS = 15  # a small model can be silent for longer than a proxy waits
_WAITING = {
    False: "Your request needs a person's approval. It has been passed on, and will go ahead once they answer.",
    True: "您的请求需要人工审批，已经提交，答复后会继续处理。",
}


class Chat:
    def __init__(self, service: Service, parking: Parking) -> None:
        self._service, self._parking = service, parking

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        service, request = self._service, Request(scope, receive)
        service.admit(request)
        try:
            chat = await read_request(request, service.max_body)
        except ClientDisconnect:
            return
        task, context = chat.task_for(service.member.name), await service.context_of(request)
        member = service.member
        if is_chore(task.instruction):
            member = clerk_for(member)
        elif session := await service.session_of(request, context):  # it has the turns that the client sends again
            task = task_with(
                task, member.name, [each for each in task.history if each.source == "system"], context, session
            )
        else:
            task = task_with(task, member.name, context=context)
        lines, loop = asyncio.Queue[str](), asyncio.get_running_loop()

        def tell(line: str) -> None:
            with suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(lines.put_nowait, line)

        completion, watcher = Completion(service.member.name), tell if chat.stream and service.steps else None

        async def answer() -> None:
            result = await self._run(member, task, completion, watcher)
            await json_response(completion.whole(result))(scope, receive, send)

        service.take_slot()
        try:
            work = (
                _stream(chat, completion, self._run(member, task, completion, watcher), lines, send)
                if chat.stream
                else answer()
            )
            await _while_connected(work, receive)
        finally:
            if not completion.run:  # a stored run goes on without its client, and keeps the slot
                service.free_slot()

    async def _run(self, member: Member, task: TaskPackage, completion: Completion, watcher: Tell) -> Result:
        """One that has an answer for the client, or else a `Refusal`."""
        service = self._service
        try:
            if service.runs and member is service.member:
                completion.run = {"status": "running"}
                completion.run["run"], result = await asyncio.wrap_future(self._parking.begin(task, watcher))
                completion.run["status"] = "waiting" if result.stop_reason == "waiting" else "completed"
            else:
                with (
                    watched(watcher),
                    instead_of_the_terminal(lambda _, name: "yes" if name and name in service.approved else None),
                ):
                    result = await run_on_thread(member, task, service.budget)
        except (Refusal, asyncio.CancelledError):
            raise
        except BaseException as error:
            raise failed(error) from None
        if completion.run.get("status") == "waiting":
            return replace(result, answer=_WAITING[is_chinese(task.instruction)])
        if result.answer is None:
            raise unanswered(result)
        return result


async def _stream(
    chat: ChatRequest, completion: Completion, run: Coroutine[Any, Any, Result], lines: asyncio.Queue[str], send: Send
) -> None:
    async def write(data: bytes, more: bool = True) -> None:
        await send({"type": "http.response.body", "body": data, "more_body": more})

    running = asyncio.create_task(run)
    running.add_done_callback(lambda _: lines.put_nowait(""))
    try:
        headers = [(b"content-type", b"text/event-stream"), (b"cache-control", b"no-cache")]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        await write(completion.delta(role="assistant", content=""))
        while True:
            try:
                async with asyncio.timeout(_KEEP_ALIVE_SECONDS):
                    line = await lines.get()
            except TimeoutError:
                await write(b": working\n\n")
                continue
            if not line:
                break
            await write(completion.delta(reasoning_content=line))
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
