"""Search in a folder of the user's own documents."""

import codecs
import os
import threading
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from zteam.actions.search.base import SNIPPET_BYTES, Hit, SearchAction, shorten
from zteam.actions.search.embedding import Embed, as_function
from zteam.actions.search.folder import Document, list_documents
from zteam.actions.search.reading.files import IN_PART, SUFFIXES
from zteam.actions.search.terms import share_a_word
from zteam.commons.errors import ConfigError, SearchError

if TYPE_CHECKING:
    from zteam.actions.search.index import PassageIndex

_MOST_NAMED = 10


class DocumentSearch(SearchAction):
    """A tool that searches the text, Markdown, CSV, PDF, Word, Excel, PowerPoint and HTML files in a folder.

    Args:
        folder: The folder to search, with its subfolders. It is first read at the first search.
        embed: Also searches by meaning. It is the hub id or folder of an embedding model in ONNX form, or a function
            from a list of texts to their vectors.
        encoding: The encoding of the text files that are not UTF-8 and do not say what they are, such as "gb18030".
        max_results: The most passages that one search returns.
        name: The tool's name, as the model sees it.
        description: What the model is told that the tool does. The default is a general sentence.
        index: A file in which to keep the index between programs. Without one, the index is kept in memory.

    Attributes:
        skipped: Each file that the last search could not read, in whole or in part, with the reason.
    """

    _default_description = "Search the user's documents. Returns the best passages, each with the name of its file."

    def __init__(
        self,
        folder: str | os.PathLike[str],
        embed: Embed | str | None = None,
        *,
        encoding: str = "utf-8",
        max_results: int = 3,
        name: str = "Document_Search",
        description: str | None = None,
        index: str | os.PathLike[str] | None = None,
    ) -> None:
        super().__init__(name, description, max_results)
        try:
            "".encode(encoding)
        except LookupError:
            raise ConfigError(f'{encoding!r} is not a text encoding. Try "utf-8", "gb18030" or "utf-16".') from None
        if not (embed is None or callable(embed) or (isinstance(embed, str) and embed)):
            raise ConfigError(
                f"embed is a function from a list of texts to vectors, or a model's hub id; not {embed!r}."
            )
        self.skipped: dict[str, str] = {}
        self._folder = Path(folder).expanduser().absolute()
        self._encoding, self._embed = codecs.lookup(encoding).name, embed
        self._index_file = None if index is None else Path(index).expanduser().absolute()
        self._lock = threading.Lock()
        self._index: PassageIndex | None = None
        self._indexed: list[Document] = []

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self  # copies of an agent share its index

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_lock": None, "_index": None, "_indexed": []}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.Lock())

    def _search(self, query: str) -> list[Hit]:
        from zteam.actions.search.index import PassageIndex

        with self._lock:
            documents = list_documents(self._folder, self._index_file)
            self._index = self._index or PassageIndex(self._index_file, self._encoding, as_function(self._embed))
            if documents != self._indexed:
                known, self.skipped = self.skipped, self._index.update(self._folder, documents)
                if self._index.is_empty():
                    reasons = self._reasons(list(self.skipped))
                    advice = f"Add files that end in {', '.join(SUFFIXES)}."
                    raise SearchError(f"{self._folder} holds no documents that can be read. {reasons} {advice}")
                self._indexed = documents
                if news := [source for source, why in self.skipped.items() if known.get(source) != why]:
                    warnings.warn(f"Not everything in {self._folder} is searched. {self._reasons(news)}", stacklevel=2)
            return self._index.search(query, self.max_results)

    def _caveat(self, query: str, hits: list[Hit]) -> str:
        """Names the unread files that may hold the answer: with no hits, that is any of them."""
        skipped, found = self.skipped, {hit.source for hit in hits}
        likely = [each for each in skipped if each in found or share_a_word(query, each.rpartition(".")[0])]
        names = likely if hits else list(dict.fromkeys([*likely, *skipped]))
        unread, in_part = _unread_and_in_part(names, skipped)
        kinds = {"These files could not be searched": unread, "These files were searched, but not every part": in_part}
        return " ".join(f"{kind}: {_listed(sources)}." for kind, sources in kinds.items() if sources)

    def _reasons(self, sources: list[str]) -> str:
        unread, in_part = _unread_and_in_part(sources, self.skipped)
        named = " ".join(f"{source} {self.skipped[source]}" for source in (unread + in_part)[:_MOST_NAMED])
        return named + " The search's .skipped has the rest." * (len(sources) > _MOST_NAMED)


def _unread_and_in_part(sources: list[str], reasons: dict[str, str]) -> tuple[list[str], list[str]]:
    unread = [each for each in sources if not reasons[each].startswith(IN_PART)]
    return unread, [each for each in sources if reasons[each].startswith(IN_PART)]


def _listed(names: list[str]) -> str:
    listed = ", ".join(names[:_MOST_NAMED]) + f" and {len(names) - _MOST_NAMED} more" * (len(names) > _MOST_NAMED)
    return shorten(listed, SNIPPET_BYTES)
