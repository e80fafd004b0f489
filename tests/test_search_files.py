"""A folder of mixed files: what is named as unread, limits, search by meaning, a kept index, and sources."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import numpy
import psutil
import pytest
from document_files import SCAN, docx, line, paragraph, pdf, xlsx
from support import ROOT, agent, call, finish, manager
from tokenizers import Tokenizer, models, pre_tokenizers

from zteam import SearchError, Source, action, cassette, durable
from zteam.actions import DocumentSearch
from zteam.actions.search.embedding import as_function
from zteam.actions.search.reading import worker


@pytest.fixture
def folder():
    (folder := Path("docs")).mkdir()
    (folder / "leave.md").write_text("# Leave\nStaff have 25 days of holiday.")
    return folder


def sources(search, query):
    return agent(call("Document_Search", query=query), finish("x"), actions=[search]).run("Go.").sources


def test_each_kind_of_file_is_found_with_its_page_sheet_or_heading(folder):
    (folder / "手册.PDF").write_bytes(pdf(line("Welcome."), line("The barometer hides the key.")))
    heading = paragraph('<w:pPr><w:outlineLvl w:val="0"/></w:pPr>', "停车")
    (folder / "guide.docx").write_bytes(docx(heading + paragraph("访客停在二号楼。")))
    (folder / "stock.xlsx").write_bytes(xlsx(["Kettles are sold out."]))
    (folder / "page.html").write_bytes(
        '<meta charset="gbk"><script>午餐</script><h2>食堂</h2><p>午餐<b>免费</b>'.encode("gbk")
    )
    search = DocumentSearch(folder, max_results=1)
    assert sources(search, "barometer") == [Source("手册.PDF, page 2", "page 2", "The barometer hides the key.")]
    assert sources(search, "访客") == [Source("guide.docx, 停车", "停车", "访客停在二号楼。")]
    assert sources(search, "午餐") == [Source("page.html, 食堂", "食堂", "午餐免费")]
    assert sources(search, "kettle") == [Source("stock.xlsx, sheet Sheet", "sheet Sheet", "Kettles are sold out.")]
    assert not search.skipped


def test_a_file_that_is_not_read_is_named_and_hides_no_other(folder):
    (folder / "scan.pdf").write_bytes(pdf(SCAN))
    for name in ("old.doc", "broken.docx", "gbk.txt", "photo.jpg"):
        (folder / name).write_bytes("假期".encode("gbk"))
    search = DocumentSearch(folder)
    reasons = "broken.docx cannot.*gbk.txt is not utf-8.*old.doc.*Save it as .docx.*photo.jpg.*scan.pdf has no text"
    with pytest.warns(UserWarning, match=reasons):
        assert search("holiday") == "1. Leave (leave.md)\nStaff have 25 days of holiday."
    assert "scan.pdf" in search("zebra") and len(search.skipped) == 5
    assert search("holiday photo").endswith("\n\nThese files could not be searched: photo.jpg.")


def test_a_part_that_is_not_read_is_named_to_the_model_and_by_a_kept_index(folder):
    (folder / "lease.pdf").write_bytes(pdf(line("Cover sheet"), SCAN, SCAN))
    for _ in range(2):
        with pytest.warns(UserWarning, match="lease.pdf is searched without its scans .* on pages 2, 3"):
            assert DocumentSearch(folder, index="index.db")("cover").endswith("not every part: lease.pdf.")


def test_unread_files_are_named_before_and_apart_from_those_read_in_part(folder):
    (folder / "a.html").write_text('<p>Menu<img src="logo.png">')
    (folder / "z.jpg").write_bytes(b"")
    with pytest.warns(UserWarning, match="z.jpg is not.*a.html is searched without"):
        said = DocumentSearch(folder)("zebra")
    assert said.endswith("could not be searched: z.jpg. These files were searched, but not every part: a.html.")


def test_files_that_do_not_fit_crowd_out_no_smaller_one(folder, monkeypatch):
    monkeypatch.setattr("zteam.actions.search.index.MAX_TEXT_BYTES", 1000)
    (folder / "small.html").write_text(f"<!--{'x' * 5000}--><p>Tea.")
    (folder / "a.csv").write_text("word " * 195)
    with (folder / "export.csv").open("wb") as file:
        file.truncate(20_000_001)
    with pytest.warns(UserWarning, match="a.csv does not fit.*export.csv is larger than 20 MB"):
        results = DocumentSearch(folder)("tea holiday")
    assert "Tea." in results and "25 days" in results


@pytest.mark.parametrize(
    ("fault", "limit", "reason"),
    [
        ("os._exit(7)", {}, r"made the converter crash \(exit code 7\)"),
        ("threading.Event().wait()", {"MAX_SECONDS": 6}, "took longer than 6 seconds"),
        ("(b'x' * 300_000_000, threading.Event().wait())", {"MAX_MEMORY_BYTES": 2e8}, "took more than 0.2 GB"),
    ],
)
def test_a_converter_that_fails_costs_only_its_file(folder, monkeypatch, fault, limit, reason):
    faulty = (
        "import os, threading; import zteam.actions.search.reading.worker as w; read = w.read_file; "
        f"w.read_file = lambda path, *rest: {fault} if path.stem == 'bad' else read(path, *rest); serve()"
    )
    monkeypatch.setattr(worker, "_PROGRAM", worker._PROGRAM.replace("serve()", faulty))
    for name, value in limit.items():
        monkeypatch.setattr(worker, name, value)
    (folder / "bad.html").write_text("Tea")
    (folder / "good.html").write_text("<font>" * 2000 + "Green tea")
    before = psutil.Process().children()
    with pytest.warns(UserWarning, match=f"bad.html {reason}"):
        assert DocumentSearch(folder)("tea") == "1. good.html\nGreen tea"
    assert set(psutil.Process().children()) <= set(before)


@pytest.mark.parametrize(
    ("declared", "expected"),
    [({}, [9, 6]), ({"pooling_mode_cls_token": True}, [1, 2]), ({"pooling_mode": "lasttoken"}, [5, 2])],
)
def test_a_model_is_pooled_as_it_declares(declared, expected, monkeypatch, tmp_path):
    model = word_model(tmp_path, monkeypatch, declared)
    assert as_function(model)(["a b c", "a b c a b"])[0].tolist() == expected


def test_a_pooling_that_is_not_supported_is_refused(monkeypatch, tmp_path):
    with pytest.raises(SearchError, match="its pooling, max_tokens, is not supported"):
        as_function(word_model(tmp_path, monkeypatch, {"pooling_mode_max_tokens": True}))


def word_model(folder, monkeypatch, pooling):
    """A model's folder, and a stand-in for the engine that gives each token the vector [its id, 2]."""
    tokenizer = Tokenizer(models.WordLevel({"?": 0, "a": 1, "b": 3, "c": 5}, "?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(folder / "tokenizer.json"))
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling/config.json").write_text(json.dumps(pooling))
    session = SimpleNamespace(
        get_inputs=lambda: [SimpleNamespace(name="input_ids")],
        run=lambda _, given: [numpy.stack([given["input_ids"], numpy.full_like(given["input_ids"], 2)], axis=2)],
    )
    monkeypatch.setattr("onnxruntime.InferenceSession", lambda path: session)
    return str(folder)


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


@pytest.mark.parametrize(("version", "days"), [(1, "30 days"), (2, "30 days"), (3, "25 days")])
def test_an_old_index_is_built_again_and_todays_is_used(folder, version, days):
    """The file looks unchanged to both samples, so only an index that is built again has its new text."""
    shutil.copy(ROOT / f"tests/samples/index-v{version}.sqlite", "index.db")
    (folder / "leave.md").write_bytes(b"# Leave\nStaff have 30 days of holiday.")
    with closing(sqlite3.connect("index.db", isolation_level=None)) as db:
        db.execute("UPDATE files SET modified = ?", [(folder / "leave.md").stat().st_mtime_ns])
    assert days in DocumentSearch(folder, index="index.db")("holiday")


def test_another_database_is_left_alone(folder):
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
