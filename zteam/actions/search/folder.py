"""Finding and reading the text documents of a folder."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from zteam.commons.errors import SearchError

SUFFIXES = (".md", ".txt", ".rst")
MAX_BYTES = 20_000_000
MAX_ENTRIES = 20_000


class Document(NamedTuple):
    source: str
    # These two tell when an index has gone stale.
    size: int
    modified: int


def list_documents(folder: Path) -> list[Document]:
    """The documents in order of path. The limits are checked here, before any file is read."""
    documents, total = [], 0
    try:
        for count, entry in enumerate(_walk(folder), start=1):
            if count > MAX_ENTRIES:
                raise SearchError(f"{folder} holds over {MAX_ENTRIES:,} files and folders. Choose a smaller folder.")
            if entry.name.lower().endswith(SUFFIXES) and entry.is_file():
                status = entry.stat()
                total += status.st_size
                if total > MAX_BYTES:
                    raise SearchError(f"{folder} holds over {MAX_BYTES / 1e6:g} MB of text. Choose a smaller folder.")
                source = Path(entry).relative_to(folder).as_posix()
                documents.append(Document(source, status.st_size, status.st_mtime_ns))
    except OSError as error:
        raise SearchError(f"Cannot list {error.filename}: {error.strerror}. Give a folder that can be read.") from None
    if not documents:
        raise SearchError(f"{folder} holds no documents. Add files that end in {', '.join(SUFFIXES)}.")
    return sorted(documents)


def read_document(folder: Path, source: str, encoding: str) -> str:
    advice = 'Save it as UTF-8, or give DocumentSearch its encoding, such as encoding="gb18030" or encoding="utf-16".'
    try:
        text = (folder / source).read_text(encoding)
    except UnicodeError as error:
        raise SearchError(f"{source} is not {encoding} text ({error}). {advice}") from None
    except OSError as error:
        raise SearchError(f"Cannot read {source}: {error.strerror}. Make it readable or move it away.") from None
    if "\0" in text:  # valid UTF-8, yet no word in it would ever match
        raise SearchError(f"{source} is not {encoding} text (it holds NUL bytes). {advice}")
    return text.removeprefix("\ufeff")


def _walk(folder: Path) -> Iterator[os.DirEntry[str]]:
    pending = [folder]
    while pending:
        with os.scandir(pending.pop()) as entries:
            for entry in entries:
                if entry.name.startswith("."):
                    continue
                yield entry
                if entry.is_dir(follow_symlinks=False):
                    pending.append(Path(entry))
