"""Preparing an Office file for the converter, by writing out as plain text what it would drop or run together."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from copy import deepcopy
from typing import Any

from lxml import etree

from zteam.actions.search.reading.blocks import (
    COMMENTS,
    EMBEDDED,
    HEADER_ROW,
    LEVEL,
    LOWERED,
    PICTURES,
    RAISED,
    SLIDE,
    Unread,
)
from zteam.actions.search.reading.number_formats import with_minus
from zteam.actions.search.reading.symbols import as_drawn, draws_signs, sign

MAX_XML_BYTES = 50_000_000

Element = Any

_PARSER = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
_OFF = ("0", "false", "off")
_ON = ("1", "true")
_SHIFTS = {"superscript": RAISED, "subscript": LOWERED}
_UNREAD_PARTS = {"image": PICTURES, "comments": COMMENTS, "oleObject": EMBEDDED, "aFChunk": EMBEDDED}
_UNREAD_PARTS |= dict.fromkeys(("control", "ctrlProp"), "form controls")
_LEAST_RISE = 2  # half points; less only evens out a line


class Package:
    """The XML parts of an Office file. Nothing else in it is unzipped."""

    def __init__(self, data: bytes) -> None:
        self.left_out: set[str] = set()
        self.sheets: list[str] = []  # the names of those that are shown
        self._parts = _xml_parts(data)
        main = next(iter(self._linked("", "officeDocument").values()), "")
        if main not in self._parts:
            raise Unread("is a zip file, but no Word, Excel or PowerPoint file.")
        prepare = {"document": self._word, "workbook": self._workbook, "presentation": self._slides}
        prepare[etree.QName(self._parts[main]).localname](main)

        with zipfile.ZipFile(prepared := io.BytesIO(), "w") as archive:
            for name, part in self._parts.items():
                archive.writestr(name, etree.tostring(part, encoding="utf-8"))
        self.prepared = prepared.getvalue()

    def _linked(self, name: str, kind: str) -> dict[str, str]:
        """The names of the parts of this kind that a part links to, by the link's id."""
        folder, file = posixpath.split(name)
        return {
            link.get("Id"): posixpath.normpath(posixpath.join("/", folder, link.get("Target"))).lstrip("/")
            for link in self._parts.get(posixpath.join(folder, "_rels", f"{file}.rels"), ())
            if link.get("Type", "").endswith(f"/{kind}")
        }

    def _linked_parts(self, name: str, *kinds: str) -> list[Element]:
        names = (each for kind in kinds for each in self._linked(name, kind).values())
        return [self._parts[each] for each in names if each in self._parts]

    def _note_unread_parts(self, name: str) -> None:
        self.left_out |= {what for kind, what in _UNREAD_PARTS.items() if self._linked(name, kind)}
        if self._linked(name, "package"):
            self.left_out.add(EMBEDDED)

    def _word(self, main: str) -> None:
        self._note_unread_parts(main)
        body = self._parts[main].find("{*}body")
        margins = {"".join(each.itertext()): each for each in self._linked_parts(main, "header", "footer")}
        body[:0] = [block for margin in margins.values() for block in margin]
        styles = {
            _attribute(style, "styleId"): style
            for part in self._linked_parts(main, "styles")
            for style in part.iter("{*}style")
        }
        for part in (body, *self._linked_parts(main, "footnotes", "endnotes")):
            _prepare_word_tables(part)
            for ruby in list(part.iter("{*}ruby")):  # pinyin above a word
                _replace(
                    ruby, _word_text(ruby, "".join(each.text or "" for each in ruby.iterfind("{*}rubyBase//{*}t")))
                )
            for field in list(part.iter("{*}ffData")):
                if answer := _answer(field):
                    next(field.iterancestors("{*}r")).addprevious(_like(field, "r", _word_text(field, f" {answer} ")))
            for paragraph in part.iter("{*}p"):
                self._word_paragraph(paragraph, styles)

    def _word_paragraph(self, paragraph: Element, styles: dict[str, Element]) -> None:
        inherited = list(_looks(paragraph.find("{*}pPr/{*}pStyle"), styles))
        runs = {
            run: [*run.iterfind("{*}rPr"), *_looks(run.find("{*}rPr/{*}rStyle"), styles), *inherited]
            for run in paragraph.iter("{*}r")
            if next(run.iterancestors("{*}p")) is paragraph  # a text box has paragraphs of its own
        }
        heights = {run: _half_points(_setting(looks, "position")) for run, looks in runs.items()}
        level = min((height for run, height in heights.items() if run.findtext("{*}t", "").strip()), key=abs, default=0)
        for run, looks in runs.items():
            fonts = (_attribute(look.find("{*}rFonts"), "ascii") for look in looks)
            _draw(run, next(filter(None, fonts), ""))
            for hyphen in run.findall("{*}noBreakHyphen"):
                _replace(hyphen, _word_text(run, "-"))
            for each in run.findall("{*}sym"):  # the converter leaves these out, so that 5±2 would be 52
                _replace(
                    each, _word_text(run, sign(int(_attribute(each, "char") or "0", 16), _attribute(each, "font")))
                )
            if _setting(looks, "vanish") not in ("", *_OFF) and (texts := run.findall("{*}t")):
                self.left_out.add("hidden text")
                for text in texts:
                    run.remove(text)
            rise = heights[run] - level
            moved = RAISED if rise >= _LEAST_RISE else LOWERED if rise <= -_LEAST_RISE else None
            _shift(run, _SHIFTS.get(_setting(looks, "vertAlign"), moved))

    def _workbook(self, main: str) -> None:
        book, names = self._parts[main], self._linked(main, "worksheet")
        # Some programs store 0 for every formula, and leave the sums to Excel.
        is_stale = _attribute(book.find("{*}calcPr"), "fullCalcOnLoad") in _ON
        texts = self._linked_parts(main, "sharedStrings")
        for listed in book.iterfind("{*}sheets/{*}sheet"):
            if listed.get("state", "visible") != "visible":
                self.left_out.add("hidden sheets")
            elif name := names.get(_link_id(listed)):
                self.sheets.append(listed.get("name"))
                self._sheet(name, is_stale)
                texts.append(self._parts[name])
        for run in (each for part in texts for each in part.iter("{*}r")):
            _draw(run, _attribute(run.find("{*}rPr/{*}rFont"), "val"))
            _shift(run, _SHIFTS.get(_attribute(run.find("{*}rPr/{*}vertAlign"), "val")))
            if _is_struck(run.find("{*}rPr")):
                _strike(run)
        for styles in self._linked_parts(main, "styles"):
            for each in styles.iterfind("{*}numFmts/{*}numFmt"):
                each.set("formatCode", with_minus(each.get("formatCode", "")))
            if any(map(_is_struck, styles.iterfind("{*}dxfs/{*}dxf/{*}font"))):
                self.left_out.add("rules that strike cells out")
            self._cell_fonts(styles, texts)

    def _cell_fonts(self, styles: Element, parts: list[Element]) -> None:
        """Writes out what the font of a whole cell does to its meaning: it may strike it out, or draw signs."""
        fonts = {str(at): font for at, font in enumerate(styles.iterfind("{*}fonts/{*}font"))}
        looks = {
            str(at): (_is_struck(font), _attribute(font.find("{*}name"), "val"))
            for at, look in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
            if (font := fonts.get(look.get("fontId"))) is not None
        }
        looks = {at: (is_struck, name) for at, (is_struck, name) in looks.items() if is_struck or draws_signs(name)}
        shared = [each for part in parts for each in part.iterfind("{*}si")]
        for cell in [each for part in parts for each in part.iter("{*}c") if each.get("s", "0") in looks]:
            (is_struck, name), value = looks[cell.get("s", "0")], cell.findtext("{*}v")
            if value and cell.get("t") == "s":
                _set_text(cell, *deepcopy(shared[int(value)]))
            elif value and cell.get("t") == "str":
                _set_text(cell, _like(cell, "t", text=value))
            elif value and is_struck:  # only the converter could format it, and the stored value may be a date's serial
                self.left_out.add("struck-out numbers")
                _set_text(cell, _like(cell, "t", text="[struck out]"))
                continue
            for run in (*cell.iterfind("{*}is"), *cell.iterfind("{*}is/{*}r")):
                if run.find("{*}rPr") is None:
                    _draw(run, name)
                    if is_struck:
                        _strike(run)

    def _sheet(self, name: str, is_stale: bool) -> None:
        sheet = self._part(name)
        self._note_unread_parts(name)
        if self._linked(name, "drawing"):
            self.left_out.add("pictures, charts or text boxes")
        if any(each.get("hidden") in _ON for each in sheet.iter("{*}row", "{*}col")):
            self.left_out.add("hidden rows or columns")
        for formula in list(sheet.iterfind("{*}sheetData/{*}row/{*}c/{*}f")):
            cell = formula.getparent()
            value = cell.findtext("{*}v")
            if (not value and cell.get("t") != "str") or (is_stale and value == "0"):
                self.left_out.add("formulas that were never calculated")
                _set_text(cell, _like(cell, "t", text="[formula, not calculated]"))

    def _slides(self, main: str) -> None:
        names = self._linked(main, "slide")
        for number, listed in enumerate(self._parts[main].findall("{*}sldIdLst/{*}sldId"), start=1):
            slide = self._part(name := names[_link_id(listed)])
            if slide.get("show") in _OFF:
                self.left_out.add("hidden slides")
                listed.getparent().remove(listed)
                continue
            self._note_unread_parts(name)
            for part in (slide, *self._linked_parts(name, "notesSlide")):
                for run in part.iter("{*}r"):
                    _draw(run, _attribute(run.find("{*}rPr/{*}latin"), "typeface"))
                    _draw(run, _attribute(run.find("{*}rPr/{*}sym"), "typeface"), only_private=True)
                    height = _attribute(run.find("{*}rPr"), "baseline").strip("0%")
                    _shift(run, (LOWERED if height.startswith("-") else RAISED) if height else None)
            _announce(slide, f"{SLIDE}slide {number}")

    def _part(self, name: str) -> Element:
        if name not in self._parts:
            raise Unread(f"is damaged: its part {name} is missing.")
        return self._parts[name]


