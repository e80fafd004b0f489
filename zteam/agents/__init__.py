"""Agents."""

from zteam.agents.abstract import ABCAgent
from zteam.agents.base import BaseAgent
from zteam.agents.chat import ChatAgent
from zteam.agents.code_runner import CodeRunner
from zteam.agents.human import Human
from zteam.agents.manager import ManagerAgent

__all__ = ["ABCAgent", "BaseAgent", "ChatAgent", "CodeRunner", "Human", "ManagerAgent"]
