"""The text that each kind of file gives, and what is named as left out."""

import io
import zipfile
from pathlib import Path

import openpyxl
import pypdf
import pytest
from document_files import RAISED, SCAN, cell, control, docx, line, paragraph, pdf, pptx, row, run, table, xlsx, zipped
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font

from zteam.actions.search.reading.blocks import Unread
from zteam.actions.search.reading.files import read_file

QUARTER = "<m:f><m:num><m:r><m:t>1</m:t></m:r></m:num><m:den><m:r><m:t>4</m:t></m:r></m:den></m:f>"
HEADER = "<w:tblHeader/>"
RATES = "Region: North; City: Oslo; Rate: 120 ¶ Region: North; City: Bergen; Rate: 95"
SYMBOL = '<w:rFonts w:ascii="Symbol" w:hAnsi="Symbol"/>'
GRADES = '<w:listEntry w:val="Junior"/><w:listEntry w:val="Senior"/>'
LEASE = [["Tenant", "Ann"], ["Landlord", "Bob"], ["Rent", "900"]]


def read(kind, content):
    (path := Path(f"file.{kind}")).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_file(path, path.name, "utf-8")


def texts(kind, content):
    return [" ".join(each.snippet.split()) for each in read(kind, content).passages]


def as_file(kind, rows):
    """The same table in each kind of file, with no row marked as its header."""
    if kind == "xlsx":
        return xlsx(*rows)
    if kind == "docx":
        width = max(map(len, rows))
        return docx(table(*(row(*each, *[""] * (width - len(each))) for each in rows)))
    if kind == "html":
        return "<table>" + "".join("<tr>" + "".join(f"<td>{text}" for text in each) for each in rows)
    return "\r\n".join(map(",".join, rows))


def edited(data, part, old, new):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    assert old in parts[part]
    return zipped(parts | {part: parts[part].replace(old, new)})


def form_field(data):
    begin = f'<w:r><w:fldChar w:fldCharType="begin"><w:ffData>{data}</w:ffData></w:fldChar></w:r>'
    return f'{begin}<w:r><w:fldChar w:fldCharType="end"/></w:r>'


def locked(data, password):
    writer = pypdf.PdfWriter(clone_from=io.BytesIO(data))
    writer.encrypt(password, "owner", algorithm="AES-128")
    writer.write(written := io.BytesIO())
    return written.getvalue()


@pytest.mark.parametrize(
    ("pieces", "expected"),
    [
        (["3", "<w:r><w:noBreakHyphen/></w:r>", "5 days"], "3-5 days"),
        (["10", run("1", RAISED), run("2", RAISED), "5"], "10^(12)5"),
        (["CO", run("2", '<w:vertAlign w:val="subscript"/>')], "CO2"),
        (["101", run("2", '<w:vertAlign w:val="subscript"/>')], "101_(2)"),
        (["100", run("2", '<w:rStyle w:val="Mark"/>')], "100^(2)"),
        (["5", '<w:r><w:sym w:font="Symbol" w:char="F0B1"/></w:r>', "2"], "5±2"),
        (["5", '<w:r><w:sym w:font="Webdings" w:char="F021"/></w:r>', "2"], "5[symbol]2"),
        (["50 ", run("m", SYMBOL), "g ", run("\uf0b1 2", SYMBOL)], "50 μg ± 2"),
        (["10", run("6", '<w:position w:val="8"/>')], "10^(6)"),
        ([run("All raised", '<w:position w:val="8"/>')], "All raised"),
        (["100", run("2", '<w:rStyle w:val="Derived"/>')], "100^(2)"),
        (["Vegan", form_field('<w:checkBox><w:default w:val="0"/><w:checked/></w:checkBox>')], "Vegan ☑"),
        (["Vegan", form_field('<w:checkBox><w:default w:val="1"/><w:checked w:val="0"/></w:checkBox>')], "Vegan ☐"),
        (["Grade", form_field(f'<w:ddList><w:result w:val="1"/>{GRADES}</w:ddList>')], "Grade Senior"),
        (["Pay", f"<m:oMath>{QUARTER}</m:oMath>", "now"], r"Pay $\frac{1}{4}$ now"),
        ([run("80", "<w:strike/>"), "60"], "~~80~~60"),
        (["<w:del><w:r><w:delText>30</w:delText></w:r></w:del>", f"<w:ins>{run('90')}</w:ins>"], "90"),
        ([f"<w:r><w:ruby><w:rt>{run('yuè')}</w:rt><w:rubyBase>{run('玥')}</w:rubyBase></w:ruby></w:r>"], "玥"),
        (["Free", '<w:r><w:footnoteReference w:id="2"/></w:r>'], "Free [note: Not if engraved.]"),
    ],
)
def test_word_text(pieces, expected):
    parts = {
        "styles": f'<w:style w:type="character" w:styleId="Mark"><w:rPr>{RAISED}</w:rPr></w:style>'
        '<w:style w:type="character" w:styleId="Derived"><w:basedOn w:val="Mark"/></w:style>',
        "footnotes": f'<w:footnote w:id="2">{paragraph("Not if engraved.")}</w:footnote>',
    }
    assert texts("docx", docx(paragraph(*pieces), **parts)) == [expected]


