"""Which interceptor and listeners a new run gets."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from zteam.commons.errors import CassetteError
from zteam.runtime.run import Listener, Run
from zteam.runtime.scope import Interceptor, Scope, current_scope, name_by_content

_in_context: ContextVar[Interceptor | None] = ContextVar("zteam_interceptor", default=None)
_in_process: list[tuple[Interceptor, Interceptor | None]] = []  # each with the one that it is nested in
_listeners: ContextVar[tuple[Listener, ...]] = ContextVar("zteam_listeners", default=())
_lock = threading.Lock()


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """To the runs that start in the block."""
    token = _listeners.set((*_listeners.get(), listener))
    try:
        yield
    finally:
        _listeners.reset(token)


@contextmanager
def intercepting(interceptor: Interceptor, *, whole_process: bool) -> Iterator[None]:
    """New threads start with an empty context, so only `whole_process` reaches those that users start."""
    entry = (interceptor, _in_context.get())
    token = _in_context.set(interceptor)
    if whole_process:
        with _lock:
            _in_process.append(entry)
    try:
        yield
    finally:
        _in_context.reset(token)
        if whole_process:
            with _lock:
                _in_process.remove(entry)


def active_interceptor() -> Interceptor | None:
    interceptor = _in_context.get()
    if interceptor or not _in_process:
        return interceptor
    with _lock:
        outer = [nested_in for _, nested_in in _in_process]
        innermost = [each for each, _ in _in_process if each not in outer]
    if len(innermost) > 1:
        raise CassetteError(
            "Several cassettes are open, and this thread belongs to none of them. "
            "Start it with contextvars.copy_context().run, from inside the cassette that it should use."
        )
    return innermost[0] if innermost else None


def new_scope(kind: str, name: str, identity: Any, by_content: bool = False) -> Scope:
    """A child of the current scope, or the root of a new run, which is named after `identity`."""
    if parent := current_scope():
        return parent.child(kind, name, identity, by_content)
    interceptor = active_interceptor()
    address = name_by_content(name or kind, identity, interceptor.roots) if interceptor else name or kind
    root = Scope(Run(), None, address, kind, name)
    root.interceptor, root.run.listeners = interceptor, _listeners.get()
    return root
