"""A call on its way: validated, then run and entered in the run's ledger."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from zteam.actions.base import BaseAction
from zteam.actions.call import Delegation, Handoff
from zteam.actions.find_tools import FindTools
from zteam.actions.inner import INNER_ACT_KEY, INNER_NAMES, FinishAct
from zteam.actions.parameters import BadArguments, signature_of
from zteam.actions.running import context_arguments, run_tool
from zteam.actions.seen import marked_values
from zteam.actions.typed_finish import TypedFinish
from zteam.agents import feedback
from zteam.commons.changes import Change, Status
from zteam.commons.chat import Call
from zteam.commons.errors import CassetteError, Retry
from zteam.commons.text import as_data, as_text
from zteam.runtime.effects import TOOL, kind_ahead
from zteam.runtime.ledger import CUT_SHORT, Line, post, settle
from zteam.runtime.scope import Scope, this_scope


@dataclass
class Proposal:
    """A call whose arguments fit its action."""

    action: BaseAction
    written: dict[str, Any]
    arguments: dict[str, Any]  # validated
    must_be_seen: Sequence[Any] = ()
    answer: str | None = None  # of zteam's own Finish
    is_early: bool = False  # a program's own `forward` is about to get it, and may bring it here again
    has_a_yes: bool = False  # from a person, which is for one try only

    @property
    def name(self) -> str:
        return self.action.action_name

    @property
    def is_tool(self) -> bool:
        is_zteams = isinstance(self.action, Delegation | Handoff) or self.action is FindTools
        return self.name not in INNER_NAMES and not is_zteams

    @property
    def changes(self) -> bool | None:
        """As its tool declares. What is no tool changes nothing by itself."""
        return getattr(self.action, "changes", None) if self.is_tool else False

    @property
    def call(self) -> Call:
        """With its defaults."""
        defaults = signature_of(self.action).defaults if self.answer is None else {}
        return Call(self.name, defaults | self.arguments)

    @property
    def as_made(self) -> Call:
        """As plain data, which the tool cannot alter."""
        return Call(self.name, as_data(self.call.arguments))


def propose(action: BaseAction, written: dict[str, Any]) -> Proposal:
    """Validate a call, or raise `BadArguments`."""
    if action is FinishAct:
        answer = "" if written.get(INNER_ACT_KEY) is None else as_text(written[INNER_ACT_KEY])
        return Proposal(action, written, {INNER_ACT_KEY: answer}, (), answer)
    if isinstance(action, Handoff):  # the other agent reads the conversation itself
        return Proposal(action, written, {})
    with marked_values() as must_be_seen:
        if isinstance(action, TypedFinish):
            typed = action(**written)
            return Proposal(action, written, action.arguments_of(typed.output), must_be_seen, typed)
        return Proposal(action, written, signature_of(action).bind(written), must_be_seen)


def hold_to(proposal: Proposal, shown: dict[str, Any]) -> bool:
    """Give the call the values that a person was shown, and say whether it now has them.

    Validating it again may have given others, as a default that is the time does.
    """
    if not _is_same(proposal.as_made.arguments, shown):
        with suppress(BadArguments, Retry):
            again = propose(proposal.action, _with_shown(proposal.written, proposal.as_made.arguments, shown))
            if _is_same(again.as_made.arguments, shown):
                proposal.arguments = again.arguments
    return _is_same(proposal.as_made.arguments, shown)


def _with_shown(written: Any, made: Any, shown: Any) -> Any:
    """What the model wrote, with the shown value wherever validation has now made another."""
    if isinstance(written, dict) and isinstance(made, dict) and isinstance(shown, dict):
        differing = (key for key in shown if made.get(key) != shown[key])
        return written | {key: _with_shown(written.get(key), made.get(key), shown[key]) for key in differing}
    return shown


def _is_same(first: Any, second: Any) -> bool:
    return bool(first == second) or as_text(first) == as_text(second)  # NaN is not equal to itself


def use_tool(proposal: Proposal, scope: Scope) -> tuple[Any, Status]:
    """Run a tool, and return its result and how it went. Unless it only reads, the ledger hears of it."""
    arguments, line = proposal.arguments | context_arguments(proposal.action), None
    is_stored = kind_ahead(scope) == TOOL
    if proposal.changes is not False:
        line = line_for(proposal, scope, CUT_SHORT, "unknown")
    status: Status = "done"

    def starting() -> None:
        if line:
            own = this_scope()
            if proposal.has_a_yes and own.interceptor and own.interceptor.was_cut_short(own, line):
                raise RuntimeError(CUT_SHORT)
            own.is_change = line.is_declared
            post(scope, line)

    try:
        result = run_tool(proposal.action, proposal.written, arguments, starting)
    except BaseException as error:
        is_signal = not isinstance(error, Exception)
        if is_signal or isinstance(error, CassetteError) or scope.run.failure:
            if line and (line.is_posted or (is_stored and is_signal)):  # it was cut short, now or then
                settle(scope, line)
            if is_signal or not scope.run.failure:
                raise
            raise scope.run.failure from None
        result = feedback.tool_failed(proposal.name, error)
        status = "failed" if isinstance(error, Retry) else "unknown"
    if line:
        line.change = Change(line.change.call, result, status)
        settle(scope, line)
    return result, status


def line_for(proposal: Proposal, scope: Scope, result: Any, status: Status) -> Line:
    at = f"{scope.address}/step{scope.step}.{len(scope.lines)}"
    change, undo = Change(proposal.as_made, result, status), getattr(proposal.action, "undo", None)
    return Line(change, at, proposal.changes is True, scope.context, undo=undo if callable(undo) else None)
