"""HTML files, through the parser Lexbor, which builds the tree that a browser would."""

import re
from collections.abc import Iterator
from itertools import count, groupby

from selectolax.lexbor import LexborHTMLParser, LexborNode
from w3lib.encoding import html_body_declared_encoding

from zteam.actions.search.reading.blocks import (
    EMBEDDED,
    LEVEL,
    LOWERED,
    PICTURES,
    RAISED,
    Block,
    Cell,
    Content,
    Heading,
    Row,
    Table,
    as_text,
    legible,
    picture,
)
from zteam.actions.search.reading.text import decoded

_UNSEEN = {"script", "style", "template", "rt", "rp", "annotation", "-comment"}
_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
# Any other element parts its text from its neighbours', so that two numbers never become one.
_INLINE = {"a", "abbr", "b", "bdi", "bdo", "big", "cite", "code", "data", "dfn", "em", "font", "i", "ins", "kbd"}
_INLINE |= {"mark", "nobr", "ruby", "samp", "small", "span", "strong", "time", "tt", "u", "var", "wbr"}
_AROUND = {"sup": (RAISED, LEVEL), "sub": (LOWERED, LEVEL), "br": (" ", "")}
_AROUND |= dict.fromkeys(("s", "del", "strike"), ("~~", "~~"))
_STYLED_AS = {"vertical-align:super": "sup", "vertical-align:sub": "sub", "line-through": "s"}
_MATH = {"mfrac": "({})/({})", "msup": "{}^({})", "msub": "{}_({})", "msqrt": "√({})"}
_HIDING = re.compile("display:none|visibility:hidden")
_BREAK = Heading("")
_WIDEST_SPAN = 1000  # as in browsers


def read_html(data: bytes, encoding: str) -> Content:
    page = LexborHTMLParser(decoded(data, html_body_declared_encoding(data) or "utf-8", encoding))
    left_out = {PICTURES} if page.css_first("img") else set()
    left_out |= {EMBEDDED} if page.css_first("iframe, frame, object, embed") else set()
    for node in page.css("[hidden], [style]"):
        if _is_hidden(node) and node.text(strip=True):
            left_out.add("hidden text")
    return Content(list(_blocks(page.root)) if page.root else [], sorted(left_out))


def _blocks(node: LexborNode) -> Iterator[Block]:
    for is_text, pieces in groupby(_inside(node), lambda each: isinstance(each, str)):
        if is_text:
            yield legible("".join(map(str, pieces)))
        else:
            yield from (each for each in pieces if each != _BREAK)


def _text(node: LexborNode) -> str:
    return legible("".join(each if isinstance(each, str) else f" {as_text(each)} " for each in _inside(node)))


def _inside(node: LexborNode) -> Iterator[str | Heading | Table]:
    for child in node.iter(include_text=True):
        if child.tag == "-text":
            yield child.text_content or ""
        elif child.tag not in _UNSEEN and not _is_hidden(child):
            yield from _element(child)


def _element(node: LexborNode) -> Iterator[str | Heading | Table]:
    tag, attributes = node.tag or "", node.attributes
    if tag in _INLINE:
        tag = next((meant for style, meant in _STYLED_AS.items() if style in _style(node)), tag)
    if tag in _INLINE:
        yield from _inside(node)
    elif tag in _AROUND:
        yield _text(node).join(_AROUND[tag])
    elif tag in _HEADINGS or (tag == "title" and node.parent and node.parent.tag == "head"):
        yield Heading(_text(node))
    elif tag == "img":
        yield picture(attributes.get("alt"))
    elif tag == "input" and attributes.get("type") in ("checkbox", "radio"):
        yield " ☑ " if "checked" in attributes else " ☐ "
    elif tag == "input" and attributes.get("type") not in ("hidden", "password"):
        yield f" {attributes.get('value') or ''} "
    elif tag in _MATH and len(parts := ["".join(_text(each).split()) for each in node.iter()]) == _MATH[tag].count(
        "{}"
    ):
        yield _MATH[tag].format(*parts)
    elif tag == "table" and not _is_layout(node):
        yield from (_text(each) for each in node.iter() if each.tag == "caption")
        yield Table([row for group in node.iter() for row in _rows(group)])
    else:
        yield _BREAK
        yield from _inside(node)
        yield _BREAK


def _is_layout(table: LexborNode) -> bool:
    return any(group.css_first("table, h1, h2") for group in table.iter() if group.tag == "tbody")


def _rows(group: LexborNode) -> Iterator[Row]:
    """The rows of a head, body or foot, with each merged cell in every position that it covers."""
    lines = [each for each in group.iter() if each.tag == "tr"]
    grid: list[dict[int, Cell]] = [{} for _ in lines]
    for y, line in enumerate(lines):
        nodes = [each for each in line.iter() if each.tag in ("td", "th") and not _is_hidden(each)]
        free = (x for x in count() if x not in grid[y])
        for node, x in zip(nodes, free, strict=False):
            text = _text(node)
            for down, below in enumerate(grid[y : y + (_span(node, "rowspan") or len(lines))]):
                for across in range(min(_span(node, "colspan") or 1, _WIDEST_SPAN)):
                    below[x + across] = Cell(text, across > 0, down > 0)
        if not (_is_hidden(line) or _is_hidden(group)):
            cells = [grid[y].get(x, Cell("")) for x in range(max(grid[y], default=-1) + 1)]
            yield Row(cells, group.tag == "thead" or _are_column_names(nodes))


def _are_column_names(nodes: list[LexborNode]) -> bool:
    has_corner = len(nodes) > 2 and not nodes[0].text(strip=True)
    return all(each.tag == "th" and "row" not in (each.attributes.get("scope") or "") for each in nodes[has_corner:])


def _span(node: LexborNode, name: str) -> int:
    digits = re.match(r"\s*(\d{1,9})", node.attributes.get(name) or "")
    return int(digits[1]) if digits else 1


def _style(node: LexborNode) -> str:
    return "".join((node.attributes.get("style") or "").lower().split())


def _is_hidden(node: LexborNode) -> bool:
    return "hidden" in node.attributes or bool(_HIDING.search(_style(node)))
