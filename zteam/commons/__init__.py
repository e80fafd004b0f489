"""Plain data and errors."""

from zteam.commons.errors import (
    CassetteError,
    CassetteMismatch,
    ConfigError,
    DurableError,
    LLMError,
    Retry,
    SearchError,
    ToolError,
    ZteamError,
)
from zteam.commons.results import Budget, Message, Result, Source, Usage
from zteam.commons.tasks import ActObsChainType, AgentAct, TaskPackage

__all__ = [
    "ActObsChainType",
    "AgentAct",
    "Budget",
    "CassetteError",
    "CassetteMismatch",
    "ConfigError",
    "DurableError",
    "LLMError",
    "Message",
    "Result",
    "Retry",
    "SearchError",
    "Source",
    "TaskPackage",
    "ToolError",
    "Usage",
    "ZteamError",
]
