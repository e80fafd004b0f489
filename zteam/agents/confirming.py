"""Asking a person before a call runs. The changes of one reply are one request."""

from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

from zteam.actions.ask_user import AskUser
from zteam.actions.inner import FinishAct
from zteam.actions.parameters import BadArguments
from zteam.agents.aids.declared import Checks, SeenValues
from zteam.agents.approval import needs_approval, seek_approval
from zteam.agents.calls import Proposal, hold_to, propose
from zteam.agents.previews import confirmation_text, own_preview
from zteam.agents.turn import AgentTurn
from zteam.commons.chat import Call
from zteam.commons.errors import Retry
from zteam.commons.replay_keys import PromptText
from zteam.commons.requests import confirms, is_plain_no
from zteam.commons.steps import Outcome
from zteam.commons.text import as_text
from zteam.runtime.effects import decided
from zteam.runtime.ledger import lines_before
from zteam.runtime.logbook import HUMAN
from zteam.runtime.people import CONFIRM, Asking, Heard, ask_person

_MOST_TIMES_ASKED = 2
# What the model is told, in English and in Chinese.
_REFUSED = (
    "{name} was not run, because the user did not confirm it. They said: {answer}\n"
    "Go by their words, and do not say that it was done.",
    "用户没有确认，所以没有执行 {name}。用户说：{answer}\n请按用户的话办，不要说已经完成。",
)
_REFUSED_BEFORE = (
    "{name} was not run: the user has already refused this very call. They said: {answer}\n"
    "Do something else, or say that it was not done.",
    "没有执行 {name}：用户已经拒绝过同样的调用。用户说：{answer}\n请换一种做法，或者说明没有做成。",
)
_COULD_ASK = " If you do not know what they mean, ask them with AskUser.", "不清楚用户的意思时，用 AskUser 问用户。"
_NOBODY = ("{name} was not run: the user must confirm it, and cannot be asked from inside another change.",) * 2


class Stopped(NamedTuple):
    """Why a change does not run."""

    told: str
    outcome: Outcome = "refused"


def seek_permission(proposal: Proposal, turn: AgentTurn) -> Stopped | None:
    """Ask someone with authority, if the call needs that, or else the user, if it is a change. `None` lets it run."""
    if proposal.is_early:  # an approval waits until the program's own `forward` passes the call on
        is_for_the_user = _is_confirmable(proposal) and not needs_approval(proposal, decided)
        return _seek_confirmation(proposal, turn) if is_for_the_user else None
    if not needs_approval(proposal):
        heard = len(turn.scope.heard)
        stopped = _seek_confirmation(proposal, turn) if _is_confirmable(proposal) else None
        # While the user thought it over, the call may have come to need an approval.
        if stopped or len(turn.scope.heard) == heard or not needs_approval(proposal):
            return stopped
    return Stopped(refusal) if (refusal := seek_approval(proposal, turn.agent.name)) else None


def _is_confirmable(proposal: Proposal) -> bool:
    return proposal.changes is True and getattr(proposal.action, "confirm", True) is not False


def stopped_with_its_request(call: Call, turn: AgentTurn) -> Stopped | None:
    """Why this call does not run, if it was shown beside an earlier one and they were refused together."""
    stopped = turn.attempt.stopped
    return stopped.pop(0)[1] if stopped and stopped[0][0] == call else None


def _seek_confirmation(proposal: Proposal, turn: AgentTurn) -> Stopped | None:
    """`None` when the change may run. If the user was asked, their checks have been run again since."""
    if not _is_confirmed(proposal, turn):
        if stopped := _refused_before(proposal, turn):
            return stopped
        if not _is_user_asked(proposal, turn):
            return None
        if stopped := _ask([proposal, *_other_changes(proposal, turn)], turn):
            return stopped
        Checks().before_call(replace(proposal, is_early=False), turn)  # the answer may have taken a day
    proposal.has_a_yes = True
    if not proposal.is_early:
        own = as_text([proposal.name, proposal.written])
        turn.attempt.confirmed = [each for each in turn.attempt.confirmed if as_text([each[1].name, each[0]]) != own]
    return None


def _is_confirmed(proposal: Proposal, turn: AgentTurn) -> bool:
    """Whether it was shown beside an earlier call of its reply, or before a program's own `forward` got it."""
    shown = (
        call for written, call in turn.attempt.confirmed if (call.name, written) == (proposal.name, proposal.written)
    )
    return any(hold_to(proposal, each.arguments) for each in shown)


