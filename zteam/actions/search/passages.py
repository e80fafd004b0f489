"""Splitting a document into passages that are short enough to show whole."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, zip_longest
from statistics import median_high

from zteam.actions.search.base import SNIPPET_BYTES, Hit, shorten
from zteam.actions.search.terms import CJK

_HEADING = re.compile(
    r"""
    ^```(?s:.*?)(?:^```|\Z)  # fenced code is matched only to pass over its comments
    | \A---\n(?s:.*?)\n---$  # and front matter, whose last line looks underlined
    | ^\#{1,6}[ \t]+(?P<marked>\S.{0,99})$
    | ^(?:[=~^*\#-]{3,}\n)?(?P<underlined>\w.{0,99})\n[=~^*\#-]{3,}$
    """,
    re.MULTILINE | re.VERBOSE,
)
_TABLE = re.compile(r"((?:^\|.*\|$\n?){2,})", re.MULTILINE)
_RULE = re.compile(r"(:?-{3,}+:?)++")
_WRAPPED_CJK = re.compile(rf"(?<=[{CJK}，。、；])\n(?=[{CJK}])")
# Where a long text is best cut: after a paragraph, a sentence, a line, a clause, and at last a word.
_BREAKS = [re.compile(pattern) for pattern in (r"\n\n", r"[.!?]\s|[。！？]", r"\n", r"[,;]\s|[，；、]", r"\s")]


def split_passages(source: str, text: str) -> Iterator[Hit]:
    """Each passage is titled with the document's first heading and its own, as its text may name neither."""
    text = "\n".join(line.rstrip() for line in text.splitlines())
    sections = [(heading, body) for heading, body in _sections(text) if heading or body]
    first_heading = next((heading for heading, _ in sections if heading), "")
    for heading, body in sections:
        is_first = heading in ("", first_heading)
        title = first_heading if is_first else f"{first_heading} > {heading}"
        if body:
            for piece in _prose_and_tables(body):
                yield Hit(title, source, piece, heading)
        elif not is_first or len(sections) == 1:  # no other passage carries this heading
            yield Hit(title, source, "", heading)


def _sections(text: str) -> Iterator[tuple[str, str]]:
    heading, start = "", 0
    for match in _HEADING.finditer(text):
        if found := match["marked"] or match["underlined"]:
            yield heading, text[start : match.start()].strip()
            heading, start = found, match.end()
    yield heading, text[start:].strip()


def table_passages(rows: Iterable[Iterable[str]]) -> Iterator[str]:
    """Each value gets its column's name, since a small model miscounts columns.

    The header is the first row that reaches across the table. A title above it stands by itself.
    """
    cells = ([" ".join(each.split()) for each in row] for row in rows)
    filled = (
        row[: max(at for at, each in enumerate(row) if each) + 1]
        for row in cells
        if any(row) and not _RULE.fullmatch("".join(row))
    )
    if not (start := list(islice(filled, 10))):
        return
    width = median_high(map(len, start))
    at = next((at for at, row in enumerate(start) if len(row) >= width and sum(map(bool, row)) >= min(width, 2)), 0)
    header, text = start[at], ""
    yield from pieces("\n".join(" | ".join(row) for row in start[: at + (len(start) == at + 1)]))
    for row in chain(start[at + 1 :], filled):
        named = [
            f"{name}: {value}" if name else value for name, value in zip_longest(header, row, fillvalue="") if value
        ]
        line = "; ".join(named)
        if text and len(f"{text} ¶ {line}".encode()) > SNIPPET_BYTES:
            yield text
            text = ""
        if len(line.encode()) <= SNIPPET_BYTES:
            text = f"{text} ¶ {line}" if text else line
        else:  # each part of a wide row starts with its first value
            parts = pieces("\n\n".join(named), SNIPPET_BYTES - 60)
            yield from (f"{shorten(named[0], 50)} ¶ " + each.strip().replace("\n\n", "; ") for each in parts)
    if text:
        yield text


def _prose_and_tables(body: str) -> Iterator[str]:
    for index, part in enumerate(_TABLE.split(body)):
        rows = (line.strip().strip("|").split("|") for line in part.splitlines())
        yield from table_passages(rows) if index % 2 else pieces(part)


def pieces(text: str, size: int = SNIPPET_BYTES) -> Iterator[str]:
    start, text = 0, _WRAPPED_CJK.sub("", text)
    while start < len(text):
        piece = text[start : start + size].encode()[:size].decode(errors="ignore")
        if start + len(piece) < len(text):
            piece = piece[: _best_break(piece)]
        start += len(piece)
        if piece.strip():
            yield piece


def _best_break(text: str) -> int:
    for pattern in _BREAKS:
        if ends := [match.end() for match in pattern.finditer(text, len(text) // 4)]:
            return ends[-1]
    return len(text)
