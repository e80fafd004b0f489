"""What an action takes, and the check of a model's arguments against it."""

import inspect
import json
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, fields
from functools import cached_property, partial
from typing import Annotated, Any, get_args, get_origin, get_type_hints

from pydantic import ConfigDict, PydanticUserError, TypeAdapter, ValidationError
from pydantic.fields import FieldInfo

from zteam.actions.base import BaseAction
from zteam.actions.schemas import inlined
from zteam.commons.context import Context, context_type_in
from zteam.commons.text import as_text, clip
from zteam.runtime.scope import current_context

_LENIENT = ConfigDict(coerce_numbers_to_str=True, arbitrary_types_allowed=True)
_NO_DEFAULT = inspect.Parameter.empty
_SIMPLE_TYPES = {"string": str, "integer": int, "number": int | float, "boolean": bool}


class BadArguments(Exception):
    """The arguments do not fit the action. The message is written for the model."""


@dataclass(frozen=True)
class Parameter:
    name: str
    description: str = ""
    annotation: Any = Any
    default: Any = _NO_DEFAULT
    given_schema: dict[str, Any] | None = None
    root: dict[str, Any] | None = None  # the schema that `given_schema` is part of

    def __reduce__(self) -> Any:
        return Parameter, tuple(getattr(self, each.name) for each in fields(self))

    @property
    def required(self) -> bool:
        return self.default.is_required() if isinstance(self.default, FieldInfo) else self.default is _NO_DEFAULT

    @cached_property
    def adapter(self) -> TypeAdapter[Any]:
        hint: Any = self.annotation
        if isinstance(self.default, FieldInfo):
            hint = Annotated[hint, self.default]
        try:
            return TypeAdapter(hint, config=_LENIENT)
        except PydanticUserError:  # models and dataclasses bring their own configuration
            return TypeAdapter(hint)

    @cached_property
    def schema(self) -> dict[str, Any]:
        """JSON Schema; empty when any value will do."""
        if self.given_schema is not None:
            return self.given_schema
        try:
            return {} if self.annotation is Any else self.adapter.json_schema()
        except PydanticUserError:
            return {}

    @cached_property
    def shape(self) -> dict[str, Any]:
        """The schema that a model is shown, and held to."""
        return inlined(self.schema, self.root)

    def validate(self, value: Any) -> Any:
        if self.annotation is Any or (value is None and self.default is None):
            return value
        try:
            return self.adapter.validate_python(value, context=current_context())
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, (self.name, *first["loc"])))
            raise BadArguments(f"{place} cannot be {clip(as_text(first['input']), 80)}: {first['msg']}") from None


@dataclass(frozen=True)
class Signature:
    parameters: dict[str, Parameter]
    takes_others: bool = False
    # Names that only `params_doc` has, such as "None" on an action without parameters.
    prose: frozenset[str] = frozenset()
    # True when `params_doc` is all we know, so that any one parameter might be optional.
    guessed: bool = False
    # Those that a model neither sees nor sets: what a partial has bound, and what takes the run's context.
    bound: frozenset[str] = frozenset()
    contexts: dict[str, Parameter] = field(default_factory=dict)
    # Of a partial, the parameters as cassettes have always compared them.
    compared: dict[str, Parameter] | None = None
    # False where `contexts` are those of tools that the action calls, and it is not given them itself.
    takes_contexts: bool = True

    @cached_property
    def schema(self) -> dict[str, Any]:
        """Of all the arguments, as one object."""
        properties = {}
        for name, each in self.parameters.items():
            may_be_null = each.default is None and each.given_schema is None and "type" in each.shape
            shape = {"anyOf": [each.shape, {"type": "null"}]} if may_be_null else each.shape
            properties[name] = shape | ({"description": each.description} if each.description else {})
        required = [name for name, each in self.parameters.items() if each.required]
        if self.guessed and len(required) > 1:
            required = []
        schema: dict[str, Any] = {"type": "object", "properties": properties, "required": required}
        return schema | {"additionalProperties": True} if self.takes_others else schema

    @cached_property
    def defaults(self) -> dict[str, Any]:
        own = (each for each in self.parameters.values() if each.given_schema is None)
        return {each.name: each.default for each in own if not each.required}

    def decoded(self, given: dict[str, Any]) -> dict[str, Any]:
        """The lists and objects that a model wrote as JSON text."""
        found = {}
        for name, value in given.items():
            if isinstance(value, str) and value.lstrip().startswith(("[", "{")) and name in self.parameters:
                shape = self.parameters[name].shape
                if all(each.get("type", "string") != "string" for each in shape.get("anyOf", [shape])):
                    with suppress(ValueError, RecursionError):
                        found[name] = json.loads(value)
        return found

    def bind(self, given: dict[str, Any]) -> dict[str, Any]:
        """Validated and coerced keyword arguments."""
        arguments, problems = {}, []
        for name, value in given.items():
            if name in self.parameters:
                try:
                    arguments[name] = self.parameters[name].validate(value)
                except BadArguments as problem:
                    problems.append(str(problem))
            elif name in self.bound:
                continue
            elif self.takes_others and name not in self.contexts:
                arguments[name] = value
            elif name not in self.prose or name in self.contexts:
                problems.append(f'it has no parameter "{clip(name, 80)}"')
        for name, parameter in self.parameters.items():
            if name in given or (self.guessed and arguments):
                continue
            if parameter.required:
                problems.append(f'"{name}" is missing')
            elif isinstance(parameter.default, FieldInfo):
                arguments[name] = parameter.default.get_default(call_default_factory=True, validated_data=arguments)
        if problems:
            raise BadArguments("; ".join(problems[:5]))
        return arguments


