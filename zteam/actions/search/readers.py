"""Turning each kind of file into passages."""

import csv
import datetime
import io
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from zteam.actions.search.base import Hit
from zteam.actions.search.passages import pieces, split_passages, table_passages
from zteam.commons.errors import ConfigError
from zteam.commons.extras import needs_extra
from zteam.commons.text import clip

TEXT_SUFFIXES = (".md", ".txt", ".rst")
MAX_FILE_BYTES = 200_000_000  # once unzipped

_ENCODING_ADVICE = (
    'Save it as UTF-8, or give DocumentSearch its encoding, such as encoding="gb18030" or encoding="utf-16".'
)


class Unread(Exception):
    """The message goes after the file's name."""


def read_passages(folder: Path, source: str, encoding: str) -> Iterator[Hit]:
    path = folder / source
    if not (reader := READERS.get(path.suffix.lower())):
        raise Unread("is not a kind of file that is read.")
    try:
        if _unpacked_size(path) > MAX_FILE_BYTES:
            raise Unread(f"is larger than {MAX_FILE_BYTES / 1e6:g} MB.")
        with needs_extra("documents"):
            yield from reader(path, source, encoding)
    except Unread:
        raise
    except UnicodeError as error:
        raise Unread(f"is not {encoding} text ({error}). {_ENCODING_ADVICE}") from None
    except ConfigError as error:
        raise Unread(f"cannot be read yet. {error}") from None
    except Exception as error:  # each library has its own for a damaged or locked file
        raise Unread(
            f"cannot be read: {clip(getattr(error, 'strerror', None) or str(error) or repr(error), 200)}."
        ) from None


def _unpacked_size(path: Path) -> int:
    if path.suffix.lower() not in (".docx", ".xlsx"):
        return path.stat().st_size
    with zipfile.ZipFile(path) as archive:
        return sum(each.file_size for each in archive.infolist())


def _decoded(path: Path, encoding: str) -> str:
    text = path.read_text(encoding)
    if "\0" in text:  # valid UTF-8, yet no word in it would ever match
        raise Unread(f"is not {encoding} text (it holds NUL bytes). {_ENCODING_ADVICE}")
    return text.removeprefix("\ufeff")


def _text(path: Path, source: str, encoding: str) -> Iterable[Hit]:
    return split_passages(source, _decoded(path, encoding))


def _pdf(path: Path, source: str, encoding: str) -> Iterator[Hit]:
    from pypdf import PdfReader

    has_text = False
    for number, page in enumerate(PdfReader(path).pages, 1):
        for piece in pieces(page.extract_text().encode(errors="replace").decode()):
            has_text = True
            yield Hit(f"page {number}", source, piece, f"page {number}")
    if not has_text:
        raise Unread("has no text. If it is a scan, run OCR on it first.")


def _word(path: Path, source: str, encoding: str) -> Iterable[Hit]:
    """From the XML: the library's own text leaves out tracked insertions, form fields and nested tables."""
    from docx import Document

    def text_of(part: Any) -> str:
        return "".join(
            (each.text or "") if each.tag.endswith("}t") else " "
            for each in part.iter("{*}t", "{*}tab", "{*}br", "{*}p")
        ).strip()

    def as_markdown(block: Any) -> str:
        if block.tag.endswith("}tbl"):
            return "\n".join(
                f"| {' | '.join(text_of(each) + ' |' * (each.grid_span - 1) for each in row.tc_lst)} |"
                for row in block.tr_lst
            )
        return "# " * (block.style in headings) + text_of(block)

    document = Document(str(path))
    headings = {each.style_id for each in document.styles if (each.name or "").startswith(("Heading", "Title"))}
    margins = (
        each.target_part.element
        for each in document.part.rels.values()
        if each.reltype.endswith(("/header", "/footer"))
    )
    blocks = document.element.xpath("//*[self::w:p or self::w:tbl][not(ancestor::w:tbl or ancestor::w:p)]")
    return split_passages(source, "\n\n".join([*dict.fromkeys(map(text_of, margins)), *map(as_markdown, blocks)]))


def _html(path: Path, source: str, encoding: str) -> Iterable[Hit]:
    from bs4 import BeautifulSoup
    from markdownify import MarkdownConverter

    page = BeautifulSoup(path.read_bytes(), "html.parser", from_encoding=None if encoding == "utf-8" else encoding)
    for hidden in page.find_all(["script", "style", "template"]):
        hidden.decompose()
    if page.title:
        page.title.name = "h1"
    options: dict[str, Any] = {
        "heading_style": "ATX",
        "escape_asterisks": False,
        "escape_underscores": False,
        "table_infer_header": True,
    }
    return split_passages(
        source, MarkdownConverter(strip=["a", "img", "b", "strong", "i", "em"], **options).convert_soup(page)
    )


def _workbook(path: Path, source: str, encoding: str) -> Iterator[Hit]:
    from openpyxl import load_workbook

    with closing(load_workbook(path, read_only=True, data_only=True)) as book:
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some programs write wrong ones, which would hide rows
            for piece in table_passages(map(_cell, row) for row in sheet.iter_rows(values_only=True)):
                yield Hit(f"sheet {sheet.title}", source, piece, f"sheet {sheet.title}")


def _cell(value: Any) -> str:
    is_date = isinstance(value, datetime.datetime) and value.time() == datetime.time()
    return "" if value is None else str(value.date() if is_date else value)


def _csv(path: Path, source: str, encoding: str) -> Iterator[Hit]:
    text = _decoded(path, encoding)
    start = text[:20_000].splitlines()[:20]
    separator = max("\t;,", key=lambda each: sum(len(row) > 1 for row in csv.reader(start, delimiter=each)))
    return (Hit("", source, piece) for piece in table_passages(csv.reader(io.StringIO(text), delimiter=separator)))


READERS: dict[str, Callable[[Path, str, str], Iterable[Hit]]] = dict.fromkeys(TEXT_SUFFIXES, _text)
READERS |= {".pdf": _pdf, ".docx": _word, ".xlsx": _workbook, ".csv": _csv, ".tsv": _csv, ".html": _html, ".htm": _html}
