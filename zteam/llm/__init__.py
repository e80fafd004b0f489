"""The client for OpenAI-compatible servers."""

from zteam.llm.client import LLM
from zteam.llm.fallback import Fallback
from zteam.llm.model import ChatModel, TextModel

__all__ = ["LLM", "ChatModel", "Fallback", "TextModel"]
