"""Office files, search by meaning, a kept index, and sources."""

import shutil
import sqlite3
from pathlib import Path

import docx
import openpyxl
import pypdf
import pytest
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject
from support import ROOT, agent, call, finish, manager

from zteam import SearchError, Source, action, cassette, durable
from zteam.actions import DocumentSearch

ROWS = [["Item", "Price"], *([f"thing{number}", number] for number in range(300))]


def write_pdf(path, *pages):
    writer = pypdf.PdfWriter()
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    font = DictionaryObject({NameObject(name): NameObject(value) for name, value in font.items()})
    for text in pages:
        page, stream = writer.add_blank_page(600, 800), DecodedStreamObject()
        stream.set_data(f"BT /F1 12 Tf 72 720 Td ({text}) Tj ET".encode())
        page.replace_contents(stream)
        page[NameObject("/Resources")] = DictionaryObject(
            {NameObject("/Font"): DictionaryObject({NameObject("/F1"): font})}
        )
    writer.write(path)


@pytest.fixture
def folder():
    (folder := Path("docs")).mkdir()
    (folder / "leave.md").write_text("# Leave\nStaff have 25 days of holiday.")
    return folder


def sources(search, query):
    return agent(call("Document_Search", query=query), finish("x"), actions=[search]).run("Go.").sources


def test_each_kind_of_file_is_found_with_its_page_sheet_or_heading(folder):
    write_pdf(folder / "手册.PDF", "Welcome.", "The barometer hides the key.")
    word = docx.Document()
    word.add_heading("停车")
    word.add_paragraph("访客停在二号楼。")
    word.save(folder / "guide.docx")
    (folder / "page.html").write_bytes(
        '<meta charset="gbk"><script>午餐</script><h2>食堂</h2><p>午餐<b>免费</b>'.encode("gbk")
    )
    search = DocumentSearch(folder, max_results=1)
    assert sources(search, "barometer") == [Source("手册.PDF, page 2", "page 2", "The barometer hides the key.")]
    assert sources(search, "访客") == [Source("guide.docx, 停车", "停车", "访客停在二号楼。")]
    assert sources(search, "午餐") == [Source("page.html, 食堂", "食堂", "午餐免费")]


@pytest.mark.parametrize("kind", ["xlsx", "docx", "html", "md", ",", ";", "\t"])
def test_a_tables_passage_keeps_its_header(folder, kind):
    if kind == "xlsx":
        book = openpyxl.Workbook()
        for row in [["Price list"], [], *ROWS]:
            book.active.append(row)
        book.save(folder / "t.xlsx")
    elif kind == "docx":
        table = (word := docx.Document()).add_table(0, 2)
        for row in ROWS:
            for cell, value in zip(table.add_row().cells, row, strict=True):
                cell.text = str(value)
        word.save(folder / "t.docx")
    elif kind == "html":
        (folder / "t.html").write_text("<table>" + "".join(f"<tr><td>{a}</td><td>{b}</td></tr>" for a, b in ROWS))
    elif kind == "md":
        (folder / "t.md").write_text("\n".join(f"| {a} | {b} |" for a, b in [ROWS[0], ["---", "--:"], *ROWS[1:]]))
    else:
        (folder / "t.csv").write_bytes(
            ("\ufeffPrices, 2026\r\n\r\n" * (kind != ",") + "".join(f"{a}{kind}{b}\r\n" for a, b in ROWS)).encode()
        )
    (found,) = sources(DocumentSearch(folder), "thing250")
    assert "Item: thing250; Price: 250" in found.text


def test_a_file_that_is_not_read_is_named_and_hides_no_other(folder):
    write_pdf(folder / "scan.pdf", "")
    for name in ("slides.pptx", "broken.docx", "gbk.txt"):
        (folder / name).write_bytes("假期".encode("gbk"))
    search = DocumentSearch(folder)
    with pytest.warns(
        UserWarning, match="4 files.*broken.docx.*gbk.txt is not utf-8.*scan.pdf has no text.*slides.pptx"
    ):
        assert "25 days" in search("holiday")
    assert "scan.pdf" in search("zebra") and len(search.skipped) == 4


