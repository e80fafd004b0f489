"""Showing a table's rows in passages, so that each value can be told from its column.

A small model miscounts columns, so a value gets its column's name where that is known: "Item: Kettle; Price: 35".
Any other table is shown as it stands, with its top rows repeated in each passage: "Tenant | Ann ¶ Rent | 900".
"""

import re
from collections.abc import Iterable, Iterator
from itertools import takewhile

from zteam.actions.search.base import SNIPPET_BYTES, shorten
from zteam.actions.search.pieces import pieces
from zteam.actions.search.reading.blocks import Cell, Row, Table

_NEXT_ROW = " ¶ "
_EMPTY = Cell("")
_FIGURE = re.compile(r"\W*\d[\d\W]*+[^\W\d]{0,3}\W*")  # a number, date or time, with any sign or short unit
# By its shape, "Kettle | sold out | n/a" above figures is as much a header as "Item | Stock | Price". Only words tell.
_QUANTITY = re.compile(
    r"(?:(?:unit|total|net|gross)[ _])?"
    r"(?:(?:age|amount|balance|budget|cost|count|date|fee|id|price|qty|quantity|rate|revenue|salary|score|stock|total"
    r"|unit|weight|year)s?|单价|价格|金额|数量|库存|收入|成本|预算|工资|年龄|成绩|分数|日期|序号|编号|合计)"
    r"(?: ?[(（].*[)）])?",
    re.IGNORECASE,
)
_SHARED = " [shared by several rows]"
_TOP_ROWS = 5  # a header is looked for among these
_LONGER_THAN_A_FORM = 20  # rows
_ROW_NAME_BYTES = 50
_MOST_ROWS_HELD = 1000


def table_passages(table: Table) -> Iterator[str]:
    top: list[Row] = []  # the rows that stand above the part before
    is_named = False
    for part, is_cut in _parts(table.rows):
        # After an empty row, figures may go on under the earlier header. That is shown, but names nothing.
        may_go_on = bool(top) and not is_cut and _width(part) <= _width(top) and _has_figure(part[0])
        may_go_on = may_go_on and not part[0].is_header
        above = top if is_cut else [*top, Row([])] if may_go_on else []
        rows = _without_empty_columns(above + part)
        if _width(rows) == 1:
            yield from pieces("\n\n".join(cell.text for row in part for cell in row.cells if _is_own(cell)))
            continue
        start, end = _top_rows(rows)
        may_be_named = table.is_exact and not may_go_on and (is_named or not is_cut)
        if is_named := may_be_named and _is_header(rows[start:end], rows[end:]):
            yield from _named([] if is_cut else rows[:start], _names(rows[start:end]), _shared_marked(rows[end:]))
        else:
            yield from _as_it_stands(_shared_marked(rows), len(above) + 1 if may_go_on else end)
        top = top if above else part[:end]


def _parts(rows: Iterable[Row]) -> Iterator[tuple[list[Row], bool]]:
    """Runs of rows, each with whether it was cut from the one before only to bound the memory that it takes.

    Another header starts another table. So may an empty row, where the file marks no header.
    """
    part: list[Row] = []
    is_cut = False
    for row in rows:
        is_empty = not any(cell.text for cell in row.cells)
        is_header = row.is_header and len(_own_texts(row)) > 1  # one cell across the table heads only a group
        has_ended = bool(part) and (not part[0].is_header if is_empty else is_header and not part[-1].is_header)
        if has_ended or len(part) == _MOST_ROWS_HELD:
            yield part, is_cut
            part, is_cut = [], not has_ended
        if not is_empty:
            part.append(row if is_header or not part or not row.is_header else Row(row.cells, part[-1].is_header))
    if part:
        yield part, is_cut


def _without_empty_columns(rows: list[Row]) -> list[Row]:
    used = sorted({at for row in rows for at, cell in enumerate(row.cells) if cell.text and not cell.joins_left})
    if used == list(range(len(used))) and all(len(row.cells) == len(used) for row in rows):
        return rows
    return [Row([_cell(row, at) for at in used], row.is_header) for row in rows]


def _shared_marked(rows: list[Row]) -> list[Row]:
    """Marks each number that is merged over rows, which would otherwise be counted once for each of them."""

    def marked(cell: Cell, below: Cell) -> Cell:
        is_shared = (cell.joins_above or below.joins_above) and any(map(str.isdigit, cell.text))
        return cell._replace(text=cell.text + _SHARED) if is_shared else cell

    return [
        Row([marked(cell, _cell(below, at)) for at, cell in enumerate(row.cells)], row.is_header)
        for row, below in zip(rows, [*rows[1:], Row([])], strict=False)
    ]


def _top_rows(rows: list[Row]) -> tuple[int, int]:
    """Where the header starts and ends, if the table has one. Any rows before it are titles."""
    start = next((at for at, row in enumerate(rows[:_TOP_ROWS]) if len(_own_texts(row)) > 1 and row.is_header), None)
    if start is not None:
        return start, next((at for at in range(start, len(rows)) if not rows[at].is_header), len(rows))
    full = [at for at, row in enumerate(rows[:_TOP_ROWS]) if len(_own_texts(row)) > 1 and _is_full(row)]
    start = full[0] if full else 0
    end = start + 1
    while end < min(len(rows), _TOP_ROWS) and any(cell.joins_left for cell in rows[end - 1].cells):
        end += 1  # the row beneath a merged cell divides it
    return start, end


