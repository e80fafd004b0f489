"""Reading one line from standard input, in a way that cancelling and deadlines can interrupt."""

import builtins
import os
import select
import sys
import threading
import time
from contextlib import suppress

from zteam.commons.requests import confirms
from zteam.commons.terminal import printable
from zteam.runtime.scope import this_scope

_POLL_SECONDS = 0.1
_PIPE_SECONDS = 2  # answers may be piped in, but a service's idle input must not hang the run


_has_heard_a_yes = threading.Event()


def note_answer(answer: str | None) -> None:
    if answer and confirms(answer):
        _has_heard_a_yes.set()


def drop_spare_lines() -> None:
    """Forget what was typed ahead. Someone who has said yes, and then waits for a slow model, often says it again."""
    if _has_heard_a_yes.is_set() and os.name == "posix":
        import termios

        with suppress(termios.error, OSError, ValueError, TypeError):  # it is no terminal
            termios.tcflush(sys.stdin, termios.TCIFLUSH)


def has_terminal() -> bool:
    """Whether someone may be at the keyboard. A notebook has its own `input`."""
    try:
        return _is_input_replaced() or sys.stdin.isatty()
    except (ValueError, AttributeError):  # it is closed, or there is none
        return False


def read_line(question: str) -> str | None:
    """`None` when there is nobody to answer."""
    screen = sys.stderr if getattr(sys.stdout, "name", None) == os.devnull else sys.stdout  # steps may be silenced
    question = printable(question, screen)
    try:
        # Notebooks replace `input`, and Windows cannot wait on a console.
        if _is_input_replaced() or os.name != "posix" or sys.stdin is not sys.__stdin__:
            return builtins.input(question).strip()
        print(question, end="", file=screen, flush=True)
        line = _next_line()
        if not (line and os.isatty(0)):
            print(printable(line.strip(), screen), file=screen)  # no terminal has echoed it
        return line.strip() if line else None
    except (EOFError, OSError, RuntimeError, ValueError, AttributeError):  # it has ended, is captured, or is closed
        return None


def _is_input_replaced() -> bool:
    return getattr(builtins.input, "__module__", "") != "builtins"


def _next_line() -> str:
    scope, is_terminal = this_scope(), sys.stdin.isatty()
    if not is_terminal and (line := _already_buffered()):
        return line
    give_up = time.monotonic() + _PIPE_SECONDS
    while is_terminal or time.monotonic() < give_up:
        scope.run.check()
        if select.select([sys.stdin], [], [], scope.seconds_left(_POLL_SECONDS))[0]:
            return sys.stdin.readline()
    return ""


def _already_buffered() -> str:
    """`select` cannot see what an earlier read took from the pipe."""
    descriptor = sys.stdin.fileno()
    was_blocking = os.get_blocking(descriptor)
    os.set_blocking(descriptor, False)
    try:
        return sys.stdin.readline()
    except BlockingIOError:
        return ""
    finally:
        os.set_blocking(descriptor, was_blocking)
