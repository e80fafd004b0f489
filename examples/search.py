"""An agent answers from what it finds: in a folder of documents, on DuckDuckGo or on Bocha."""

import sys
from pathlib import Path

from zteam import LLM, BaseAction, BaseAgent
from zteam.actions import BochaSearch, DocumentSearch, DuckDuckGoSearch

TASK = "When was Microsoft founded?"


class SearchAgent(BaseAgent):
    def __init__(self, llm: LLM, search: BaseAction) -> None:
        role = "You answer questions from search results. Always search first."
        super().__init__("search_agent", role, llm, actions=[search])


def build(source: str = "documents") -> SearchAgent:
    searches = {
        "documents": DocumentSearch(Path(__file__).parent / "documents"),
        "duckduckgo": DuckDuckGoSearch(proxy=None),  # for example "http://127.0.0.1:7890"
        "bocha": BochaSearch(),  # reads BOCHA_API_KEY
    }
    return SearchAgent(LLM(), searches[source])


if __name__ == "__main__":  # python search.py [documents|duckduckgo|bocha]
    build(*sys.argv[1:2])(TASK)
