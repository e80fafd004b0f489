"""What the code of a user's function shows: whether it was edited, and whether it reads more than its arguments."""

import dis
import hashlib
import inspect
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from types import CodeType, FunctionType, ModuleType
from typing import Any

_PURE_MODULES = {"decimal", "difflib", "fractions", "json", "math", "re", "statistics", "string", "unicodedata"}
# A task's `context` and `extra` may hold what tools change, and these built-ins can reach anything.
_WAYS_OUT = {"context", "extra", "open", "getattr", "vars", "globals", "eval", "exec", "__import__", "__dict__"}


def code_digest(function: Callable[..., Any]) -> str:
    """A digest of the function's code and that of its helpers in the same module, whatever their place in the file."""
    return _digest([_substance(each.__code__) for each in _with_helpers(function)])


def version_of(scorer: Callable[..., Any], modules: Sequence[str] = ()) -> str:
    """Its name, and a digest that also changes with a constant that it uses, or with the digests of its `modules`."""
    used = (each for function in _with_helpers(scorer) for each in _values_used_by(function))
    constants = [each for each in (*_bound_to(scorer), *used) if isinstance(each, str | int | float | re.Pattern)]
    constants += modules
    code = code_digest(scorer)
    return f"{getattr(scorer, '__name__', 'own')}:{_digest([code, *constants]) if constants else code}"


def reads_only_the_run(scorer: Callable[..., Any]) -> bool:
    """Whether it is certain that the scorer cannot see any state that tools leave behind."""
    functions = _with_helpers(scorer)
    if not isinstance(scorer, FunctionType):
        return False
    steps = [step for each in functions for step in _instructions(each.__code__)]
    return (
        not any(step.argval in _WAYS_OUT for step in steps if step.opcode in dis.hasname)
        and all(step.argval in _PURE_MODULES for step in steps if step.opname == "IMPORT_NAME")
        and all(_is_pure(value, functions) for each in functions for value in _values_used_by(each))
    )


def names_used_by(function: Any) -> set[str]:
    """The global names that a function reads."""
    steps = _instructions(function.__code__) if isinstance(function, FunctionType) else ()
    return {step.argval for step in steps if step.opname == "LOAD_GLOBAL"}


def values_held_by(function: Any) -> list[Any]:
    """What a callable was given or has at hand: its arguments, attributes, closure and globals."""
    used = (each for helper in _with_helpers(function) for each in _values_used_by(helper))
    return [*_bound_to(getattr(function, "__self__", function)), *used]


def _is_pure(value: Any, functions: list[FunctionType]) -> bool:
    if isinstance(value, ModuleType):
        return value.__name__ in _PURE_MODULES
    return any(value is each for each in functions) or getattr(value, "__module__", None) in _PURE_MODULES


def _with_helpers(function: Any) -> list[FunctionType]:
    while isinstance(function, partial):
        function = function.func
    function = getattr(function, "__func__", function if inspect.isroutine(function) else type(function).__call__)
    found = [function] if isinstance(function, FunctionType) else []
    for each in found:
        for value in _values_used_by(each):
            modules = (each.__module__, getattr(each, "__globals__", {}).get("__name__"))  # a decorator has two
            if isinstance(value, FunctionType) and value.__module__ in modules and value not in found:
                found.append(value)
    return found


def _values_used_by(function: FunctionType) -> Iterator[Any]:
    yield from (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values())
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # it has no value yet
            yield cell.cell_contents
    names = (step.argval for step in _instructions(function.__code__) if step.opname == "LOAD_GLOBAL")
    yield from (function.__globals__[each] for each in names if each in function.__globals__)


def _bound_to(function: Any) -> list[Any]:
    if isinstance(function, partial):
        return [*function.args, *function.keywords.values()]
    return [] if inspect.isroutine(function) else list(getattr(function, "__dict__", {}).values())


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for inner in (each for each in code.co_consts if isinstance(each, CodeType)):
        yield from _instructions(inner)


def _substance(part: Any) -> Any:
    """Compiled code without its place in a file, the same in every process."""
    if isinstance(part, CodeType):
        return part.co_code, part.co_names, [_substance(each) for each in part.co_consts]
    return sorted(map(ascii, part)) if isinstance(part, frozenset) else part


def _digest(parts: list[Any]) -> str:
    """Of one part by itself, since stored results name a scorer without helpers so."""
    return hashlib.sha256(", ".join(map(ascii, parts)).encode()).hexdigest()[:8]
