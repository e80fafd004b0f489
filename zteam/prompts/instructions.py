"""An instruction that depends on the run's context."""

import inspect
from collections.abc import Callable
from typing import Any

from zteam.commons.keys import describe_error
from zteam.commons.text import as_text
from zteam.runtime.awaiting import settled
from zteam.runtime.effects import recorded_decision
from zteam.runtime.scope import current_context, current_scope, program_error

Instruction = str | Callable[..., Any]


def instruction_text(instruction: Instruction | None) -> str:
    """A function is asked once for each task, so that the prompt only grows at its end."""
    if not callable(instruction):
        return instruction or ""
    scope = current_scope()
    if scope is None:
        return _ask(instruction)
    if scope.instruction is None:
        scope.instruction = recorded_decision("instruction", lambda: _ask(instruction))
    return scope.instruction


def needs_context(instruction: Instruction | None) -> bool:
    return callable(instruction) and bool(inspect.signature(instruction).parameters)


def _ask(function: Callable[..., Any]) -> str:
    given = [current_context()] if needs_context(function) else []
    try:
        return as_text(settled(function(*given)) or "")
    except Exception as error:
        advice = " The run has no context: pass run(task, context=...)." if given and given[0] is None else ""
        raise program_error(f"The instruction function failed with {describe_error(error)}.{advice}") from error
