"""Text, Markdown and CSV files, which need no converter."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator

from charset_normalizer import from_bytes
from charset_normalizer.utils import iana_name

from zteam.actions.search.reading.blocks import Block, Content, Heading, Row, Table, Unread, plain_row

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
_RULE = re.compile(r"\|(?: *+:?-++:? *+\|)++")
_BAR = re.compile(r"(?<!\\)\|")
_DECIMAL_COMMA = re.compile(r"([;\t][^,;\t\n]*\d),(?=\d[^,;\t\n]*(?:[;\t]|$))", re.MULTILINE)


def decoded(data: bytes, *encodings: str) -> str:
    """The text by its byte-order mark, or as UTF-8, or in the first of these encodings that fits. No other is tried."""
    allowed = ["utf_8", "utf_32", "utf_16", *(iana_name(each, strict=False) for each in encodings)]
    readings = from_bytes(data, cp_isolation=allowed, threshold=float("inf"), preemptive_behaviour=False)
    texts = (str(each) for each in sorted(readings, key=lambda each: allowed.index(each.encoding)))
    if (text := next((each for each in texts if "\0" not in each), None)) is None:
        raise Unread(
            f"is not {encodings[-1]} text, or holds NUL bytes. Save it as UTF-8, or give DocumentSearch its encoding, "
            'such as encoding="gb18030" for Chinese or encoding="cp1252" for Western European text.'
        )
    return text.removeprefix("\ufeff")


def read_markdown(data: bytes, encoding: str) -> Content:
    return Content(_markdown_blocks("\n".join(line.rstrip() for line in decoded(data, encoding).splitlines())))


def read_csv(data: bytes, encoding: str) -> Content:
    text = io.StringIO(decoded(data, encoding), newline=None).read()
    rows = csv.reader(io.StringIO(text), delimiter=_separator(text[:20_000]), skipinitialspace=True)
    return Content([Table(map(plain_row, rows))])


def _markdown_blocks(text: str) -> Iterator[Block]:
    start = 0
    for match in _HEADING.finditer(text):
        if heading := match["marked"] or match["underlined"]:
            yield from _prose_and_tables(text[start : match.start()])
            yield Heading(heading)
            start = match.end()
    yield from _prose_and_tables(text[start:])


def _prose_and_tables(text: str) -> Iterator[Block]:
    for at, part in enumerate(_TABLE.split(text)):
        yield Table(_markdown_rows(part.splitlines())) if at % 2 else part.strip()


def _markdown_rows(lines: list[str]) -> Iterator[Row]:
    has_header = bool(_RULE.fullmatch(lines[1]))
    for at, line in enumerate([lines[0], *lines[1 + has_header :]]):
        yield plain_row((each.replace("\\|", "|") for each in _BAR.split(line[1:-1])), has_header and at == 0)


def _separator(start: str) -> str:
    """The one that splits the most rows into the same number of cells."""
    sample = _DECIMAL_COMMA.sub(r"\1.", start)

    def rows_alike(separator: str) -> int:
        widths = Counter(len(row) for row in csv.reader(io.StringIO(sample), delimiter=separator) if len(row) > 1)
        return max(widths.values(), default=0)

    return max("\t;,|", key=rows_alike)
