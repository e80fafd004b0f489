"""LangChain's tools as actions. They are known by the names of their classes, so LangChain is never imported."""

import traceback
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, Protocol, TypeGuard

from pydantic import ValidationError
from pydantic.fields import FieldInfo

from zteam.actions.base import BaseAction
from zteam.actions.parameters import (
    BadArguments,
    Parameter,
    Signature,
    share_signature,
    signature_from_schema,
    signature_of,
)
from zteam.actions.schemas import as_one_object
from zteam.actions.seen import marked_values
from zteam.commons.context import context_type_in
from zteam.commons.errors import Retry, ToolError
from zteam.commons.text import as_text
from zteam.runtime.awaiting import settled
from zteam.runtime.idempotency import idempotency_key
from zteam.runtime.scope import current_context, program_error

_ABSENT = object()


class LangChainTool(Protocol):
    """A `BaseTool`, for type checkers."""

    name: str
    description: str

    def invoke(self, input: Any) -> Any: ...


def is_langchain_tool(candidate: object) -> TypeGuard[LangChainTool]:
    return _descends_from(type(candidate), "BaseTool")


class LangChainAction(BaseAction):
    """It goes through the tool's own `invoke`, so its validators, error handlers and callbacks work as they did."""

    def __init__(self, tool: Any, name: str | None, description: str | None) -> None:
        super().__init__(name or tool.name, description or " ".join(tool.description.split()))
        self._tool = tool
        fields = _fields_of(tool.get_input_schema()) if not isinstance(tool.args_schema, dict) else {}
        signature = _signature_of(tool, fields)
        shown = {*_fields_of(tool.tool_call_schema), *signature.parameters, *signature.contexts}
        hidden = {*fields, *getattr(tool, "_injected_args_keys", ())} - shown if not _takes_one_text(tool) else set()
        self._call_ids = {name for name in hidden if name in fields and _is_call_id(fields[name])}
        self._is_required = {name: name in fields and _is_required(fields[name]) for name in hidden - self._call_ids}
        share_signature(self, replace(signature, bound=frozenset(hidden)))

    def __call__(self, /, **arguments: Any) -> Any:
        tool, call_id, parameters = self._tool, idempotency_key(), signature_of(self).parameters
        given = {name: value for name, value in arguments.items() if not _is_left_out(parameters.get(name), value)}
        given |= self._injected() | dict.fromkeys(self._call_ids, call_id)
        # Only the reply to a whole call tells a handled error from a result, but it turns a result into text.
        if self._call_ids or tool.handle_tool_error or tool.handle_validation_error or "type" in given:
            given = {"type": "tool_call", "name": tool.name, "id": call_id, "args": given}
        try:
            result = _invoke(tool, given)
        except ValidationError as error:
            if error.title != getattr(tool.args_schema, "__name__", None):
                raise
            problems = (" ".join([*map(str, each["loc"]), each["msg"]]) for each in error.errors()[:5])
            raise Retry("; ".join(problems)) from None
        except Exception as error:
            if _descends_from(type(error), "ToolException"):  # which is written for the model
                raise ToolError(str(error)) from error
            raise
        if not _descends_from(type(result), "ToolMessage"):
            return result
        if result.status == "error":
            raise ToolError(as_text(result.content))
        return result.content

    def _injected(self) -> dict[str, Any]:
        """The values of the tool's injected arguments: the keys or attributes of the run's context with those names."""
        context, found = current_context(), {}
        for name, is_required in self._is_required.items():
            value = context.get(name, _ABSENT) if isinstance(context, Mapping) else getattr(context, name, _ABSENT)
            if value is not _ABSENT:
                found[name] = value
            elif is_required:
                raise program_error(
                    f"{self.action_name} has the injected argument {name}, which the run's context does not. "
                    f'Pass run(task, context={{"{name}": ...}}).'
                )
        return found


class _RevalidatedParameter(Parameter):
    """LangChain validates its value again, and a validator that alters values must not do so twice."""

    def __reduce__(self) -> Any:
        return type(self), super().__reduce__()[1]

    def validate(self, value: Any) -> Any:
        once = super().validate(value)
        with marked_values(), suppress(BadArguments):
            if super().validate(once) == once:
                return once
        return value


def _signature_of(tool: Any, fields: dict[str, Any]) -> Signature:
    schema = tool.tool_call_schema
    if _takes_one_text(tool):
        return signature_from_schema({"properties": tool.args, "required": list(tool.args)})
    if isinstance(schema, dict):
        return signature_from_schema(as_one_object(schema))
    if not hasattr(schema, "model_fields"):  # pydantic 1
        return signature_from_schema(schema.schema())
    every = {
        (made := _parameter(name, fields.get(name, field))).name: made for name, field in _fields_of(schema).items()
    }
    contexts = {name: each for name, each in every.items() if context_type_in(each.annotation)}
    return Signature({name: each for name, each in every.items() if name not in contexts}, contexts=contexts)


def _parameter(name: str, field: FieldInfo) -> Parameter:
    name = field.validation_alias if isinstance(field.validation_alias, str) else name
    made = _RevalidatedParameter(name, " ".join((field.description or "").split()), field.rebuild_annotation())
    return made if field.is_required() else replace(made, default=None if field.default_factory else field.default)


def _fields_of(schema: Any) -> dict[str, Any]:
    return dict(schema.model_fields if hasattr(schema, "model_fields") else getattr(schema, "__fields__", {}))


def _is_required(field: Any) -> bool:
    return bool(field.is_required() if isinstance(field, FieldInfo) else field.required)


def _is_call_id(field: Any) -> bool:
    notes = field.metadata if isinstance(field, FieldInfo) else getattr(field.annotation, "__metadata__", ())
    return any(_descends_from(each if isinstance(each, type) else type(each), "InjectedToolCallId") for each in notes)


def _takes_one_text(tool: Any) -> bool:
    return tool.args_schema is None and _descends_from(type(tool), "Tool")


def _is_left_out(parameter: Parameter | None, value: Any) -> bool:
    """Models write null for "not given", which a tool that takes no null would refuse."""
    if value is not None or parameter is None or parameter.required:
        return False
    return bool(parameter.schema) and '"null"' not in as_text(parameter.schema)


def _invoke(tool: Any, given: dict[str, Any]) -> Any:
    try:
        if not (getattr(tool, "coroutine", None) and getattr(tool, "func", None) is None):
            return tool.invoke(given)
    except NotImplementedError as error:
        # A subclass must define `_run`, so this is how it says that it is async only.
        *_, (frame, _) = traceback.walk_tb(error.__traceback__)
        if frame.f_code.co_name != "_run" or type(tool)._arun.__module__.startswith("langchain_core."):  # noqa: SLF001
            raise
    return settled(tool.ainvoke(given))


def _descends_from(kind: type, name: str) -> bool:
    return any(each.__name__ == name and each.__module__.startswith("langchain_core.") for each in kind.__mro__)
