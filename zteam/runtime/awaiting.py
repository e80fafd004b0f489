"""Awaiting an async tool from the synchronous loop."""

import os
import threading
from collections.abc import Awaitable
from contextlib import nullcontext
from contextvars import ContextVar, copy_context
from inspect import isawaitable
from typing import TYPE_CHECKING, Any, TypeVar

from zteam.runtime.scope import current_scope
from zteam.runtime.signals import Cancelled

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

T = TypeVar("T")

# The loop that `arun` was awaited on: a tool's clients and locks belong to it.
callers_loop: ContextVar["AbstractEventLoop | None"] = ContextVar("zteam_callers_loop", default=None)

_shared_loop: "AbstractEventLoop | None" = None
_lock = threading.Lock()


def settled(value: Any) -> Any:
    """What a user's function returned, awaited if the function was async."""
    return wait_for(value, callers_loop.get() or background_loop()) if isawaitable(value) else value


def wait_for(awaitable: Awaitable[T], loop: "AbstractEventLoop") -> T:
    import asyncio
    from concurrent.futures import CancelledError, ThreadPoolExecutor

    async def outcome() -> T:
        try:
            return await awaitable
        except asyncio.CancelledError:
            if (task := asyncio.current_task()) and not task.cancelling():
                raise RuntimeError("a task that it awaited was cancelled") from None
            raise

    if asyncio._get_running_loop() is loop:  # an async tool called an agent, which blocks this very loop
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(copy_context().run, asyncio.run, outcome()).result()

    scope = current_scope()
    future = asyncio.run_coroutine_threadsafe(outcome(), loop)

    def abandon() -> None:
        future.cancel()

    try:
        with scope.run.on_cancel(abandon) if scope else nullcontext():
            return future.result()
    except CancelledError:
        raise Cancelled from None
    finally:
        abandon()


def background_loop() -> "AbstractEventLoop":
    """One loop for the process, because async clients break when the loop that made them closes."""
    import asyncio

    global _shared_loop
    with _lock:
        if _shared_loop is None:
            _shared_loop = asyncio.new_event_loop()
            threading.Thread(target=_shared_loop.run_forever, name="zteam-async-tools", daemon=True).start()
        return _shared_loop


def _forget_the_loop() -> None:
    """Its thread is not copied into a forked process."""
    global _shared_loop, _lock
    _shared_loop, _lock = None, threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_the_loop)
