"""Teams of LLM agents that finish the task on a small model, and replay offline."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from zteam import compat
from zteam.actions import BaseAction, action
from zteam.actions.methods import toolkit
from zteam.actions.seen import Seen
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
    Retry,
    SearchError,
    Source,
    TaskPackage,
    ToolError,
    Usage,
    ZteamError,
    events,
)
from zteam.commons.changes import Change
from zteam.commons.chat import Call
from zteam.commons.context import Context
from zteam.commons.requests import Request
from zteam.commons.steps import Step, Turn
from zteam.llm import LLM, ChatModel, Fallback, TextModel
from zteam.protocol import parse_actions
from zteam.runtime.bridges import Stream
from zteam.runtime.idempotency import idempotency_key
from zteam.runtime.members import Member

# A lone agent needs none of these, so they are imported on first use.
if TYPE_CHECKING:
    from zteam.recording import cassette, fork
    from zteam.sessions import Session
    from zteam.teams import Team, modes, until
else:
    _HOMES = {"cassette": "recording", "fork": "recording", "Team": "teams", "modes": "teams", "until": "teams"}
    _HOMES["Session"] = "sessions"

    def __getattr__(name: str) -> Any:
        if name in _HOMES.values():
            return import_module(f"zteam.{name}")
        if name not in _HOMES:
            raise AttributeError(f"module 'zteam' has no attribute {name!r}")
        return getattr(import_module(f"zteam.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return [*globals(), *_HOMES]


__all__ = [
    "LLM",
    "ABCAgent",
    "AgentAct",
    "BaseAction",
    "BaseAgent",
    "Budget",
    "Call",
    "CassetteError",
    "CassetteMismatch",
    "Change",
    "ChatAgent",
    "ChatModel",
    "CodeRunner",
    "ConfigError",
    "Context",
    "DurableError",
    "Fallback",
    "Human",
    "LLMError",
    "ManagerAgent",
    "Member",
    "Message",
    "Request",
    "Result",
    "Retry",
    "SearchError",
    "Seen",
    "Session",
    "Source",
    "Step",
    "Stream",
    "TaskPackage",
    "Team",
    "TextModel",
    "ToolError",
    "Turn",
    "Usage",
    "ZteamError",
    "action",
    "cassette",
    "events",
    "fork",
    "idempotency_key",
    "modes",
    "parse_actions",
    "toolkit",
    "until",
]

compat.install_aliases()
