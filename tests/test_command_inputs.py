"""No command writes over what it reads, however the path is spelt."""

import json
import os
import re
import sys
from pathlib import Path

import pytest
from support import PNG

from zteam import ConfigError
from zteam.cli import main, targets
from zteam.llm.tuned import TUNING_FILE
from zteam.tuning.folders import Folders

APP = """# "zteam-cassette"
from support import agent, finish
def clerk():
    return agent(finish("3"), repeat=True)
def taught():
    (built := clerk()).load_examples("examples.json")
    return built
"""
LEARN = "learn app.py:clerk out --check check.csv"


@pytest.fixture
def project(monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setenv("HOME", str(Path.cwd()))
    targets._run_file.cache_clear()
    files = {"app.py": APP, "helper.py": "", ".env": "A=1", "check.csv": "task,expected\nMore?,3", "runs.sqlite": ""}
    for name, text in (files | {"tasks.jsonl": json.dumps({"task": "Count.", "expected": 3})}).items():
        Path(name).write_text(text)
    Path("photo.png").write_bytes(PNG)
    for command in ("eval app.py:clerk tasks.jsonl -o out", LEARN, "run app.py:clerk Count. --record run.jsonl"):
        assert main(command.split()) == 0


def spellings(path):
    Path("link").symlink_to(path.resolve())
    Path("here").symlink_to(Path.cwd())
    yield from (str(path), str(path.resolve()), "link", f"here/{path}", f"gone/../{path}", f"~/{path}")
    if path.is_file() and path.name != "helper.py":  # replacing a hard link leaves the other name's file whole
        os.link(path, "twin")
        yield "twin"
    for each in ("link", "here", "twin"):
        Path(each).unlink(missing_ok=True)


@pytest.mark.parametrize(
    ("command", "inputs"),
    [
        ("view run.jsonl -o", "run.jsonl"),
        ("view out -o", "out/results.jsonl out/cassettes/*"),
        ("export app.py:clerk out --examples examples.json -o", "app.py helper.py .env examples.json out/cassettes/*"),
        (f"{LEARN} -o", "app.py check.csv out/results.jsonl out/check-after/cassettes/*"),
        ("learn app.py:taught out --check check.csv -o", "examples.json"),
        ("eval app.py:clerk tasks.jsonl --compare out -o", "out"),
        ("run app.py:clerk Count. --image photo.png --record", "app.py photo.png tasks.jsonl"),
        ("run app.py:clerk Count. --replay run.jsonl --fork-at 1 --record", "run.jsonl"),
        ("runs export --db runs.sqlite -o", "runs.sqlite"),
    ],
)
def test_an_input_is_not_replaced(project, command, inputs, capsys):
    before = {each: each.read_bytes() for each in Path().rglob("*") if each.is_file()}
    for path in (next(Path().glob(each)) for each in inputs.split()):
        for spelling in spellings(path):
            assert main([*command.split(), spelling]) == 1, spelling
            assert re.search("Name another|will not replace", capsys.readouterr().err), spelling
    assert {each: each.read_bytes() for each in before} == before


def test_a_recording_does_not_take_the_place_of_its_session(project, capsys):
    assert main(["run", "app.py:clerk", "Hi.", "--session", "s", "--db", "new.db", "--record", "./new.db"]) == 1
    assert "database itself" in capsys.readouterr().err


@pytest.mark.parametrize("inside", ["model", "model.work/check-after"])
def test_tuning_does_not_replace_its_data(inside):
    for file in (Path("model", TUNING_FILE), Path("model.work/zteam.lock"), Path(inside, "data.jsonl")):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    Path("link").symlink_to(inside)
    with pytest.raises(ConfigError, match="would be replaced"):
        Folders("model", [Path("link/data.jsonl")])


@pytest.mark.parametrize(
    "command", ["view run.jsonl", "export app.py:clerk out", LEARN, "runs export --db runs.sqlite"]
)
def test_only_an_empty_file_or_one_of_the_same_kind_is_replaced(project, command, capsys):
    assert main(["run", "app.py:clerk", "Count.", "--durable", "--id", "a", "--db", "runs.sqlite"]) == 0
    others = {"tasks.csv": "task,expected\nCount.,3", "fork.jsonl": Path("run.jsonl").read_text()}
    others |= {"index.html": "<!doctype html><p>Shop</p>", "more.jsonl": '{"id": "a", "task": "Count."}'}
    for name, text in others.items():
        Path(name).write_text(text)
        assert main([*command.split(), "-o", name]) == 1
        assert ("exists and is not" in capsys.readouterr().err, Path(name).read_text()) == (True, text)
    Path("new").touch()
    assert [main([*command.split(), "-o", "new"]) for _ in range(2)] == [0, 0]
