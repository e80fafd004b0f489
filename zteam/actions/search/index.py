"""An SQLite FTS5 index of passages, in memory or in a file. Only files that changed are read again."""

import os
import sqlite3
import weakref
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from zteam.actions.search.base import Hit
from zteam.actions.search.embedding import Embed, Vectors
from zteam.actions.search.folder import Document
from zteam.actions.search.reading.blocks import Unread
from zteam.actions.search.reading.files import IN_PART, MAX_TEXT_BYTES, TEXT_SUFFIXES, Reading, check_readable
from zteam.actions.search.reading.worker import Reader
from zteam.actions.search.terms import TOKENIZER, index_terms, match_expressions
from zteam.commons.errors import SearchError

VERSION = 3  # an index of another is built again
_APPLICATION = 0x7A74656D
_CANDIDATES = 50
_FUSION = 60  # reciprocal rank fusion's usual constant
_BATCH = 256
_MOST_MISFITS = 10  # after so many files that did not fit, the folder is full and no more are converted
_TABLES = {
    "files": "TABLE files (source BLOB PRIMARY KEY, size, modified, text_bytes, left_out)",
    "passages": "TABLE passages (id INTEGER PRIMARY KEY AUTOINCREMENT, source BLOB, title, text, place, vector)",
    "terms": f"VIRTUAL TABLE terms USING fts5(words, content='', tokenize='{TOKENIZER}')",
    "settings": "TABLE settings (name PRIMARY KEY, value)",
}
_BY_WORDS = """SELECT id FROM terms JOIN passages ON id = terms.rowid WHERE terms MATCH ?
ORDER BY bm25(terms), source, id LIMIT ?"""


