"""The boundary that each model call, tool call and other contact with the world crosses."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from zteam.commons.events import CallFinished, CallStarted
from zteam.commons.results import Usage
from zteam.runtime.interceptor import new_scope
from zteam.runtime.scope import current_scope
from zteam.runtime.tracing import traced

T = TypeVar("T")

MODEL = "model"
TOOL = "tool"
CODE = "code"
RULE = "rule"
SESSION = "session"
REPEAT = "repeat"

_ONE_MODEL_CALL = Usage(model_calls=1)
_FREE = Usage()


def effect(kind: str, request: Any, perform: Callable[[], T], *, name: str = "") -> T:
    """Call `perform`, unless a budget or cancellation forbids it or a cassette has the result for `request`."""
    parent = current_scope()
    if parent and parent.kind == kind:  # a model that wraps a model, or a tool that wraps a tool, is one call
        return perform()

    scope = new_scope(kind, name, request)
    scope.request = request
    (parent or scope).admit(scope.address, _ONE_MODEL_CALL if kind == MODEL else _FREE)
    interceptor = scope.interceptor
    with scope:
        scope.emit(CallStarted, kind, name)
        try:
            scope.run.check()  # a listener may have waited
            work = partial(interceptor.intercept, scope, request, perform) if interceptor else perform
            return traced(scope, request, work)
        except BaseException as raised:
            scope.error = raised
            raise
        finally:
            scope.emit(CallFinished, kind, name, None if scope.error is None else type(scope.error).__name__)
            scope.error = None  # its traceback holds this frame
            if parent:
                parent.sources += scope.sources
                parent.lines += scope.lines  # of agents that a tool ran
                parent.could_change |= scope.could_change


def recorded_decision(name: str, work: Callable[[], T]) -> T:
    """What a user's function decides. A cassette asks it again, to notice a change. A run that resumes must not."""
    scope = current_scope()
    if scope and scope.interceptor and scope.interceptor.keeps_rule(scope.next_address):
        return effect(RULE, {}, work, name=name)
    return work()
