"""Teams of LLM agents that finish the task on a small model, and replay offline."""

from zteam import compat
from zteam.actions import BaseAction, action
from zteam.agents import ABCAgent, BaseAgent, ChatAgent, CodeRunner, Human, ManagerAgent
from zteam.commons import (
    AgentAct,
    Budget,
    CassetteError,
    CassetteMismatch,
    ConfigError,
    DurableError,
    LLMError,
    Message,
    Result,
    SearchError,
    TaskPackage,
    ToolError,
    Usage,
    ZteamError,
    events,
)
from zteam.llm import LLM
from zteam.protocol import parse_actions
from zteam.recording import cassette, fork
from zteam.runtime.idempotency import idempotency_key
from zteam.teams import Team, modes, until

__all__ = [
    "LLM",
    "ABCAgent",
    "AgentAct",
    "BaseAction",
    "BaseAgent",
    "Budget",
    "CassetteError",
    "CassetteMismatch",
    "ChatAgent",
    "CodeRunner",
    "ConfigError",
    "DurableError",
    "Human",
    "LLMError",
    "ManagerAgent",
    "Message",
    "Result",
    "SearchError",
    "TaskPackage",
    "Team",
    "ToolError",
    "Usage",
    "ZteamError",
    "action",
    "cassette",
    "events",
    "fork",
    "idempotency_key",
    "modes",
    "parse_actions",
    "until",
]

compat.install_aliases()
