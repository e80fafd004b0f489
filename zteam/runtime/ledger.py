"""A run's one record of the calls that may have altered the world, whichever agent or branch made them.

A line is in the ledger from the moment that its tool starts. Once the tool has ended, its scope has the line too and
hands it up, so that what an agent decides from `scope.lines` never depends on how threads were scheduled.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

from zteam.commons.changes import Change, account_of
from zteam.runtime.scope import Scope

REQUEST = "request"  # the intent of a user who wants something changed
CUT_SHORT = "It was started, and no result came back."


@dataclass(eq=False)
class Line:
    change: Change
    at: str  # unique in the run, and the same in a replay
    is_declared: bool  # with changes=True. The other tools here declare nothing
    context: Any = None  # the same call for another user is another change
    is_earlier: bool = False  # made by another try of the same request, so this run must not repeat or report it
    is_posted: bool = False
    undo: Callable[[Change, Any], Any] | None = None

    @property
    def maker(self) -> str:
        """The address of the agent that made the call."""
        return self.at.rpartition("/")[0]

    def to_data(self) -> dict[str, Any]:
        return self.change.to_data() | {"at": self.at, "declared": self.is_declared}

    @classmethod
    def from_data(cls, data: dict[str, Any], context: Any) -> Self:
        return cls(Change.from_data(data), data["at"], data["declared"], context)


def post(scope: Scope, line: Line) -> None:
    """Put the line in the ledger, or tell of its new status, so that sessions and stored runs keep it at once."""
    if not line.is_posted:
        line.is_posted = True
        scope.run.ledger.append(line)
    if scope.interceptor:
        scope.interceptor.changed(scope, line)
    for each in scope.lineage():
        if each.on_change:
            each.on_change()


def settle(scope: Scope, line: Line) -> None:
    scope.lines.append(line)
    post(scope, line)


def release_claims(scope: Scope) -> None:
    """Whatever the agent set out to change is now in the ledger, or was not made."""
    with scope.run.lock:
        scope.run.claims[:] = [each for each in scope.run.claims if each.maker != scope.address]


def lines_in(scope: Scope) -> list[Line]:
    """All that was made here and below, even by branches that have not ended."""
    below = (each for each in scope.run.ledger if each.at.startswith(f"{scope.address}/"))
    return [each for each in dict.fromkeys([*scope.lines, *below]) if not each.is_earlier]


def lines_before(scope: Scope) -> list[Line]:
    """All in the run that surely came before this point, in order, and for the same user."""
    return [line for each in reversed(scope.lineage()) for line in each.lines if is_for(line, scope)]


def is_for(line: Line, scope: Scope) -> bool:
    return line.context is scope.context or (line.context == scope.context) is True


def changes_in(scope: Scope) -> list[Change]:
    return [each.change for each in lines_in(scope) if each.is_declared]


def account_in(scope: Scope, is_over: bool = True) -> str:
    """zteam's lines for the person, who also hears if they may have asked for a change and got none."""
    changes, task = changes_in(scope), scope.task.instruction if scope.task else ""
    acted = [each.is_declared for each in (*scope.lines, *lines_in(scope)) if each.change.may_have_acted]
    was_wanted = is_over and (bool(changes) or not {REQUEST, ""}.isdisjoint(scope.intents.values()))
    ending = "" if any(acted) or not was_wanted else "none seen" if acted or scope.ran_own_code else "nothing"
    return account_of(changes, task, ending) if changes or ending else ""
