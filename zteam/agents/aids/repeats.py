"""One request makes a change once, whichever of its agents or branches tries again."""

from collections import Counter
from typing import Any

from zteam.actions.seen import folded, holds, text_of
from zteam.agents.aids.declared import findings_for, given_at
from zteam.agents.aids.seam import Aid, SentBack
from zteam.agents.attempt import MAX_SAME_CALLS
from zteam.agents.calls import Proposal, line_for
from zteam.agents.turn import AgentTurn
from zteam.commons.changes import Change
from zteam.commons.chat import Call
from zteam.commons.steps import Step
from zteam.commons.text import as_text, clip
from zteam.prompts.side_questions import AGAIN, ONCE, label_in, repeat_prompt
from zteam.runtime.effects import REPEAT, effect, kind_ahead
from zteam.runtime.ledger import Line, is_for, lines_before


class MadeOnce(Aid):
    """A change that may have happened is not made again. One that is done is, only if the user's words ask for that."""

    is_declared = True

    def __init__(self) -> None:
        self._doubted: set[tuple[str, int]] = set()
        self._claims: list[Line] = []
        self._passed_early: Call | None = None

    def before_call(self, proposal: Proposal, turn: AgentTurn) -> None:
        if not proposal.changes or (call := proposal.as_made) == self._passed_early:
            return
        name = proposal.name
        made = [each.change for each in lines_before(turn.scope) if each.is_declared and each.change.may_have_acted]
        same = [each for each in made if _is_same(each.call, call, turn)]
        if unsure := [clip(as_text(each.result), 200) for each in same if each.status == "unknown"]:
            raise SentBack(
                f"{name} was not run again: it may have had its effect, though it gave: {unsure[0]}. Check first.",
                f"没有再次执行 {name}：上次的结果是 {unsure[0]}，但它可能已经生效。请先核实。",
            )
        if same and not self._is_wanted_again(call, same, made[made.index(same[0]) :], turn):
            result = clip(as_text(same[0].result), 200)
            raise SentBack(
                f"{name} was not run again: that is already done, and gave: {result}. Go on, or answer.",
                f"没有再次执行 {name}：这件事已经做完，结果是：{result}。请做下一步，或者回答。",
            )
        theirs = [Change(call, "Another agent has taken it on.", "done")]
        if not same and self._is_taken(proposal, turn) and not self._is_wanted_again(call, theirs, theirs, turn):
            raise SentBack(
                f"{name} was not run: another agent has taken on this very change. Go on, or answer.",
                f"没有执行 {name}：另一位成员已经在做同一项更改。请做下一步，或者回答。",
            )
        self._passed_early = call if proposal.is_early else None

    def after_call(self, step: Step, turn: AgentTurn) -> None:
        self._passed_early = None
        if self._claims:
            with turn.scope.run.lock:  # if it was made, the ledger has it now
                turn.scope.run.claims[:] = [each for each in turn.scope.run.claims if each not in self._claims]
            self._claims.clear()

    def _is_wanted_again(self, call: Call, same: list[Change], since: list[Change], turn: AgentTurn) -> bool:
        """The model must insist, and a side question on the user's own words must agree."""
        if (doubt := (repr(same[0].call), len(same))) not in self._doubted:
            self._doubted.add(doubt)
            return False
        prompt = repeat_prompt(turn.users_briefing.task, since, call, turn.window)
        return label_in(turn.ask(prompt), ONCE, AGAIN) == AGAIN

    def _is_taken(self, proposal: Proposal, turn: AgentTurn) -> bool:
        """Claim the change, unless a parallel branch has. That is a race, so who lost it is recorded."""
        scope, claim = turn.scope, line_for(proposal, turn.scope, None, "unknown")
        stored, run, call = kind_ahead(scope), scope.run, claim.change.call
        with run.lock:
            made = (each for each in (*run.claims, *run.ledger) if each.is_declared and each.change.may_have_acted)
            rivals = (each for each in made if is_for(each, scope) and not claim.at.startswith(f"{each.maker}/"))
            is_taken = stored == REPEAT if stored else any(_is_same(each.change.call, call, turn) for each in rivals)
            if not is_taken:
                self._claims.append(claim)
                run.claims.append(claim)
        return is_taken and effect(REPEAT, call.arguments, lambda: True, name=call.name)


class RepeatIsMeant(Aid):
    """A tool that declares nothing may well change something. Its exact repeat is sent back once, and is capped."""

    def __init__(self) -> None:
        self._tries: Counter[str] = Counter()

    def before_call(self, proposal: Proposal, turn: AgentTurn) -> None:
        if proposal.changes is not None:
            return
        name, call, scope = proposal.name, proposal.as_made, turn.scope
        alike = [each for each in lines_before(scope) if each.change.call.arguments == call.arguments]
        same = [each for each in alike if each.change.call.name == name and each.change.may_have_acted]
        if not same:
            return
        self._tries[key := as_text([name, sorted(call.arguments.items())])] += 1
        if sum(each.maker == scope.address for each in same) >= MAX_SAME_CALLS:
            raise SentBack(f"{name} was not run again: it has run {MAX_SAME_CALLS} times with these arguments.")
        if self._tries[key] == 1:
            result = as_text(same[-1].change.result)
            raise SentBack(
                f"{name} was not run again. It has already run with these arguments, and gave: {result}\n"
                "Go on, or answer. Make the same call again only if it must run once more.",
                f"没有再次执行 {name}。它已经用同样的参数执行过，结果是：{result}\n"
                "请做下一步，或者回答。只有确实需要再执行一次时，才再调用它。",
            )


def _is_same(first: Call, second: Call, turn: AgentTurn) -> bool:
    """A model may write "a17 " for "A17". Two spellings are two things only where one text that it read has both."""

    def match(one: Any, other: Any) -> bool:
        if isinstance(one, dict) and isinstance(other, dict):
            return one.keys() == other.keys() and all(match(one[key], other[key]) for key in one)
        if isinstance(one, list) and isinstance(other, list):
            return len(one) == len(other) and all(map(match, one, other))
        if not (isinstance(one, str) and isinstance(other, str)):
            return bool(one == other)
        if one.strip() == other.strip():
            return True
        if folded(one).strip() != folded(other).strip():
            return False
        texts = map(text_of, [given_at(turn.scope.lineage()[-1]), *findings_for(turn)])
        return not any(holds(text, one) and holds(text, other) for text in texts)

    return first.name == second.name and match(first.arguments, second.arguments)