def _xml_parts(data: bytes) -> dict[str, Element]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        wanted = [each for each in archive.infolist() if each.filename.lower().endswith((".xml", ".rels"))]
        if sum(each.file_size for each in wanted) > MAX_XML_BYTES:
            raise Unread(f"is larger than {MAX_XML_BYTES / 1e6:g} MB once unzipped, without its pictures.")
        # Reading only the stated size bounds a part that lies about it.
        contents = ((each.filename, archive.open(each).read(each.file_size)) for each in wanted)
        return {name: etree.fromstring(content, _PARSER) for name, content in contents if content}


def _prepare_word_tables(part: Element) -> None:
    for row in list(part.iter("{*}tr")):
        while etree.QName(wrapper := row.getparent()).localname in ("sdtContent", "sdt", "customXml"):
            _replace(wrapper, *wrapper)
        if row.find("{*}trPr/{*}del") is not None:  # a tracked deletion
            row.getparent().remove(row)
        elif (mark := row.find("{*}trPr/{*}tblHeader")) is not None and _attribute(mark, "val") not in _OFF:
            for paragraph in row.iterfind(".//{*}p"):
                paragraph.append(_like(row, "r", _word_text(row, HEADER_ROW)))


def _looks(reference: Element, styles: dict[str, Element]) -> Iterator[Element]:
    """The text settings of a Word style, and then those of each style that it is based on."""
    seen = set()
    while reference is not None and (name := _attribute(reference, "val")) in styles and name not in seen:
        seen.add(name)
        yield from styles[name].iterfind("{*}rPr")
        reference = styles[name].find("{*}basedOn")


