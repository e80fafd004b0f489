"""PDF files, through PDFium, which gives each character with its position."""

import ctypes
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

import pypdfium2
from pypdfium2 import raw

from zteam.actions.search.reading.blocks import (
    COMMENTS,
    EMBEDDED,
    LEVEL,
    LOWERED,
    PICTURES,
    RAISED,
    Block,
    Content,
    Place,
    Table,
    Unread,
    legible,
    plain_row,
)

_SCANS = "scans or drawings with no text"
_HYPHEN_AT_LINE_END = 2  # PDFium's code for it
_FEWEST_COLUMNS = 3  # two may be a numbered list
_MOST_WRAPPED_LINES = 3  # between two rows of one table
_MOST_PAGES_NAMED = 10
_LINE_HEIGHT = 16  # points; a taller field is placed by its first line
_TICKS = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)


@dataclass
class _Span:
    """Text on one line, with no wide gap in it."""

    text: str
    left: float
    right: float
    baseline: float = 0
    starts: list[tuple[float, int]] = field(default_factory=list)  # of its later words, on the page and in the text


@dataclass
class _Entry:
    """What was typed over the page or into a field of its form, and where."""

    text: str
    box: Any
    is_tick: bool = False


_Line = list[_Span]


def read_pdf(data: bytes, encoding: str) -> Content:
    try:
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code == raw.FPDF_ERR_PASSWORD:
            raise Unread("has a password. Save a copy without one.") from None
        raise
    blocks: list[Block] = []
    pages_with = defaultdict[str, list[int]](list)
    with closing(document):
        document.init_forms()
        for number in range(1, len(document) + 1):
            try:
                with closing(document[number - 1]) as page:
                    content = _page(page, document.formenv)
            except pypdfium2.PdfiumError:
                content = Content([], ["damaged content"])
            blocks += [Place(f"page {number}"), *content.blocks]
            for what in content.left_out:
                pages_with[what].append(number)
        attached = [EMBEDDED] if document.count_attachments() else []
    if all(isinstance(each, Place) for each in blocks):
        raise Unread("has no text. If it is a scan, run OCR on it first.")
    return Content(blocks, [f"{what} on {_listed(pages)}" for what, pages in pages_with.items()] + attached)


def _listed(pages: list[int]) -> str:
    rest = len(pages) - _MOST_PAGES_NAMED
    named = ", ".join(map(str, pages[:_MOST_PAGES_NAMED]))
    return f"page{'s' * (len(pages) > 1)} {named}" + f" and {rest} more" * (rest > 0)


def _page(page: Any, form: Any) -> Content:
    lines, left_out = _lines(page.get_textpage()), set()
    kinds = {each.type for each in page.get_objects()}
    if kinds and not lines:
        left_out.add(_SCANS)
    elif raw.FPDF_PAGEOBJ_IMAGE in kinds:
        left_out.add(PICTURES)
    if any("\ufffd" in span.text for line in lines for span in line):
        left_out.add("characters that their font does not identify")
    entries = []
    for at in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, at)
        if raw.FPDFAnnot_GetSubtype(annotation) == raw.FPDF_ANNOT_TEXT:
            left_out.add(COMMENTS)
        entries.append(_entry(annotation, form))
        raw.FPDFPage_CloseAnnot(annotation)
    for entry in sorted(filter(None, entries), key=lambda each: (-each.box.top, each.box.left)):
        _place(entry, lines)
    return Content(list(_prose_and_tables(lines)), sorted(left_out))


