"""Web search through Tavily."""

from zteam.actions.search.base import Hit, SearchAction, checked_timeout
from zteam.actions.search.service import Service

_MOST_RESULTS = 20


class TavilySearch(SearchAction):
    """Search the web with Tavily. The key is `api_key`, or else the setting TAVILY_API_KEY."""

    def __init__(
        self,
        api_key: str | None = None,
        *,
        url: str = "https://api.tavily.com/search",
        timeout: float = 15,
        max_results: int = 3,
        name: str = "Tavily_Search",
        description: str | None = None,
    ) -> None:
        super().__init__(name, description, max_results)
        self._service = Service("Tavily", "TAVILY_API_KEY", api_key, url, checked_timeout(timeout))

    def _search(self, query: str) -> list[Hit]:
        reply = self._service.post({"query": query, "max_results": min(self.max_results, _MOST_RESULTS)})
        if "results" not in reply:
            raise self._service.refusal("200", reply)
        return self._service.hits(reply["results"] or [], title="title", snippets=["content"])
