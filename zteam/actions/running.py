"""Running an action for a model."""

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import suppress
from dataclasses import is_dataclass
from functools import partial
from itertools import islice
from typing import Any, get_type_hints

from pydantic import TypeAdapter

from zteam.actions.base import BaseAction
from zteam.actions.parameters import signature_of
from zteam.commons.context import context_type_in
from zteam.commons.events import CallFinished, CallStarted
from zteam.commons.images import with_pictures
from zteam.commons.text import as_data, as_text
from zteam.runtime.awaiting import settled
from zteam.runtime.effects import TOOL, effect
from zteam.runtime.scope import current_context, current_scope, program_error
from zteam.runtime.tracing import traced

MAX_YIELDED = 1_000_000


def context_arguments(action: BaseAction) -> dict[str, Any]:
    context, signature = current_context(), signature_of(action)
    wanted = signature.contexts if signature.takes_contexts else {}
    if context is None and any(each.required for each in wanted.values()):
        raise program_error(
            f"{action.action_name} needs the run's context, and there is none. Pass run(task, context=...)."
        )
    for kind in (context_type_in(each.annotation) for each in wanted.values()):
        if isinstance(context, dict) and (is_dataclass(kind) or hasattr(kind, "model_fields")):
            raise program_error(f"{action.action_name} takes a {kind!r} as its context, and the run's is a dict.")
    return {} if context is None else dict.fromkeys(wanted, context)


def run_tool(
    action: BaseAction, params: dict[str, Any], arguments: dict[str, Any], starting: Callable[[], object]
) -> Any:
    """Call it with the validated `arguments`. Cassettes keep `params`, which are what the model wrote."""

    def perform() -> Any:
        starting()
        return _result_of(action, arguments)

    scope = current_scope()
    was_stored = bool(scope and scope.logbook and scope.logbook.ahead(scope) and not scope.interceptor)
    result = effect(TOOL, params, perform, name=action.action_name)
    return _as_returned(action, result) if was_stored and isinstance(result, dict) else result


def result_inside_a_call(action: BaseAction, params: dict[str, Any], arguments: dict[str, Any]) -> Any:
    """Call a tool as part of another's call. Listeners and tracers hear of it, but its result is stored nowhere."""
    parent = current_scope()
    if parent is None:
        return _result_of(action, arguments)
    with parent.child(TOOL, action.action_name, params) as scope:
        scope.request = params
        scope.emit(CallStarted, TOOL, scope.name)
        try:
            scope.run.check()  # a listener may have waited
            return traced(scope, params, partial(_result_of, action, arguments))
        except BaseException as raised:
            scope.error = raised
            raise
        finally:
            scope.emit(CallFinished, TOOL, scope.name, None if scope.error is None else type(scope.error).__name__)
            scope.error = None  # its traceback holds this frame
            parent.sources += scope.sources
            parent.lines += scope.lines  # of agents that the tool ran
            parent.could_change |= scope.could_change


def _result_of(action: BaseAction, arguments: dict[str, Any]) -> Any:
    result = settled(action(**arguments))
    if isinstance(result, Iterator | AsyncIterator):
        result = list(islice(result, MAX_YIELDED + 1)) if isinstance(result, Iterator) else settled(_listed(result))
        if len(result) > MAX_YIELDED:
            raise ValueError(f"it yields more than {MAX_YIELDED:,} items")
    result = with_pictures(result)
    result = as_data(result) if isinstance(result, dict | list) else result  # an iterator inside is read once
    as_text(result)  # one that cannot become text is the tool's failure
    return result


def _as_returned(action: BaseAction, data: dict[str, Any]) -> Any:
    """A result that a session kept as JSON, as the dataclass or model that the tool says it returns."""
    with suppress(Exception):
        kind = get_type_hints(getattr(action, "__wrapped__", action.__call__))["return"]
        return TypeAdapter(kind).validate_python(data)
    return data


async def _listed(items: AsyncIterator[Any]) -> list[Any]:
    listed = []
    async for item in items:
        listed.append(item)
        if len(listed) > MAX_YIELDED:
            break
    return listed