def test_word_margins_nested_tables_and_numbered_clauses():
    level = '<w:lvl w:ilvl="0"><w:start w:val="4"/><w:numFmt w:val="lowerRoman"/><w:lvlText w:val="%1."/></w:lvl>'
    numbering = f'<w:abstractNum w:abstractNumId="0">{level}</w:abstractNum>'
    numbering += '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
    clause = paragraph('<w:pPr><w:numPr><w:ilvl w:val="0"/><w:numId w:val="1"/></w:numPr></w:pPr>', "Notice")
    body = clause + table(row(cell(table(row("zebra", "7")))))
    assert texts("docx", docx(body, header=paragraph("Draft"), numbering=numbering)) == [
        "Draft iv. Notice",
        "zebra | 7",
    ]


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("$25<sup>1</sup> H<sub>2</sub>O <del>80</del>60", "$25^(1) H2O ~~80~~60"),
        ('25<span style="vertical-align: super">1</span>', "25^(1)"),
        ("<div>1</div><div>2</div><dl><dt>3<dd>4</dl>5<br>6<b>7</b>", "1 2 3 4 5 67"),
        ("<math><mfrac><mn>1</mn><mn>4</mn></mfrac></math>", "(1)/(4)"),
        ("<math><msubsup><mi>x</mi><mn>1</mn><mn>2</mn></msubsup><msqrt><mn>2</mn></msqrt></math>", "x_(1)^(2) √(2)"),
        ('<div style="display:flex"><b>Bowls</b><b>4</b>20</div>', "Bowls 4 20"),
        ("<style>b{margin-right:2em}</style>Mugs: <b>2</b>15", "Mugs: 2 15"),
        ("<span>Qty</span><span>2</span><span>15</span>", "Qty 2 15"),
        ('<style>*{margin:0}</style><span lang="en">20</span>24 <span>T</span>ea <span>1</span>.5', "2024 Tea 1.5"),
        ("<style>.old{text-decoration:line-through}</style><p class=old>80</p>60", "~~80~~ 60"),
        (
            "<style>p.a{display:block}.a{display:none}@media print{p.a{display:none}}</style><p class=a>A",
            "A",
        ),
        ("<style>p::after, p:before, p:hover, ?? { display: none }</style><p>A", "A"),
        ('50 <font face="Symbol">m</font>g', "50 μg"),
        ("<ol start=7><li>A<li value=12><p>B<ol type=a><li>C</ol><li>D</ol>", "7. A 12. B a. C 13. D"),
        ('<ol reversed><li>A<li>B</ol><ol style="list-style:none"><li>C</ol>', "2. A 1. B C"),
        ("<select><option>A<option selected>B</select><select><option>C<option>D</select>", "B C"),
        ("<select multiple><option selected>A<option>B<option selected>C</select><datalist><option>D", "A, C"),
        ("<table><tr><th>Field<th>Tea<tr><th>Shelf<td>12</table>", "Field | Tea ¶ Shelf | 12"),
        ("<table><tr><th scope=col>Item<th scope=col>Shelf<tr><th>Tea<td>12</table>", "Item: Tea; Shelf: 12"),
        ("<style>p{}</style><!-- no --><script>no</script>holi&shy;day", "holiday"),
        ('Name<input value="Ann"><input type="hidden" value="no"><input type="checkbox" checked>', "Name Ann ☑"),
        ('<meta charset="gb2312">王玥'.encode("gbk"), "王玥"),
        ("<table><tr><th>Sizes<th>Price<tr><td>S|M<td>14</table>", "Sizes: S|M; Price: 14"),
        ("<table><tr><th>Colour<td>Green<tr><th>Litres<td>2</table>", "Colour | Green ¶ Litres | 2"),
        ("<table><tr><td><table><tr><th>A<th>B<tr><td>x<td>y</table></table>", "A: x; B: y"),
        ("<table><tr><th>Item<th>May<th>June<tr><td>Tea<td colspan=2>5</table>", "Item: Tea; May / June: 5"),
    ],
)
def test_web_page_text(page, expected):
    assert texts("html", page) == [expected]