def _entry(annotation: Any, form: Any) -> _Entry | None:
    kind, box = raw.FPDFAnnot_GetSubtype(annotation), raw.FS_RECTF()
    if raw.FPDFAnnot_GetFlags(annotation) & raw.FPDF_ANNOT_FLAG_HIDDEN:
        return None
    raw.FPDFAnnot_GetRect(annotation, box)
    (box.left, box.right), (box.bottom, box.top) = sorted((box.left, box.right)), sorted((box.bottom, box.top))
    if kind == raw.FPDF_ANNOT_FREETEXT:
        return _Entry(_string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents"), box)
    if kind != raw.FPDF_ANNOT_WIDGET or not form:
        return None
    value = _string(raw.FPDFAnnot_GetFormFieldValue, form, annotation)
    if is_tick := raw.FPDFAnnot_GetFormFieldType(form, annotation) in _TICKS:
        # Each button of a group has the group's value, so only its own state tells whether it is the chosen one.
        state = _string(raw.FPDFAnnot_GetStringValue, annotation, b"AS") or value
        value = "☐" if state in ("", "Off") else "☑" if state in ("Yes", "On") else f"☑ {state}"
    name = _string(raw.FPDFAnnot_GetFormFieldAlternateName, form, annotation)
    name = name or _string(raw.FPDFAnnot_GetFormFieldName, form, annotation)
    return _Entry(f"[{name}: {value}]", box, is_tick) if value else None


def _place(entry: _Entry, lines: list[_Line]) -> None:
    """Puts an entry where it is seen: into the line beside it, or else under the nearest line above it."""
    box = entry.box
    new = _Span(entry.text, box.left, box.right, max(box.bottom, box.top - _LINE_HEIGHT))

    def distance(line: _Line) -> tuple[bool, float]:
        gap = min(max(span.left - box.right, box.left - span.right, 0) for span in line)
        return not entry.is_tick and line[0].left > box.left, gap  # only a tick may have its label on the right

    if beside := [line for line in lines if new.baseline - _LINE_HEIGHT / 4 <= line[0].baseline < box.top]:
        line = min(beside, key=distance)
        line[:] = sorted([*(part for span in line for part in _cut(span, box.left)), new], key=lambda each: each.left)
        return
    above = [at for at, line in enumerate(lines) if line[0].baseline >= box.top]
    over = [at for at in above if any(_overlap(span, new) for span in lines[at])]
    lines.insert(min(over or above, key=lambda at: lines[at][0].baseline, default=-1) + 1, [new])


def _cut(span: _Span, x: float) -> list[_Span]:
    """The span's parts on each side of this position, as "Name ____ Age ____" is one span with two fields."""
    left, at = next((each for each in span.starts if each[0] >= x), (x, 0))
    if span.left >= x or not at:
        return [span]
    later = [(start, index - at) for start, index in span.starts if index > at]
    return [
        _Span(span.text[:at], span.left, x, span.baseline, [each for each in span.starts if each[1] < at]),
        _Span(span.text[at:], left, span.right, span.baseline, later),
    ]


def _string(getter: Callable[..., int], *arguments: object) -> str:
    buffer = ctypes.create_string_buffer(size := getter(*arguments, None, 0))
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return buffer.raw.decode("utf-16-le", errors="replace").rstrip("\0")


def _lines(text: Any) -> list[_Line]:
    """The page's lines in the order that they were written, which keeps the columns of an article apart."""
    lines: list[_Line] = []
    box, x, y = raw.FS_RECTF(), ctypes.c_double(), ctypes.c_double()
    baseline = height = 0.0  # of the last character that was neither raised nor lowered
    space, width = "", 0.0
    for at in range(text.count_chars()):
        if (character := _character(text, at)).isspace():
            space = " "
            continue
        raw.FPDFText_GetLooseCharBox(text, at, box)
        raw.FPDFText_GetCharOrigin(text, at, x, y)
        rise, size = y.value - baseline, box.top - box.bottom
        last = lines[-1][-1] if lines else None
        gap = box.left - last.right if last else 0
        # In a typewriter's font, one space is as wide as each of its neighbours.
        is_even = character.isascii() and abs(box.right - box.left - width) < 0.01 * width
        is_one_space, width = is_even and gap < 1.2 * width, box.right - box.left
        if last and raw.FPDFText_GetCharAngle(text, at) > 0.1:  # turned text has only PDFium's own spacing
            last.text += space + character
        elif last is None or abs(rise) > 0.7 * max(height, size) or box.right < last.left:
            lines.append([_Span(character, box.left, box.right, y.value)])
        elif gap > 0.7 * max(height, size) and not is_one_space:
            lines[-1].append(_Span(character, box.left, box.right, y.value))
        elif size < 0.9 * height and abs(rise) > 0.1 * height:
            last.text += f"{space * (gap > 0.1 * height)}{RAISED if rise > 0 else LOWERED}{character}{LEVEL}"
            last.right, space = box.right, ""
            continue
        else:  # a line may also start with a raised mark
            if space:
                last.starts.append((box.left, len(last.text)))
            last.text += (" " if height < 0.9 * size and abs(rise) > 0.1 * size else space) + character
            last.right = box.right
        baseline, height, space = y.value, size, ""
    return lines


def _character(text: Any, at: int) -> str:
    code = raw.FPDFText_GetUnicode(text, at)
    if code == _HYPHEN_AT_LINE_END and raw.FPDFText_IsHyphen(text, at):
        return "-"
    return "\ufffd" if not code or raw.FPDFText_HasUnicodeMapError(text, at) else chr(code)


def _text(span: _Span) -> str:
    # A rare Chinese character arrives as two halves.
    return legible(span.text.encode("utf-16", errors="surrogatepass").decode("utf-16", errors="replace"))


def _prose_and_tables(lines: list[_Line]) -> Iterator[Block]:
    start = 0
    for first, last in _table_ranges(lines):
        yield from _prose(lines[start:first])
        yield _table(lines[first : last + 1])
        start = last + 1
    yield from _prose(lines[start:])


def _prose(lines: list[_Line]) -> Iterator[str]:
    if lines:
        yield "\n".join(" ".join(map(_text, line)) for line in lines)


def _table_ranges(lines: list[_Line]) -> list[tuple[int, int]]:
    """The first and last line of each run of lines that have columns."""
    ranges: list[list[int]] = []
    for at in (at for at, line in enumerate(lines) if len(line) > 1):
        between = lines[ranges[-1][-1] + 1 : at] if ranges else []
        is_wrapped = all(sum(_overlap(line[0], span) for span in lines[at]) < 2 for line in between)
        if ranges and is_wrapped and len(between) <= _MOST_WRAPPED_LINES:
            ranges[-1].append(at)
        else:
            ranges.append([at])
    wide = (each for each in ranges if len(each) > 1 and max(len(lines[at]) for at in each) >= _FEWEST_COLUMNS)
    return [(each[0], each[-1]) for each in wide]


def _table(lines: list[_Line]) -> Table:
    """Spans that lie above one another share a column, so that an empty cell keeps its place."""
    columns: list[_Span] = []
    for span in sorted((span for line in lines for span in line), key=lambda span: span.left):
        if columns and _overlap(columns[-1], span):
            columns[-1].right = max(columns[-1].right, span.right)
        else:
            columns.append(_Span("", span.left, span.right))
    rows = (
        [" ; ".join(_text(span) for span in line if _overlap(span, column)) for column in columns] for line in lines
    )
    return Table(list(map(plain_row, rows)), is_exact=False)


def _overlap(one: _Span, other: _Span) -> bool:
    return one.left <= other.right and other.left <= one.right
