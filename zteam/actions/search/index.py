"""An in-memory SQLite FTS5 index of passages."""

import weakref
from collections.abc import Iterable

from zteam.actions.search.base import Hit
from zteam.actions.search.terms import index_terms, match_expressions
from zteam.commons.errors import SearchError

_CREATE = "CREATE VIRTUAL TABLE passages USING fts5(terms, content='', tokenize='porter unicode61')"
_INSERT = "INSERT INTO passages(rowid, terms) VALUES (?, ?)"
_SELECT = "SELECT rowid FROM passages WHERE passages MATCH ? ORDER BY bm25(passages), rowid LIMIT ?"


class PassageIndex:
    """Any thread may use it, one at a time."""

    def __init__(self, passages: Iterable[Hit]) -> None:
        import sqlite3

        self._passages = list(passages)
        self._database = sqlite3.connect(":memory:", check_same_thread=False)
        weakref.finalize(self, self._database.close)
        try:
            self._database.execute(_CREATE)
        except sqlite3.OperationalError as error:
            raise SearchError(f"DocumentSearch needs a Python whose SQLite has FTS5 ({error}).") from None
        with self._database:
            self._database.executemany(_INSERT, enumerate(map(_terms_of, self._passages)))

    def search(self, query: str, limit: int) -> list[Hit]:
        for expression in match_expressions(query):
            if rows := self._database.execute(_SELECT, (expression, limit)).fetchall():
                return [self._passages[number] for (number,) in rows]
        return []


def _terms_of(passage: Hit) -> str:
    # A file's name often says what its text leaves out. It may hold bytes that are not valid text.
    name = passage.source.rpartition(".")[0].encode(errors="replace").decode()
    return index_terms(f"{name} {passage.title} {passage.snippet}")
