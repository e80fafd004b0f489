"""Asking a person. Their answers are effects, so a replay does not ask again."""

import builtins
import select
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from zteam.commons.terminal import printable
from zteam.commons.text import as_text
from zteam.runtime.effects import effect
from zteam.runtime.scope import this_scope
from zteam.runtime.signals import Halted

HUMAN = "human"

Ask = Callable[[str], Any]

_BUILTIN_INPUT = input
_PIPE_SECONDS = 2
_one_question_at_a_time = threading.Lock()
_piped: list[object] = []


def ask_person(question: str, ask: Ask, name: str = "") -> str | None:
    """The answer, or `None` when there is nobody to ask."""

    def perform() -> str | None:
        if ask not in (_BUILTIN_INPUT, builtins.input):
            try:
                return _as_answer(ask(printable(question)))
            except EOFError:
                return None
        with _one_question_at_a_time:
            this_scope().run.check()
            return _from_terminal(question)

    return effect(HUMAN, {"question": question}, perform, name=name)


def hear(question: str, ask: Ask, name: str = "") -> str:
    """The answer of a person whom the run cannot do without. `exit`, or no terminal, ends the whole run."""
    answer = ask_person(question, ask, name)
    if answer is None:
        raise Halted("no_terminal", "a person's answer is needed, but there is no terminal. Pass ask= to supply it")
    if answer.lower() in ("exit", "退出"):
        raise Halted("exit", "a person ended the run")
    return answer


def is_yes(answer: str) -> bool:
    return answer.lower().rstrip(".!。！") in ("y", "yes", "ok", "approve", "approved", "是", "好", "同意", "批准")


def _as_answer(answer: Any) -> str:
    if isinstance(answer, bool):
        return "yes" if answer else "no"
    return "" if answer is None else as_text(answer).strip()


def _from_terminal(question: str) -> str | None:
    read = builtins.input  # notebooks replace it
    if getattr(read, "__module__", "") == "builtins" and _is_a_silent_pipe():
        return None
    try:
        return read(printable(question, sys.stdout)).strip()
    except (EOFError, OSError, RuntimeError, ValueError):  # standard input has ended, is captured, or is closed
        return None


def _is_a_silent_pipe() -> bool:
    """Answers may be piped in, but a service's idle input must not hang the run."""
    with suppress(OSError, ValueError, AttributeError):
        if sys.stdin not in _piped and not sys.stdin.isatty():
            if not select.select([sys.stdin], [], [], _PIPE_SECONDS)[0]:
                return True
            _piped[:] = [sys.stdin]  # later lines may already be in its buffer
    return False