def test_the_limit_counts_extracted_text(folder, monkeypatch):
    monkeypatch.setattr("zteam.actions.search.folder.MAX_BYTES", 1000)
    (folder / "small.html").write_text(f"<!--{'x' * 5000}--><p>Tea.")
    assert "Tea." in DocumentSearch(folder)("tea")
    write_pdf(folder / "large.pdf", "word " * 300)
    with pytest.raises(SearchError, match="MB of text"):
        DocumentSearch(folder)("tea")


def by_topic(seen, topics=(("holiday", "vacation"), ("soup",))):
    """A stand-in for an embedding model."""
    return lambda texts: (
        seen.extend(texts) or [[any(word in each for word in topic) for topic in topics] for each in texts]
    )


def test_meaning_finds_what_words_do_not_and_a_kept_index_reads_only_changes(folder):
    (folder / "lunch.txt").write_text("We have soup.")
    assert "No results" in DocumentSearch(folder)("vacation")
    assert "25 days" in DocumentSearch(folder, by_topic([]), index="docs/index.db")("vacation")
    (folder / "lunch.txt").write_text("We have more soup.")
    search = DocumentSearch(folder, by_topic(seen := []), index="docs/index.db")
    assert "25 days" in search("vacation") and "more soup" in search("soup") and "2." not in search("soup")
    assert not any("holiday" in each for each in seen) and not search.skipped
    assert "25 days" in DocumentSearch(folder, by_topic([], [["x"], ["y"], ["days", "break"]]), index="docs/index.db")(
        "break"
    )
    (folder / "leave.md").unlink()
    assert "No results" in DocumentSearch(folder, index="docs/index.db")("holiday")


def test_an_index_of_version_1_opens_and_another_database_is_left_alone(folder):
    shutil.copy(ROOT / "tests/samples/index-v1.sqlite", "index.db")
    assert "25 days" in DocumentSearch(folder, index="index.db")("holiday")
    sqlite3.connect("own.db", isolation_level=None).execute("CREATE TABLE files (a)")
    with pytest.raises(SearchError, match="some other database"):
        DocumentSearch(folder, index="own.db")("holiday")


def test_sources_come_from_members_and_wrapped_searches_and_outlive_the_folder(folder):
    search = DocumentSearch(folder)

    def build():
        member = agent(call("look"), finish("25"), actions=[action(lambda: search("holiday"), name="look")])
        return manager(call("worker", Task="Look."), finish("25"), team=[member])

    expected = [Source("leave.md, Leave", "Leave", "Staff have 25 days of holiday.")]
    with cassette("run.jsonl", "record"):
        assert build().run("Go.").sources == expected
    durable.run(build(), "Go.", id="r")
    shutil.rmtree(folder)
    with cassette("run.jsonl"):
        assert build().run("Go.").sources == expected
    assert durable.run(build(), "Go.", id="r").sources == expected


def test_a_dated_title_is_no_header_and_a_wide_rows_values_keep_their_names(folder):
    (folder / "dated.csv").write_text(
        "Date:,2026-01-01\nsku,price,stock\n" + "".join(f"k{n},1,2\n" for n in range(200))
    )
    rows = ([f"{prefix}{'x' * 9}{column}" for column in range(40)] for prefix in ("name", "value"))
    (folder / "wide.csv").write_text("\n".join(map(",".join, rows)))
    search = DocumentSearch(folder)
    assert "sku: k150; price: 1; stock: 2" in search("k150") and "namexxxxxxxxx37: valuexxxxxxxxx37" in search(
        "valuexxxxxxxxx37"
    )


def test_words_tracked_insertions_nested_tables_and_page_headers_are_read(folder):
    word = docx.Document()
    paragraph = word.add_paragraph("Notice is ")
    run = paragraph.add_run("ninety")._r
    paragraph._p.append(inserted := docx.oxml.OxmlElement("w:ins"))
    inserted.append(run)
    word.add_table(1, 1).cell(0, 0).add_table(1, 1).cell(0, 0).text = "zebra"
    word.sections[0].header.add_paragraph("walrus")
    word.save(folder / "terms.docx")
    assert all("terms.docx" in DocumentSearch(folder)(each) for each in ("ninety", "zebra", "walrus"))
