"""Asking a person before an action runs."""

from typing import Any

from zteam.actions.base import BaseAction
from zteam.actions.parameters import signature_of
from zteam.commons.chat import Call
from zteam.commons.keys import describe_error
from zteam.commons.tasks import AgentAct
from zteam.commons.text import Worded
from zteam.protocol import format_action
from zteam.runtime.awaiting import settled
from zteam.runtime.effects import ruled
from zteam.runtime.people import ask_person, is_yes
from zteam.runtime.scope import current_context, current_scope, program_error


def seek_approval(action: BaseAction, act: AgentAct, arguments: dict[str, Any]) -> str | None:
    """`None` when the action may run; else the observation that says why not."""
    approve, rule = getattr(action, "needs_approval", False), getattr(action, "approve_if", None)
    signature = signature_of(action)
    if not (_applies(rule, Call(act.name, signature.defaults | arguments)) if rule else approve):
        return None
    scope = current_scope()
    who = scope.agent if scope else "An agent"
    defaults = {name: each for name, each in signature.defaults.items() if isinstance(each, str | int | float)}
    shown = AgentAct(
        name=act.name,
        params={name: each for name, each in (defaults | act.params).items() if name not in signature.bound},
    )
    question = Worded(f"\n{who} wants to run {format_action(shown)}\nAllow it? (yes, no, or a reason): ", act.params)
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


def _applies(rule: Any, call: Call) -> bool:
    def decide() -> bool:
        try:
            return bool(settled(rule(call, current_context())))
        except Exception as error:
            raise program_error(f"The approve_if of {call.name} failed with {describe_error(error)}") from error

    return ruled("approve_if", decide)
