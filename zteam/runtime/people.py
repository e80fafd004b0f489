"""Asking a person. Their answers are effects, so a replay does not ask again."""

import builtins
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from zteam.commons.terminal import printable
from zteam.commons.text import as_text
from zteam.runtime.awaiting import settled
from zteam.runtime.effects import effect
from zteam.runtime.keyboard import read_line
from zteam.runtime.scope import this_scope
from zteam.runtime.signals import Halted

HUMAN = "human"

Ask = Callable[[str], Any]

# Given the question and the name of the action to approve, if any. A server has no terminal to ask at.
StandIn = Callable[[str, str], str | None]

_stand_in: ContextVar[StandIn | None] = ContextVar("zteam_stand_in", default=None)
_BUILTIN_INPUT = input
_one_question_at_a_time = threading.Lock()


@contextmanager
def instead_of_the_terminal(stand_in: StandIn) -> Iterator[None]:
    token = _stand_in.set(stand_in)
    try:
        yield
    finally:
        _stand_in.reset(token)


def ask_person(question: str, ask: Ask, name: str = "") -> str | None:
    """The answer, or `None` when there is nobody to ask. `exit` ends the whole run."""

    def perform() -> str | None:
        if ask not in (_BUILTIN_INPUT, builtins.input):
            try:
                return _as_answer(settled(ask(printable(question))))
            except EOFError:
                return None
        if stand_in := _stand_in.get():
            return stand_in(question, name)
        with _one_question_at_a_time:
            this_scope().run.check()
            return read_line(question)

    answer = effect(HUMAN, {"question": question}, perform, name=name)
    if answer and answer.lower() in ("exit", "退出"):
        raise Halted("exit", "a person ended the run")
    return answer


def hear(question: str, ask: Ask, name: str = "") -> str:
    """The answer of a person whom the run cannot do without. Their absence ends it."""
    answer = ask_person(question, ask, name)
    if answer is None:
        raise Halted("no_terminal", "a person's answer is needed, but there is no terminal. Pass ask= to supply it")
    return answer


def is_yes(answer: str) -> bool:
    return answer.lower().rstrip(".!。！") in ("y", "yes", "ok", "approve", "approved", "是", "好", "同意", "批准")


def _as_answer(answer: Any) -> str:
    if isinstance(answer, bool):
        return "yes" if answer else "no"
    return "" if answer is None else as_text(answer).strip()
