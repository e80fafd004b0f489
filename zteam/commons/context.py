"""The caller's own data for one run, which tools get and models never see."""

from dataclasses import fields, is_dataclass
from enum import Enum
from types import UnionType
from typing import Annotated, Any, TypeAlias, TypeVar, Union, get_args, get_origin
from uuid import UUID

from pydantic import BaseModel

T = TypeVar("T")

_MARK = "zteam.Context"
_DEEPEST = 3

Context: TypeAlias = Annotated[T, _MARK]


def context_type_in(hint: Any) -> Any:
    """The type that a `Context[...]` names, or `None` for any other hint."""
    if get_origin(hint) in (Union, UnionType):
        return next(filter(None, map(context_type_in, get_args(hint))), None)
    if get_origin(hint) is Annotated and _MARK in hint.__metadata__:
        return Any if hint.__origin__ is T else hint.__origin__
    return None


def plain_values(context: Any, depth: int = 0) -> Any:
    """What tells one user's run from another's. Lists, paths and connections vary by themselves, and are left out."""
    if isinstance(context, str | int | float | Enum | UUID):
        return str(context)
    if is_dataclass(context):
        context = {each.name: getattr(context, each.name, None) for each in fields(context)}
    elif isinstance(context, BaseModel):
        context = dict(context)
    elif not depth and not isinstance(context, dict):
        context = dict(enumerate(context)) if isinstance(context, tuple) else getattr(context, "__dict__", None)
    if not isinstance(context, dict) or depth >= _DEEPEST:
        return None
    own = {str(name): plain_values(value, depth + 1) for name, value in context.items() if str(name)[:1] != "_"}
    return {name: value for name, value in own.items() if value}
