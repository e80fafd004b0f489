"""The hook through which cassettes see effects, and which such hook and listeners a new run gets."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

from zteam.commons.chat import Call
from zteam.commons.errors import CassetteError
from zteam.commons.results import Message
from zteam.runtime.ledger import Line
from zteam.runtime.run import Listener, Run
from zteam.runtime.scope import Scope, current_scope, name_by_content


class Past(NamedTuple):
    """What a recording of an earlier release, which had other rules, holds of a team."""

    goes_on: bool
    ending: Message | None


class Interceptor:
    """Sees each effect, and may stand in for it. This one lets everything through."""

    salt = ""  # of idempotency keys, when they must outlive the process
    can_go_live = True

    def __init__(self) -> None:
        self.roots: Counter[str] = Counter()

    def intercept(self, scope: Scope, request: Any, perform: Callable[[], Any]) -> Any:
        """The result of the effect at `scope`."""
        return perform()

    def check_budget(self, address: str, holder: Scope, spent: str | None) -> str | None:
        """The cap of `holder`'s budget that stops the run at `address`, given the one that is `spent` now."""
        return spent

    def ended(self, scope: Scope, task: str, message: Message) -> None:
        """The agent at `scope` is done with its task."""

    def broke_off(self, scope: Scope, task: str, error: BaseException) -> None:
        """The agent at `scope` ends by raising."""

    def branching(self, scope: Scope) -> None:
        """A parallel branch is about to start at `scope`, and none of its siblings has."""

    def expects(self, address: str, name: str) -> bool:
        """Whether an effect of this name is stored at `address`."""
        return False

    def keeps_rule(self, address: str) -> bool:
        """Whether what a user's rule decides at `address` is stored, and not worked out again."""
        return False

    def decided(self, scope: Scope, key: str, work: Callable[[], Any]) -> Any:
        """What the user's code decides, as JSON data. It is no effect, and only a run that may resume stores it."""
        return work()

    def confirms_ahead(self, scope: Scope, call: Call | None) -> bool | None:
        """Whether the user was asked to confirm the call that comes next in `scope`, or `None` if that is not stored.

        Without a `call`, it is one that a program's own `forward` is about to get.
        """
        return None

    def kind_ahead(self, scope: Scope) -> str | None:
        """The kind of the stored effect that comes next in `scope`, if there is one."""
        return None

    def aids_for(self, scope: Scope, chosen: list[str]) -> list[Any] | None:
        """The stored aids of the agent at `scope`. Without any, the names of those `chosen` now are stored."""
        return None

    def past_of(self, scope: Scope) -> Past | None:
        return None

    def was_cut_short(self, scope: Scope, line: Line) -> bool:
        """Whether an earlier attempt at the run started this change, at `scope`, and never heard how it went."""
        return False

    def changed(self, scope: Scope, line: Line) -> None:
        """This line of the ledger is new, or has a new status."""


_in_context: ContextVar[Interceptor | None] = ContextVar("zteam_interceptor", default=None)
_in_process: list[tuple[Interceptor, Interceptor | None]] = []  # each with the one that it is nested in
_listeners: ContextVar[tuple[Listener, ...]] = ContextVar("zteam_listeners", default=())
_streaming = ContextVar("zteam_streaming", default=False)
_lock = threading.Lock()


@contextmanager
def listening(listener: Listener, streaming: bool = False) -> Iterator[None]:
    """To the runs that start in the block. With `streaming`, it gets each token as the model writes it."""
    token, other = _listeners.set((*_listeners.get(), listener)), _streaming.set(streaming or _streaming.get())
    try:
        yield
    finally:
        _streaming.reset(other)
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
    root.interceptor, root.run.listeners, root.run.streaming = interceptor, _listeners.get(), _streaming.get()
    return root
