"""Asking a person before an action runs."""

from zteam.actions.base import BaseAction
from zteam.commons.tasks import AgentAct
from zteam.commons.text import Worded
from zteam.protocol import format_action
from zteam.runtime.people import ask_person, is_yes
from zteam.runtime.scope import current_scope


def seek_approval(action: BaseAction, act: AgentAct) -> str | None:
    """`None` when the action may run; else the observation that says why not."""
    approve = getattr(action, "needs_approval", False)
    if not approve:
        return None
    scope = current_scope()
    who = scope.agent if scope else "An agent"
    question = Worded(f"\n{who} wants to run {format_action(act)}\nAllow it? (yes, no, or a reason): ", act.params)
    answer = ask_person(question, approve if callable(approve) else input, act.name)
    if answer is None:
        return Worded(
            f"{act.name} was refused and not run: it needs a person's approval, and nobody is there.",
            failed=True,
            refused=True,
        )
    if is_yes(answer):
        return None
    return Worded(
        f"{act.name} was refused and not run. The person said: {answer or 'no'}", answer, failed=True, refused=True
    )