def test_cells_are_read_as_excel_shows_them():
    raised = CellRichText("100", TextBlock(InlineFont(vertAlign="superscript"), "2"))
    book = xlsx([0.125, 2134, 1234.5, raised], formats={"A1": "0.0%", "B1": "00000", "C1": '"¥"#,##0.00'})
    assert texts("xlsx", book) == ["12.5% | 02134 | ¥1,234.50 | 100^(2)"]


@pytest.mark.parametrize(
    ("code", "shown"),
    [
        ("#,##0;[Red]#,##0", "-1,500"),
        ("0_-;[Red][$€-407]0_-;", "-€1500"),
        ("[Red][<0]0;0", "-1500"),
        ("#,##0;(#,##0)", "(1,500)"),
        ("0;[Red]-0", "-1500"),
        ('0";"', "-1500;"),
    ],
)
def test_a_negative_number_never_reads_as_positive(code, shown):
    assert texts("xlsx", xlsx([-1500], formats={"A1": code})) == [shown]


def test_a_cells_font_may_strike_it_out_or_draw_signs():
    book = openpyxl.Workbook()
    sheet = book.worksheets[0]
    sheet.append(["Sofa", 500, "Sofa", CellRichText(TextBlock(InlineFont(strike=True), "80"), "60"), "m"])
    sheet["A1"].font = sheet["B1"].font = Font(strike=True)
    sheet["E1"].font = Font(name="Symbol")
    book.save(data := io.BytesIO())
    assert texts("xlsx", data.getvalue()) == ["~~Sofa~~ | [struck out] | Sofa | ~~80~~60 | μ"]
    assert read("xlsx", data.getvalue()).left_out == ["struck-out numbers"]


def test_a_number_merged_over_rows_says_so():
    book = xlsx(["Team", "Site", "Budget"], ["Sales", "North", 5000], ["Repairs", "South", None], merged="C2:C3")
    assert texts("xlsx", book)[0].count("Budget: 5000 [shared by several rows]") == 2


def test_a_formula_that_does_not_fit_on_a_line_is_named():
    page = "Take <math><mtable><mtr><mtd><mn>1</mn></mtd></mtr></mtable></math>"
    assert texts("html", page) == ["Take [formula]"] and read("html", page).left_out == ["formulas"]


@pytest.mark.parametrize(
    ("drawn", "field", "expected"),
    [
        (line("Claimed") + line("Paid", y=700), "/FT /Tx /V (900)", "Claimed [a: 900] Paid"),
        (line("Claimed", 250, 740) + line("Paid", 250, 690), "/FT /Tx /V (900)", "Claimed [a: 900] Paid"),
        (line("Claimed ____ Paid", 200), "/FT /Tx /V (900)", "Claimed ____ [a: 900] Paid"),
        (line("Urgent") + line("Paid", y=700), "/FT /Btn /V /Off /AS /Off", "Urgent [a: ☐] Paid"),
        (line("Urgent") + line("Paid", y=700), "/FT /Btn /V /Yes /AS /Yes", "Urgent [a: ☑] Paid"),
    ],
    ids=["beside", "under", "inside a line", "not ticked", "ticked"],
)
def test_a_pdf_forms_value_stands_by_its_printed_label(drawn, field, expected):
    assert texts("pdf", pdf(drawn, field=f"/T (a) {field}")) == [expected]


@pytest.mark.parametrize(
    ("stored", "shown"), [("", "[formula, not calculated]"), ("0", "[formula, not calculated]"), ("70", "70")]
)
def test_a_formula_gives_its_value_or_says_that_it_has_none(stored, shown):
    book = edited(xlsx([35, "=A1*2"]), "xl/worksheets/sheet1.xml", "</f><v></v>", f"</f><v>{stored}</v>")
    assert texts("xlsx", book) == [f"35 | {shown}"]


