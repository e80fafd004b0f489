"""Giving a task to a member, and reading how it went."""

import sys
import threading
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, Protocol

from zteam.commons.briefing import briefing_of, pairs
from zteam.commons.context import plain_values
from zteam.commons.earlier_images import carrying
from zteam.commons.errors import CassetteError, ConfigError, ZteamError, attach_changes
from zteam.commons.events import AgentFinished, AgentStarted
from zteam.commons.history import request_message
from zteam.commons.images import as_images
from zteam.commons.keys import error_for_a_model
from zteam.commons.results import COMPLETED, TASK_SOURCE, Budget, Message, Result, with_undoing
from zteam.commons.tasks import TaskPackage, add_input, input_of
from zteam.commons.text import Typed, as_text
from zteam.runtime.awaiting import settled
from zteam.runtime.effects import decided
from zteam.runtime.interceptor import new_scope
from zteam.runtime.ledger import account_in, changes_in, lines_in, release_claims
from zteam.runtime.notices import StopNotice
from zteam.runtime.scope import AGENT, Handed, Scope, current_scope, this_scope
from zteam.runtime.signals import BudgetSpent, Halted
from zteam.runtime.tracing import traced
from zteam.runtime.undoing import Undoing
from zteam.runtime.voice import Voice, can_speak
from zteam.runtime.waits import WaitNotice, Work, answer_in_its_session, help_for, next_turn, open_request

MAX_DEPTH = 16


class Member(Protocol):
    """Anything with a name and a role that can be called with a task."""

    @property
    def name(self) -> str: ...

    @property
    def role(self) -> str: ...

    def __call__(self, task: TaskPackage, /) -> Any: ...


def description_of(member: Member) -> str:
    return getattr(member, "description", None) or member.role


def everyone_in(member: Any) -> Iterator[Any]:
    """The member and all those under it, once each. A leader appears as the manager that its team makes of it."""
    seen, pending = {}, [member]
    while pending:
        each = pending.pop(0)
        if id(each) not in seen:
            seen[id(each)] = each
            yield each
            pending += [*getattr(each, "_subordinates", list)(), *getattr(each, "handoffs", ())]


def check_member(member: Any) -> None:
    if not (isinstance(getattr(member, "name", None), str) and hasattr(member, "role") and callable(member)):
        raise ConfigError(f"{member!r} cannot be a member: it needs a name, a role and __call__(task).")
    if member.name == TASK_SOURCE:
        raise ConfigError(f"A member cannot be named {TASK_SOURCE!r}: that is the source of the task's own message.")


def report(**metadata: Any) -> None:
    """Add to the `metadata` of the running agent's result."""
    this_scope().metadata.update(metadata)


def end_with(stop_reason: str, notice: StopNotice | None = None) -> None:
    """Say how the running agent ended, for when an override wraps or replaces what it returns."""
    scope = this_scope()
    scope.stop_reason, scope.notice = stop_reason, notice


def as_member(member: Member, task: TaskPackage, work: Callable[[TaskPackage], Any]) -> Any:
    """What `work` returns, run in `member`'s scope. That is already open when `run` or a manager called it."""
    scope = current_scope()
    if scope and scope.member is member and scope.thread == threading.get_ident():
        return work(task)
    return _attend(member_scope(member, task), task, work)


def member_scope(member: Member, task: TaskPackage, by_content: bool = False) -> Scope:
    task.images = as_images(task.images) if task.images else ()
    identity: list[Any] = [task.instruction, *pairs(task.history), *(each.digest for each in task.images)]
    given = input_of(task)
    if given.has_a_user:  # two users may ask the same
        identity.append([plain_values(given.context), given.session and given.session.id])
    scope = new_scope(AGENT, member.name, identity, by_content)
    scope.member, scope.task = member, task
    if given.context is not None:
        scope.context = given.context
    if given.confirm is not None:
        scope.confirm = given.confirm
    scope.is_at_terminal = not scope.parent and _is_at_terminal(given.has_a_user)
    for outer in scope.lineage()[1:]:  # a member may hand its own task's text on
        if outer.task and outer.task.instruction is task.instruction and not input_of(task).briefing:
            add_input(task, briefing=input_of(outer.task).briefing)
    return scope


