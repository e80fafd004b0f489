"""zteam's own doubts about a call or an answer.

They rest on declared facts, on the shape of the run and on a question to the model, and never on what the words mean.
Each sends a reply back a bounded number of times, but for a change that the user did not ask for.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from zteam.actions.base import BaseAction
from zteam.actions.inner import INNER_NAMES
from zteam.actions.parameters import signature_of
from zteam.actions.seen import folded, leaves, unseen
from zteam.agents.attempt import Attempt
from zteam.agents.checks import Gate, known_to, quoted
from zteam.commons.briefing import briefing_of
from zteam.commons.chat import Call, Prompt, Reply
from zteam.commons.errors import Retry
from zteam.commons.tasks import AgentAct
from zteam.commons.text import Worded, as_data, as_text, clip, has_failed, is_empty_list
from zteam.llm.model import Model, window_of
from zteam.prompts import asides
from zteam.prompts.chains import Example
from zteam.prompts.signatures import show_action
from zteam.prompts.wording import Wording, wording_for
from zteam.protocol import format_action, strip_reasoning
from zteam.runtime.scope import Change, current_scope

_MOST_DOUBTS_OF_A_TOOL = 2
_MOST_WAYS_OUT = 6
_REFUSALS = "ValueError", "LookupError", "KeyError", "IndexError"  # by name, which is all that a replay has
_QUOTED = re.compile(r"""['"]%?([^'"%\n]{2,80})%?['"]""")


@dataclass
class Doubts:
    """Its methods give what the model is told in place of a result, or `None`."""

    llm: Model
    ask: Callable[[Prompt], Reply]
    attempt: Attempt
    gate: Gate
    actions: Sequence[BaseAction]
    examples: Sequence[Example]
    settings: str  # the role and the rest that the user wrote

    def about_call(self, action: BaseAction, act: AgentAct, arguments: dict[str, Any]) -> str | None:
        if getattr(action, "changes", None) is True:
            return (
                self._not_asked_for(act)
                or self._made_before(act, as_made(action, arguments))
                or self._leaked(act)
                or self._from_nowhere(action, act)
            )
        return self._leaked(act)

    def about_answer(self) -> str | None:
        readers = [each.action_name for each in self.actions if getattr(each, "changes", None) is False]
        if not (readers and self.attempt.reply.guided):
            return None
        steps = [each for each in self.gate.turn.steps if each.call.name not in INNER_NAMES]
        if not (steps or self.gate.turn.history):
            return self._once("no look", self._words.look_first.format(names=", ".join(readers)))
        if self._unmade() and self._may_change():
            return self._once("gave up", self._words.not_made)
        if steps and steps[-1].error and not (steps[-1].result.refused or changes_so_far()):
            return self._once("gave up", self._words.try_again.format(names=", ".join(readers)))
        if steps and is_empty_list(steps[-1].result) and self._untried():
            return self._once("gave up", self._words.look_elsewhere)
        return None

    def looks_around(self) -> list[AgentAct]:
        """After a slip, the calls that show what exists: those that only read, take nothing, and were not made."""
        made = {each.call.name for each in self.gate.turn.steps}
        return [
            AgentAct(name=each.action_name)
            for each in self.actions
            if _only_reads(each)
            and each.action_name not in made
            and not any(parameter.required for parameter in signature_of(each).parameters.values())
        ]

    def widened(self, act: AgentAct, result: Any) -> list[AgentAct]:
        """Once for each tool that only reads, the call without its filters, if they seem to be hiding something."""
        action = next((each for each in self.actions if each.action_name == act.name and _only_reads(each)), None)
        if action is None or f"filters {act.name}" in self.attempt.doubted:
            return []
        optional = (each for each in signature_of(action).parameters.values() if not each.required)
        filters = [each for each in optional if each.default in (None, "") and act.params.get(each.name)]
        wide = {name: value for name, value in act.params.items() if name not in [each.name for each in filters]}
        if Call(act.name, wide) in (each.call for each in self.gate.turn.steps):
            return []
        # Shown a list of values, a small model picks one, though it needs none.
        suspect = [act.params[each.name] for each in filters if is_empty_list(result) or _is_listed(each.shape)]
        known = [self.settings, *known_to(replace(self.gate.turn, steps=self.gate.turn.steps[:-1]))]
        if not (self.attempt.is_stuck or unseen(suspect, known)):
            return []
        self.attempt.doubted.add(f"filters {act.name}")
        self.attempt.thought = self._words.without_filters
        return [AgentAct(name=act.name, params=wide)]

    def with_ways_out(self, told: Worded) -> Worded:
        """After a repeat or a slip, the actions that only read and that it has not tried."""
        if not (others := self._untried()):
            return told
        text = "\n".join([told, self._words.untried, *map(show_action, others[:_MOST_WAYS_OUT])])
        return Worded(text, told.basis, told.failed, told.refused)

    def _untried(self) -> list[BaseAction]:
        tried = {each.call.name for each in self.gate.turn.steps}
        return [
            each for each in self.actions if getattr(each, "changes", None) is False and each.action_name not in tried
        ]

    @property
    def _words(self) -> Wording:
        return wording_for(self.gate.turn.task)

    def _not_asked_for(self, act: AgentAct) -> str | None:
        return None if self._may_change() else _refusal(self._words.only_asked.format(name=act.name))

    def _may_change(self) -> bool:
        if self.attempt.may_change is None:
            scope = current_scope()
            tasks = [each.task for each in scope.lineage() if each.task] if scope else []
            # The user's own words too: a manager may have turned a question into an order.
            briefings = {each.task: each for each in map(briefing_of, [*tasks[-1:], self.gate.task])}.values()
            prompts = (asides.intent_prompt(each.task, each.earlier, window_of(self.llm)) for each in briefings)
            self.attempt.may_change = all(self._verdict(each) != asides.QUESTION for each in prompts)
        return self.attempt.may_change

    def _made_before(self, act: AgentAct, call: Call) -> str | None:
        scope, key = current_scope(), _repeat_key(call)
        changes = [change for each in reversed(list(scope.lineage() if scope else ())) for change in each.changes]
        same = [each for each in changes if _repeat_key(each.call) == key]
        if not same:
            return None
        made = [each for each in same if not has_failed(each.result)]
        words = self._words.already_made if made else self._words.maybe_made
        told = _refusal(words.format(name=act.name, result=clip(as_text((made or same)[0].result), 200)))
        if self._once(f"again {key} {len(same)}", told):
            return told
        since = [_with_result(each) for each in changes[changes.index(same[0]) :]]
        verdict = self._verdict(asides.repeat_prompt(self.gate.turn.task, since, _written(call), window_of(self.llm)))
        is_first_retry = len(same) == 1 and not made
        return None if verdict == asides.AGAIN or (verdict is None and is_first_retry) else told

    def _unmade(self) -> bool:
        """Whether the agent set out to make a change that was not forbidden, and surely nothing has been changed."""
        declared = {each.action_name: getattr(each, "changes", None) for each in self.actions}
        steps = (each for each in self.gate.turn.steps if each.call.name not in INNER_NAMES)
        tries = [each for each in steps if declared.get(each.call.name) is not False]
        if not tries or changes_so_far() or not all(each.error for each in tries) or tries[0].result.refused:
            return False
        return declared.get(tries[0].call.name) is True

    def _from_nowhere(self, action: BaseAction, act: AgentAct) -> str | None:
        parameters = signature_of(action).parameters
        chosen = [
            value
            for name, value in act.params.items()
            if name not in parameters
            or not (value in ("", parameters[name].default) or _is_listed(parameters[name].shape))
        ]
        missing = unseen(chosen, [self.settings, *known_to(self.gate.turn)])
        doubted = [each for each in self.attempt.doubted if each.startswith(f"values {act.name}[")]
        if not missing or len(doubted) >= _MOST_DOUBTS_OF_A_TOOL:
            return None
        told = self._words.from_nowhere.format(name=act.name, values=quoted(missing))
        return self._once(f"values {act.name}[{as_text(missing)}", told)

    def _leaked(self, act: AgentAct) -> str | None:
        if not (self.examples and self.attempt.reply.guided and (copied := self._from_an_example(act))):
            return None
        told = self._words.leaked.format(name=act.name, values=quoted(list(dict.fromkeys(copied))))
        return self._once(f"example {act.name}", told) or self._once(f"example {act.name} again", told)

    def _from_an_example(self, act: AgentAct) -> list[Any]:
        theirs = [value for example in self.examples for value in _own_values(example)]
        used = [value for value in theirs if not unseen(value, [list(act.params.values())])]
        described = [[each.action_desc, signature_of(each).schema] for each in self.actions] if used else []
        return unseen(used, [self.settings, described, *known_to(self.gate.turn)])

    def _once(self, doubt: str, told: str) -> str | None:
        if doubt in self.attempt.doubted:
            return None
        self.attempt.doubted.add(doubt)
        return told if isinstance(told, Worded) else Worded(told, failed=True)

    def _verdict(self, prompt: Prompt) -> str | None:
        if not getattr(self.llm, "takes_asides", True):
            return None
        reply = self.ask(replace(prompt, tier=self.attempt.tier))
        choices = (asides.QUESTION, asides.REQUEST, asides.ONCE, asides.AGAIN)
        first = re.search(f"(?<!not a )(?:{'|'.join(choices)})", strip_reasoning(reply.text)[0].lower())
        return first[0] if first else None


def as_made(action: BaseAction, arguments: dict[str, Any]) -> Call:
    """With its defaults, and as a copy that the tool cannot alter."""
    return Call(action.action_name, as_data(signature_of(action).defaults | arguments))


def changes_told(answer: str, changes: Sequence[Change], knows_all: bool, words: Wording) -> str:
    """A member's answer, with what it really changed, since it may say otherwise."""
    if not (changes or knows_all):
        return answer
    note = words.changes_made.format(changes="; ".join(map(_with_result, changes))) if changes else words.no_changes
    return Worded(f"{answer}\n{note}", answer, getattr(answer, "failed", False))


