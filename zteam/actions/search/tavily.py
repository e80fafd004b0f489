"""Web search through Tavily."""

from zteam.actions.search.base import Hit, SearchAction, checked_timeout
from zteam.actions.search.service import Service

_MOST_RESULTS = 20


class TavilySearch(SearchAction):
    """A tool that searches the web with Tavily.

    Args:
        api_key: The key for Tavily. Without one, each search reads TAVILY_API_KEY from the environment or `.env`.
        url: The address that searches are sent to. Redirects are not followed.
        timeout: The seconds to wait for the connection, and then for each part of the reply.
        max_results: The most pages that one search returns. Tavily gives up to 20.
        name: The tool's name, as the model sees it.
        description: What the model is told that the tool does. The default is a general sentence.
    """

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
