"""Telling a client's own retry from a new request, so that one request makes its changes once."""

import asyncio
import hashlib
import time
import uuid
from collections import deque
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from dataclasses import dataclass, field, replace

from starlette.requests import Request

from zteam.commons.changes import account_of
from zteam.commons.errors import attach_changes
from zteam.commons.events import Event
from zteam.commons.results import Result
from zteam.commons.tasks import TaskPackage, input_of
from zteam.commons.text import as_text
from zteam.runtime.interceptor import listening
from zteam.runtime.ledger import Line
from zteam.runtime.scope import this_scope
from zteam.server.refusals import Refusal

REMEMBERED_SECONDS = 1800  # OpenAI's clients wait ten minutes for each of three tries
_MOST_REMEMBERED = 1024


@dataclass(frozen=True)
class Fingerprint:
    """All the tries of one request have the same `digest`."""

    digest: str
    is_retry: bool
    is_named: bool  # by an Idempotency-Key

    @staticmethod
    async def of(request: Request, task: TaskPackage) -> "Fingerprint":
        given, header = input_of(task), request.headers.get
        who = (
            header("authorization"),
            getattr(given.context, "__dict__", given.context),
            given.session and given.session.id,
        )
        asker = as_text([who, header("idempotency-key")]).encode(errors="replace")
        digest = hashlib.sha256(asker + await request.body()).hexdigest()[:20]
        is_named = bool(header("idempotency-key"))
        return Fingerprint(digest, is_named or header("x-stainless-retry-count", "0") != "0", is_named)

    def new_run_id(self) -> str:
        return self.digest + ("0" * 12 if self.is_named else uuid.uuid4().hex[:12])


@dataclass
class _Try:
    ended: Future[Result | None] = field(default_factory=Future)
    ledger: list[Line] = field(default_factory=list)
    started: float = field(default_factory=time.monotonic)

    def listen(self, event: Event) -> None:
        self.ledger = this_scope().run.ledger

    @property
    def has_acted(self) -> bool:
        return any(each.change.may_have_acted for each in self.ledger)


class Tries:
    """For runs that are not stored: those that are going on, and the latest that have acted or asked."""

    def __init__(self) -> None:
        self._latest: dict[str, _Try] = {}
        self._turned_away: deque[str] = deque(maxlen=_MOST_REMEMBERED)

    def admit(self, mark: Fingerprint, take_slot: Callable[[], None]) -> Fingerprint:
        """Take a slot. The retry of a try that got none is a first try, whatever the same words did earlier."""
        if mark.digest in self._turned_away:
            self._turned_away.remove(mark.digest)
            mark = replace(mark, is_retry=mark.is_named)
        try:
            take_slot()
        except Refusal:
            self._turned_away += [] if mark.is_retry else [mark.digest]
            raise
        return mark

    async def once(self, mark: Fingerprint, task: str, run: Callable[[], Awaitable[Result]]) -> Result:
        """The result of an earlier try if there is one, or else of `run`."""
        while mark.is_retry and (earlier := self._latest.get(mark.digest)):
            if earlier.ended.done() and time.monotonic() - earlier.started > REMEMBERED_SECONDS:
                break
            if result := await asyncio.shield(asyncio.wrap_future(earlier.ended)):
                return result
            if earlier.has_acted:
                why = "An earlier try of this request broke off after its tools had run, so it was not run again."
                changes = [each.change for each in earlier.ledger if each.is_declared]
                attach_changes(refusal := Refusal(409, "already_tried", why), changes, account_of(changes, task))
                raise refusal
        self._latest.pop(mark.digest, None)
        now, result = self._latest.setdefault(mark.digest, _Try()), None
        while len(self._latest) > _MOST_REMEMBERED:
            del self._latest[next(iter(self._latest))]
        try:
            with listening(now.listen):
                return (result := await run())
        finally:
            if not (now.has_acted or (result and result.request)) and self._latest.get(mark.digest) is now:
                del self._latest[mark.digest]
            now.ended.set_result(result)