class PassageIndex:
    """Any thread may use it, one at a time."""

    def __init__(self, file: Path | None, encoding: str, embed: Embed | None) -> None:
        self._file, self._encoding, self._vectors = file, encoding, Vectors(embed) if embed else None
        self._unreadable: dict[Document, str] = {}  # not stored, since an extra or a permission may mend it
        with self._explaining():
            if file:
                file.parent.mkdir(parents=True, exist_ok=True)
            self._db = sqlite3.connect(file or ":memory:", timeout=600, isolation_level=None, check_same_thread=False)
            weakref.finalize(self, self._db.close)
            with self._writing():
                self._set_up()

    def update(self, folder: Path, documents: list[Document]) -> dict[str, str]:
        """Brings the index up to date. Returns what is not searched of each file, and why."""
        with self._explaining():
            with self._writing(), closing(Reader(folder, self._encoding)) as reader:
                stored = {
                    Document(os.fsdecode(name), *rest)
                    for name, *rest in self._db.execute("SELECT source, size, modified FROM files")
                }
                for document in stored - set(documents):
                    self._forget(document.source)
                skipped = self._add_what_fits([each for each in documents if each not in stored], reader)
            if self._vectors:
                self._embed_the_rest(self._vectors)
            for name, left_out in self._db.execute("SELECT source, left_out FROM files WHERE left_out != ''"):
                skipped[os.fsdecode(name)] = f"{IN_PART} {left_out}."
        return dict(sorted(skipped.items()))

    def is_empty(self) -> bool:
        with self._explaining():
            return not self._db.execute("SELECT 1 FROM files").fetchone()

    def search(self, query: str, limit: int) -> list[Hit]:
        with self._explaining():
            most = max(limit, _CANDIDATES) if self._vectors else limit
            found = (self._db.execute(_BY_WORDS, (each, most)).fetchall() for each in match_expressions(query))
            rankings = [[id for (id,) in next(filter(None, found), [])]]
            rankings += [self._vectors.nearest(query, most)] if self._vectors else []
            scores = Counter[int]()
            for ranking in rankings:
                scores.update({id: 10**9 // (_FUSION + rank) for rank, id in enumerate(ranking)})
            return [hit for id, _ in scores.most_common(limit) for _, hit in self._passages("id = ?", id)]

    def _set_up(self) -> None:
        db = self._db
        if db.execute("PRAGMA application_id").fetchone() != (_APPLICATION,):
            if db.execute("SELECT 1 FROM sqlite_master").fetchone():
                raise SearchError(f"{self._file} is some other database. Give index= a file of its own.")
            db.execute(f"PRAGMA application_id = {_APPLICATION}")
        if db.execute("PRAGMA user_version").fetchone() != (VERSION,) or self._setting("encoding") != self._encoding:
            for name, definition in _TABLES.items():
                db.execute(f"DROP TABLE IF EXISTS {name}")
                db.execute(f"CREATE {definition}")
            db.execute("CREATE INDEX passages_by_source ON passages (source)")
            db.execute("INSERT INTO settings VALUES ('encoding', ?)", (self._encoding,))
            db.execute(f"PRAGMA user_version = {VERSION}")
        # Vectors from another model cannot be compared, and only its output tells which model a function is.
        if self._file and self._vectors and (probe := self._vectors.changed_probe(self._setting("probe"))):
            db.execute("UPDATE passages SET vector = NULL")
            db.execute("REPLACE INTO settings VALUES ('probe', ?)", (probe,))

    def _setting(self, name: str) -> str | bytes | None:
        return next(
            (value for (value,) in self._db.execute("SELECT value FROM settings WHERE name = ?", (name,))), None
        )

    def _add_what_fits(self, documents: list[Document], reader: Reader) -> dict[str, str]:
        """Notes and small files go first, so that one large export does not crowd them out."""
        skipped, misfits = {}, 0
        room = MAX_TEXT_BYTES - self._db.execute("SELECT total(text_bytes) FROM files").fetchone()[0]
        for document in sorted(
            documents, key=lambda each: (not each.source.lower().endswith(TEXT_SUFFIXES), each.size)
        ):
            try:
                check_readable(document.source, document.size)
                reading = self._read(document, reader) if misfits < _MOST_MISFITS else None
            except Unread as why:
                skipped[document.source] = str(why)
                continue
            if reading and (size := sum(len(hit.snippet.encode()) for hit in reading.passages)) <= room:
                self._add(document, reading, size)
                room -= size
            else:
                misfits += 1
                skipped[document.source] = f"does not fit in a folder's {MAX_TEXT_BYTES / 1e6:g} MB of text."
        return skipped

    def _read(self, document: Document, reader: Reader) -> Reading:
        """A file that failed is not tried again until it changes, since a hang is slow to find."""
        if document not in self._unreadable:
            try:
                return reader.read(document.source)
            except Unread as why:
                self._unreadable[document] = str(why)
        raise Unread(self._unreadable[document])

    def _add(self, document: Document, reading: Reading, text_bytes: int) -> None:
        source = os.fsencode(document.source)
        for hit in reading.passages:
            row = source, hit.title, hit.snippet, hit.place
            id = self._db.execute(
                "INSERT INTO passages (source, title, text, place) VALUES (?, ?, ?, ?)", row
            ).lastrowid
            self._db.execute("INSERT INTO terms (rowid, words) VALUES (?, ?)", (id, _terms_of(hit)))
        facts = source, document.size, document.modified, text_bytes, "; its ".join(reading.left_out)
        self._db.execute("INSERT INTO files VALUES (?, ?, ?, ?, ?)", facts)

    def _forget(self, source: str) -> None:
        for id, hit in self._passages("source = ?", os.fsencode(source)):
            self._db.execute("INSERT INTO terms (terms, rowid, words) VALUES ('delete', ?, ?)", (id, _terms_of(hit)))
        for table in ("passages", "files"):
            self._db.execute(f"DELETE FROM {table} WHERE source = ?", (os.fsencode(source),))

    def _embed_the_rest(self, vectors: Vectors) -> None:
        """A batch at a time, so that an interrupted index keeps what it has."""
        last = 0
        while batch := self._passages(f"vector IS NULL AND id > ? ORDER BY id LIMIT {_BATCH}", last):
            made = vectors.of([f"{hit.title}\n{hit.snippet}".strip() for _, hit in batch])
            with self._writing():
                self._db.executemany("UPDATE passages SET vector = ? WHERE id = ?", zip(made, dict(batch), strict=True))
            last = batch[-1][0]
        vectors.hold(self._db.execute("SELECT id, vector FROM passages WHERE vector NOT NULL ORDER BY source, id"))

    def _passages(self, where: str, value: int | bytes) -> list[tuple[int, Hit]]:
        rows = self._db.execute(f"SELECT id, source, title, text, place FROM passages WHERE {where}", (value,))
        return [(id, Hit(title, os.fsdecode(source), text, place)) for id, source, title, text, place in rows]

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            if "fts5" in str(error):
                raise SearchError(f"DocumentSearch needs a Python whose SQLite has FTS5 ({error}).") from None
            raise SearchError(f"The index {self._file or 'in memory'} failed: {error}.") from None


def _terms_of(passage: Hit) -> str:
    # A file's name often says what its text leaves out. It may hold bytes that are not valid text.
    name = passage.source.rpartition(".")[0].encode(errors="replace").decode()
    return index_terms(f"{name} {passage.title} {passage.snippet}")
