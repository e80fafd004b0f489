"""Ways of working together. A mode is a function that takes a `Conversation` and returns the team's answer."""

from collections.abc import Callable
from functools import partial
from itertools import cycle
from typing import Any

from zteam.agents.code_runner import code_did_not_work
from zteam.commons.briefing import quote
from zteam.commons.errors import ConfigError
from zteam.commons.results import Message
from zteam.llm.model import Model, check_model
from zteam.prompts import coordination
from zteam.runtime.awaiting import settled
from zteam.runtime.members import Member
from zteam.teams.choosing import Chooser
from zteam.teams.conversation import Conversation, Over
from zteam.teams.leading import as_manager, check_leader
from zteam.teams.voting import Judge, hold_vote

__all__ = ["Mode", "consensus", "leader_follower", "parallel", "round_robin", "selector", "sequential", "supervisor"]

Mode = Callable[[Conversation], Any]

FINISH = "FINISH"


def sequential() -> Mode:
    """Make a mode in which the members speak one after another, and each sees the earlier answers.

    The last answer is the team's. If a member fails, the team stops with `member_failed`.
    """

    def mode(conversation: Conversation) -> str | None:
        for number, member in enumerate(conversation.members, 1):
            is_last = number == len(conversation.members)
            reply = conversation._ask_last(member, mode) if is_last else conversation.ask(member)
            if not reply.completed and reply.stop_reason != "passed":
                conversation.fail("member_failed", reply.content.rstrip("."))
        if code_did_not_work(reply):
            conversation.fail("code_failed", "its code failed", reply.content)
        answers = [each for each in conversation.replies if each.completed and not conversation._is_approval(each)]
        return (answers or [reply])[-1].content

    return mode


def parallel() -> Mode:
    """Make a mode in which all members work on the task at the same time.

    The team's answer joins their answers in member order. `result.metadata["failed"]` names the members that failed.
    """

    def mode(conversation: Conversation) -> str:
        replies = conversation.ask_all(conversation.members)
        conversation.report(failed=[each.source for each in replies if not each.completed])
        if not any(each.completed for each in replies):
            conversation.fail("member_failed", "no member gave an answer")
        return _joined(replies)

    return mode


def leader_follower(leader: Member) -> Mode:
    """Make a mode in which a leader asks the members questions, as a manager does, and then answers.

    All of that is one turn, so limit it with a `Budget` or the leader's `max_exec_steps`, and not with `until`.

    Args:
        leader: A `BaseAgent`, `ManagerAgent` or `ChatAgent`. Each run uses a copy of it.
    """
    check_leader(leader)

    def mode(conversation: Conversation) -> str:
        reply = conversation._ask_last(as_manager(leader, conversation.members), mode)
        if not reply.completed:
            conversation.fail(reply.stop_reason, reply.content.rstrip("."))
        if reply.stop_reason == "fallback":
            conversation.report(fallback=True)
        return reply.content

    vars(mode)["leader"] = leader
    return mode


def consensus(judge: Judge, max_rounds: int = 3) -> Mode:
    """Make a mode in which the members state their positions, round after round, until they all agree.

    `result.metadata` says how the last round went, in `rounds`, `agreed`, `votes`, `dissent`, `tie` and `failed`.

    Args:
        judge: The model or agent that decides whether two positions agree. Only a clear yes counts.
        max_rounds: The most rounds to hold. Without agreement by then, the team stops with `no_consensus`.
    """
    if not (isinstance(max_rounds, int) and max_rounds >= 1):
        raise ConfigError(f"max_rounds is a whole number from 1 up, not {max_rounds!r}.")
    if not hasattr(judge, "role"):
        check_model(judge)

    def mode(conversation: Conversation) -> str:
        voters = list({member.name: member for member in conversation.members}.values())
        for round_number in range(1, max_rounds + 1):
            try:
                positions = conversation.ask_all(voters, coordination.position_note(conversation.task, round_number))
            except Over as over:  # whatever stopped it, that was not an agreement
                conversation.fail("no_consensus" if over.ending.reached_goal else over.ending.stop_reason, over.why)
            vote = hold_vote(judge, conversation.task, positions)
            conversation.report(rounds=round_number, **vote.summary())
            if vote.agreed:
                return positions[0].content
        why = f"its members did not agree by round {max_rounds}"
        return conversation.fail("no_consensus", why, _joined(positions))

    return mode


def round_robin() -> Mode:
    """Make a mode in which the members speak in order, again and again, until the team's `until` holds."""

    def mode(conversation: Conversation) -> None:
        for member in cycle(conversation.members):
            conversation.ask(member)

    return mode


def selector(
    llm: Model,
    selector_prompt: str | None = None,
    selector_func: Callable[[list[Message]], str | None] | None = None,
    allow_repeated_speaker: bool = False,
) -> Mode:
    """Make a mode in which a model or your function chooses each speaker, until the team's `until` holds.

    Args:
        llm: The model that chooses. It reads each member's name and description, and the conversation.
        selector_prompt: Your own prompt for that model. zteam replaces `{roles}` with the members' descriptions,
            `{history}` with the conversation, and `{participants}` with the names to choose from.
        selector_func: A function that is asked before the model. It takes the messages so far, and returns a member's
            name, or `None` to let the model choose.
        allow_repeated_speaker: Whether the model may choose the member that has just spoken.
    """
    check_model(llm)

    def mode(conversation: Conversation) -> None:
        chooser = Chooser(llm, conversation, partial(coordination.selector_prompt, selector_prompt))
        while True:
            conversation._stop_if_over()
            name = settled(selector_func(conversation.messages)) if selector_func else None
            if name is None:
                others = [each for each in chooser.members if allow_repeated_speaker or each != chooser.last_speaker]
                names = others or list(chooser.members)
                name = chooser.choose(names) or chooser.fall_back(names)
            elif name not in chooser.members:
                raise ConfigError(f"selector_func chose {name!r}, but the members are {', '.join(chooser.members)}.")
            conversation.ask(chooser.members[name])

    return mode


def supervisor(llm: Model) -> Mode:
    """Make a mode in which a model chooses each speaker, and also decides when the work is done.

    The last answer that a member gave is the team's.

    Args:
        llm: The model that names the next member, or says `FINISH`.
    """
    check_model(llm)

    def mode(conversation: Conversation) -> str | None:
        chooser = Chooser(llm, conversation, coordination.supervisor_prompt)
        while True:
            conversation._stop_if_over()
            names = [*chooser.members, FINISH] if conversation.last_answer else list(chooser.members)
            name = chooser.choose(names, also_known=[FINISH])
            if name == FINISH:
                return conversation.last_answer
            if name is None:
                unheard = [each for each in chooser.members if each not in {r.source for r in conversation.replies}]
                if not unheard:
                    conversation.fail("no_choice", "the supervisor chose neither a member nor FINISH")
                name = chooser.fall_back(unheard)
            conversation.ask(chooser.members[name])

    return mode


def _joined(replies: list[Message]) -> str:
    return "\n\n".join(quote(each) if each.completed else each.content for each in replies)
