"""Search in a folder of the user's own documents."""

import os
import threading
from pathlib import Path

from zteam.actions.search.base import Hit, SearchAction
from zteam.actions.search.folder import Document, list_documents, read_document
from zteam.actions.search.index import PassageIndex
from zteam.actions.search.passages import split_passages
from zteam.commons.errors import ConfigError


class DocumentSearch(SearchAction):
    """Search the .md, .txt and .rst files under a folder. It uses no network and writes no file."""

    _default_description = "Search the user's documents. Returns the best passages, each with the name of its file."

    def __init__(
        self,
        folder: str | os.PathLike[str],
        *,
        encoding: str = "utf-8",
        max_results: int = 3,
        name: str = "Document_Search",
        description: str | None = None,
    ) -> None:
        super().__init__(name, description, max_results)
        try:
            "".encode(encoding)
        except LookupError:
            raise ConfigError(f'{encoding!r} is not a text encoding. Try "utf-8", "gb18030" or "utf-16".') from None
        self._folder = Path(folder).expanduser().absolute()
        self._encoding = encoding
        self._lock = threading.Lock()
        self._index: PassageIndex | None = None
        self._indexed: list[Document] = []

    def _search(self, query: str) -> list[Hit]:
        with self._lock:
            documents = list_documents(self._folder)
            if self._index is None or documents != self._indexed:
                self._index, self._indexed = self._build_index(documents), documents
            return self._index.search(query, self.max_results)

    def _build_index(self, documents: list[Document]) -> PassageIndex:
        return PassageIndex(
            passage
            for document in documents
            for passage in split_passages(document.source, read_document(self._folder, document.source, self._encoding))
        )
