"""The style of each element of a web page, from the page's own style sheets, as on a wide screen."""

import re
from collections import defaultdict
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

_SETTLED = "data-settled-style"
# Only what changes how text reads, since each rule that is kept costs a pass over the page.
_WANTED = re.compile(
    r"display|visibility|float|position|vertical-align|font-family|text-decoration(-line)?|list-style(-type)?"
    r"|(margin|padding)(-left|-right|-inline.*)?"
)
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)|<!--|-->", re.DOTALL)
_OTHER_SCREEN = re.compile(r"\b(print|speech|not|max-|prefers-)|width\s*<")
_SELECTOR = re.compile(r"(?:\([^()]*+\)|[^,])++")
_RANKS = (r"#", r"[.\[:]", r"(?:^|[\s>+~])[a-zA-Z]")  # ids count before classes, and classes before tags


def settle_styles(page: LexborHTMLParser) -> None:
    """Works out what `style` gives for each element, in the order of precedence that a browser follows."""
    ranked = [(nodes, (0, *rank), block) for nodes, rank, block in _matches(page)]
    ranked += [([node], (1,), node.attributes.get("style") or "") for node in page.css("[style]")]
    settings = [
        ((is_important, *rank), nodes, name, value)
        for nodes, rank, block in ranked
        for name, value, is_important in _declarations(block)
    ]
    styles = defaultdict[int, dict[str, str]](dict)
    for _, nodes, name, value in sorted(settings, key=lambda each: each[0]):
        for node in nodes:
            styles[node.mem_id][name] = value
    for node in page.css("*"):
        if node.mem_id in styles:
            node.attrs[_SETTLED] = ";".join(map(":".join, styles[node.mem_id].items()))


def style(node: LexborNode | None) -> str:
    """The element's settled style in lower case, such as "display:flex;margin:0 2em"."""
    return (node.attributes.get(_SETTLED) or "") if node else ""


def _matches(page: LexborHTMLParser) -> Iterator[tuple[list[LexborNode], list[int], str]]:
    for sheet in page.css("style"):
        if _OTHER_SCREEN.search(sheet.attributes.get("media") or ""):
            continue
        for selectors, block in _rules(sheet.text()):
            for selector in _SELECTOR.findall(selectors) if any(_declarations(block)) else ():
                try:
                    nodes = page.css(selector.strip())
                except SelectolaxError:  # such as ::before, which is no element
                    continue
                yield nodes, [len(re.findall(each, selector)) for each in _RANKS], block


def _rules(sheet: str) -> Iterator[tuple[str, str]]:
    """Each rule's selectors and its declarations."""
    parts, opened = re.split("([{}])", _COMMENT.sub("", sheet)), []
    for text, brace in zip(parts[::2], parts[1::2], strict=False):
        if brace == "{":
            opened.append(text.rpartition(";")[2].strip())
        elif opened:
            selectors = opened.pop()
            if all(each.startswith(("@media", "@layer")) and not _OTHER_SCREEN.search(each) for each in opened):
                yield selectors, text


def _declarations(block: str) -> Iterator[tuple[str, str, bool]]:
    for declaration in block.lower().split(";"):
        name, _, rest = declaration.partition(":")
        value, important, _ = rest.partition("!")
        if _WANTED.fullmatch(name := name.strip()):
            yield name.removesuffix("-line").removesuffix("-type"), value.strip(), bool(important)
