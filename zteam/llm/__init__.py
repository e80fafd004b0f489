"""The client for OpenAI-compatible servers."""

from zteam.llm.client import LLM

__all__ = ["LLM"]
