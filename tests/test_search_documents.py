import os
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from zteam.actions.search import DocumentSearch
from zteam.commons.errors import ConfigError, SearchError

EXAMPLES = Path(__file__).parents[1] / "examples" / "documents"
NO_RESULTS = "No results found. Try other keywords."


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def sources(results):
    return re.findall(r"^\d+\. (?:.*\()?(.+?)\)?$", results, re.MULTILINE)


@pytest.mark.parametrize(
    ("query", "source", "fact"),
    [
        ("what is the found date of microsoft", "microsoft.md", "4 April 1975"),
        ("Microsoft founding date", "microsoft.md", "4 April 1975"),
        ("Who were Apple's founders, and when was it founded?", "apple.md", "Wozniak"),
        ("browsers", "google.md", "Chrome"),
        ("华为是哪一年创立的？", "huawei.md", "1987"),
        ("请问腾讯的创始人是谁", "tencent.md", "马化腾"),
        ("微信是什么时候推出的", "tencent.md", "2011"),
        ("鸿蒙", "huawei.md", "2019"),
        ("芯", "huawei.md", "海思"),
        ("ＯＩＣＱ", "tencent.md", "1999"),
    ],
)
def test_the_best_passage_comes_first(query, source, fact):
    results = DocumentSearch(EXAMPLES, max_results=1)(query)
    assert sources(results) == [source]
    assert fact in results


@pytest.mark.parametrize("query", ["zebra", "what is the zebra", "火星", "什么是量子力学？", "???", '"', "\ud83d"])
def test_unrelated_queries_find_nothing(query):
    assert DocumentSearch(EXAMPLES)(query) == NO_RESULTS


@pytest.mark.parametrize(
    ("query", "expected"),
    [("猫", ["a.txt"]), ("猫吃什么？", ["a.txt"]), ("茶是哪里来的", ["b.txt"]), ("火星", []), ("the who", ["d.txt"])],
)
def test_short_words(tmp_path, query, expected):
    write(tmp_path, {"a.txt": "小猫爱鱼。", "b.txt": "茶原产于中国。", "c.txt": "一位明星。", "d.txt": "The Who"})
    assert sources(DocumentSearch(tmp_path)(query)) == expected


@pytest.mark.parametrize(
    "query", ['"Altair', "NOT Altair", "body:Altair*", "NEAR(Altair", "-Altair ^", "Altair\0'; --"]
)
def test_a_query_is_never_syntax(query):
    assert "Altair 8800" in DocumentSearch(EXAMPLES)(query)


def test_a_huge_query_is_cut():
    assert "Altair 8800" in DocumentSearch(EXAMPLES)("Altair " + " ".join(f"w{n}" for n in range(50_000)))


def test_layout(tmp_path):
    write(tmp_path, {"a.md": "# Pets\n\n## Cats\n\nThey purr\nand nap.\n", "b.txt": "Engines purr as well, some say."})
    assert DocumentSearch(tmp_path)("cat purrs") == (
        "1. Pets > Cats (a.md)\nThey purr and nap.\n\n2. b.txt\nEngines purr as well, some say."
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("====\nPets\n====\n\nCats\n----\n\nneedle", "1. Pets > Cats (a.md)\nneedle"),
        ("# Setup\n```\n# needle\n```", "1. Setup (a.md)\n``` # needle ```"),
        ("---\ntags: pets\n---\n# Cats\nneedle", "1. Cats (a.md)\nneedle"),
        ("text\n# needle", "1. needle (a.md)\ntext"),
        ("# needle", "1. needle (a.md)"),
        ("# Pets\ntext\n## needle", "1. Pets > needle (a.md)"),
        ("needle 操作\n系统", "1. a.md\nneedle 操作系统"),
    ],
)
def test_headings_and_wrapped_lines(tmp_path, text, expected):
    assert DocumentSearch(write(tmp_path, {"a.md": text}))("needle") == expected


@pytest.mark.parametrize("filler", ["Nothing to see here. ", "这里没有内容。", "word ", "字", "line\n\n"])
def test_a_long_document_gives_the_passage_that_matches(tmp_path, filler):
    results = DocumentSearch(write(tmp_path, {"a.txt": f"{filler * 999} needle {filler * 999}"}))("needle")
    assert "needle" in results
    assert len(results.encode()) < 520


def test_which_files_are_read_and_in_what_order(tmp_path):
    wanted = ["A.MD", "b/c/d.Txt", "e.md/f.rst", "笔记/g.md"]
    write(tmp_path, dict.fromkeys([*reversed(wanted), "h.pdf", ".git/i.md", "._j.md"], "needle") | {"empty.md": ""})
    assert sorted(sources(DocumentSearch(tmp_path, max_results=9)("needle"))) == wanted


def test_ties_go_by_path(tmp_path):
    write(tmp_path, dict.fromkeys(["c.md", "a.md", "d.md", "b.md"], "needle"))
    assert sources(DocumentSearch(tmp_path)("needle")) == ["a.md", "b.md", "c.md"]


