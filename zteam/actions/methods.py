"""`toolkit`: actions from an object's public methods."""

import inspect
import sys
from collections.abc import Callable
from functools import partialmethod
from pathlib import Path
from types import MethodType
from typing import Any

from pydantic import BaseModel

from zteam.actions.base import BaseAction
from zteam.actions.function import FunctionAction
from zteam.commons.errors import ConfigError

_FRAMEWORKS = ("pydantic", "zteam")  # however they were installed
_PACKAGE_FOLDERS = {"site-packages", "dist-packages"}
_PYDANTIC_HOOKS = ["validators", "root_validators", "field_validators", "model_validators"]
_PYDANTIC_HOOKS += ["field_serializers", "model_serializers"]


def toolkit(obj: object) -> list[BaseAction]:
    """Make a tool from each public method of an object, and return them in the order that they were written.

    A method keeps the options of its `@action`. A method without `@action` runs without the user's confirmation.
    Methods that are inherited from another library are left out.

    Args:
        obj: The object whose methods the agent may call. Pass an instance, and not its class.
    """
    if isinstance(obj, type):
        raise ConfigError(f"{obj.__name__} is a class. Pass an object: toolkit({obj.__name__}()).")
    kind = type(obj)
    classes = [each for each in kind.__mro__ if not _is_of_a_framework(each, kind)]
    names = dict.fromkeys(name for each in reversed(classes) for name in vars(each) if not name.startswith("_"))
    hooks = _pydantic_hooks(kind)
    actions: list[BaseAction] = [
        _action_for(obj, name) for name in names if name not in hooks and _is_method(inspect.getattr_static(obj, name))
    ]
    if not actions:
        raise ConfigError(
            f"This {kind.__name__} has no public methods of its own for toolkit() to offer. "
            "Functions and ready-made tools go straight into actions=[...]."
        )
    return actions


def _is_of_a_framework(base: type, kind: type) -> bool:
    """Whether a base class is from the standard library or an installed package, other than the object's own."""
    package = base.__module__.partition(".")[0]
    if package in _FRAMEWORKS:
        return True
    if package == kind.__module__.partition(".")[0]:
        return False
    file = getattr(sys.modules.get(base.__module__), "__file__", None) or ""
    return package in sys.stdlib_module_names or not _PACKAGE_FOLDERS.isdisjoint(Path(file).parts)


def _pydantic_hooks(kind: type) -> set[str]:
    """The methods that a class has written for pydantic to call."""
    decorators = getattr(kind, "__pydantic_decorators__", None)
    overridden = [name for name in vars(BaseModel) if name.startswith("model_")] if issubclass(kind, BaseModel) else []
    return {*overridden, *(name for group in _PYDANTIC_HOOKS for name in getattr(decorators, group, ()))}


def _layers(attribute: Any) -> list[Any]:
    """A class's attribute, and then whatever each decorator has wrapped. Nothing is evaluated."""
    layers = [attribute]
    while True:
        if isinstance(outer := layers[-1], staticmethod | classmethod):
            inner = outer.__func__
        else:
            inner = (
                outer.func if isinstance(outer, partialmethod) else inspect.getattr_static(outer, "__wrapped__", None)
            )
        if inner is None or any(inner is each for each in layers):
            return layers
        layers.append(inner)


def _is_method(attribute: Any) -> bool:
    layers = _layers(attribute)
    can_be_called = all(callable(each) or isinstance(each, classmethod | partialmethod) for each in layers)
    return can_be_called and any(map(inspect.isfunction, layers))


def _declaration_in(attribute: Any) -> FunctionAction | None:
    return next((each for each in _layers(attribute) if isinstance(each, FunctionAction)), None)


def _action_for(obj: object, name: str) -> BaseAction:
    attribute = inspect.getattr_static(obj, name)
    method: Any
    if isinstance(attribute, classmethod) and isinstance(attribute.__func__, FunctionAction):
        method = MethodType(attribute.__func__.__wrapped__, type(obj))
    elif isinstance(attribute, FunctionAction):
        method = attribute.__wrapped__
        if inspect.isfunction(method) and _takes_its_object(method):
            method = MethodType(method, obj)
    else:
        method = getattr(obj, name)
    own = _declaration_in(attribute)
    declared = own or _inherited_guard(type(obj), name)
    if declared is None:
        return FunctionAction(method, name, None)
    is_renamed = declared.action_name != getattr(declared.__wrapped__, "__name__", None)
    return declared.around(method, declared.action_name if is_renamed else name, own.action_desc if own else None)


def _takes_its_object(function: Callable[..., Any]) -> bool:
    """An action that was made elsewhere, and only assigned in the class, does not."""
    is_written_in_a_class = not function.__qualname__.rpartition("<locals>.")[2].isidentifier()
    return is_written_in_a_class or list(inspect.signature(function).parameters)[:1] == ["self"]


def _inherited_guard(kind: type, name: str) -> FunctionAction | None:
    """What an overridden method declared, if that was to ask someone. An override must not drop that by accident."""
    nearest = next(filter(None, (_declaration_in(vars(each).get(name)) for each in kind.__mro__)), None)
    return nearest if nearest and (nearest.changes or nearest.needs_approval or nearest.approve_if) else None
