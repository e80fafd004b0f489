"""Teams of LLM agents that finish the task on a small model, and replay offline."""

from zteam import compat
from zteam.actions import BaseAction, action
from zteam.agents import ABCAgent, BaseAgent, ManagerAgent
from zteam.commons import (
    AgentAct,
    Budget,
    CassetteError,
    CassetteMismatch,
    ConfigError,
    LLMError,
    Message,
    Result,
    SearchError,
    TaskPackage,
    Usage,
    ZteamError,
)
from zteam.llm import LLM
from zteam.protocol import parse_actions
from zteam.recording import cassette

__all__ = [
    "LLM",
    "ABCAgent",
    "AgentAct",
    "BaseAction",
    "BaseAgent",
    "Budget",
    "CassetteError",
    "CassetteMismatch",
    "ConfigError",
    "LLMError",
    "ManagerAgent",
    "Message",
    "Result",
    "SearchError",
    "TaskPackage",
    "Usage",
    "ZteamError",
    "action",
    "cassette",
    "parse_actions",
]

compat.install_aliases()
