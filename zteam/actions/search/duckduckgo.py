"""Web search through either of the two DuckDuckGo packages."""

import math
import os
import re
import threading
import warnings
from collections.abc import Mapping
from typing import Literal

from zteam.actions.search.base import Hit, SearchAction, checked_timeout, shorten
from zteam.commons.errors import ConfigError, SearchError

_INSTALL_COMMANDS = {"ddgs": "pip install ddgs", "duckduckgo-search": 'pip install "zteam[duckduckgo-search]"'}
_URL_CREDENTIALS = re.compile(r"(?<=://)\S+@")

# The warning filters belong to the whole process, so two threads must not save and restore them at once.
_warnings_lock = threading.Lock()


class DuckDuckGoSearch(SearchAction):
    """A tool that searches the web with DuckDuckGo, which needs no key.

    Args:
        proxy: A proxy's URL, or a dictionary such as `{"http": url, "https": url}`, whose `https` entry is preferred.
            The default is the environment variable DDGS_PROXY.
        package: The package that sends the search. "duckduckgo-search" needs the extra of that name, and asks Bing.
        timeout: The seconds to wait for each request, rounded up.
        max_results: The most pages that one search returns.
        name: The tool's name, as the model sees it.
        description: What the model is told that the tool does. The default is a general sentence.
    """

    def __init__(
        self,
        proxy: str | Mapping[str, str] | None = None,
        *,
        package: Literal["ddgs", "duckduckgo-search"] = "ddgs",
        timeout: float = 15,
        max_results: int = 3,
        name: str = "DuckDuckGo_Search",
        description: str | None = None,
    ) -> None:
        super().__init__(name, description, max_results)
        if package not in _INSTALL_COMMANDS:
            raise ConfigError(f'package must be "ddgs" or "duckduckgo-search", not {package!r}.')
        self._package = package
        self._proxy = _proxy_url(proxy)
        self._timeout = math.ceil(checked_timeout(timeout))

    def _search(self, query: str) -> list[Hit]:
        ask = self._ask_ddgs if self._package == "ddgs" else self._ask_duckduckgo_search
        try:
            rows = ask(query, self._proxy or os.environ.get("DDGS_PROXY") or None)
        except ImportError as error:
            problem = f"Cannot import {self._package} ({error}). Run: {_INSTALL_COMMANDS[self._package]}"
        except Exception as error:  # both packages let their HTTP client's and their parser's errors through
            reason = shorten(_URL_CREDENTIALS.sub("", str(error)), 200)
            problem = (
                f"The search with {self._package} failed ({reason}). After a rate limit, wait and try again. "
                "Otherwise check the network: where the site is blocked, DuckDuckGoSearch needs a working proxy."
            )
        else:
            return [Hit(row["title"], row["href"], row["body"]) for row in rows if row["href"]]
        raise SearchError(problem)  # not chained: the original may quote the proxy's password

    def _ask_ddgs(self, query: str, proxy: str | None) -> list[dict[str, str]]:
        from ddgs import DDGS
        from ddgs.exceptions import DDGSException

        try:
            return DDGS(proxy, self._timeout).text(query, backend="duckduckgo", max_results=self.max_results)
        except DDGSException as error:
            if "No results" not in str(error):
                raise

        # DDGS says "No results" for a rate limit too. Its engine tells them apart, but is not documented,
        # so only this rarer path depends on it.
        from ddgs.engines.duckduckgo import Duckduckgo

        results = Duckduckgo(proxy, self._timeout).search(query)
        if results is None:
            raise DDGSException("DuckDuckGo refused the request, which usually means a rate limit")
        return [vars(result) for result in results]

    def _ask_duckduckgo_search(self, query: str, proxy: str | None) -> list[dict[str, str]]:
        from duckduckgo_search import DDGS

        # The constructor switches on every warning in the process, to announce the package's new name.
        with _warnings_lock, warnings.catch_warnings(record=True):
            client = DDGS(proxy=proxy, timeout=self._timeout)
        return client.text(query, max_results=self.max_results)


def _proxy_url(proxy: str | Mapping[str, str] | None) -> str | None:
    if not isinstance(proxy, Mapping):
        return proxy
    # Searches are HTTPS, but any other entry is closer to the user's wish than a direct connection.
    return proxy.get("https") or next(filter(None, proxy.values()), None)