@pytest.mark.skipif(os.name == "nt", reason="needs links and named pipes")
def test_loops_dead_links_and_pipes_are_passed_over(tmp_path):
    write(tmp_path, {"a.md": "needle"})
    (tmp_path / "loop").symlink_to(tmp_path)
    (tmp_path / "dead.md").symlink_to(tmp_path / "gone")
    os.mkfifo(tmp_path / "pipe.txt")
    assert sources(DocumentSearch(tmp_path)("needle")) == ["a.md"]


@pytest.mark.parametrize(
    ("saved_as", "read_as"), [("utf-8-sig", "utf-8"), ("gb18030", "gb18030"), ("utf-16", "utf-16")]
)
def test_windows_files_give_the_same_results(tmp_path, saved_as, read_as):
    for path in EXAMPLES.iterdir():
        write(tmp_path, {path.name: path.read_text("utf-8").replace("\n", "\r\n").encode(saved_as)})
    assert DocumentSearch(tmp_path, encoding=read_as)("Gates 深圳") == DocumentSearch(EXAMPLES)("Gates 深圳")


@pytest.mark.parametrize("content", ["华为".encode("gbk"), "text".encode("utf-16-le")])
def test_another_encoding_is_named(tmp_path, content):
    with pytest.raises(SearchError, match=r"old/a\.txt is not utf-8 text.*encoding="):
        DocumentSearch(write(tmp_path, {"old/a.txt": content}))("text")


@pytest.mark.parametrize("saved_as", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "gbk"])
def test_unicode_files_are_read_beside_those_in_the_given_encoding(tmp_path, saved_as):
    text = "年假每年十天"
    write(tmp_path, {"a.txt": text.encode(saved_as), "b.csv": text.encode(saved_as), "c.html": text.encode(saved_as)})
    assert DocumentSearch(tmp_path, encoding="GB18030")("年假").count(text) == 3


@pytest.mark.parametrize("text", ["员 工 有 十 天 年 假 。", "年\u3000\u3000假：十天"])
def test_chinese_with_spaces_between_its_characters_is_found(tmp_path, text):
    assert sources(DocumentSearch(write(tmp_path, {"a.txt": text}))("年假")) == ["a.txt"]


def test_a_long_text_is_not_cut_inside_a_number(tmp_path):
    assert "1234567" in DocumentSearch(write(tmp_path, {"a.txt": "字" * 165 + "1234567元"}))("1234567")


def test_an_unknown_encoding_is_refused():
    with pytest.raises(ConfigError, match="'ansi-ish' is not a text encoding"):
        DocumentSearch(EXAMPLES, encoding="ansi-ish")


@pytest.mark.parametrize(("name", "message"), [("gone", "Cannot list"), ("a.pdf", "Cannot list"), ("", "no documents")])
def test_a_wrong_folder_fails_at_the_call(tmp_path, name, message):
    search = DocumentSearch(write(tmp_path, {"a.pdf": "needle"}) / name)
    with pytest.raises(SearchError, match=message):
        search("needle")


def test_too_much_text_is_refused_unread(tmp_path):
    with (tmp_path / "huge.txt").open("wb") as file:
        file.truncate(20_000_001)  # NUL bytes: reading them would give another error
    with pytest.raises(SearchError, match=r"huge\.txt is larger than 20 MB"):
        DocumentSearch(tmp_path)("needle")


def test_too_many_files_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("zteam.actions.search.folder.MAX_ENTRIES", 2)
    with pytest.raises(SearchError, match="over 2 files"):
        DocumentSearch(write(tmp_path, dict.fromkeys(["a.md", "b.png", "c.png"], "needle")))("needle")


def test_changes_to_the_folder_are_seen(tmp_path):
    search = DocumentSearch(write(tmp_path, {"a.md": "needle", "b.md": "hay"}))
    assert sources(search("needle")) == ["a.md"]
    (tmp_path / "a.md").unlink()
    write(tmp_path, {"b.md": "needle", "c.md": "needle"})
    assert sources(search("needle")) == ["b.md", "c.md"]


def test_a_relative_folder_survives_a_change_of_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(EXAMPLES.parent)
    search = DocumentSearch("documents")
    monkeypatch.chdir(tmp_path)
    assert sources(search("Altair")) == ["microsoft.md"]


def test_many_threads_share_one_action_and_write_nothing(tmp_path):
    folder = shutil.copytree(EXAMPLES, tmp_path / "documents")
    before = {path: path.stat().st_mtime_ns for path in [folder, *folder.iterdir()]}
    queries = ["Altair", "微信", "iPhone", "Stanford"] * 20
    with ThreadPoolExecutor(16) as pool:
        results = list(pool.map(DocumentSearch(folder), queries))
    assert results == list(map(DocumentSearch(folder), queries))
    assert {path: path.stat().st_mtime_ns for path in [folder, *folder.iterdir()]} == before
