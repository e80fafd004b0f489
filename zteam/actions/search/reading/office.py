"""Word, Excel and PowerPoint files, through the converter anydoc."""

from collections.abc import Iterable, Iterator

import anydoc

from zteam.actions.search.reading.blocks import (
    HEADER_ROW,
    PICTURES,
    SLIDE,
    Block,
    Cell,
    Content,
    Heading,
    Place,
    Row,
    Table,
    Unread,
    as_text,
    legible,
    list_label,
    picture,
)
from zteam.actions.search.reading.package import Package

_OLD_OR_LOCKED = b"\xd0\xcf\x11\xe0"  # the container of Office 97, which also wraps any file with a password


def read_office(data: bytes, encoding: str) -> Content:
    if data.startswith(_OLD_OR_LOCKED):
        raise Unread("has a password or is in an old format. Save a copy in today's format, with no password.")
    package = Package(data)
    try:
        document = anydoc.to_document(package.prepared)
    except anydoc.ResourceLimitError as error:
        raise Unread(f"is too large to convert ({error}).") from None
    walk = _Walk(document)
    blocks = list(walk.blocks(document.blocks))
    if package.sheets:  # the converter makes a heading of each sheet's name, unless there is only one
        blocks.insert(0, Heading(package.sheets[0]))
        blocks = [Place(f"sheet {each.text}") if isinstance(each, Heading) else each for each in blocks]
    return Content(blocks, sorted(package.left_out | walk.left_out))


class _Walk:
    """Turns the converter's blocks into ours."""

    def __init__(self, document: anydoc.Document) -> None:
        self.left_out: set[str] = set()
        self._notes = {note.id: note.blocks for note in document.notes}

    def blocks(self, blocks: Iterable[anydoc.Block]) -> Iterator[Block]:
        for block in blocks:
            if block.table:
                yield from self._table(block.table)
            elif block.list:
                yield from self._list(block.list)
            elif block.blocks:
                yield from self.blocks(block.blocks)
            elif (text := block.text or self._inline(block.content or [])).startswith(SLIDE):
                yield Place(legible(text))
            else:
                yield Heading(legible(text)) if block.kind == "heading" else legible(text)

    def _list(self, listed: anydoc.List) -> Iterator[Block]:
        for number, item in enumerate(listed.items, start=listed.start):
            label = item.marker_label or list_label(listed.marker, number)
            for at, block in enumerate(self.blocks(item.blocks)):
                yield f"{label} {block}" if at == 0 and isinstance(block, str) else block

    def _table(self, table: anydoc.Table) -> Iterator[Block]:
        grid = table.grid
        contents = [slot.cell.blocks for slots in grid for slot in slots if slot.cell]
        if any(block.table for blocks in contents for block in blocks):  # the outer table only lays out the page
            yield from self.blocks(block for blocks in contents for block in blocks)
            return
        rows: list[Row] = []
        for y, slots in enumerate(grid):
            rows.append(Row(cells := [], any(map(self._is_marked, slots))))
            for x, slot in enumerate(slots):
                if slot.origin_row is None or slot.origin_col is None:
                    cells.append(Cell(self._text(slot.cell.blocks) if slot.cell else ""))
                else:
                    origin = rows[slot.origin_row].cells[slot.origin_col]
                    cells.append(Cell(origin.text, slot.origin_col < x, slot.origin_row < y))
        yield Table(rows)

    def _is_marked(self, slot: anydoc.CellSlot) -> bool:
        blocks = slot.cell.blocks if slot.cell else []
        return any(HEADER_ROW in (each.text or "") for block in blocks for each in block.content or [])

    def _text(self, blocks: Iterable[anydoc.Block]) -> str:
        return " ".join(filter(None, map(as_text, self.blocks(blocks))))

    def _inline(self, inlines: Iterable[anydoc.Inline]) -> str:
        return "".join(map(self._piece, inlines)).replace("~~~~", "")

    def _piece(self, inline: anydoc.Inline) -> str:
        match inline.kind:
            case "text":
                return f"~~{inline.text}~~" if inline.style and inline.style.strike else inline.text or ""
            case "math":
                return f" ${inline.text}$ "
            case "link":
                return self._inline(inline.content or [])
            case "note_ref":  # in place, so that the exception is found with its rule
                note = self._text(self._notes.pop(inline.note_id or "", []))
                return f" [note: {note}] " if note else " [note] "
            case "image":
                self.left_out.add(PICTURES)
                return picture(inline.alt)
            case "checkbox":
                return "☑" if inline.checked else "☐"
            case "line_break":
                return " "
        return ""
