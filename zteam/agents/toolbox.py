"""An agent's list of actions, and its hold on the tools that its code calls."""

from collections.abc import Sequence

from zteam.actions.base import BaseAction
from zteam.actions.code.readers import GUARDS, CodeCall
from zteam.actions.inner import FinishAct, PlanAct, ThinkAct
from zteam.actions.listing import Tools, as_actions
from zteam.actions.python import Python, for_this_task
from zteam.actions.toolset import Toolset
from zteam.agents.attempt import MAX_SAME_CALLS
from zteam.agents.calls import Proposal
from zteam.agents.names import check_unique
from zteam.agents.turn import AgentTurn
from zteam.commons.errors import Retry
from zteam.commons.steps import Step
from zteam.runtime.scope import current_scope

REASONING_TYPES: dict[str, list[BaseAction]] = {
    "react": [ThinkAct, FinishAct],
    "act": [FinishAct],
    "planact": [PlanAct, FinishAct],
    "planreact": [PlanAct, ThinkAct, FinishAct],
}

Actions = Tools | Toolset | None


def with_inner_actions(actions: Actions, reasoning_type: str) -> list[BaseAction]:
    """A new list, in the given order. A user's action replaces the inner one of the same name."""
    own = as_actions(actions, "actions")
    names = {each.action_name for each in own}
    inner = REASONING_TYPES.get(reasoning_type, REASONING_TYPES["react"])
    return own + [each for each in inner if each.action_name not in names]


def unpacked(actions: list[BaseAction], agent_name: str) -> list[BaseAction]:
    """With each toolset replaced by its actions, those among `Python`'s tools too."""
    actions = [for_this_task(each) if isinstance(each, Python) else each for each in actions]
    if not any(isinstance(each, Toolset) for each in actions):
        return actions
    flat = [tool for each in actions for tool in (each.actions() if isinstance(each, Toolset) else [each])]
    check_unique((each.action_name for each in flat), agent_name)
    return flat


class _TurnInCode(AgentTurn):
    """Its steps end with the calls that the code has made so far."""

    made: Sequence[Step] = ()

    @property
    def steps(self) -> list[Step]:
        return [*super().steps, *self.made]


def _hold_to_declarations(call: CodeCall) -> None:
    """Put a call from code to the same `Seen`, checks and cap on repeats as one that the agent's model writes."""
    from zteam.agents.aids.declared import Checks, SeenValues  # the aids import this module

    scope = current_scope()
    caller = next((each for each in scope.lineage() if each.member is not None), None) if scope else None
    if not (caller and caller.task and hasattr(caller.member, "_checks")):
        return
    turn = _TurnInCode(caller.member, caller.task)
    turn.made = call.earlier
    proposal = Proposal(call.tool, call.written, call.arguments, call.must_be_seen)
    for aid in (SeenValues(), Checks()):
        aid.before_call(proposal, turn)
    ran = (each.call for each in call.earlier if each.outcome in ("done", "unknown"))
    same = (each for each in ran if (each.name, each.arguments) == (proposal.name, call.written))
    if proposal.changes is None and len(list(same)) >= MAX_SAME_CALLS:
        raise Retry(f"It has run {MAX_SAME_CALLS} times with these arguments. Keep its result in a variable.")


GUARDS.append(_hold_to_declarations)