def test_slides_keep_their_numbers():
    fee = '<a:r><a:t>100</a:t></a:r><a:r><a:rPr baseline="30000"/><a:t>2</a:t></a:r>'
    passages, left_out = read("pptx", pptx("<a:r><a:t>Secret</a:t></a:r>", fee, hidden=1))
    assert [(each.place, each.snippet) for each in passages] == [("slide 2", "100^(2)")]
    assert left_out == ["hidden slides"]


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        (pdf(line("The fee is 100") + line("2", 147, 725, 7) + line("a month.", 155)), "The fee is 100^(2) a month."),
        (pdf(line("It takes 3-") + line("5 days.", y=706)), "It takes 3- 5 days."),
        (pdf(line("Visit"), field="/FT /Tx /T (reason) /V (Leak)"), "Visit [reason: Leak]"),
        (pdf("BT /F 12 Tf 0 1 -1 0 300 300 Tm (The fee is 100.) Tj ET"), "The fee is 100."),
        (pdf(line("a b c d") + line("e f g h", y=706)).replace(b"Helvetica", b"Courier  "), "a b c d e f g h"),
        (locked(pdf(line("Open to read.")), ""), "Open to read."),
        (
            pdf(
                "".join(line(text, x) for text, x in [("Item", 72), ("Stock", 200), ("Price", 300)])
                + "".join(line(text, x, 700) for text, x in [("Kettle", 72), ("35", 310)])
            ),
            "Item | Stock | Price ¶ Kettle | | 35",
        ),
    ],
    ids=["raised", "hyphen", "form", "turned", "typewriter", "locked against editing", "empty cell"],
)
def test_pdf_text(file, expected):
    assert texts("pdf", file) == [expected]


def test_a_merged_cell_holds_for_each_of_its_rows():
    names = ["Region", "City", "Rate"]
    north, under = cell("North", '<w:vMerge w:val="restart"/>'), cell("", "<w:vMerge/>")
    word = table(row(*names), row(north, control(cell("Oslo")), "120"), control(row(under, "Bergen", "95")))
    page = "<table><tr><th>Region<th>City<th>Rate<tr><td rowspan=2>North<td>Oslo<td>120<tr><td>Bergen<td>95"
    book = xlsx(names, ["North", "Oslo", 120], [None, "Bergen", 95], merged="A2:A3")
    assert texts("docx", docx(word)) == texts("html", page) == texts("xlsx", book) == [RATES]


def test_a_header_of_two_rows_keeps_both():
    book = xlsx(["Item", 2023, None], [None, "Units", "Revenue"], ["Kettle", 1, 20], merged="A1:A2 B1:C1")
    assert texts("xlsx", book) == ["Item: Kettle; 2023 Units: 1; 2023 Revenue: 20"]


def test_a_marked_header_names_any_table():
    word = table(row("Name", "Room", style=HEADER), row("Gone", "x", style="<w:del/>"), row("Ann", "A|B"))
    markdown = "| Name | Room |\n|-|:-:|\n| Ann | A\\|B |"
    assert texts("docx", docx(word)) == texts("md", markdown) == ["Name: Ann; Room: A|B"]
    assert texts("html", "<table><tr><th>A<th>B<tr><td>1<td>2<tr><th>C<th>D<tr><td>3<td>4") == [
        "A: 1; B: 2",
        "C: 3; D: 4",
    ]


@pytest.mark.parametrize("kind", ["xlsx", "docx", "html", "csv"])
class TestATableWithNoMarkedHeader:
    @pytest.mark.parametrize(
        "rows",
        [
            LEASE,
            [["Tenant", "Ann", "signed"], ["Rent", "900", "monthly"]],
            [["姓名", "张三", "性别", "男"], ["年龄", "30", "工龄", "5"]],
            [["Kettle", "12", "35"], ["Teapot", "3", "24"]],
            [["Item", "Stock", "Price"], ["Kettle", "12", "35"], ["Name", "Age", "Days"], ["Ann", "30", "28"]],
            [["Item", "Stock", "Price"], ["Kettle", "1", "200", "35"]],
            [["Kettle", "sold out", "n/a"], ["Teapot", "3", "24"], ["Mug", "5", "7"]],
        ],
        ids=["form", "form with remarks", "form in four columns", "no header", "two tables", "slipped value", "gaps"],
    )
    def test_is_shown_as_it_stands_where_its_shape_is_unclear(self, kind, rows):
        assert texts(kind, as_file(kind, rows)) == [" ¶ ".join(map(" | ".join, rows))]

    def test_is_named_by_words_above_figures_and_not_by_a_title_or_another_table(self, kind):
        rows = [["Prices", "", "May 2024"], ["Item", "Stock", "Price"], ["Kettle", "", "35"], [""], *LEASE]
        assert texts(kind, as_file(kind, rows)) == [
            "Prices | May 2024 ¶ Item: Kettle; Price: 35",
            "Tenant | Ann ¶ Landlord | Bob ¶ Rent | 900",
        ]

    @pytest.mark.parametrize(
        ("header", "expected"), [(["Item", "Price"], "Item: thing250; Price: 250"), (["Item", "2024"], "Item | 2024 ¶")]
    )
    def test_keeps_its_header_in_every_passage(self, kind, header, expected):
        rows = [["Price list"], header, *([f"thing{number}", str(number)] for number in range(300))]
        (passage,) = [each for each in texts(kind, as_file(kind, rows)) if "thing250" in each]
        assert expected in passage and len(passage.encode()) <= 500

    def test_keeps_a_wide_rows_values_under_their_columns(self, kind):
        names, words = ([f"{prefix}{'x' * 9}{at}" for at in range(40)] for prefix in ("name", "value"))
        (passage,) = [each for each in texts(kind, as_file(kind, [names, words])) if words[37] in each]
        above, below = (each.split(" | ") for each in passage.split(" ¶ "))
        assert above.index(names[37]) == below.index(words[37]) and below[0] == words[0]
        names[2] = "Price"
        named = texts(kind, as_file(kind, [names, list(map(str, range(40)))]))
        assert f"{names[37]}: 37" in named[-1] and named[-1].startswith(f"{names[0]}: 0 ¶")


