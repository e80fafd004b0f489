"""What agents can do."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from zteam.actions.ask_user import AskUser
from zteam.actions.base import BaseAction
from zteam.actions.calculator import Calculator
from zteam.actions.call import CallAct
from zteam.actions.function import action
from zteam.actions.inner import FinishAct, PlanAct, ThinkAct
from zteam.actions.mcp import MCPServer
from zteam.actions.openapi import OpenAPI
from zteam.actions.python import Python

if TYPE_CHECKING:
    from zteam.actions.search import BochaSearch, DocumentSearch, DuckDuckGoSearch, TavilySearch

__all__ = [
    "AskUser",
    "BaseAction",
    "BochaSearch",
    "Calculator",
    "CallAct",
    "DocumentSearch",
    "DuckDuckGoSearch",
    "FinishAct",
    "MCPServer",
    "OpenAPI",
    "PlanAct",
    "Python",
    "TavilySearch",
    "ThinkAct",
    "action",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        """The searches are slow to import, and most programs use none."""
        if name != "search" and name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        search = import_module("zteam.actions.search")
        return search if name == "search" else getattr(search, name)
