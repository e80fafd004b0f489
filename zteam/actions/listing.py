"""Actions from whatever a program lists as its tools."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeAlias, cast

from zteam.actions.base import BaseAction
from zteam.actions.function import action
from zteam.actions.langchain import LangChainTool, is_langchain_tool
from zteam.actions.toolset import Toolset
from zteam.commons.errors import ConfigError

Tool: TypeAlias = BaseAction | Callable[..., Any] | LangChainTool
Tools: TypeAlias = Iterable[Tool | Sequence[Tool]]


def as_actions(tools: Tools | Toolset | None, keyword: str) -> list[BaseAction]:
    """A new, flat list, in the given order. `keyword` is the option that they were given as."""
    if isinstance(tools, Toolset):
        return [tools]
    if isinstance(tools, BaseAction):
        raise ConfigError(f"{keyword} is a list: write {keyword}=[{tools.action_name}].")
    if tools and (is_langchain_tool(tools) or not isinstance(tools, Iterable)):
        raise ConfigError(f"{keyword} is a list: write {keyword}=[tool], or for an object's methods toolkit(obj).")
    return [_as_action(each) for each in {id(each): each for each in _flattened(tools or ())}.values()]


def _flattened(tools: Iterable[Any]) -> Iterator[Any]:
    for each in tools:
        if type(each) in (list, tuple):
            yield from _flattened(each)
        else:
            yield each


def _as_action(candidate: Any) -> BaseAction:
    if isinstance(candidate, type):
        raise ConfigError(f"{candidate.__name__} is a class. Pass an object: {candidate.__name__}().")
    if is_langchain_tool(candidate):
        return action(candidate)
    if hasattr(candidate, "action_name"):
        return cast(BaseAction, candidate)
    if isinstance(candidate, BaseAction):
        raise ConfigError(f"{type(candidate).__name__}.__init__ must call super().__init__(name, description, ...).")
    if hasattr(candidate, "role"):
        raise ConfigError(f"{candidate!r} is an agent. Give it to a manager: ManagerAgent(llm, TeamAgents=[...]).")
    if not callable(candidate):
        raise ConfigError(f"{candidate!r} is not an action or a function. For an object's methods, use toolkit(obj).")
    return action(candidate)
