"""Help for an agent that is going round in circles, and what it has to show if it stops there."""

from collections.abc import Sequence
from contextlib import suppress

from zteam.actions.base import BaseAction
from zteam.actions.inner import INNER_ACT_KEY, FinishAct
from zteam.agents.aids.answers import is_blank
from zteam.agents.aids.declared import Checks
from zteam.agents.aids.seam import Aid
from zteam.agents.calls import propose
from zteam.agents.roster import declares_all
from zteam.agents.turn import AgentTurn
from zteam.commons.chat import Reply
from zteam.commons.errors import LLMError, Retry
from zteam.commons.steps import Step
from zteam.prompts.side_questions import summing_up_prompt
from zteam.prompts.signatures import show_action
from zteam.protocol import read_reply

_MOST_LISTED = 6


class RepeatWarning(Aid):
    """The model is told when a call brought nothing new."""

    def after_call(self, step: Step, turn: AgentTurn) -> str | None:
        told = "You already made this call, with the same result. Do not repeat it: take the next step, or Finish."
        return told if step.repeats else None


class UntriedReaders(Aid):
    """After a repeat or a slip, the model is shown the tools that only read and that it has not tried."""

    def after_call(self, step: Step, turn: AgentTurn) -> str | None:
        if not (step.repeats or step.error):
            return None
        tried = {each.call.name for each in (*turn.steps, step)}
        untried = [show_action(each) for each in turn.readers if each.action_name not in tried][:_MOST_LISTED]
        heading = turn.in_its_language("You have not tried these yet:", "这些还没有试过：")
        return "\n".join([heading, *untried]) if untried else None


class MembersAnswers(Aid):
    """A manager that will not write an answer still has its members'."""

    def when_stuck(self, turn: AgentTurn) -> str | None:
        if not (turn.attempt.stop and turn.attempt.stop[0] in ("empty_answer", "parroted_example")):
            return None
        names = turn.members() or {}
        answers = [each for each in turn.scope.messages if each.completed and each.source in names]
        return if_allowed("\n\n".join(f"{each.source}: {each.content}" for each in answers), turn)


class SummingUp(Aid):
    """A small model often holds the answer, and cannot stop looking. Asked afresh, it says what it has found."""

    def when_stuck(self, turn: AgentTurn) -> str | None:
        if not (turn.attempt.stop and turn.attempt.stop[0] in ("max_steps", "repeated_call")):
            return None
        has_declared = any(getattr(each, "changes", None) is not None for each in turn.tools)
        if FinishAct in turn.actions and (has_declared or any(map(declares_all, getattr(turn.agent, "team", ())))):
            with suppress(LLMError):  # it has a stop reason already, which says more
                reply = turn.ask(summing_up_prompt(turn.settings, turn.briefing, turn.steps, turn.window))
                return if_allowed(summary_in(reply, turn.callable_actions), turn)
        return None


def summary_in(reply: Reply, actions: Sequence[BaseAction]) -> str:
    """The reply's summary, or "" where the model has only begun another step."""
    reading = read_reply(reply.text, actions)
    if [each.name for each in reading.acts] == [FinishAct.action_name]:
        summary = propose(FinishAct, reading.acts[0].params).answer or ""
    else:
        summary = reading.prose if reading.problem == "prose" and reading.thought == reading.prose else ""
    return "" if reply.cut_off or is_blank(summary) else summary.strip()


def if_allowed(text: str, turn: AgentTurn) -> str | None:
    """The text, if the user's checks would let it be the answer. A person may get to read it."""
    with suppress(Retry):
        if text:
            Checks().before_call(propose(FinishAct, {INNER_ACT_KEY: text}), turn)
            return text
    return None