def signature_of(action: BaseAction) -> Signature:
    """The real signature of `__call__`, or `params_doc` when that takes only `**kwargs`."""
    docs, own = action.params_doc or {}, vars(action)
    cached: tuple[dict[str, Any], Signature] | None = own.get("_zteam_read") or own.get("_zteam_signature")
    if cached is None or cached[0] != docs:
        cached = own["_zteam_read"] = dict(docs), read_signature(getattr(action, "__wrapped__", action.__call__), docs)
    return cached[1]


def share_signature(action: BaseAction, signature: Signature) -> Signature:
    """Use this signature for the action, until its `params_doc` changes."""
    vars(action).pop("_zteam_read", None)
    vars(action)["_zteam_signature"] = dict(action.params_doc or {}), signature
    return signature


def read_signature(function: Callable[..., Any], docs: dict[str, Any]) -> Signature:
    declared = inspect.signature(function).parameters.values()

    def read(owner: Callable[..., Any]) -> dict[str, Parameter]:
        namespace, found = getattr(inspect.unwrap(owner), "__globals__", {}), {}
        for each in declared:
            if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL):
                hint = _resolve(each.annotation, namespace)
                description = as_text(docs.get(each.name) or _inline_description(hint, each.default))
                found[each.name] = Parameter(each.name, description, hint, each.default)
        return found

    inner = function.func if isinstance(function, partial) else function
    bound = frozenset(function.keywords if isinstance(function, partial) else ())
    every = {name: each for name, each in read(inner).items() if name not in bound}
    contexts = {name: each for name, each in every.items() if context_type_in(each.annotation)}
    parameters = {name: each for name, each in every.items() if name not in contexts}
    compared = None if inner is function else read(function)
    others = {name: as_text(text) for name, text in docs.items() if name not in every and name not in bound}
    takes_others = any(each.kind is each.VAR_KEYWORD for each in declared)
    guessed = takes_others and not parameters
    if guessed:
        parameters = {name: Parameter(name, text) for name, text in others.items() if name.lower() != "none"}
        takes_others = not parameters
    elif takes_others:
        parameters |= {name: Parameter(name, text, Any, None) for name, text in others.items()}
    return Signature(parameters, takes_others, frozenset(docs), guessed, bound, contexts, compared)


def signature_from_schema(root: dict[str, Any]) -> Signature:
    """Simple values are coerced. Whoever wrote the JSON Schema checks the rest."""
    schema, definitions, parameters = root, root.get("$defs", {}), {}
    if "$ref" in root:  # a model that refers to itself
        schema = definitions.get(root["$ref"].rpartition("/")[2], {})
    for name, part in (schema.get("properties") or {}).items():
        own = dict(part) if isinstance(part, dict) else {}
        if '"$ref"' in as_text(own):
            own["$defs"] = definitions
        hint = _SIMPLE_TYPES.get(str(own.get("type")), Any)
        default = _NO_DEFAULT if name in (schema.get("required") or ()) else None
        parameters[name] = Parameter(name, " ".join(str(own.get("description", "")).split()), hint, default, own, root)
    return Signature(parameters, takes_others=schema.get("additionalProperties", False) is not False)


def _resolve(annotation: Any, namespace: dict[str, Any]) -> Any:
    """One hint at a time, so that a name imported only for type checkers spoils no other parameter."""
    if annotation is inspect.Parameter.empty:
        return Any
    holder = type("Holder", (), {"__annotations__": {"hint": annotation}})
    try:
        return get_type_hints(holder, namespace, include_extras=True)["hint"]
    except (NameError, SyntaxError, TypeError, AttributeError):
        return Context if re.search(r"\bContext\[", str(annotation)) else Any  # which a model must never set


def _inline_description(hint: Any, default: Any) -> str:
    notes = get_args(hint)[1:] if get_origin(hint) is Annotated else ()
    for note in notes:
        if isinstance(note, str) and not context_type_in(hint):
            return note
    return next(
        (note.description for note in (*notes, default) if isinstance(note, FieldInfo) and note.description), ""
    )
