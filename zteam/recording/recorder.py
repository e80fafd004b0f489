"""Recording one served run with its input. Whatever goes wrong with the file, the run goes on."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from zteam.commons.results import Message
from zteam.recording.format import IMAGE, Entry
from zteam.recording.player import Player
from zteam.recording.reader import Recording
from zteam.recording.safe_contexts import SafeContext
from zteam.recording.witness import Witness
from zteam.recording.writer import Writer
from zteam.runtime.scope import Scope
from zteam.runtime.signals import Cancelled

_MAY_QUOTE_A_SECRET = ("request", "sent", "result", "error", "asked", "sources", "lines")
_CANCELLED = "cancelled", "its client left"


class PrivateWriter(Writer):
    """Writes a file that only its owner can read, without a context's secrets. It gives up at its first failure."""

    def __init__(self, path: Path, context: SafeContext, complain: Callable[[Exception], None]) -> None:
        super().__init__(path, is_private=True)
        self.path, self._context, self._complain = path, context, complain
        self._is_over = False

    def write(self, entry: Entry) -> None:
        with self.guarded():
            if entry.kind != IMAGE:
                hidden = {name: self._context.hide(getattr(entry, name)) for name in _MAY_QUOTE_A_SECRET}
                entry = entry.model_copy(update=hidden)
            super().write(entry)

    def finish(self, last: Iterable[Entry]) -> None:
        """Add these entries, and give the file its name."""
        with self.guarded():
            for entry in last:
                self.write(entry)
            if not self._is_over:
                self.save_as(self.path)
                self._is_over = True

    def discard(self) -> None:
        self._is_over = True
        with suppress(OSError):
            super().discard()

    @contextmanager
    def guarded(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if not self._is_over:
                self.discard()
                self._complain(error)


class Recorder(Player):
    """Saves the cassette from the run's own thread, since that outlives a request whose client has left."""

    def __init__(self, writer: PrivateWriter, witness: Witness) -> None:
        super().__init__(Recording(writer.path), writer)
        self._writer, self._witness = writer, witness
        self._starting = threading.Lock()

    def intercept(self, scope: Scope, request: Any, perform: Callable[[], Any]) -> Any:
        """Give the result itself, and not its recorded form, so that recording does not change a customer's run."""
        given = []

        def noting() -> Any:
            given.append(perform())
            return given[0]

        self._note_the_start()
        super().intercept(scope, request, noting)
        return given[0]

    def decided(self, scope: Scope, key: str, work: Callable[[], Any]) -> Any:
        self._note_the_start()
        return work()

    def ended(self, scope: Scope, task: str, message: Message) -> None:
        super().ended(scope, task, message)
        self._finish_at(scope, None)

    def broke_off(self, scope: Scope, task: str, error: BaseException) -> None:
        super().broke_off(scope, task, error)
        self._finish_at(scope, _CANCELLED if isinstance(error, Cancelled) else None)

    def _note_the_start(self) -> None:
        """As late as can be: only by now has the other half of a double click let go of the wait."""
        with self._starting, self._writer.guarded():
            self._witness.note_the_start()

    def _finish_at(self, scope: Scope, cut_short: tuple[str, str] | None) -> None:
        if scope is self._witness.root:
            self._note_the_start()
            self._writer.finish(self._witness.entries(cut_short))
