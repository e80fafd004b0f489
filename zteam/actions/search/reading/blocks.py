"""The one form that every kind of file is turned into."""

import re
from collections.abc import Iterable
from typing import NamedTuple

# Private characters that carry through a converter what it would drop.
RAISED, LOWERED, LEVEL = "\uf8f0", "\uf8f1", "\uf8f2"  # the last ends either of the others
HEADER_ROW, SLIDE = "\uf8f3", "\uf8f4"

# The parts of a file that are named where they are not read.
PICTURES = "pictures"
COMMENTS = "comments"
EMBEDDED = "embedded files"

_SHIFTED = re.compile(f"([{RAISED}{LOWERED}])((?:[^{LEVEL}]*{LEVEL}\\1)*[^{LEVEL}]*){LEVEL}")
_MARKS = re.compile(f"[{RAISED}-{SLIDE}\u00ad\u200b]")  # with soft hyphens and zero-width spaces, which split words


class Unread(Exception):
    """Why a whole file is not searched. The message goes after the file's name."""


class Heading(NamedTuple):
    text: str


class Place(NamedTuple):
    """The start of a page, a sheet or a slide."""

    name: str


class Cell(NamedTuple):
    """One position in a table. A merged cell's text is in each position that it covers."""

    text: str
    joins_left: bool = False
    joins_above: bool = False


class Row(NamedTuple):
    cells: list[Cell]
    is_header: bool = False  # because the file says so


class Table(NamedTuple):
    rows: Iterable[Row]
    is_exact: bool = True  # False where only the positions on a page suggest the columns


Block = str | Heading | Place | Table


class Content(NamedTuple):
    blocks: Iterable[Block]
    left_out: Iterable[str] = ()


def plain_row(texts: Iterable[str], is_header: bool = False) -> Row:
    return Row([Cell(" ".join(each.split())) for each in texts], is_header)


def as_text(block: Block) -> str:
    if isinstance(block, Table):
        return " ¶ ".join(" | ".join(cell.text for cell in row.cells) for row in block.rows)
    return block if isinstance(block, str) else block[0]


def picture(description: str | None) -> str:
    return f" [picture: {description}] " if description else " [picture] "


def list_label(marker: str, number: int) -> str:
    """What stands before an item of a list, since other clauses refer to it by that."""
    if marker == "bullet":
        return "-"
    label = str(number)
    if marker.endswith("alpha") and 0 < number <= 26:
        label = chr(ord("a") + number - 1)
    elif marker.endswith("roman") and 0 < number < 40:
        label = "x" * (number // 10) + ["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"][number % 10]
    return f"{label.upper() if marker.startswith('upper') else label}."


def legible(marked: str) -> str:
    """The text on one line, with what is raised or lowered kept apart from a number: 100^(2), 101_(2), but H2O."""

    def spell(match: re.Match[str]) -> str:
        if not match[2].strip():
            return match[2]
        if match[1] == RAISED:
            return f"^({match[2]})"
        return f"_({match[2]})" if marked[: match.start()][-1:].isdigit() else match[2]

    return " ".join(_MARKS.sub("", _SHIFTED.sub(spell, marked)).split())
