"""HTML files, through the parser Lexbor, which builds the tree that a browser would."""

import re
from collections.abc import Iterable, Iterator
from itertools import count, dropwhile, groupby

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
    list_label,
    picture,
)
from zteam.actions.search.reading.styles import settle_styles, style
from zteam.actions.search.reading.symbols import as_drawn, draws_signs
from zteam.actions.search.reading.text import decoded

_UNSEEN = {"script", "style", "template", "rt", "rp", "datalist", "annotation", "annotation-xml", "-comment"}
_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
# Any other element parts its text from its neighbours', so that two numbers never become one.
_EMPHASIS = {"b", "big", "em", "font", "i", "ins", "mark", "strong", "u", "wbr"}
_INLINE = _EMPHASIS | {"a", "abbr", "bdi", "bdo", "cite", "code", "data", "dfn", "kbd", "nobr", "ruby", "samp"}
_INLINE |= {"small", "span", "time", "tt", "var"}
_SET_APART = re.compile(r"display:(?!inline(;|$))|float:[lr]|position:(absolute|fixed)|(margin|padding)[^;]*[1-9]")
_SPREADS_CHILDREN = re.compile("display:[^;]*(flex|grid)")
# A style sheet that is not in the file may also set elements apart, so a number never runs over such an edge.
_EDGE = "\uf8f5"
_EDGE_OF_A_NUMBER = re.compile(rf"(?<=\d){_EDGE}++(?=\d)|(?<=\w){_EDGE}{{2,}}+(?=\d)|(?<=\d){_EDGE}{{2,}}+(?=\w)")
_AROUND = {"sup": (RAISED, LEVEL), "sub": (LOWERED, LEVEL), "br": (" ", "")}
_AROUND |= dict.fromkeys(("s", "del", "strike"), ("~~", "~~"))
_STYLED_AS = {"vertical-align:super": "sup", "vertical-align:sub": "sub"}
_MATH = {"mfrac": "({})/({})", "msup": "{}^({})", "msub": "{}_({})", "msubsup": "{}_({})^({})"}
_MATH |= {"mroot": "({})^(1/({}))", "munderover": "{}_({})^({})"}
_PLAIN_MATH = {"math", "semantics", "mrow", "mstyle", "mpadded", "mspace", "mi", "mn", "mo", "ms", "mtext", "msqrt"}
_MARKERS = {"a": "lower-alpha", "A": "upper-alpha", "i": "lower-roman", "I": "upper-roman"}
_HIDING = re.compile("display:none|visibility:hidden")
_BREAK = Heading("")
_WIDEST_SPAN = 1000  # as in browsers


def read_html(data: bytes, encoding: str) -> Content:
    page = LexborHTMLParser(decoded(data, html_body_declared_encoding(data) or "utf-8", encoding))
    left_out = {PICTURES} if page.css_first("img") else set()
    left_out |= {EMBEDDED} if page.css_first("iframe, frame, object, embed") else set()
    settle_styles(page)
    if any(_is_hidden(node) and node.text(strip=True) for node in page.css("*")):
        left_out.add("hidden text")
    if not all(map(_is_plain_math, page.css("math"))):
        left_out.add("formulas")
    return Content(list(_blocks(page.root)) if page.root else [], sorted(left_out))


def _blocks(node: LexborNode) -> Iterator[Block]:
    for is_text, pieces in groupby(_inside(node), lambda each: isinstance(each, str)):
        if is_text:
            yield _legible("".join(map(str, pieces)))
        else:
            yield from (each for each in pieces if each != _BREAK)


def _text(node: LexborNode) -> str:
    return _legible("".join(each if isinstance(each, str) else f" {as_text(each)} " for each in _inside(node)))


def _legible(text: str) -> str:
    return legible(_EDGE_OF_A_NUMBER.sub(" ", text).replace(_EDGE, "")).replace("~~~~", "")


def _inside(node: LexborNode) -> Iterator[str | Heading | Table]:
    looks = style(node)
    gap = " " if _SPREADS_CHILDREN.search(looks) else ""
    labels = _labels(node) if node.tag == "ol" else {}
    for child in node.iter(include_text=True):
        if child.tag == "-text":
            pieces: Iterable[str | Heading | Table] = [child.text_content or ""]
        elif child.tag in _UNSEEN or _is_hidden(child):
            continue
        elif label := labels.get(child.mem_id):
            pieces = [_BREAK, f"{label} ", *dropwhile(lambda each: not as_text(each).strip(), _element(child))]
        else:
            pieces = _element(child)
        for each in pieces:
            is_struck = "line-through" in looks and isinstance(each, str) and each.strip(f" \t\n{_EDGE}")
            yield f"~~{each}~~" if is_struck else each
        if gap:
            yield gap


def _element(node: LexborNode) -> Iterator[str | Heading | Table]:
    tag, attributes, looks = node.tag or "", node.attributes, style(node)
    kind = (attributes.get("type") or "").lower()
    if tag in _INLINE:
        tag = next((meant for look, meant in _STYLED_AS.items() if look in looks), tag)
    if state := attributes.get("aria-checked"):
        yield {"true": " ☑ ", "false": " ☐ "}.get(state, "")
    if tag in _INLINE:
        yield (edge := _edge(node))
        yield from [as_drawn(_text(node), font)] if draws_signs(font := _font(node)) else _inside(node)
        yield edge
    elif tag in _AROUND:
        yield _text(node).join(_AROUND[tag])
    elif tag in _HEADINGS or (tag == "title" and node.parent and node.parent.tag == "head"):
        yield Heading(_text(node))
    elif tag == "img":
        yield picture(attributes.get("alt"))
    elif tag == "input" and kind in ("checkbox", "radio"):
        yield " ☑ " if "checked" in attributes else " ☐ "
    elif tag == "input" and kind not in ("hidden", "password"):
        yield f" {attributes.get('value') or ''} "
    elif tag in ("meter", "progress") and attributes.get("value"):
        yield f" {attributes['value']} of {attributes.get('max') or 1} "
    elif tag == "select":
        yield f" {_chosen(node)} "
    elif tag == "math":
        yield f" {_formula(node)} " if _is_plain_math(node) else " [formula] "
    elif tag == "table" and not _is_layout(node):
        yield from (_text(each) for each in node.iter() if each.tag == "caption")
        lines = [_cells(line) for group in node.iter() for line in group.iter() if line.tag == "tr"]
        names_rows = all(cells[0].tag == "th" for cells in lines if cells)
        yield Table([row for group in node.iter() for row in _rows(group, names_rows)])
    else:
        yield _BREAK
        yield from _inside(node)
        yield _BREAK


