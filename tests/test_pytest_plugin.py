import subprocess
import sys
from pathlib import Path

import pytest
from support import call, finish

TESTS = """
import os, pytest
from zteam import LLM, BaseAgent, action

@action
def price() -> str:
    return os.environ.get("PRICE", "5")

clerk = BaseAgent("clerk", "You look up prices.", LLM(model_name="mock"), [price])

@pytest.mark.cassette
@pytest.mark.parametrize("task", ["a/b", "a:b", "A", "a", "茶"])
def test_price(task):
    if "SKIP_CALL" not in os.environ:
        assert clerk(task + os.environ.get("SUFFIX", "")) == os.environ.get("WANTED", "five")

class TestClerk:
    def test_price(self, zteam_cassette):
        assert clerk("go") == "five"
"""


@pytest.fixture
def run_pytest(server, monkeypatch):
    Path("test_shop.py").write_text(TESTS, encoding="utf-8")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    server.replies = [lambda asked: finish("five") if len(asked.body["messages"]) > 2 else call("price")]

    def run(*flags, **variables):
        with monkeypatch.context() as patch:
            for name, value in variables.items():
                patch.setenv(name, value)
            command = [sys.executable, "-m", "pytest", "-q", "--strict-markers", *flags]
            return subprocess.run(command, capture_output=True, encoding="utf-8").stdout

    return run


def cassettes():
    return {path.name.lower(): path.read_bytes() for path in Path("cassettes/test_shop").glob("*.jsonl")}


def test_nothing_goes_live_without_the_flag(run_pytest, server):
    out = run_pytest()
    assert "6 errors" in out and "pytest --zteam-record" in out and server.requests == []


def test_recorded_tests_replay_and_notice_each_kind_of_change(run_pytest, server):
    assert "6 passed" in run_pytest("--zteam-record", "-n", "2")
    recorded, asked = cassettes(), len(server.requests)
    assert len(recorded) == 6
    assert "6 passed" in run_pytest(PRICE="9")
    assert "6 passed" in run_pytest("--zteam-real-tools")
    for flags, change, told in [
        (["--zteam-real-tools"], {"PRICE": "9"}, "+result: 9"),
        ([], {"SUFFIX": "?"}, "CassetteMismatch"),
        ([], {"SKIP_CALL": "1"}, "3 recorded calls"),
    ]:
        out = run_pytest("-k", "not TestClerk", *flags, **change)
        assert "5 failed" in out and told in out
    assert len(server.requests) == asked

    assert "5 failed" in run_pytest("--zteam-record", "-k", "not TestClerk", WANTED="six")
    assert cassettes() == recorded


def test_a_shared_fixture_cannot_go_live_and_a_unittest_failure_saves_nothing(run_pytest, server):
    Path("test_more.py").write_text(
        "import pytest, unittest\n"
        "from test_shop import clerk\n"
        "@pytest.fixture(scope='module')\n"
        "def shared(): return clerk('shared')\n"
        "def test_shared(shared, zteam_cassette): pass\n"
        "@pytest.mark.cassette\n"
        "class Old(unittest.TestCase):\n"
        "    def test_old(self): self.assertEqual(clerk('go'), 'six')\n"
    )
    out = run_pytest("test_more.py", "--zteam-record")
    assert "1 failed, 1 error" in out and "a fixture that tests share" in out and len(server.requests) == 2
    assert [path.suffix for path in Path("cassettes/test_more").iterdir()] == [".partial"]
