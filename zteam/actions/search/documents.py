"""Search in a folder of the user's own documents."""

import os
import threading
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from zteam.actions.search.base import Hit, SearchAction
from zteam.actions.search.embedding import Embed, as_function
from zteam.actions.search.folder import SUFFIXES, Document, list_documents
from zteam.commons.errors import ConfigError, SearchError

if TYPE_CHECKING:
    from zteam.actions.search.index import PassageIndex

_MOST_NAMED = 10


class DocumentSearch(SearchAction):
    """Search the text, PDF, Word, Excel, CSV and HTML files under a folder, by their words and perhaps by meaning."""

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
        self.skipped: dict[str, str] = {}  # since the last search: each file that is not searched, and why
        self._folder = Path(folder).expanduser().absolute()
        self._encoding, self._embed = encoding, embed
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
                if len(self.skipped) == len(documents):
                    advice = f"Add files that end in {', '.join(SUFFIXES)}."
                    raise SearchError(f"{self._folder} holds no documents that can be read. {self._reasons()} {advice}")
                self._indexed = documents
                if self.skipped.items() - known.items():
                    warnings.warn(
                        f"{len(self.skipped)} files in {self._folder} are not searched. {self._reasons()}", stacklevel=2
                    )
            return self._index.search(query, self.max_results)

    def _caveat(self) -> str:
        return f" These files were not searched: {', '.join(list(self.skipped)[:_MOST_NAMED])}." if self.skipped else ""

    def _reasons(self) -> str:
        named = [f"{source} {why}" for source, why in self.skipped.items()]
        return " ".join(named[:_MOST_NAMED]) + " Its .skipped has the rest." * (len(named) > _MOST_NAMED)
