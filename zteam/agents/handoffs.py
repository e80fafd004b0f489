"""Handing the conversation to another agent, who keeps it for as long as the last answer in the history is theirs."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from zteam.actions.base import BaseAction
from zteam.actions.call import Handoff
from zteam.agents.names import check_unique
from zteam.commons.briefing import quote
from zteam.commons.chat import Call
from zteam.commons.errors import ConfigError
from zteam.commons.history import Worked, calls_that_worked
from zteam.commons.replay_keys import PromptText
from zteam.commons.results import COMPLETED, Message
from zteam.commons.steps import Outcome, Step
from zteam.commons.tasks import TaskPackage, as_task, input_of
from zteam.prompts.answers import notes_on
from zteam.prompts.wording import wording_for
from zteam.runtime.members import Member, check_member, hand_over, is_at_work
from zteam.runtime.scope import Handed, Scope, program_error

if TYPE_CHECKING:
    from zteam.agents.turn import AgentTurn

HANDED_BACK = "handed_back"


def as_handoffs(handoffs: Iterable[Member] | None) -> list[Member]:
    if hasattr(handoffs, "role"):
        raise ConfigError(f"handoffs is a list: write handoffs=[{getattr(handoffs, 'name', '...')}].")
    listed = list(handoffs or ())
    for each in listed:
        check_member(each)
    return listed


def routes_from(agent: Any) -> dict[str, list[Member]]:
    """The shortest way to each agent that handoffs lead to, by its name."""
    routes: dict[str, list[Member]] = {agent.name: [agent]}
    for each in (pending := [agent]):
        for other in getattr(each, "handoffs", ()):
            if other.name not in routes:
                routes[other.name] = [*routes[each.name], other]
                pending.append(other)
            elif routes[other.name][-1] is not other:
                raise ConfigError(f"{agent.name}'s handoffs lead to two agents named {other.name!r}. Rename one.")
    return {name: route[1:] for name, route in routes.items()}


def holder_of(agent: Any, messages: Sequence[Message]) -> str:
    """The name of whoever has the conversation after these messages."""
    routes = routes_from(agent)
    return str(
        next((each.source for each in reversed(messages) if each.completed and each.source in routes), agent.name)
    )


def handoffs_for(turn: "AgentTurn", declared: Callable[[], Sequence[BaseAction]]) -> list[Handoff]:
    """The agent's own, and the way back to whoever handed it the conversation."""
    handed = turn.scope.handed if turn.scope.member is turn.agent else None
    above = handed.by if handed else ()
    if not (own := [each for each in turn.agent.handoffs if each is not turn.agent]) and not handed:
        return []
    check_unique(taken := [each.action_name for each in declared()], turn.agent.name)
    for each in (each for each in own if each not in above and _output_of(turn.agent) not in (None, _output_of(each))):
        raise program_error(f"{turn.agent.name} has output=, so {each.name}, who may answer for it, needs the same.")
    if handed and not handed.may_return:
        return [Handoff(each) for each in own if each not in above]
    return [*map(Handoff, own), *(Handoff(each, is_implied=True) for each in above[-1:] if each.name not in taken)]


def step_to_the_holder(turn: "AgentTurn") -> list[Step]:
    """If another agent has the conversation, the step that takes this message there with no model call."""
    return [Step(Call(each.name, {}), author="zteam") for each in _route(turn)[:1]]


def carry_out(handoff: Handoff, turn: "AgentTurn") -> tuple[str, Outcome]:
    """Have the other agent take the task. Unless it hands that back, this agent ends as that one does."""
    member, scope, attempt = handoff.member, turn.scope, turn.attempt
    words, above = wording_for(turn.briefing.task), scope.handed.by if scope.handed else ()
    attempt.queued.clear()
    if member in above:
        return _hand_back(member, turn), "done"
    tries = sum(each.call.name == member.name and not each.error for each in turn.steps)
    if tries > 1 or is_at_work(member):
        return PromptText(words.cannot_take_over.format(name=member.name)), "sent_back"

    route, heard = _route(turn), len(scope.heard)
    onward = route[1:] if route[:1] == [member] and not turn.steps else []
    # Two agents could pass it to and fro, so the second time it stays.
    theirs = hand_over(member, _task_for_another(turn), Handed((*above, turn.agent), onward, may_return=not tries))
    reply = scope.messages.pop()
    if reply.completed:
        turn.task.completion, turn.task.answer = COMPLETED, reply.content
        scope.answered_by = None if scope.is_consulted else theirs  # a team knows only its own member
        scope.metadata |= theirs.metadata
    elif theirs.hands_back_to is turn.agent:
        found = _found_by(theirs, words.handed_back)
        return PromptText("\n".join([quote(found), *notes_on(scope.heard[heard:], words)]), HANDED_BACK), "done"
    elif theirs.hands_back_to:
        return _hand_back(theirs.hands_back_to, turn), "done"
    else:
        attempt.stop, attempt.has_left = (reply.stop_reason, reply.content.rstrip(".")), True
        attempt.said, attempt.summary = (getattr(reply.content, name, "") for name in ("said", "summary"))
    return PromptText(words.handed_over.format(name=member.name)), "done"


def _output_of(member: Member) -> Any:
    return getattr(getattr(member, "_typed_finish", None), "output", None)


def _hand_back(member: Member, turn: "AgentTurn") -> str:
    turn.scope.hands_back_to, turn.attempt.has_left = member, True
    turn.attempt.stop, turn.attempt.said = (HANDED_BACK, f"it handed the conversation back to {member.name}"), ""
    return PromptText(wording_for(turn.briefing.task).handed_over.format(name=member.name))


def _route(turn: "AgentTurn") -> list[Member]:
    scope, agent = turn.scope, turn.agent
    if scope.handed:
        return list(scope.handed.onward)
    return [] if scope.is_consulted else routes_from(agent)[holder_of(agent, turn.task.history)]


def _task_for_another(turn: "AgentTurn") -> TaskPackage:
    """The same task and conversation, with whatever this agent has found out since."""
    briefing, found = turn.briefing, _found_by(turn.scope, "...")
    news = [found] if found.calls else []
    if briefing is input_of(turn.task).briefing:
        return replace(briefing, said=[*briefing.said, *news]).as_task()
    task = as_task(briefing.task)
    task.history, task.images = [*turn.task.history, *news], briefing.images
    return task


def _found_by(scope: Scope, words: str) -> Worked:
    return Worked(scope.name, words, calls=calls_that_worked(each for each in scope.steps if each.author != "zteam"))