def _edge(node: LexborNode) -> str:
    """What stands between an inline element's text and its neighbours'."""
    if _SET_APART.search(style(node)):
        return " "
    # Editors cut a word or a number into spans wherever its language or its font changes.
    is_only_a_look = node.tag in _EMPHASIS or "lang" in node.attributes or "style" in node.attributes
    return "" if is_only_a_look and "class" not in node.attributes else _EDGE


def _font(node: LexborNode) -> str:
    names = style(node).partition("font-family:")[2] or node.attributes.get("face") or ""
    return re.split("[,;]", names)[0].strip("'\" ")


def _labels(listed: LexborNode) -> dict[int, str]:
    """What stands before each item of an ordered list, by the item's `mem_id`."""
    items = [each for each in listed.iter() if each.tag == "li" and not _is_hidden(each)]
    step = -1 if "reversed" in listed.attributes else 1
    number, labels = _number(listed, "start", len(items) if step < 0 else 1), {}
    for item in items:
        number = _number(item, "value", number)
        looks = f"{style(item)};{style(listed)}".replace("latin", "alpha")
        styled = re.search(r"list-style:[^;]*?(none|decimal|(?:lower|upper)-(?:alpha|roman))", looks)
        marker = (
            styled[1] if styled else _MARKERS.get(item.attributes.get("type") or listed.attributes.get("type") or "")
        )
        labels[item.mem_id] = "" if marker == "none" else list_label(marker or "decimal", number)
        number += step
    return labels


def _chosen(select: LexborNode) -> str:
    options = select.css("option")
    chosen = [each for each in options if "selected" in each.attributes]
    if "multiple" not in select.attributes:  # a closed list shows its first option until another is chosen
        chosen = chosen[-1:] or (options[:1] if _number(select, "size", 1) <= 1 else [])
    return ", ".join(each.attributes.get("label") or _text(each) for each in chosen)


def _math_parts(node: LexborNode) -> list[LexborNode]:
    return [each for each in node.iter() if each.tag not in _UNSEEN]


def _is_plain_math(node: LexborNode) -> bool:
    """Whether the formula can be written on one line. A matrix, for one, cannot."""
    parts, form = _math_parts(node), _MATH.get(node.tag or "")
    return (len(parts) == form.count("{}") if form else node.tag in _PLAIN_MATH) and all(map(_is_plain_math, parts))


def _formula(node: LexborNode) -> str:
    parts = list(map(_formula, _math_parts(node)))
    if form := _MATH.get(node.tag or ""):
        return form.format(*parts)
    text = " ".join(parts) or _text(node)
    return f"√({text})" if node.tag == "msqrt" else text


def _is_layout(table: LexborNode) -> bool:
    return any(group.css_first("table, h1, h2") for group in table.iter() if group.tag == "tbody")


def _rows(group: LexborNode, names_rows: bool) -> Iterator[Row]:
    """The rows of a head, body or foot, with each merged cell in every position that it covers."""
    lines = [each for each in group.iter() if each.tag == "tr"]
    grid: list[dict[int, Cell]] = [{} for _ in lines]
    for y, line in enumerate(lines):
        nodes = _cells(line)
        free = (x for x in count() if x not in grid[y])
        for node, x in zip(nodes, free, strict=False):
            text = _text(node)
            for down, below in enumerate(grid[y : y + (max(_number(node, "rowspan", 1), 0) or len(lines))]):
                for across in range(min(max(_number(node, "colspan", 1), 1), _WIDEST_SPAN)):
                    below[x + across] = Cell(text, across > 0, down > 0)
        if not (_is_hidden(line) or _is_hidden(group)):
            cells = [grid[y].get(x, Cell("")) for x in range(max(grid[y], default=-1) + 1)]
            yield Row(cells, group.tag == "thead" or _are_column_names(nodes, names_rows))


def _cells(line: LexborNode) -> list[LexborNode]:
    return [each for each in line.iter() if each.tag in ("td", "th") and not _is_hidden(each)]


def _are_column_names(nodes: list[LexborNode], names_rows: bool) -> bool:
    """Where every row starts with a <th>, a row of them may be just a label and its value in bold."""
    has_corner = len(nodes) > 2 and not nodes[0].text(strip=True)
    scopes = [each.attributes.get("scope") or "" for each in nodes[has_corner:]]
    if names_rows and not has_corner and not any("col" in each for each in scopes):
        return False
    return all(each.tag == "th" for each in nodes[has_corner:]) and not any("row" in each for each in scopes)


def _number(node: LexborNode, name: str, default: int) -> int:
    digits = re.match(r"\s*(-?\d{1,9})", node.attributes.get(name) or "")
    return int(digits[1]) if digits else default


def _is_hidden(node: LexborNode) -> bool:
    return "hidden" in node.attributes or bool(_HIDING.search(style(node)))
