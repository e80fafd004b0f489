"""Requests to the user, over an API that has only text. A line after each one identifies it when the client answers."""

import re
from collections import Counter
from collections.abc import Collection

from zteam.commons.changes import MARK
from zteam.commons.history import is_request, request_message
from zteam.commons.requests import Request
from zteam.commons.results import Result
from zteam.commons.tasks import TaskPackage, input_of
from zteam.commons.text import is_chinese
from zteam.runtime.people import Asking, Desk
from zteam.runtime.waits import RequestText, Wait, open_request

MOST_WAITS, MOST_WAITS_OF_A_USER, MOST_BYTES = 1024, 100, 2**28

_LABELS = "Reference: ", "编号："
_REFERENCE = re.compile(rf"^{re.escape(MARK)} (?:{'|'.join(_LABELS)})([0-9a-f]{{12,32}})[^\S\n]*$", re.MULTILINE)


class ServerDesk(Desk):
    """A server has no terminal. It approves only the actions that it was told to."""

    def __init__(self, approved: Collection[str], shows_records: bool) -> None:
        self._approved, self.shows_records = approved, shows_records

    def answer(self, request: Request, asking: Asking) -> str | None:
        return "yes" if request.kind == "approval" and asking.name and asking.name in self._approved else None


def request_content(result: Result, run: str | None) -> str:
    """What the user reads of a waiting run. `run` is its id, where the stored run and no session has the wait."""
    shown = open_request(result.messages)
    assert shown is not None
    first_line = shown.partition("\n")[0]
    reference = f"{MARK} {_LABELS[is_chinese(first_line)]}{run or shown.id}"
    return "\n\n".join(filter(None, [result.account, shown, reference]))


def split_reference(text: str) -> tuple[str, str]:
    """An earlier reply without its reference, and that reference, which is "" unless the reply was a request."""
    found = _REFERENCE.findall(text)
    return (_REFERENCE.sub("", text).strip(), found[-1]) if found else (text, "")


class Waits:
    """The waiting runs that neither a session nor a database holds. Past a limit, the oldest lapse early."""

    def __init__(self) -> None:
        self._held: dict[str, tuple[Wait, int]] = {}
        self._bytes, self._of_each = 0, Counter[str]()

    def hold(self, wait: Wait, size: int, has_a_user: bool) -> None:
        if wait.id in self._held:
            return
        if has_a_user and self._of_each[wait.owner] >= MOST_WAITS_OF_A_USER:
            self._drop(next(id for id, (each, _) in self._held.items() if each.owner == wait.owner))
        while self._held:
            oldest, _ = next(iter(self._held.values()))
            if len(self._held) < MOST_WAITS and self._bytes + size <= MOST_BYTES and not oldest.has_lapsed:
                break
            self._drop(oldest.id)
        self._held[wait.id] = wait, size
        self._bytes += size
        self._of_each[wait.owner] += 1

    def attach(self, task: TaskPackage, reference: str) -> None:
        """Have the task answer the request with this reference, if that is open and is its user's."""
        wait, _ = self._held.get(reference, (None, 0))
        if wait and wait.is_for(input_of(task).context):
            earlier = task.history[:-1] if is_request(task.history[-1]) else task.history
            task.history = [*earlier, request_message(RequestText(wait.signal.request.text, wait=wait))]

    def _drop(self, id: str) -> None:
        wait, size = self._held.pop(id)
        self._bytes -= size
        self._of_each[wait.owner] -= 1
        if not self._of_each[wait.owner]:
            del self._of_each[wait.owner]
