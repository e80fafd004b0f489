"""Asking someone with authority before an action runs."""

from collections.abc import Callable
from typing import Any

from zteam.actions.parameters import signature_of
from zteam.agents.calls import Proposal
from zteam.agents.previews import own_preview
from zteam.commons.keys import describe_error
from zteam.commons.replay_keys import PromptText
from zteam.commons.requests import approves
from zteam.commons.tasks import AgentAct
from zteam.protocol import format_action
from zteam.runtime.awaiting import settled
from zteam.runtime.effects import recorded_decision
from zteam.runtime.people import Asking, ask_person
from zteam.runtime.scope import current_context, program_error


def needs_approval(proposal: Proposal, record: Callable[[str, Any], bool] = recorded_decision) -> bool:
    rule = getattr(proposal.action, "approve_if", None)

    def decide() -> bool:
        try:
            return bool(rule and settled(rule(proposal.call, current_context())))
        except Exception as error:
            raise program_error(f"The approve_if of {proposal.name} failed with {describe_error(error)}") from error

    return record("approve_if", decide) if rule else bool(getattr(proposal.action, "needs_approval", False))


def seek_approval(proposal: Proposal, agent_name: str) -> str | None:
    """`None` when the action may run; else the observation that says why not."""
    name, approve = proposal.name, getattr(proposal.action, "needs_approval", False)

    def write() -> str:
        signature = signature_of(proposal.action)
        defaults = {key: each for key, each in signature.defaults.items() if isinstance(each, str | int | float)}
        shown = {key: each for key, each in (defaults | proposal.written).items() if key not in signature.bound}
        wish = f"{agent_name} wants to run {format_action(AgentAct(name=name, params=shown))}"
        return "\n".join(filter(None, [wish, own_preview(proposal)]))

    cue, ask = "Allow it? (yes, no, or a reason): ", approve if callable(approve) else input
    answer = ask_person(Asking("approval", proposal.written, write, [proposal.as_made], name=name, cue=cue, ask=ask))
    if answer is None:
        return PromptText(f"{name} was refused and not run: it needs a person's approval, and nobody is there.")
    if approves(answer):
        proposal.has_a_yes = True
        return None
    return PromptText(f"{name} was refused and not run. The person said: {answer or 'no'}", answer)
