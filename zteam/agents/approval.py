"""Asking a person before an action runs."""

from typing import Any

from zteam.actions.parameters import signature_of
from zteam.agents.calls import Proposal
from zteam.commons.chat import Call
from zteam.commons.keys import describe_error
from zteam.commons.replay_keys import PromptText
from zteam.commons.tasks import AgentAct
from zteam.protocol import format_action
from zteam.runtime.awaiting import settled
from zteam.runtime.effects import recorded_decision
from zteam.runtime.people import ask_person, is_yes
from zteam.runtime.scope import current_context, program_error


def seek_approval(proposal: Proposal, agent_name: str) -> str | None:
    """`None` when the action may run; else the observation that says why not."""
    action, name = proposal.action, proposal.name
    approve, rule = getattr(action, "needs_approval", False), getattr(action, "approve_if", None)
    if not (_applies(rule, proposal.call) if rule else approve):
        return None
    signature = signature_of(action)
    defaults = {key: each for key, each in signature.defaults.items() if isinstance(each, str | int | float)}
    shown = {key: each for key, each in (defaults | proposal.written).items() if key not in signature.bound}
    wish = f"{agent_name} wants to run {format_action(AgentAct(name=name, params=shown))}"
    question = PromptText(f"\n{wish}\nAllow it? (yes, no, or a reason): ", proposal.written)
    answer = ask_person(question, approve if callable(approve) else input, name)
    if answer is None:
        return PromptText(f"{name} was refused and not run: it needs a person's approval, and nobody is there.")
    if is_yes(answer):
        return None
    return PromptText(f"{name} was refused and not run. The person said: {answer or 'no'}", answer)


def _applies(rule: Any, call: Call) -> bool:
    def decide() -> bool:
        try:
            return bool(settled(rule(call, current_context())))
        except Exception as error:
            raise program_error(f"The approve_if of {call.name} failed with {describe_error(error)}") from error

    return recorded_decision("approve_if", decide)
