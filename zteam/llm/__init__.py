"""The client for OpenAI-compatible servers."""

from zteam.llm.client import LLM
from zteam.llm.fallback import Fallback

__all__ = ["LLM", "Fallback"]
