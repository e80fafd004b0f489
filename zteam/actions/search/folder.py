"""Finding the documents of a folder."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from zteam.actions.search.reading.files import SUFFIXES
from zteam.commons.errors import SearchError

MAX_ENTRIES = 20_000


class Document(NamedTuple):
    source: str
    # These two tell when an index has gone stale.
    size: int
    modified: int


def list_documents(folder: Path, index_file: Path | None = None) -> list[Document]:
    """Every file, in order of path."""
    documents = []
    index_files = {f"{index_file}{ending}" for ending in ("", "-journal")}
    try:
        for count, entry in enumerate(_walk(folder), start=1):
            if count > MAX_ENTRIES:
                raise SearchError(f"{folder} holds over {MAX_ENTRIES:,} files and folders. Choose a smaller folder.")
            if entry.is_file() and entry.path not in index_files:
                status = entry.stat()
                source = Path(entry).relative_to(folder).as_posix()
                documents.append(Document(source, status.st_size, status.st_mtime_ns))
    except OSError as error:
        raise SearchError(f"Cannot list {error.filename}: {error.strerror}. Give a folder that can be read.") from None
    if not documents:
        raise SearchError(f"{folder} holds no documents. Add files that end in {', '.join(SUFFIXES)}.")
    return sorted(documents)


def _walk(folder: Path) -> Iterator[os.DirEntry[str]]:
    pending = [folder]
    while pending:
        with os.scandir(pending.pop()) as entries:
            for entry in entries:
                if entry.name.startswith((".", "~$")):  # the second is Office's lock on an open file
                    continue
                yield entry
                if entry.is_dir(follow_symlinks=False):
                    pending.append(Path(entry))
