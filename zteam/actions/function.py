"""`@action`: an action from a typed function."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pkgutil import resolve_name
from types import MethodType
from typing import Any, overload

from zteam.actions.base import BaseAction
from zteam.actions.langchain import LangChainAction, LangChainTool, is_langchain_tool
from zteam.actions.parameters import read_signature
from zteam.commons.changes import Change
from zteam.commons.chat import Call
from zteam.commons.errors import ConfigError

Approve = bool | Callable[[str], Any]
OfACall = Callable[[Call, Any], Any] | None
Undo = Callable[[Change, Any], Any] | None

_DECLARED = "needs_approval", "approve_if", "changes", "confirm", "preview", "undo"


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
        return self.around(MethodType(self.__wrapped__, instance), self.action_name, self.action_desc)

    def around(self, function: Callable[..., Any], name: str, description: str | None) -> "FunctionAction":
        """An action of another function, which declares what this one does."""
        made = FunctionAction(function, name, description)
        vars(made).update({option: getattr(self, option) for option in _DECLARED})
        return made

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
    function: Callable[..., Any] | LangChainTool,
    *,
    name: str | None = ...,
    description: str | None = ...,
    approve: Approve = ...,
    changes: bool | None = ...,
    approve_if: OfACall = ...,
    confirm: bool = ...,
    preview: OfACall = ...,
    undo: Undo = ...,
) -> BaseAction: ...
@overload
def action(
    *,
    name: str | None = ...,
    description: str | None = ...,
    approve: Approve = ...,
    changes: bool | None = ...,
    approve_if: OfACall = ...,
    confirm: bool = ...,
    preview: OfACall = ...,
    undo: Undo = ...,
) -> Callable[[Callable[..., Any] | LangChainTool], BaseAction]: ...
def action(
    function: Callable[..., Any] | LangChainTool | None = None,
    *,
    name: str | None = None,
    description: str | None = None,
    approve: Approve = False,
    changes: bool | None = None,
    approve_if: OfACall = None,
    confirm: bool = True,
    preview: OfACall = None,
    undo: Undo = None,
) -> Any:
    """Make a tool of a function. Its parameters come from the signature, and their descriptions from the docstring.

    Args:
        function: The function, which may be async or a method, or a LangChain tool.
        name: The name that the model writes. The default is the function's.
        description: What the tool does. The default is the start of the docstring.
        approve: True to ask someone with authority before each call, or a function that is given the question.
        changes: True if it alters the world, so that the user is asked first. False if it only reads.
        approve_if: A function of the call and the context, which says whether that call needs an approval.
        confirm: False to let a change run unattended.
        preview: A function of the call and the context, which gives the words that the user is asked to confirm.
        undo: A function of the `Change` and the context, which takes the change back.
    """
    for option, given, first in (
        ("approve_if", approve_if, "call"),
        ("preview", preview, "call"),
        ("undo", undo, "change"),
    ):
        if not (given is None or callable(given)):
            raise ConfigError(f"{option} is a function of ({first}, context), not {given!r}.")
    if not isinstance(changes, bool | None):
        raise ConfigError(f"changes is True, False or None, not {changes!r}.")
    if not isinstance(confirm, bool):
        raise ConfigError(
            f"An action's confirm is True or False, not {confirm!r}. Give a function to run(confirm=...)."
        )
    if (preview or undo) and not changes:
        raise ConfigError("preview and undo are for a change. Add changes=True.")

    def build(function: Any) -> BaseAction:
        kind = LangChainAction if is_langchain_tool(function) else FunctionAction
        made = kind(function, name, description)
        vars(made).update(zip(_DECLARED, (approve, approve_if, changes, confirm, preview, undo), strict=True))
        return made

    return build if function is None else build(function)
