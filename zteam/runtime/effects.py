"""The boundary that each model call, tool call and other contact with the world crosses."""

import threading
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from zteam.commons.events import CallFinished, CallStarted
from zteam.commons.identities import digest
from zteam.commons.results import Usage
from zteam.runtime.interceptor import new_scope
from zteam.runtime.scope import Scope, current_scope
from zteam.runtime.tracing import traced

T = TypeVar("T")

MODEL = "model"
TOOL = "tool"
CODE = "code"
RULE = "rule"
SESSION = "session"
REPEAT = "repeat"
UNDO = "undo"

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
    interceptor, logbook = scope.interceptor, scope.logbook
    with scope:
        scope.emit(CallStarted, kind, name)
        try:
            scope.run.check()  # a listener may have waited
            work = partial(interceptor.intercept, scope, request, perform) if interceptor else perform
            if logbook and logbook.is_open:
                return logbook.replay_or_keep(scope, request, partial(traced, scope, request, work), kind == MODEL)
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


def kind_ahead(scope: Scope) -> str | None:
    """The kind of the effect that comes next in `scope`, if it is one to replay."""
    if kept := scope.logbook and scope.logbook.ahead(scope):
        return kept[0]
    return scope.interceptor.kind_ahead(scope) if scope.interceptor else None


def recorded_decision(name: str, work: Callable[[], T]) -> T:
    """As `decided`, for the rules that stored runs have always kept as effects."""
    scope = current_scope()
    if scope and scope.logbook and (kept := scope.logbook.ahead(scope)):
        is_effect = kept == (RULE, name)
    else:
        is_first_pass = not (scope and scope.logbook and scope.logbook.has_waited_at(scope.next_address))
        is_effect = bool(
            is_first_pass and scope and scope.interceptor and scope.interceptor.keeps_rule(scope.next_address)
        )
    return effect(RULE, {}, work, name=name) if is_effect else decided(name, work)


def decided(about: str, work: Callable[[], T], skips_effects: bool = True) -> T:
    """What the user's own code gives. A cassette runs it again, to notice a change.

    A run that goes on after a wait or a crash must not: the world has changed since, perhaps by the run's own doing.
    """
    scope = current_scope()
    if not (scope and (logbook := scope.logbook) and scope.thread == threading.get_ident()):
        return work()

    def decide() -> list[Any]:
        return [work(), scope.children - first, scope.decisions - count]

    first, decisions, scope.decisions = scope.children, logbook.so_far.decisions, scope.decisions + 1
    key = f"{logbook.place_of(scope.address)}/{scope.decisions}-{digest(about)[:8]}"
    count = scope.decisions
    if key not in decisions:
        decisions[key] = scope.interceptor.decided(scope, key, decide) if scope.interceptor else decide()
    value, effects, inner = decisions[key]
    if skips_effects:  # and whatever else it did
        scope.children, scope.decisions = first + effects, count + inner
    return value  # type: ignore[no-any-return]
