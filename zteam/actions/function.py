"""`@action`: an action from a typed function."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pkgutil import resolve_name
from types import MethodType
from typing import Any, overload

from zteam.actions.base import BaseAction
from zteam.actions.parameters import read_signature
from zteam.commons.chat import Call
from zteam.commons.errors import ConfigError

Approve = bool | Callable[[str], Any]
ApproveIf = Callable[[Call, Any], Any] | None


class FunctionAction(BaseAction):
    """Still callable like the function that it wraps."""

    def __init__(self, function: Callable[..., Any], name: str | None, description: str | None) -> None:
        from docstring_parser import parse

        inner = function.func if isinstance(function, partial) else function
        name = name or getattr(function, "__name__", "") or getattr(inner, "__name__", "")
        if not name or name == "<lambda>":
            raise ConfigError(f"{function!r} has no name. Give it one: action(function, name='...').")
        if any(each.kind is each.POSITIONAL_ONLY for each in inspect.signature(function).parameters.values()):
            raise ConfigError(f"{name} has positional-only parameters, but a model passes arguments by name.")
        docstring = parse(inspect.getdoc(inner) or "")
        documented = {param.arg_name: " ".join((param.description or "").split()) for param in docstring.params}
        signature = read_signature(function, {})
        parameters = (signature.compared or signature.parameters).values()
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
        bound.needs_approval, bound.approve_if, bound.changes = self.needs_approval, self.approve_if, self.changes
        return bound

    def __getstate__(self) -> dict[str, Any]:
        """pickle looks a function up by its name, and under a decorated one it finds an action."""
        state, owner = super().__getstate__(), getattr(self.__wrapped__, "__self__", None)
        function = getattr(self.__wrapped__, "__func__", self.__wrapped__)
        place = f"{getattr(function, '__module__', '')}:{getattr(function, '__qualname__', '')}"
        with suppress(ValueError, ImportError, AttributeError):
            if isinstance(found := resolve_name(place), FunctionAction) and found.__wrapped__ is function:
                return state | {"__wrapped__": (place, owner)}
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if isinstance(state["__wrapped__"], tuple):
            place, owner = state["__wrapped__"]
            function = resolve_name(place).__wrapped__
            self.__wrapped__ = function if owner is None else MethodType(function, owner)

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
    approve_if: ApproveIf = ...,
) -> BaseAction: ...
@overload
def action(
    *,
    name: str | None = ...,
    description: str | None = ...,
    approve: Approve = ...,
    changes: bool | None = ...,
    approve_if: ApproveIf = ...,
) -> Callable[[Callable[..., Any]], BaseAction]: ...
def action(
    function: Callable[..., Any] | None = None,
    *,
    name: str | None = None,
    description: str | None = None,
    approve: Approve = False,
    changes: bool | None = None,
    approve_if: ApproveIf = None,
) -> Any:
    """Make an action of a function, sync or async. Its name, docstring and type hints tell the model how to call it."""
    if not (approve_if is None or callable(approve_if)):
        raise ConfigError(f"approve_if is a function of (call, context), not {approve_if!r}.")
    if not isinstance(changes, bool | None):
        raise ConfigError(f"changes is True, False or None, not {changes!r}.")

    def build(function: Callable[..., Any]) -> BaseAction:
        made = FunctionAction(function, name, description)
        made.needs_approval, made.approve_if, made.changes = approve, approve_if, changes
        return made

    return build if function is None else build(function)
