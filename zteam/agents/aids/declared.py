"""Holding an agent to what the user declared about its calls. That holds on every try, whatever the model."""

from collections.abc import Iterable, Sequence
from typing import Any

from zteam.actions.call import AGENT_CALL_ARG_KEY, Delegation
from zteam.actions.inner import FinishAct
from zteam.actions.seen import unseen
from zteam.agents.aids.seam import Aid
from zteam.agents.calls import Proposal
from zteam.agents.turn import AgentTurn
from zteam.commons.briefing import briefing_of
from zteam.commons.chat import Call
from zteam.commons.errors import ConfigError, Retry
from zteam.commons.history import given_in
from zteam.commons.replay_keys import replay_key_of
from zteam.commons.steps import Check
from zteam.commons.text import as_text, clip
from zteam.runtime.awaiting import settled
from zteam.runtime.effects import decided
from zteam.runtime.scope import Scope


def as_checks(checks: Iterable[Check] | None) -> list[Check]:
    listed = [checks] if callable(checks) else list(checks or ())
    for each in listed:
        if not callable(each):
            raise ConfigError(f"A check is a function of (call, turn) that may raise Retry, not {each!r}.")
    return listed


class Checks(Aid):
    """The user's own checks."""

    is_declared = True

    def __init__(self) -> None:
        self._passed_early: set[tuple[int, str]] = set()

    def before_call(self, proposal: Proposal, turn: AgentTurn) -> None:
        if not turn.checks:
            return
        call = proposal.call
        written = turn.attempt.taken, as_text([call.name, call.arguments])
        if written in self._passed_early and not proposal.is_early:
            return
        objection = decided(as_text([proposal.name, proposal.written]), lambda: _objection_to(call, turn))
        if objection is not None:
            raise Retry(objection)
        if proposal.is_early:
            self._passed_early.add(written)

    def may_refuse(self, start: str, turn: AgentTurn) -> bool:
        return bool(turn.checks)


def _objection_to(call: Call, turn: AgentTurn) -> str | None:
    shown = turn.for_a_check()
    for check in turn.checks:
        try:
            verdict = settled(check(call, shown))
        except Retry as retry:
            return str(retry)
        if verdict is False or isinstance(verdict, str | Retry):  # the call would run, though it was meant not to
            name = getattr(check, "__name__", check)
            raise ConfigError(f'The check {name} returned {verdict!r}. To refuse a call, raise Retry("why").')
    return None


class EveryoneIsAsked(Aid):
    """A manager with `ask_everyone` may not answer before it has."""

    is_declared = True

    def before_call(self, proposal: Proposal, turn: AgentTurn) -> None:
        if proposal.name == FinishAct.action_name and (names := self._still_to_ask(turn)):
            call, unasked = f'{names[0]}[{{"{AGENT_CALL_ARG_KEY}": ...}}]', ", ".join(names)
            raise Retry(
                turn.in_its_language(
                    f"Do not answer yet. You have still to ask: {unasked}. Your next action is {call}",
                    f"先不要回答。你还没有问：{unasked}。下一个动作是 {call}",
                )
            )

    def may_refuse(self, start: str, turn: AgentTurn) -> bool:
        return bool(self._still_to_ask(turn))

    def _still_to_ask(self, turn: AgentTurn) -> list[str]:
        if not getattr(turn.agent, "ask_everyone", False):
            return []
        made = (turn.action_for(each.call.name) for each in turn.steps if each.outcome in ("done", "failed"))
        asked = {each.member.name for each in made if isinstance(each, Delegation)}
        return [name for name in turn.members() or () if name not in asked]


class SeenValues(Aid):
    """A `Seen` value must come from a person, the program or a tool. No model's word will do, not even a manager's."""

    is_declared = True

    def before_call(self, proposal: Proposal, turn: AgentTurn) -> None:
        if proposal.must_be_seen and (missing := made_up(proposal.must_be_seen, turn)):
            raise Retry(
                turn.in_its_language(
                    f"{quoted(missing)} is not in the task or in any result. Do not guess: first use an action that "
                    "shows the right value. If none does, say that you need it.",
                    f"任务和之前的结果里都没有 {quoted(missing)}。"
                    "不要猜，先用别的动作查到正确的值；查不到就说明你需要它。",
                )
            )


def findings_for(turn: AgentTurn) -> list[Any]:
    """What tools, people and programs have said in the run. Errors are left out: they quote what a model guessed."""
    remembered = [each.result for each in turn.steps if each.author == "program" and not each.error]
    found = (each for scope in turn.scope.lineage() for each in scope.findings)
    return [replay_key_of(each) for each in (*remembered, *found)]


def given_at(scope: Scope) -> list[Any]:
    """The task of the agent at this scope, with the earlier turns of its conversation."""
    if scope.task is None:
        return []
    briefing = briefing_of(scope.task)
    return [briefing.task, *briefing.notes, *given_in(briefing.earlier)]


def made_up(values: Sequence[Any], turn: AgentTurn) -> list[Any]:
    def is_given(value: Any) -> bool:
        found = False
        for scope in turn.scope.lineage():  # a task counts, unless a model wrote the value in a call further out
            found = found or not unseen(value, given_at(scope)) or bool(scope.recalls and scope.recalls(value))
            found = found and bool(unseen(value, [scope.request]))
        return found

    return [each for each in unseen(values, findings_for(turn)) if not is_given(each)]


def quoted(values: Sequence[Any]) -> str:
    return ", ".join(f'"{clip(as_text(each), 80)}"' for each in values[:5])
