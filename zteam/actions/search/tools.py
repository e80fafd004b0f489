"""Searching among an agent's own tools, by their words, as documents are searched."""

import re
import sqlite3
import threading
import weakref
from collections.abc import Sequence
from functools import lru_cache

from zteam.actions.base import BaseAction
from zteam.actions.parameters import signature_of
from zteam.actions.search.terms import MAX_QUERY_LENGTH, TOKENIZER, index_terms, match_expressions
from zteam.commons.errors import SearchError

_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_MOST_FOUND = 128


def matching_tools(query: str, tools: Sequence[BaseAction]) -> list[BaseAction]:
    """Those that share a word with the query, the best first."""
    half = MAX_QUERY_LENGTH // 2
    query = query if len(query) <= MAX_QUERY_LENGTH else f"{query[: half - 1]} {query[-half:]}"
    return [tools[at] for at in _index_of(tuple(map(_texts_of, tools))).search(_HUMP.sub(" ", query))]


def _texts_of(tool: BaseAction) -> tuple[str, str]:
    parameters = signature_of(tool).parameters.values()
    details = " ".join(f"{each.name} {each.description} {each.shape.get('enum', '')}" for each in parameters)
    return f"{tool.action_name} {tool.action_desc}", details


class _Index:
    def __init__(self, texts: Sequence[tuple[str, str]]) -> None:
        self._db, self._lock = sqlite3.connect(":memory:", check_same_thread=False), threading.Lock()
        weakref.finalize(self, self._db.close)
        try:
            self._db.execute(f"CREATE VIRTUAL TABLE tools USING fts5(about, parameters, tokenize='{TOKENIZER}')")
        except sqlite3.Error as error:
            raise SearchError(f"Choosing among many tools needs a Python whose SQLite has FTS5 ({error}).") from None
        rows = ((at, *map(_terms, each)) for at, each in enumerate(texts))
        self._db.executemany("INSERT INTO tools (rowid, about, parameters) VALUES (?, ?, ?)", rows)

    def search(self, query: str) -> list[int]:
        best = f"SELECT rowid FROM tools WHERE tools MATCH ? ORDER BY bm25(tools, 2, 1), rowid LIMIT {_MOST_FOUND}"
        with self._lock:
            found = (self._db.execute(best, (each,)).fetchall() for each in match_expressions(query))
            return [at for (at,) in next(filter(None, found), [])]


_index_of = lru_cache(maxsize=16)(_Index)


def _terms(text: str) -> str:
    return index_terms(_HUMP.sub(" ", text.encode(errors="replace").decode()))
