"""Splitting a document into passages that are short enough to show whole."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from zteam.actions.search.base import Hit
from zteam.actions.search.pieces import pieces
from zteam.actions.search.reading.blocks import Block, Heading, Place, Table
from zteam.actions.search.tables import table_passages

_LONGEST_HEADING = 100  # anything longer is a paragraph in a heading's style, and a title would cut it short


def split_passages(source: str, blocks: Iterable[Block]) -> Iterator[Hit]:
    """Each passage is titled with its page, sheet or slide, or else with the document's first heading and its own."""
    sections = _sections(blocks)
    first_heading = next((start.text for start, _ in sections if isinstance(start, Heading)), "")
    for start, body in sections:
        if isinstance(start, Place):
            yield from (Hit(start.name, source, text, start.name) for text in _texts(body))
            continue
        heading = start.text if start else ""
        is_first = heading in ("", first_heading)
        title = first_heading if is_first else f"{first_heading} > {heading}"
        if body:
            yield from (Hit(title, source, text, heading) for text in _texts(body))
        elif not is_first or len(sections) == 1:  # no other passage carries this heading
            yield Hit(title, source, "", heading)


def _sections(blocks: Iterable[Block]) -> list[tuple[Heading | Place | None, list[str | Table]]]:
    sections: list[tuple[Heading | Place | None, list[str | Table]]] = [(None, [])]
    for block in blocks:
        if isinstance(block, Heading) and not 0 < len(block.text) <= _LONGEST_HEADING:
            block = block.text
        if isinstance(block, Heading | Place):
            sections.append((block, []))
        elif block:
            sections[-1][1].append(block)
    return [(start, body) for start, body in sections if start or body]


def _texts(body: list[str | Table]) -> Iterator[str]:
    for is_prose, blocks in groupby(body, lambda block: isinstance(block, str)):
        if is_prose:
            yield from pieces("\n\n".join(map(str, blocks)))
        else:
            yield from (text for block in blocks if isinstance(block, Table) for text in table_passages(block))
