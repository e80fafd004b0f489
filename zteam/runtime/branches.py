"""Doing several things at once, with the same addresses and order of messages however they are scheduled."""

import threading
from collections.abc import Callable, Sequence
from contextvars import copy_context
from typing import TypeVar

from zteam.runtime.scope import BRANCH, Scope, this_scope

T = TypeVar("T")

_POLL_SECONDS = 0.2  # on Windows, only a wait with a timeout sees Ctrl-C


def in_parallel(jobs: Sequence[Callable[[], T]]) -> list[T]:
    """Each job's result, in order. If one raises, the others still finish, and keep their messages."""
    if len(jobs) == 1:
        return [jobs[0]()]
    parent = this_scope()
    scopes = [parent.child(BRANCH) for _ in jobs]
    for scope in scopes:
        if scope.interceptor:
            scope.interceptor.branching(scope)
    results: dict[int, T] = {}
    errors: dict[int, BaseException] = {}

    def work(index: int, scope: Scope) -> None:
        try:
            with scope:
                results[index] = jobs[index]()
        except BaseException as error:
            errors[index] = error
            if isinstance(error, KeyboardInterrupt):
                parent.run.cancel()

    threads = [
        threading.Thread(target=copy_context().run, args=(work, *each), daemon=True) for each in enumerate(scopes)
    ]
    try:
        for thread in threads:
            thread.start()
        for thread in threads:
            while thread.is_alive():
                thread.join(_POLL_SECONDS)
    except BaseException:
        parent.run.cancel()
        raise
    for scope in scopes:
        scope.hand_up()
    if errors:
        interrupts = [error for error in errors.values() if isinstance(error, KeyboardInterrupt)]
        raise interrupts[0] if interrupts else errors[min(errors)]
    return [results[index] for index in range(len(jobs))]
