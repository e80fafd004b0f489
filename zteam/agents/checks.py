"""What a user has declared about calls. It holds on every try, whatever the model or server."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from zteam.actions.base import BaseAction
from zteam.actions.inner import PlanAct, ThinkAct
from zteam.actions.parameters import signature_of
from zteam.actions.seen import marked_values, unseen
from zteam.commons.briefing import briefing_of
from zteam.commons.chat import Call
from zteam.commons.errors import ConfigError, Retry
from zteam.commons.history import calls_of
from zteam.commons.tasks import ActObsChainType, AgentAct, TaskPackage
from zteam.commons.text import as_text, basis_of, clip, has_failed
from zteam.commons.turns import Check, Step, Turn
from zteam.prompts.chains import UNREADABLE, turns
from zteam.prompts.wording import wording_for
from zteam.runtime.awaiting import settled
from zteam.runtime.scope import current_context


def as_checks(checks: Iterable[Check] | None) -> list[Check]:
    listed = [checks] if callable(checks) else list(checks or ())
    for each in listed:
        if not callable(each):
            raise ConfigError(f"A check is a function of (call, turn) that may raise Retry, not {each!r}.")
    return listed


class NotSeen(Retry):
    """Unlike a check's refusal, a look-up may mend it."""


@dataclass
class Gate:
    """Its methods raise `Retry` at a call that may not run."""

    checks: Sequence[Check]
    task: TaskPackage
    chain: ActObsChainType
    # A user's own `forward` is checked before it gets a call, and may then bring the same call here again.
    passed: list[str]
    is_early: bool = False

    @cached_property
    def turn(self) -> Turn:
        briefing = briefing_of(self.task)
        steps = [
            Step(thought, Call(act.name, act.params), seen, has_failed(seen))
            for thought, act, seen in turns(self.chain)
            if act.name != UNREADABLE
        ]
        return Turn(briefing.task, [*briefing.earlier, *briefing.said], steps, current_context())

    def admit(self, action: BaseAction, act: AgentAct) -> dict[str, Any]:
        """The validated arguments."""
        signature = signature_of(action)
        with marked_values() as must_be_seen:
            arguments = signature.bind(act.params)
        if action is not ThinkAct and action is not PlanAct:
            self.check(Call(action.action_name, signature.defaults | arguments), must_be_seen)
        return arguments

    def check(self, call: Call, must_be_seen: Sequence[Any] = ()) -> None:
        if must_be_seen and (missing := unseen(must_be_seen, known_to(self.turn))):
            raise NotSeen(wording_for(self.turn.task).unseen.format(values=quoted(missing)))
        if not self.checks:
            return
        written = as_text([call.name, call.arguments])
        if written in self.passed and not self.is_early:
            return
        for check in self.checks:
            verdict = settled(check(call, self.turn))
            if verdict is False or isinstance(verdict, str | Retry):  # the call would run, though it was meant not to
                name = getattr(check, "__name__", check)
                raise ConfigError(f'The check {name} returned {verdict!r}. To refuse a call, raise Retry("why").')
        if self.is_early:
            self.passed.append(written)


def known_to(turn: Turn) -> list[Any]:
    """Errors are left out: they quote what the model guessed."""
    said = [[each.content, *(call.result for call in calls_of(each))] for each in turn.history]
    return [turn.task, *said, *(basis_of(each.result) for each in turn.steps if not each.error)]


def quoted(values: Sequence[Any]) -> str:
    return ", ".join(f'"{clip(as_text(each), 80)}"' for each in values[:5])
