"""The hook through which cassettes see, and stand in for, effects."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

from zteam.commons.errors import CassetteError
from zteam.commons.results import Message

if TYPE_CHECKING:
    from zteam.runtime.scope import Scope


class Interceptor:
    """Lets everything through. Subclasses record and replay."""

    salt = ""  # of idempotency keys, when they must outlive the process

    def __init__(self) -> None:
        self.roots: Counter[str] = Counter()

    def intercept(self, scope: "Scope", request: Any, perform: Callable[[], Any]) -> Any:
        """The result of the effect at `scope`."""
        return perform()

    def ration(self, address: str, holder: "Scope", spent: str | None) -> str | None:
        """The cap of `holder`'s budget that stops the run at `address`, given the one that is `spent` now."""
        return spent

    def ended(self, scope: "Scope", task: str, message: Message) -> None:
        """The agent at `scope` is done with its task."""

    def expects(self, address: str, name: str) -> bool:
        """Whether an effect of this name is stored at `address`."""
        return False


_in_context: ContextVar[Interceptor | None] = ContextVar("zteam_interceptor", default=None)
_in_process: list[tuple[Interceptor, Interceptor | None]] = []  # each with the one that it is nested in
_lock = threading.Lock()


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
