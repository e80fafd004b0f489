"""Driving the synchronous loop on a thread, for `arun` and `stream`."""

import queue
import threading
from collections.abc import Callable
from contextlib import suppress
from contextvars import copy_context
from typing import TYPE_CHECKING, Self

from zteam.commons.events import CallStarted, Event
from zteam.commons.results import Budget, Result
from zteam.commons.tasks import TaskPackage
from zteam.runtime.awaiting import callers_loop
from zteam.runtime.members import Member, member_scope, run_member
from zteam.runtime.run import Run
from zteam.runtime.signals import Cancelled
from zteam.runtime.voice import Voice

if TYPE_CHECKING:
    import asyncio

# An event, the result or an error; and what to set once the consumer is ready for more.
_Item = tuple[Event | Result | BaseException, threading.Event | None]
_POLL_SECONDS = 0.2  # on Windows, only a wait with a timeout sees Ctrl-C


def _start(
    member: Member,
    task: TaskPackage,
    budget: Budget | None,
    deliver: Callable[[_Item], None],
    loop: "asyncio.AbstractEventLoop | None",
    streaming: bool,
) -> Run:
    scope = member_scope(member, task, by_content=True)
    outer = scope.run
    run = scope.run = outer.branch_off()

    def listen(event: Event) -> None:
        # Like a generator, the run makes no call until its consumer asks for what comes next.
        ready = threading.Event() if isinstance(event, CallStarted) else None
        deliver((event, ready))
        if ready:
            with run.on_cancel(ready.set):
                ready.wait()

    def work() -> None:
        callers_loop.set(loop)
        try:
            with outer.on_cancel(run.cancel):
                deliver((run_member(member, task, budget, scope), None))
        except BaseException as error:
            deliver((error, None))

    if streaming:
        run.listeners, run.streaming = (*run.listeners, listen), True
        scope.voice = Voice([listen] if scope.parent else run.listeners)
    threading.Thread(target=copy_context().run, args=(work,), name=f"zteam-{member.name}", daemon=True).start()
    return run


def _inbox_on_this_loop() -> tuple["asyncio.Queue[_Item]", Callable[[_Item], None], "asyncio.AbstractEventLoop"]:
    import asyncio

    loop = asyncio.get_running_loop()
    inbox: asyncio.Queue[_Item] = asyncio.Queue()

    def deliver(item: _Item) -> None:
        with suppress(RuntimeError):  # the loop has closed, so nobody is waiting
            loop.call_soon_threadsafe(inbox.put_nowait, item)

    return inbox, deliver, loop


async def run_on_thread(member: Member, task: TaskPackage, budget: Budget | None) -> Result:
    inbox, deliver, loop = _inbox_on_this_loop()
    run = _start(member, task, budget, deliver, loop, streaming=False)
    try:
        outcome, _ = await inbox.get()
    except BaseException:
        run.cancel()
        raise
    if isinstance(outcome, BaseException):
        raise outcome
    assert isinstance(outcome, Result)
    return outcome


class Stream:
    """A run's events, then its `Result`. Use `for` or `async for`. Closing or dropping it cancels the run."""

    def __init__(self, member: Member, task: TaskPackage, budget: Budget | None) -> None:
        self._job = member, task, budget
        self._run: Run | None = None
        self._ready: threading.Event | None = None
        self._closed = False
        self._inbox: queue.SimpleQueue[_Item] = queue.SimpleQueue()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Event | Result:
        if self._closed:
            raise StopIteration
        try:
            self._run = self._run or _start(*self._job, self._inbox.put, None, streaming=True)
            self._resume()
            while True:
                with suppress(queue.Empty):
                    return self._take(self._inbox.get(timeout=_POLL_SECONDS), StopIteration)
        except BaseException:
            self.close()
            raise

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Event | Result:
        if self._closed:
            raise StopAsyncIteration
        try:
            if self._run is None:
                self._async_inbox, deliver, loop = _inbox_on_this_loop()
                self._run = _start(*self._job, deliver, loop, streaming=True)
            self._resume()
            return self._take(await self._async_inbox.get(), StopAsyncIteration)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        was_open, self._closed = not self._closed, True
        if self._run and was_open:
            self._run.cancel()

    async def aclose(self) -> None:
        self.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        self.close()

    def __del__(self) -> None:
        self.close()

    def _resume(self) -> None:
        if self._ready:
            self._ready.set()

    def _take(self, item: _Item, end: type[Exception]) -> Event | Result:
        value, self._ready = item
        if isinstance(value, Cancelled) and self._closed:  # by another thread
            raise end
        if isinstance(value, BaseException):
            raise value
        self._closed = self._closed or isinstance(value, Result)
        return value
