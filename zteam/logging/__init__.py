"""Showing what agents do."""

from zteam.logging.base import BaseAgentLogger
from zteam.logging.console import AgentLogger

__all__ = ["AgentLogger", "BaseAgentLogger"]
