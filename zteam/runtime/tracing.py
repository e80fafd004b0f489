"""The hook through which a tracer wraps each agent's work and each effect, in the whole process."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from zteam.runtime.scope import Scope

T = TypeVar("T")

# Given the scope, its task or request, and the work, which it must call once.
Tracer = Callable[[Scope, Any, Callable[[], Any]], Any]

_tracer: Tracer | None = None


def set_tracer(tracer: Tracer | None) -> Tracer | None:
    """Returns the one before."""
    global _tracer
    previous, _tracer = _tracer, tracer
    return previous


def traced(scope: Scope, request: Any, work: Callable[[], T]) -> T:
    tracer = _tracer
    return cast(T, tracer(scope, request, work)) if tracer else work()
