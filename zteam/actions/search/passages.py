"""Splitting a document into passages that are short enough to show whole."""

import re
from collections.abc import Iterable, Iterator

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
    """Each starts with the header, which is the first row that has two cells. Any title above it stands by itself."""
    cells = ([" ".join(each.split()) for each in row] for row in rows)
    header, lines, is_alone = "", list[str](), True
    for row in (each for each in cells if any(each) and not _RULE.fullmatch("".join(each))):
        line = " | ".join(row).rstrip(" |")
        if not header and sum(map(bool, row)) > 1:
            yield from pieces("\n".join(lines))
            header, lines = f"{shorten(line, SNIPPET_BYTES // 2)} ¶ ", []
            continue
        if header and len(f"{header}{' ¶ '.join([*lines, line])}".encode()) > SNIPPET_BYTES:
            yield from _under(header, lines)
            lines = []
        lines.append(line)
        is_alone = is_alone and not header
    yield from pieces(header.removesuffix(" ¶ ") + "\n".join(lines)) if is_alone else _under(header, lines)


def _under(header: str, lines: list[str]) -> Iterator[str]:
    return (header + each for each in pieces(" ¶ ".join(lines), SNIPPET_BYTES - len(header.encode())))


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