def _is_user_asked(proposal: Proposal, turn: AgentTurn) -> bool:
    """As it was, where the run is replayed; and else as the run's `confirm` says."""
    scope = turn.scope
    if logbook := scope.logbook:
        if logbook.has_waited_at(scope.next_address):
            return True
        if ahead := logbook.ahead(scope):
            return ahead == (HUMAN, CONFIRM)
    call = None if proposal.is_early else Call(proposal.name, proposal.written)
    was = scope.interceptor.confirms_ahead(scope, call) if scope.interceptor else None
    return scope.confirm is not False if was is None else was


def _ask(proposals: list[Proposal], turn: AgentTurn) -> Stopped | None:
    about: list[Any] = deepcopy([[each.name, each.written] for each in proposals])
    shown = decided(as_text(about), lambda: [each.as_made.arguments for each in proposals])
    for at, each in enumerate(proposals):
        if not hold_to(each, shown[at]):
            shown[at] = each.as_made.arguments  # the user is asked again, and the logbook keeps this list
    calls, previews = [each.as_made for each in proposals], cache(lambda: list(map(own_preview, proposals)))

    def write() -> str:
        return confirmation_text(proposals, previews(), turn)

    answer = ask_person(Asking("confirmation", about, write, calls, lambda: [calls, previews()], CONFIRM))
    if answer is None:
        return _stop(proposals, _NOBODY, "", "refused", turn)
    turn.scope.heard.append(Heard(answer, calls))
    if confirms(answer):
        turn.attempt.confirmed += [(written, call) for (_, written), call in zip(about, calls, strict=True)]
        return None
    turn.scope.findings.append(answer)
    return _stop(proposals, _REFUSED, answer, "refused", turn)


def _refused_before(proposal: Proposal, turn: AgentTurn) -> Stopped | None:
    """Spare the user a request that they have just refused. Unless that was a plain no, the model may insist once."""
    heard = [each for scope in reversed(turn.scope.lineage()) for each in scope.heard if not each.is_yes]
    if not any(proposal.as_made in each.calls for each in heard):
        return None
    proposals = [proposal, *_other_changes(proposal, turn)]
    calls = [each.as_made for each in proposals]
    if not (answers := [each.answer for each in heard if each.calls == calls]):
        return None
    # Whatever the user has said since may well be to go back to this one.
    is_final = len(answers) >= _MOST_TIMES_ASKED or (is_plain_no(answers[-1]) and heard[-1].calls == calls)
    if not is_final and (calls in turn.attempt.doubted or heard[-1].calls != calls):
        return None
    turn.attempt.doubted.append(calls)
    return _stop(proposals, _REFUSED_BEFORE, answers[-1], "sent_back", turn)


def _stop(
    proposals: list[Proposal], wordings: tuple[str, ...], answer: str, outcome: Outcome, turn: AgentTurn
) -> Stopped:
    """Stop them all. The reply's other calls are dropped, since the model wrote them expecting these to run."""
    first, *others = (
        (Call(each.name, each.written), Stopped(refusal_of(each.name, answer, turn, wordings), outcome))
        for each in proposals
    )
    attempt, left = turn.attempt, [call for call, _ in others]
    rest, attempt.stopped = list(attempt.queued), others
    attempt.queued.clear()
    for step in rest:
        if left and step.call == left[0]:
            attempt.queued.append(step)
            left.pop(0)
    return first[1]


def refusal_of(name: str, answer: str, turn: AgentTurn, wordings: tuple[str, ...] = _REFUSED) -> str:
    """What the model is told when the user has given this answer, and no yes."""
    wording = turn.in_its_language(*wordings)
    if answer and any(isinstance(each, AskUser) for each in turn.actions):
        wording += turn.in_its_language(*_COULD_ASK)
    return PromptText(wording.format(name=name, answer=answer or "no"), answer)


def _other_changes(first: Proposal, turn: AgentTurn) -> Iterator[Proposal]:
    """The reply's later changes that would come to the user too. Any that is left out gets a request of its own."""
    taken = [first.as_made, *(each.change.call for each in lines_before(turn.scope) if each.change.may_have_acted)]
    for step in islice(turn.attempt.queued, max(turn.steps_left, 0)):
        action = turn.action_for(step.call.name)
        if isinstance(action, AskUser) or step.call.name == FinishAct.action_name:
            return
        with suppress(BadArguments, Retry):
            if action and _is_confirmable(each := propose(action, step.call.arguments)) and each.as_made not in taken:
                SeenValues().before_call(each, turn)
                Checks().before_call(each, turn)
                if not needs_approval(each, decided):
                    taken.append(each.as_made)
                    yield each