def _is_at_terminal(has_a_user: bool) -> bool:
    """Whether a script starts this run. A web application does so on a thread or an event loop, for someone else."""
    asyncio = sys.modules.get("asyncio")
    is_on_a_loop = asyncio and asyncio._get_running_loop()  # noqa: SLF001
    return threading.current_thread() is threading.main_thread() and not (is_on_a_loop and has_a_user)


def run_member(member: Member, task: TaskPackage, budget: Budget | None, scope: Scope | None = None) -> Result:
    if budget is not None and not isinstance(budget, Budget):
        raise ConfigError(f"budget must be a Budget, such as Budget(steps=10), not {budget!r}.")
    scope = scope or member_scope(member, task)
    scope.voice = scope.voice or Voice(() if scope.parent else scope.run.listeners)
    if budget:
        scope.limit(budget)
    task.completion, task.answer = "active", ""
    given, shown = task.history, None if scope.parent else open_request(task.history)
    if shown and shown.stored:
        return shown.stored(member, task)
    if shown:
        answer_in_its_session(task)
    session = input_of(task).session
    try:
        work = partial(session.take_turn, member) if session else member
        returned = _attend(scope, task, work, keeps_turn=bool(session), voice=scope.voice)
        last = scope.messages.pop()
        asked = Message(TASK_SOURCE, carrying(task.instruction, task.images))
        messages = [*(scope.opening or [*task.history, asked]), *scope.messages]
    finally:
        task.history = given
    return _result_of(scope, returned, last, messages)


def _result_of(scope: Scope, returned: Any, last: Message, messages: list[Message]) -> Result:
    metadata, waits = scope.metadata, returned if isinstance(returned, WaitNotice) else None
    said = last.content if last.completed else _notice(returned, scope).said
    if waits:
        messages.append(request_message(waits.shown))
        metadata["help"] = help_for(waits.request)
    elif said and not scope.speaks_through_members:
        messages.append(replace(last, content=said))
    if not last.completed and (summary := _notice(returned, scope).summary):
        metadata["summary"] = summary
    if failed := [each.source for each in scope.messages if not each.completed and each.stop_reason != "passed"]:
        metadata.setdefault("failed", failed)
    result = Result(
        answer=last.content if last.completed else None,
        completed=last.completed,
        stop_reason=last.stop_reason,
        messages=messages,
        metadata=metadata,
        usage=scope.usage,
        output=last.content.output if isinstance(last.content, Typed) else None,
        sources=list(dict.fromkeys(scope.sources)),
        changes=changes_in(scope),
        account=account_in(scope, is_over=not waits),
        request=waits.request if waits else None,
    )
    made = [each for each in lines_in(scope) if each.is_declared and each.change.may_have_acted]
    return with_undoing(result, Undoing(scope, made, waits.shown if waits else None)) if made else result


def consult(member: Member, task: TaskPackage, written: Any = None, voice: Voice | None = None) -> Message:
    """A member's reply to its leader. Its failures are messages too; only signals are raised.

    `written` is what the leader's model wrote to ask for it. It gets the `voice` if its answer will be the run's.
    """
    caller = current_scope()
    if is_at_work(member):
        why = "it is waiting for your own answer, so it cannot take a task from you"
        return Message(member.name, StopNotice(member.name, "refused", why), False, "refused")
    if caller and not task.images:
        task.images = next((each.task.images for each in caller.lineage() if each.task), ())
    scope = member_scope(member, task)
    scope.request, scope.voice, scope.is_consulted = written, voice, True
    _attend(scope, task, _work_of(member), forgiving=True)
    return scope.messages[-1]


def hand_over(member: Member, task: TaskPackage, handed: Handed) -> Scope:
    """Have a member do the running agent's task in its place, and give the scope that it worked in."""
    scope = member_scope(member, task)
    scope.voice, scope.handed = this_scope().voice, handed
    _attend(scope, task, _work_of(member))
    return scope


def is_at_work(member: Member) -> bool:
    """Whether it is the running agent, or waits for that."""
    caller = current_scope()
    return bool(caller and any(scope.member is member for scope in caller.lineage()))


