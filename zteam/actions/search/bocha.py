"""Web search through Bocha (博查)."""

from zteam.actions.search.base import Hit, SearchAction, checked_timeout
from zteam.actions.search.service import Service

_MOST_RESULTS = 50


class BochaSearch(SearchAction):
    """A tool that searches the web with Bocha.

    Args:
        api_key: The key for Bocha. Without one, each search reads BOCHA_API_KEY from the environment or `.env`.
        url: The address that searches are sent to. Redirects are not followed.
        timeout: The seconds to wait for the connection, and then for each part of the reply.
        max_results: The most pages that one search returns. Bocha gives up to 50.
        name: The tool's name, as the model sees it.
        description: What the model is told that the tool does. The default is a general sentence.
    """

    def __init__(
        self,
        api_key: str | None = None,
        *,
        url: str = "https://api.bochaai.com/v1/web-search",
        timeout: float = 15,
        max_results: int = 3,
        name: str = "Bocha_Search",
        description: str | None = None,
    ) -> None:
        super().__init__(name, description, max_results)
        self._service = Service("Bocha", "BOCHA_API_KEY", api_key, url, checked_timeout(timeout))

    def _search(self, query: str) -> list[Hit]:
        reply = self._service.post({"query": query, "count": min(self.max_results, _MOST_RESULTS), "summary": True})
        # A failure can arrive as HTTP 200. Its code is then a string, while that of a success is a number.
        code, data = str(reply.get("code") or 200), reply.get("data")
        if code != "200" or not isinstance(data, dict):
            raise self._service.refusal(code, reply)
        pages = data.get("webPages") or {}
        rows = (pages.get("value") or []) if isinstance(pages, dict) else None
        return self._service.hits(rows, title="name", snippets=["summary", "snippet"])
