"""`@action`: an action from a typed function."""

import inspect
from collections.abc import Callable
from functools import partial
from types import MethodType
from typing import Any, overload

from zteam.actions.base import BaseAction
from zteam.actions.parameters import read_signature
from zteam.commons.errors import ConfigError

Approve = bool | Callable[[str], Any]


class FunctionAction(BaseAction):
    """Still callable like the function that it wraps."""

    def __init__(self, function: Callable[..., Any], name: str | None, description: str | None) -> None:
        from docstring_parser import parse

        name = name or getattr(function, "__name__", "")
        if not name or name == "<lambda>":
            raise ConfigError(f"{function!r} has no name. Give it one: action(function, name='...').")
        if any(each.kind is each.POSITIONAL_ONLY for each in inspect.signature(function).parameters.values()):
            raise ConfigError(f"{name} has positional-only parameters, but a model passes arguments by name.")
        docstring = parse(inspect.getdoc(function.func if isinstance(function, partial) else function) or "")
        documented = {param.arg_name: " ".join((param.description or "").split()) for param in docstring.params}
        parameters = read_signature(function, {}).parameters.values()
        super().__init__(
            name,
            description or " ".join((docstring.description or "").split()),
            {each.name: each.description or documented.get(each.name, "") for each in parameters},
        )
        self.__wrapped__ = function
        self.__doc__ = function.__doc__

    def __get__(self, instance: object, owner: type | None = None) -> "FunctionAction":
        """On a method, each object has its own action."""
        parameters = list(self.params_doc)
        if instance is None or parameters[:1] != ["self"]:
            return self
        bound = FunctionAction(MethodType(self.__wrapped__, instance), self.action_name, self.action_desc)
        bound.needs_approval, bound.changes = self.needs_approval, self.changes
        return bound

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self.__wrapped__(*args, **kwargs)


@overload
def action(
    function: Callable[..., Any],
    *,
    name: str | None = ...,
    description: str | None = ...,
    approve: Approve = ...,
    changes: bool | None = ...,
) -> BaseAction: ...
@overload
def action(
    *, name: str | None = ..., description: str | None = ..., approve: Approve = ..., changes: bool | None = ...
) -> Callable[[Callable[..., Any]], BaseAction]: ...
def action(
    function: Callable[..., Any] | None = None,
    *,
    name: str | None = None,
    description: str | None = None,
    approve: Approve = False,
    changes: bool | None = None,
) -> Any:
    """Make an action of a function, sync or async. Its name, docstring and type hints tell the model how to call it."""

    def build(function: Callable[..., Any]) -> BaseAction:
        made = FunctionAction(function, name, description)
        made.needs_approval, made.changes = approve, changes
        return made

    return build if function is None else build(function)
