"""Which kinds of file are read, by what, and up to what size."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from zteam.actions.search.base import Hit, shorten
from zteam.actions.search.passages import split_passages
from zteam.actions.search.reading.blocks import Content, Unread
from zteam.commons.errors import ConfigError
from zteam.commons.extras import needs_extra

TEXT_SUFFIXES = (".md", ".txt", ".rst")
_TABLE_SUFFIXES = (".csv", ".tsv")
_OFFICE_SUFFIXES = (".docx", ".docm", ".xlsx", ".xlsm", ".pptx", ".pptm")
CONVERTED_SUFFIXES = (".pdf", *_OFFICE_SUFFIXES, ".html", ".htm")
SUFFIXES = (*TEXT_SUFFIXES, *_TABLE_SUFFIXES, *CONVERTED_SUFFIXES)

IN_PART = "is searched without its"  # how the reason starts for a file that was read, but not all of it

MAX_TEXT_BYTES = 20_000_000
MAX_FILE_BYTES = 200_000_000

# The converter takes these too, but they cannot be prepared for it, and it would read 100² as 1002.
_SAVE_AS = {".doc": ".docx", ".rtf": ".docx", ".odt": ".docx", ".xls": ".xlsx", ".ods": ".xlsx", ".ppt": ".pptx"}


class Reading(NamedTuple):
    passages: list[Hit]
    left_out: list[str]  # the parts of the file that were not read


def check_readable(name: str, size: int) -> None:
    """Refuses what can be refused without opening the file."""
    suffix = Path(name).suffix.lower()
    if suffix not in SUFFIXES:
        raise Unread(
            "is not a kind of file that is read." + f" Save it as {_SAVE_AS.get(suffix)}." * (suffix in _SAVE_AS)
        )
    if size > (limit := MAX_FILE_BYTES if suffix in CONVERTED_SUFFIXES else MAX_TEXT_BYTES):
        raise Unread(f"is larger than {limit / 1e6:g} MB.")


def read_file(path: Path, source: str, encoding: str) -> Reading:
    """The file's passages, read in this process. Any failure is an `Unread`."""
    try:
        content = _reader(path.suffix.lower())(path.read_bytes(), encoding)
        passages, size = [], 0
        for passage in split_passages(source, content.blocks):
            passages.append(passage)
            if (size := size + len(passage.snippet.encode())) > MAX_TEXT_BYTES:
                raise Unread(f"holds over {MAX_TEXT_BYTES / 1e6:g} MB of text.")
        return Reading(passages, list(content.left_out))
    except Unread:
        raise
    except ConfigError as error:
        raise Unread(f"cannot be read yet. {error}") from None
    except Exception as error:  # each library has its own for a damaged file
        reason = getattr(error, "strerror", None) or str(error) or repr(error)
        raise Unread(f"cannot be read: {shorten(reason, 200).rstrip('.')}.") from None


def _reader(suffix: str) -> Callable[[bytes, str], Content]:
    """Each is imported only when a file needs it."""
    if suffix not in CONVERTED_SUFFIXES:
        from zteam.actions.search.reading.text import read_csv, read_markdown

        return read_csv if suffix in _TABLE_SUFFIXES else read_markdown
    with needs_extra("documents"):
        if suffix == ".pdf":
            from zteam.actions.search.reading.pdf import read_pdf

            return read_pdf
        if suffix in _OFFICE_SUFFIXES:
            from zteam.actions.search.reading.office import read_office

            return read_office
        from zteam.actions.search.reading.webpage import read_html

        return read_html
