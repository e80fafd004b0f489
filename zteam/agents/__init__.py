"""Agents."""

from zteam.agents.abstract import ABCAgent
from zteam.agents.base import BaseAgent
from zteam.agents.manager import ManagerAgent

__all__ = ["ABCAgent", "BaseAgent", "ManagerAgent"]
