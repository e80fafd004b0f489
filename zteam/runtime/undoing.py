"""Taking a run's changes back, with the `undo=` of their tools."""

from zteam.commons.changes import NotUndone, line_about
from zteam.commons.errors import CassetteError, Retry
from zteam.commons.history import note_of
from zteam.commons.keys import describe_error
from zteam.commons.tasks import input_of
from zteam.runtime.awaiting import settled
from zteam.runtime.effects import UNDO, effect
from zteam.runtime.interceptor import active_interceptor
from zteam.runtime.ledger import Line
from zteam.runtime.logbook import SoFar
from zteam.runtime.scope import Scope
from zteam.runtime.waits import RequestText

_UNDONE = ""


class Undoing:
    """`request` is that of a run which still waits. An undo closes it, since only one result may undo a change."""

    def __init__(self, scope: Scope, lines: list[Line], request: RequestText | None) -> None:
        assert scope.task
        logbook = scope.logbook
        self._lines = {logbook.place_of(each.at) if logbook else each.at: each for each in lines}
        so_far = logbook.so_far if logbook else SoFar()
        self._outcomes, self._lock, self._request = so_far.undos, so_far.undoing, request
        self._task, self._session = scope.task.instruction, input_of(scope.task).session
        self._was_replayed = bool(scope.interceptor and not scope.interceptor.can_go_live)

    @property
    def undone(self) -> str:
        """zteam's lines on what has been undone."""
        return self._told([at for at in self._lines if self._outcomes.get(at) == _UNDONE])

    def __call__(self) -> NotUndone:
        left, lines, undone = NotUndone(), list[str](), list[str]()
        with self._lock:
            for at, line in reversed(self._lines.items()):
                if (why := self._outcomes.get(at)) == _UNDONE:
                    continue
                if why := why or self._undo(at, line):
                    left.append(line.change)
                    lines.append(f"{line_about(line.change, 'not undone', self._task)} ({' '.join(why.split())})")
                else:
                    undone.append(at)
                    lines.append(self._told([at]))
        if undone and self._session:  # or later turns would take the changes for standing
            self._session.add_note(note_of(self._told(undone)))
        left.account = "\n".join(lines)
        return left

    def _undo(self, at: str, line: Line) -> str:
        """Why the change was not undone, or "" if it was."""
        change, undo = line.change, line.undo
        if change.status != "done":
            return "it is not known whether it happened"
        if not undo:
            return "its tool has no undo"
        if self._was_replayed and not active_interceptor():
            return "the run was a replay, which changed nothing"
        if not self._close_the_request():
            return "its run has gone on since, so only that run's later result can undo it"
        self._outcomes[at] = "its undo was cut short"
        try:
            effect(UNDO, change.call.arguments, lambda: settled(undo(change, line.context)), name=change.call.name)
        except (Retry, CassetteError) as error:  # nothing happened, so it may be tried again
            del self._outcomes[at]
            if isinstance(error, CassetteError):
                raise
            return str(error) or "its undo declined"
        except Exception as error:
            self._outcomes[at] = f"its undo failed with {describe_error(error)}"
        else:
            self._outcomes[at] = _UNDONE
        return self._outcomes[at]

    def _close_the_request(self) -> bool:
        request = self._request
        if request is not None and request.session and request.session.withdraw(request.id):
            self._request = request = None
        return request is None or bool(request.wait and not request.wait.so_far.moved_to)

    def _told(self, places: list[str]) -> str:
        return "\n".join(line_about(self._lines[at].change, "undone", self._task) for at in places)