def _work_of(member: Member) -> Work:
    return member if getattr(member, "_acts_only_through_tools", False) else partial(_once, member)


def _once(member: Member, task: TaskPackage) -> Any:
    """Call a member that is the user's own code. If it asked no agent or model, a run that goes on skips it."""
    scope, answered = this_scope(), []

    def work() -> str | None:
        answered.append(returned := settled(member(task)))
        message = message_of(returned, task, scope)
        return message.content if message.completed and not scope.has_children else None

    said = decided(f"{member.name} {task.instruction}", work, skips_effects=False)
    return answered[0] if answered else member(task) if said is None else said


def _attend(
    scope: Scope,
    task: TaskPackage,
    work: Work,
    forgiving: bool = False,
    keeps_turn: bool = False,
    voice: Voice | None = None,
) -> Any:
    """Run `work` in the member's scope, whose messages then end with the member's own. `voice` tells the rest of it."""

    if scope.voice and not can_speak(scope.member):
        scope.voice = None

    def to_its_end(task: TaskPackage) -> Any:
        return settled(work(task))

    def answer() -> Any:
        is_outermost = not (scope.logbook or keeps_turn)  # a session finds the wait by itself
        returned = _work(
            scope, task, partial(next_turn, scope, work=to_its_end) if is_outermost else to_its_end, forgiving
        )
        scope.ran_own_code |= not getattr(scope.member, "_acts_only_through_tools", False)
        if scope.run.claims:
            release_claims(scope)
        message = message_of(returned, task, scope)
        if voice and message.completed:
            message = replace(message, content=voice.conclude(message.content, scope))
        scope.messages.append(message)
        if message.completed and not message.usage.model_calls:
            scope.findings.append(message.content)
        return returned

    with scope:
        scope.emit(AgentStarted, task.instruction)
        try:
            returned = traced(scope, task.instruction, answer)
            scope.emit(AgentFinished, scope.messages[-1])
            if scope.interceptor:
                scope.interceptor.ended(scope, briefing_of(task).task, scope.messages[-1])
        except BaseException as error:
            attach_changes(error, changes_in(scope), account_in(scope))
            if scope.interceptor:
                scope.interceptor.broke_off(scope, briefing_of(task).task, error)
            raise
        finally:
            scope.hand_up()
    return returned


def _work(scope: Scope, task: TaskPackage, work: Work, forgiving: bool) -> Any:
    try:
        scope.run.check()
        if scope.depth >= MAX_DEPTH:
            raise ZteamError(f"agents are nested more than {MAX_DEPTH} deep")
        returned = work(task)
        scope.run.check()
        if scope.logbook and scope.logbook.is_open:
            scope.logbook.go_on_unwinding(scope)
    except BudgetSpent as spent:
        if spent.holder != scope.address:
            raise
        return StopNotice(scope.name, spent.stop_reason, spent.why)
    except Halted as halted:
        if scope.parent:
            raise
        return StopNotice(scope.name, halted.stop_reason, halted.why)
    except Exception as error:
        if not forgiving or isinstance(error, CassetteError) or error is scope.run.failure:
            raise
        notice = StopNotice(scope.name, "error", f"it failed with {error_for_a_model(error)}")
        notice.error = error
        return notice
    return returned


def message_of(returned: Any, task: TaskPackage, scope: Scope) -> Message:
    # Zigent programs return the answer, or the task with its answer set, or set it and return nothing.
    answer = returned.answer if isinstance(returned, TaskPackage) else task.answer if returned is None else returned
    text = "" if answer is None else as_text(answer)
    stopped = isinstance(answer, StopNotice) or (scope.notice and task.completion != COMPLETED)
    if stopped or not text.strip():
        notice = _notice(answer, scope)
        return Message(scope.name, notice, False, notice.stop_reason, scope.usage)
    reason = COMPLETED if scope.notice else scope.stop_reason
    return Message(scope.speaker.name, text, True, reason, scope.usage)


def _notice(returned: Any, scope: Scope) -> StopNotice:
    if isinstance(returned, StopNotice):
        return returned
    return scope.notice or StopNotice(scope.name, "no_answer", "it gave no answer")
