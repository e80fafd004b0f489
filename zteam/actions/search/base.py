"""What the search actions share: one parameter, one recorded call and one layout of results."""

import math
from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

from zteam.actions.base import BaseAction
from zteam.commons.errors import ConfigError, SearchError
from zteam.commons.keys import scrub
from zteam.commons.replay_keys import PromptText
from zteam.commons.results import Source
from zteam.runtime.effects import effect
from zteam.runtime.scope import this_scope

# Lengths are UTF-8 bytes, which follow tokens in both English and Chinese. Characters do not.
SNIPPET_BYTES = 500
TITLE_BYTES = 150


class Hit(NamedTuple):
    title: str
    source: str
    snippet: str
    place: str = ""  # in its file: a page, sheet or heading


class SearchAction(BaseAction, ABC):
    changes = False
    _may_go_unused = True
    _default_description: ClassVar[str] = (
        "Search the web. Returns the best pages, each with its address and an extract."
    )

    def __init__(self, name: str, description: str | None, max_results: int) -> None:
        if not isinstance(max_results, int) or max_results < 1:
            raise ConfigError(f"max_results must be a whole number, 1 or more, not {max_results!r}.")
        super().__init__(
            name, description or PromptText(self._default_description), {"query": PromptText("a few keywords")}
        )
        self.max_results = max_results

    def __call__(self, query: str) -> str:
        results: str = effect("tool", {"query": query}, lambda: self._answer(query), name=self.action_name)
        return results

    @abstractmethod
    def _search(self, query: str) -> list[Hit]:
        """The hits, best first. A failure raises `SearchError`; it is never an empty list."""

    def _caveat(self, query: str, hits: list[Hit]) -> str:
        """What the model should know of that this search could not see."""
        return ""

    def _answer(self, query: str) -> str:
        query = _one_line(query)
        if not query:
            raise SearchError("The query is empty. Give a few keywords to search for.")
        hits = self._search(query)[: self.max_results]
        caveat = self._caveat(query, hits)
        if not hits:
            return f"No results found. Try other keywords. {caveat}".rstrip()
        this_scope().sources += map(_as_source, hits)
        return "\n\n".join([*(_format(number, hit) for number, hit in enumerate(hits, start=1)), caveat]).rstrip()


def checked_timeout(timeout: float) -> float:
    if not isinstance(timeout, int | float) or not 0 < timeout < math.inf:
        raise ConfigError(f"timeout must be a number of seconds above 0, not {timeout!r}.")
    return timeout


def shorten(text: str, limit: int) -> str:
    """The start of the text on one line. Keys go first, since half a key would no longer be recognised."""
    line = _one_line(scrub(text))
    encoded = line.encode()
    return line if len(encoded) <= limit else encoded[:limit].decode(errors="ignore").rstrip() + "…"


def _as_source(hit: Hit) -> Source:
    location = _one_line(scrub(", ".join(filter(None, (hit.source, hit.place)))))
    return Source(location, shorten(hit.title, TITLE_BYTES), shorten(hit.snippet, SNIPPET_BYTES))


def _format(number: int, hit: Hit) -> str:
    title, source = shorten(hit.title, TITLE_BYTES), _one_line(scrub(hit.source))
    heading = f"{title} ({source})" if title and source else title or source
    return f"{number}. {heading}\n{shorten(hit.snippet, SNIPPET_BYTES)}".rstrip()


def _one_line(text: str) -> str:
    # JSON can carry half of an emoji, which nothing downstream could encode.
    return " ".join(text.encode(errors="replace").decode().split())
