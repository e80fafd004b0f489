"""What all the agents of one run share."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from zteam.commons.events import Event
from zteam.runtime.signals import Cancelled

if TYPE_CHECKING:
    from zteam.runtime.ledger import Line

Listener = Callable[[Event], None]


class Run:
    def __init__(self) -> None:
        self.listeners: tuple[Listener, ...] = ()
        self.lock = threading.RLock()
        self.cancelled = False
        self.streaming = False  # someone wants tokens as they come
        # Raised again at every later effect, in case user code swallowed it the first time.
        self.failure: Exception | None = None
        self.ledger: list[Line] = []  # from every branch, as they happen
        self.claims: list[Line] = []  # the changes that agents have set out to make
        self.longest_setup = 0  # tokens of role and rules, in any of its prompts
        self._closers: list[Callable[[], None]] = []

    def branch_off(self) -> "Run":
        """A part of this run that can be listened to, and cancelled, by itself."""
        part = Run()
        part.listeners, part.lock, part.streaming = self.listeners, self.lock, self.streaming
        part.ledger, part.claims = self.ledger, self.claims
        return part

    def check(self) -> None:
        if self.cancelled:
            raise Cancelled
        if self.failure:
            raise self.failure

    def cancel(self) -> None:
        with self.lock:
            self.cancelled = True
            closers = list(self._closers)
        for close in closers:
            close()

    @contextmanager
    def on_cancel(self, close: Callable[[], None]) -> Iterator[None]:
        """While the block runs, cancelling calls `close`, from whichever thread cancels."""
        with self.lock:
            self._closers.append(close)
        try:
            if self.cancelled:
                close()
            yield
        finally:
            with self.lock:
                self._closers.remove(close)

    def sleep(self, seconds: float) -> None:
        woken = threading.Event()
        with self.on_cancel(woken.set):
            woken.wait(seconds)
        self.check()
