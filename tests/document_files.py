"""Small Word, Excel, PowerPoint and PDF files, as bytes, for the search tests and the comparison of converters."""

import io
import zipfile

import openpyxl

_BASE = "http://schemas.openxmlformats.org"
_WORD = "application/vnd.openxmlformats-officedocument.wordprocessingml"
_NAMESPACES = (
    f'xmlns:w="{_BASE}/wordprocessingml/2006/main" xmlns:m="{_BASE}/officeDocument/2006/math" '
    f'xmlns:r="{_BASE}/officeDocument/2006/relationships"'
)
_ROOTS = {"header": "hdr", "footer": "ftr"}
RAISED = '<w:vertAlign w:val="superscript"/>'
SCAN = "600 0 0 800 0 0 cm /Scan Do"


def zipped(parts: dict[str, str | bytes]) -> bytes:
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return data.getvalue()


def relationships(**targets: str) -> str:
    each = '<Relationship Id="{0}" Type="{2}/officeDocument/2006/relationships/{0}" Target="{1}"/>'
    listed = "".join(each.format(name, target, _BASE) for name, target in targets.items())
    return f'<Relationships xmlns="{_BASE}/package/2006/relationships">{listed}</Relationships>'


def run(text: str, style: str = "") -> str:
    return f'<w:r><w:rPr>{style}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(*pieces: str) -> str:
    """A piece is XML, or else the text of a run."""
    return f"<w:p>{''.join(each if each.startswith('<') else run(each) for each in pieces)}</w:p>"


def cell(text: str, style: str = "") -> str:
    return f"<w:tc><w:tcPr>{style}</w:tcPr>{text if text.startswith('<') else paragraph(text)}</w:tc>"


def row(*cells: str, style: str = "") -> str:
    inside = "".join(each if each.startswith(("<w:tc>", "<w:sdt>")) else cell(each) for each in cells)
    return f"<w:tr><w:trPr>{style}</w:trPr>{inside}</w:tr>"


def table(*rows: str) -> str:
    return f"<w:tbl><w:tblGrid>{'<w:gridCol/>' * rows[0].count('<w:tc>')}</w:tblGrid>{''.join(rows)}</w:tbl>"


def control(inside: str) -> str:
    return f"<w:sdt><w:sdtContent>{inside}</w:sdtContent></w:sdt>"


def docx(body: str, **parts: str) -> bytes:
    """A Word file with this body, and with further parts such as `footnotes` or `header`."""
    margins = "".join(f'<w:{name}Reference w:type="default" r:id="{name}"/>' for name in parts if name in _ROOTS)
    kinds = {"document": "document.main"} | {name: name for name in parts}
    contents = parts | {"document": f"<w:body>{body}<w:sectPr>{margins}</w:sectPr></w:body>"}
    files: dict[str, str | bytes] = {
        "[Content_Types].xml": f'<Types xmlns="{_BASE}/package/2006/content-types">'
        '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        + "".join(f'<Override PartName="/word/{a}.xml" ContentType="{_WORD}.{b}+xml"/>' for a, b in kinds.items())
        + "</Types>",
        "_rels/.rels": relationships(officeDocument="word/document.xml"),
        "word/_rels/document.xml.rels": relationships(**{name: f"{name}.xml" for name in parts}),
    }
    for name, xml in contents.items():
        root = _ROOTS.get(name, name)
        files[f"word/{name}.xml"] = f"<w:{root} {_NAMESPACES}>{xml}</w:{root}>"
    return zipped(files)


def xlsx(*rows: list[object], merged: str = "", formats: dict[str, str] | None = None, hidden: str = "") -> bytes:
    """A workbook with these rows. `hidden` is the text of a second sheet, which Excel does not show."""
    book = openpyxl.Workbook()
    sheet = book.worksheets[0]
    for each in rows:
        sheet.append(each)
    for cells in merged.split():
        sheet.merge_cells(cells)
    for address, shown_as in (formats or {}).items():
        sheet[address].number_format = shown_as
    if hidden:
        secret = book.create_sheet("Secret")
        secret["A1"], secret.sheet_state = hidden, "hidden"
    book.save(data := io.BytesIO())
    return data.getvalue()


def pptx(*slides: str, hidden: int = 0) -> bytes:
    """Each slide has a title, made of these runs. `hidden` is the number of one that is not shown."""
    names = f'xmlns:p="{_BASE}/presentationml/2006/main" xmlns:a="{_BASE}/drawingml/2006/main" {_NAMESPACES}'
    numbers = range(1, len(slides) + 1)
    listed = "".join(f'<p:sldId id="{255 + at}" r:id="s{at}"/>' for at in numbers)
    links = "".join(
        f'<Relationship Id="s{at}" Type="{_BASE}/officeDocument/2006/relationships/slide" Target="slides/{at}.xml"/>'
        for at in numbers
    )
    files: dict[str, str | bytes] = {
        "_rels/.rels": relationships(officeDocument="ppt/presentation.xml"),
        "ppt/presentation.xml": f"<p:presentation {names}><p:sldIdLst>{listed}</p:sldIdLst></p:presentation>",
        "ppt/_rels/presentation.xml.rels": relationships().replace("</", f"{links}</"),
    }
    for at, runs in enumerate(slides, start=1):
        files[f"ppt/slides/{at}.xml"] = (
            f'<p:sld {names} show="{int(at != hidden)}"><p:cSld><p:spTree><p:sp><p:nvSpPr><p:nvPr><p:ph type="title"/>'
            f"</p:nvPr></p:nvSpPr><p:txBody><a:p>{runs}</a:p></p:txBody></p:sp></p:spTree></p:cSld></p:sld>"
        )
    return zipped(files)


def line(text: str, x: int = 72, y: int = 720, size: int = 12) -> str:
    return f"BT /F {size} Tf {x} {y} Td ({text}) Tj ET "


def pdf(*pages: str, field: str = "") -> bytes:
    """A page is drawing commands, such as a `line` or `SCAN`. `field` has the entries of a form's field on page 1."""
    kids = " ".join(f"{6 + 2 * at} 0 R" for at in range(len(pages)))
    picture = "/Subtype /Image /Width 1 /Height 1 /ColorSpace /DeviceGray /BitsPerComponent 8 /Length 1"
    objects = [
        f"<< /Type /Catalog /Pages 2 0 R {'/AcroForm << /Fields [5 0 R] >>' * bool(field)} >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
        f"<< {picture} >>\nstream\nx\nendstream",
        f"<< /Type /Annot /Subtype /Widget /F 4 /P 6 0 R /Rect [250 714 500 734] {field} >>" if field else "null",
    ]
    for at, drawn in enumerate(pages):
        resources = "/Font << /F 3 0 R >>" + " /XObject << /Scan 4 0 R >>" * (SCAN in drawn)
        objects += [
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Contents {7 + 2 * at} 0 R "
            f"/Resources << {resources} >> {'/Annots [5 0 R]' * (bool(field) and not at)} >>",
            f"<< /Length {len(drawn)} >>\nstream\n{drawn}\nendstream",
        ]
    text, offsets = "%PDF-1.4\n", ""
    for number, body in enumerate(objects, start=1):
        offsets += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{body}\nendobj\n"
    size = len(objects) + 1
    trailer = f"trailer\n<< /Size {size} /Root 1 0 R >>\nstartxref\n{len(text)}\n%%EOF\n"
    return f"{text}xref\n0 {size}\n0000000000 65535 f \n{offsets}{trailer}".encode("latin-1")