def _is_header(top: list[Row], body: list[Row]) -> bool:
    """Whether the file marks these rows as the header, or they name a quantity above a column of figures."""
    if not body or top[0].is_header:
        return bool(body)
    names = _names(top)
    if _has_figure(top[-1]) or not _is_full(top[-1]) or len(set(names)) < len(names):
        return False
    if any(cell.joins_above for cell in body[0].cells):
        return False
    records = [row for row in body if len(_own_texts(row)) > 1]
    # A form has values in every second column, as in "Tenant | Ann ¶ Rent | 900", so figures there prove nothing.
    step = 1 if len(records) >= _LONGER_THAN_A_FORM else 2
    quantities = (at for at in range(0, len(names), step) if _QUANTITY.fullmatch(top[-1].cells[at].text))
    columns = ([row.cells[at].text for row in records] for at in quantities)
    values = ([text for text in column if any(map(str.isalnum, text))] for column in columns)
    return any(column and all(map(_FIGURE.fullmatch, column)) for column in values)


def _names(header: list[Row]) -> list[str]:
    columns = zip(*(row.cells for row in header), strict=True)
    return [" ".join(cell.text for cell in column if cell.text and not cell.joins_above) for column in columns]


def _named(titles: list[Row], names: list[str], body: list[Row]) -> Iterator[str]:
    lines = [[" | ".join(_own_texts(row))] for row in titles] + [_named_values(names, row) for row in body]
    fitted: list[str] = []
    for values in lines:
        if _fits(line := "; ".join(values)):
            fitted.append(line)
        else:  # each part of a wide row starts with its first value
            parts = pieces("\n\n".join(values), SNIPPET_BYTES - _ROW_NAME_BYTES - 10)
            fitted += (
                shorten(values[0], _ROW_NAME_BYTES) + _NEXT_ROW + "; ".join(each.strip().split("\n\n"))
                for each in parts
            )
    return _packed(fitted)


def _named_values(names: list[str], row: Row) -> list[str]:
    has_stray_value = any(cell.text and not name for name, cell in zip(names[1:], row.cells[1:], strict=True))
    if has_stray_value or len(_own_texts(row)) == 1:  # its values may have slipped, or it is a remark
        return [_line(row.cells)]
    values: list[tuple[list[str], str]] = []
    for name, cell in zip(names, row.cells, strict=True):
        if cell.joins_left and values:
            values[-1][0].append(name)
        else:
            values.append(([name], cell.text))
    labelled = ((" / ".join(dict.fromkeys(filter(None, spanned))), text) for spanned, text in values if text)
    return [f"{name}: {text}" if name else text for name, text in labelled]


def _as_it_stands(rows: list[Row], repeated: int) -> Iterator[str]:
    """A table that is too wide for a passage is shown a few columns at a time, each time with its first."""
    if _fits(whole := _NEXT_ROW.join(_line(row.cells) for row in rows)):
        yield whole
        return
    titles = list(takewhile(lambda row: len(_own_texts(row)) < 2, rows[: repeated - 1]))
    yield from pieces("\n\n".join(text for row in titles for text in _own_texts(row)))
    top, body = rows[len(titles) : repeated], rows[repeated:]
    for columns in _column_groups(top):
        lead = _NEXT_ROW.join(_line([row.cells[at] for at in columns]) for row in top)
        lines = [_line([row.cells[at] for at in columns]) for row in body]
        if lines and _fits(lead, SNIPPET_BYTES // 2):
            yield from _packed(lines, lead + _NEXT_ROW)
        else:
            yield from _packed([lead, *lines])


def _column_groups(top: list[Row]) -> Iterator[list[int]]:
    def fits(columns: list[int]) -> bool:
        return sum(widths[at] for at in columns) <= SNIPPET_BYTES // 2 - 10

    widths = [sum(len(row.cells[at].text.encode()) + 3 for row in top) for at in range(_width(top))]
    group = [0]
    for at in range(1, len(widths)):
        # It may be a form, so a label stays beside the value on its right.
        if len(group) > 2 and at % 2 == 0 and not fits([*group, *range(at, min(at + 2, len(widths)))]):
            yield group
            group = [0]
        group.append(at)
    yield group


def _packed(lines: Iterable[str], lead: str = "") -> Iterator[str]:
    room, text = SNIPPET_BYTES - len(lead.encode()), ""
    for line in lines:
        if text and not _fits(text + _NEXT_ROW + line, room):
            yield lead + text
            text = ""
        if _fits(line, room):
            text = text + _NEXT_ROW + line if text else line
        else:  # without the top rows, since a part of a row would stand under the wrong ones
            first, *rest = pieces(line, SNIPPET_BYTES - _ROW_NAME_BYTES - 10)
            yield first
            yield from (f"{shorten(line.partition(' | ')[0], _ROW_NAME_BYTES)} … {each}" for each in rest)
    if text:
        yield lead + text


def _line(cells: list[Cell]) -> str:
    texts = ["" if cell.joins_left else cell.text.replace("|", "\\|") for cell in cells]
    while texts and not texts[-1]:
        texts.pop()
    return " | ".join(texts)


def _fits(text: str, room: int = SNIPPET_BYTES) -> bool:
    return len(text.encode()) <= room


def _cell(row: Row, at: int) -> Cell:
    return row.cells[at] if at < len(row.cells) else _EMPTY


def _width(rows: list[Row]) -> int:
    return max(len(row.cells) for row in rows)


def _is_own(cell: Cell) -> bool:
    return not (cell.joins_left or cell.joins_above)


def _own_texts(row: Row) -> list[str]:
    return [cell.text for cell in row.cells if cell.text and not cell.joins_left]


def _is_full(row: Row) -> bool:
    return all(cell.text for cell in row.cells[1:])  # the corner above a column of names is often empty


def _has_figure(row: Row) -> bool:
    return any(_FIGURE.fullmatch(cell.text) for cell in row.cells)
