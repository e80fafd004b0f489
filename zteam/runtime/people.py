"""Asking a person: one typed request, and one effect, whoever answers it. So a replay does not ask again."""

import builtins
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from zteam.commons.chat import Call
from zteam.commons.identities import digest
from zteam.commons.replay_keys import replay_key_of
from zteam.commons.requests import Request, confirms
from zteam.commons.tasks import input_of
from zteam.commons.terminal import printable
from zteam.commons.text import as_text
from zteam.runtime.awaiting import settled
from zteam.runtime.effects import effect
from zteam.runtime.keyboard import drop_spare_lines, has_terminal, note_answer, read_line
from zteam.runtime.logbook import HUMAN
from zteam.runtime.scope import Scope, this_scope
from zteam.runtime.signals import Halted, Waiting

CONFIRM = "confirm"  # the name of a confirmation's effect

Ask = Callable[[str], Any]

_BUILTIN_INPUT = input
_one_question_at_a_time = threading.Lock()


@dataclass(frozen=True)
class Asking:
    """A request before it is put to anyone. Its text is written only then, since a replay needs none."""

    kind: Literal["confirmation", "question", "turn", "approval"]
    about: Any  # what a cassette compares
    write: Callable[[], str]
    calls: Sequence[Call] = field(default_factory=list)
    values: Callable[[], Any] | None = None  # a yes holds only while these are the same too
    name: str = ""  # of the effect
    cue: str = "> "  # after the text, at a terminal
    ask: Ask = input  # the program's own way to reach this person

    @property
    def terms(self) -> str:
        return digest(replay_key_of([self.kind, self.about, self.values and self.values()]))


class Heard(NamedTuple):
    """The user's answer to a confirmation of `calls`, or to a `question`."""

    answer: str
    calls: Sequence[Call] = ()
    question: str = ""

    @property
    def is_yes(self) -> bool:
        return bool(self.calls) and confirms(self.answer)


class Desk:
    """Where a request goes that none of the program's functions answers. This one is the terminal."""

    shows_records = True  # whether the user may see what tools returned

    def answer(self, request: Request, asking: Asking) -> str | None:
        """The person's words, or `None` if nobody is there."""
        scope = this_scope()
        if _may_read_the_keyboard(request, scope.lineage()[-1]):
            with _one_question_at_a_time:
                scope.run.check()
                if request.calls:
                    drop_spare_lines()
                note_answer(answer := read_line(f"\n{request.text}\n{asking.cue}"))
                return answer
        return None


def _may_read_the_keyboard(request: Request, root: Scope) -> bool:
    """An approval or a `Human`'s turn may also be piped in. A line in a pipe is no yes to a change."""
    if request.kind == "turn":
        return root.is_at_terminal or not (root.task and input_of(root.task).has_a_user)
    return request.kind == "approval" or (root.is_at_terminal and has_terminal())


_desk: ContextVar[Desk | None] = ContextVar("zteam_desk", default=None)


def current_desk() -> Desk:
    return _desk.get() or Desk()


@contextmanager
def at_desk(desk: Desk) -> Iterator[None]:
    token = _desk.set(desk)
    try:
        yield
    finally:
        _desk.reset(token)


def ask_person(asking: Asking) -> str | None:
    """The answer, or `None` when there is nobody to ask. For a request to the user, the run waits instead."""
    answer = effect(HUMAN, {"question": asking.about}, lambda: _answer_to(asking, this_scope()), name=asking.name)
    if answer and asking.kind in ("approval", "turn") and answer.lower() in ("exit", "退出"):
        raise Halted("exit", "a person ended the run")
    return answer


def hear(asking: Asking) -> str:
    """The answer of a person whom the run cannot do without. Their absence ends it."""
    answer = ask_person(asking)
    if answer is None:
        raise Halted("no_terminal", "a person's answer is needed, but there is no terminal. Pass ask= to supply it")
    return answer


def _answer_to(asking: Asking, scope: Scope) -> str | None:
    logbook, terms = scope.logbook, asking.terms
    waited = logbook.waited if logbook and logbook.has_waited_at(scope.address) else None
    given = logbook.answer if logbook and waited and asking.kind == waited.request.kind else None
    if waited and given is not None and (waited.terms == terms or not (asking.calls and confirms(given))):
        scope.asked = waited.request
        return given
    request = scope.asked = Request(asking.kind, asking.write(), deepcopy(list(asking.calls)), scope.agent)
    if asking.ask not in (_BUILTIN_INPUT, builtins.input):
        answer = _from_own_function(asking.ask, printable(f"\n{request.text}\n{asking.cue}"))
    elif request.is_for_the_user and callable(scope.confirm):
        with logbook.one_request_at_a_time if logbook else nullcontext():
            answer = _from_confirm(scope.confirm, request, scope)
    else:
        answer = current_desk().answer(request, asking)
    if answer is None and request.is_for_the_user and logbook and can_wait(scope):
        raise Waiting(request, logbook.place_of(scope.address), terms)
    return answer


def can_wait(scope: Scope) -> bool:
    """Not inside a change's own tool: going on is a replay, which would run the first part of that again."""
    return not any(each.is_change for each in scope.lineage())


def _from_own_function(ask: Ask, question: str) -> str | None:
    try:
        return _as_answer(settled(ask(question))) or ""
    except EOFError:
        return None


def _from_confirm(confirm: Callable[[Request], Any], request: Request, scope: Scope) -> str | None:
    try:
        return _as_answer(settled(confirm(request)))
    except Exception as error:
        scope.run.failure = error  # no manager may take it for a member's mistake
        raise


def _as_answer(answer: Any) -> str | None:
    if isinstance(answer, bool):
        return "yes" if answer else "no"
    return None if answer is None else as_text(answer).strip()