def test_a_long_table_is_named_to_its_end_unless_another_may_have_begun():
    rows = "".join(f"thing{number},1,2\n" for number in range(2500))
    named = texts("csv", f"Stock\nitem,count,price\n{rows}")
    assert named[-1].endswith("item: thing2499; count: 1; price: 2") and "".join(named).count("thing") == 2500
    assert texts("csv", f"item,count,price\nmug,1,2\nname,age,days\n{rows}")[-1].endswith("thing2499 | 1 | 2")


@pytest.mark.parametrize(
    ("text", "last_row"),
    [
        ("Liste, Mai\nArtikel;Preis, netto\nKessel;35,50\nKanne;24,90", "Kanne | 24,90"),
        ("item,tags,price\nkettle,a;b,3\nmug,c;d,4", "item: mug; tags: c;d; price: 4"),
        ('item\tnote\tprice\rmug\t"one,\rtwo"\t1,200', "item: mug; note: one, two; price: 1,200"),
        ("item,stock,price\n\nkettle,1,2\n\nmug,3,4", "item | stock | price ¶ ¶ mug | 3 | 4"),
    ],
)
def test_csv_dialects(text, last_row):
    assert texts("csv", text)[-1].endswith(last_row)


@pytest.mark.parametrize(
    ("kind", "file", "left_out"),
    [
        ("xlsx", xlsx(["Shown"], hidden="Secret"), "hidden sheets"),
        (
            "xlsx",
            edited(xlsx(["Shown"], ["Secret"]), "xl/worksheets/sheet1.xml", '<row r="2"', '<row r="2" hidden="1"'),
            "hidden rows or columns",
        ),
        ("docx", docx(paragraph("Shown", run("Secret", "<w:vanish/>"))), "hidden text"),
        ("docx", docx(paragraph("Shown"), comments=f"<w:comment>{paragraph('Secret')}</w:comment>"), "comments"),
        ("html", '<p>Shown<p style="display: none">Secret', "hidden text"),
        ("html", "<style>.x, #y { display: none }</style><p>Shown<b class=x>Secret</b>", "hidden text"),
        ("html", '<p>Shown<iframe src="other.html"></iframe>', "embedded files"),
        ("pdf", pdf(line("Shown"), "", SCAN), "scans or drawings with no text on page 3"),
        ("pdf", pdf(line("Shown") + SCAN), "pictures on page 1"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_left_out_is_named(kind, file, left_out):
    assert texts(kind, file) == ["Shown"] and read(kind, file).left_out == [left_out]


@pytest.mark.parametrize(
    ("kind", "build", "reason"),
    [
        ("pdf", lambda: locked(pdf(line("Secret")), "word"), "has a password"),
        ("docx", lambda: b"\xd0\xcf\x11\xe0" + bytes(600), "has a password or is in an old format"),
        ("docx", lambda: zipped({"a.txt": "text"}), "no Word, Excel or PowerPoint file"),
        ("docx", lambda: docx(" " * 50_000_001), "larger than 50 MB once unzipped"),
        ("xlsx", lambda: edited(xlsx([1], [2]), "xl/worksheets/sheet1.xml", '"A2"', '"XFD1048576"'), "too large"),
        ("pdf", lambda: b"%PDF-1.4 and no more", "cannot be read"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(kind, build, reason):
    with pytest.raises(Unread, match=reason):
        read(kind, build())
