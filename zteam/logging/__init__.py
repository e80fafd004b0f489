"""Showing what agents do."""

from zteam.logging.base import BaseAgentLogger
from zteam.logging.console import AgentLogger
from zteam.logging.tracing import instrument

__all__ = ["AgentLogger", "BaseAgentLogger", "instrument"]
