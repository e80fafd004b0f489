"""Actions that search the web or a folder of documents."""

from zteam.actions.search.bocha import BochaSearch
from zteam.actions.search.documents import DocumentSearch
from zteam.actions.search.duckduckgo import DuckDuckGoSearch
from zteam.actions.search.tavily import TavilySearch

__all__ = ["BochaSearch", "DocumentSearch", "DuckDuckGoSearch", "TavilySearch"]