def changes_so_far() -> Sequence[Change]:
    """With those that broke off, which may have had their effect."""
    return scope.changes if (scope := current_scope()) else ()


def may_have_acted(error: Exception) -> bool:
    """A subclass does not count as a refusal: a JSONDecodeError, say, comes after the request has gone."""
    return not (isinstance(error, Retry) or type(error).__name__ in _REFUSALS)


def _written(call: Call) -> str:
    return clip(format_action(AgentAct(name=call.name, params=call.arguments)), 200)


def _with_result(change: Change) -> str:
    return f"{_written(change.call)} -> {clip(as_text(change.result), 200)}"


def _repeat_key(call: Call) -> str:
    """`Seen` takes "a17 " for "A17", so that is the same change."""
    return as_text([call.name, _canonical(call.arguments)])


def _canonical(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _canonical(value[name]) for name in sorted(value)}
    if isinstance(value, list):
        return list(map(_canonical, value))
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return folded(value).strip() if isinstance(value, str) else value


def _only_reads(action: BaseAction) -> bool:
    """So zteam may run it unasked."""
    return getattr(action, "changes", None) is False and not (action.needs_approval or action.approve_if)


def _refusal(text: str) -> Worded:
    return Worded(text, failed=True, refused=True)


def _is_listed(shape: dict[str, Any]) -> bool:
    return (
        "enum" in shape
        or "const" in shape
        or any(map(_is_listed, [*shape.get("anyOf", ()), *filter(None, [shape.get("items")])]))
    )


def _own_values(example: Example) -> Iterator[Any]:
    """The arguments, and the quoted parts of them, that an example took from its own task or results."""
    known: list[Any] = [example.task]
    for act, result in example.chain:
        if act.name not in INNER_NAMES:
            for value in leaves(act.params):
                parts = [value, *_QUOTED.findall(value)] if isinstance(value, str) else [value]
                yield from (each for each in parts if not unseen(each, known))
            known.append(result)
