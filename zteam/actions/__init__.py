"""What agents can do."""

from zteam.actions.base import BaseAction
from zteam.actions.calculator import Calculator
from zteam.actions.call import CallAct
from zteam.actions.function import action
from zteam.actions.inner import FinishAct, PlanAct, ThinkAct
from zteam.actions.mcp import MCPServer
from zteam.actions.python import Python
from zteam.actions.search import BochaSearch, DocumentSearch, DuckDuckGoSearch, TavilySearch

__all__ = [
    "BaseAction",
    "BochaSearch",
    "Calculator",
    "CallAct",
    "DocumentSearch",
    "DuckDuckGoSearch",
    "FinishAct",
    "MCPServer",
    "PlanAct",
    "Python",
    "TavilySearch",
    "ThinkAct",
    "action",
]