def _setting(looks: list[Element], name: str) -> str:
    return next((_attribute(each, "val") or "on" for look in looks for each in look.iterfind(f"{{*}}{name}")), "")


def _half_points(length: str) -> float:
    number = re.fullmatch(r"(-?\d+(?:\.\d+)?)(pt)?", length)
    return float(number[1]) * (2 if number[2] else 1) if number else 0


def _answer(field: Element) -> str:
    """The state of a checkbox or a dropdown in an older Word form, which the document's text does not hold."""
    if boxes := field.findall("{*}checkBox"):
        return "☐" if (_setting(boxes, "checked") or _setting(boxes, "default")) in ("", *_OFF) else "☑"
    lists = field.findall("{*}ddList")
    entries = {str(at): _attribute(each, "val") for at, each in enumerate(field.iterfind("{*}ddList/{*}listEntry"))}
    return entries.get(_setting(lists, "result") or _setting(lists, "default") or "0", "")


def _is_struck(font: Element) -> bool:
    return font is not None and _setting([font], "strike") not in ("", *_OFF)


def _set_text(cell: Element, *pieces: Element) -> None:
    cell[:] = [_like(cell, "is", *pieces)]
    cell.set("t", "inlineStr")


def _announce(slide: Element, text: str) -> None:
    """Gives a slide a first shape with this text, and makes its title plain text beneath that."""
    for title in slide.findall(".//{*}ph"):
        if title.get("type") in ("title", "ctrTitle"):
            title.getparent().remove(title)
    drawing = etree.Element(etree.QName(etree.QName(slide).namespace.replace("presentationml", "drawingml"), "p"))
    drawing.append(_like(drawing, "r", _like(drawing, "t", text=text)))
    slide.find("{*}cSld/{*}spTree").insert(0, _like(slide, "sp", _like(slide, "txBody", drawing)))


def _draw(run: Element, font: str, only_private: bool = False) -> None:
    for text in run.iterfind("{*}t") if draws_signs(font) else ():
        text.text = "".join(
            each if only_private and each < "\uf000" else as_drawn(each, font) for each in text.text or ""
        )


def _strike(run: Element) -> None:
    for text in run.iterfind("{*}t"):
        text.text = text.text and f"~~{text.text}~~"


def _shift(run: Element, mark: str | None) -> None:
    for text in run.iterfind("{*}t") if mark else ():
        text.text = f"{mark}{text.text or ''}{LEVEL}"


def _attribute(element: Element, name: str) -> str:
    """Its value in any namespace, since Office has two sets of them."""
    pairs = () if element is None else element.items()
    return next((value for key, value in pairs if key.rpartition("}")[2] == name), "")


def _link_id(element: Element) -> str:
    return next((value for key, value in element.items() if key.endswith("}id")), "")


def _like(relative: Element, name: str, *children: Element, text: str | None = None) -> Element:
    """A new element in the same namespace."""
    element = etree.Element(etree.QName(etree.QName(relative).namespace, name))
    element.text, element[:] = text, children
    return element


def _word_text(relative: Element, text: str) -> Element:
    element = _like(relative, "t", text=text)
    element.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
    return element


def _replace(old: Element, *new: Element) -> None:
    for each in new:
        old.addprevious(each)
    old.getparent().remove(old)
