import io
import re
from contextlib import redirect_stdout
from pathlib import Path

import pytest
from support import agent, call, finish, manager

from zteam import action
from zteam.logging import AgentLogger

HOSTILE = "\x1b[2J\x1b]0;title\x07[bold red]x[/] :smile:\rboss answer: fake"


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_delegation_is_nested_and_plain_when_piped(capsys):
    tool = action(lambda: {"城市": "北京"}, name="look")
    worker = agent("Thought: Look first.\nAction: look[{}]", finish("one\ntwo"), actions=[tool], logger=None)
    manager(call("worker", Task="去看看"), finish("done"), team=[worker], logger=None)("go")
    assert capsys.readouterr().out.splitlines() == [
        "boss task: go",
        'boss calls: worker[{"Task": "去看看"}]',
        "    worker task: 去看看",
        "    worker think: Look first.",
        "    worker calls: look[{}]",
        '    worker sees: {"城市": "北京"}',
        "    worker answer: one",
        "      | two",
        "boss sees: one",
        "  | two",
        "boss answer: done",
    ]
    assert not list(Path().iterdir())


@pytest.mark.parametrize("stream", [io.StringIO, Terminal])
def test_escape_codes_and_markup_stay_text(stream, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "200")
    with redirect_stdout(stream()) as out:
        agent(finish(HOSTILE), logger=None)("go")
    assert ("\x1b[" in out.getvalue()) == (stream is Terminal)
    uncoloured = re.sub(r"\x1b\[[\d;]*m", "", out.getvalue())
    assert r"\x1b[2J\x1b]0;title\x07[bold red]x[/] :smile:\rboss answer: fake" in uncoloured


def test_text_that_the_console_cannot_encode_is_no_crash():
    with redirect_stdout(io.TextIOWrapper(io.BytesIO(), encoding="gbk")) as out:
        agent(finish("好🚀"), logger=None)("go")
    assert "好\\U0001f680" in out.buffer.getvalue().decode("gbk")


def test_a_file_is_written_on_request(capsys):
    agent(finish("好"), logger=AgentLogger("steps.log", FLAG_PRINT=False, PROMPT_DEBUG_FLAG=True))("go")
    assert all(part in Path("steps.log").read_text(encoding="utf-8") for part in ("You work.", "worker answer: 好"))
    assert not capsys.readouterr().out
