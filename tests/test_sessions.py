"""Conversations that outlive their process."""

import io
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated

import pytest
from support import QUIET, ROOT, agent, call, chat, finish, served, task_in, team

from zteam import BaseAgent, ConfigError, LLMError, Message, Seen, Session, action, cassette, durable, modes
from zteam.cli import main


@action
def orders() -> str:
    return "A17, B08"


@action
def track(order: Annotated[str, Seen]) -> str:
    return "In Oslo."


def first_turn(session):
    return agent(call("orders"), call("nope"), finish("Two."), actions=[orders]).run("My orders?", session=session)


def said(session):
    return [each.content for each in session.messages()]


@pytest.mark.parametrize(("format", "result_role"), [("text", "user"), ("native", "tool")])
def test_a_later_turn_sees_earlier_calls_and_results_as_real_turns(db, server, format, result_role):
    first_turn(Session("聊天 1", db))
    llm = served(server, call("track", order="B08"), finish("Oslo."), format=format)
    result = BaseAgent("worker", "You work.", llm, [orders, track], logger=QUIET).run(
        "And the second?", session=Session("聊天 1", db)
    )
    messages = server.requests[0]["messages"]
    assert [each["role"] for each in messages] == ["system", "user", "assistant", result_role, "assistant", "user"]
    assert "A17, B08" in messages[3]["content"] and "nope" not in str(messages)
    assert "In Oslo." in str(server.requests[1])
    assert (
        said(Session("聊天 1", db))
        == [each.content for each in result.messages]
        == ["My orders?", "Two.", "And the second?", "Oslo."]
    )


def test_a_teams_members_see_each_others_earlier_results():
    def build(*script):
        return team([agent(*script, actions=[orders]), chat("writer")], modes.sequential())

    build(call("orders"), finish("Two.")).run("My orders?", session=Session("s"))
    (later := build(finish("B08."))).run("The second?", session=Session("s"))
    assert all("A17, B08" in each.llm.prompts[0] for each in later.members)


@pytest.mark.parametrize("build", [lambda: agent(finish("x")), lambda: chat("worker")])
def test_the_oldest_whole_turns_go_first(build):
    history, worker = [Message("system", "Be kind.")], build()
    for number in range(100):
        history += [Message("task", f"<q{number} {'word ' * 20}>"), Message("worker", f"<a{number} {'word ' * 20}>")]
    worker.llm.context_window = 2000
    worker.run("Last.", history=history)
    prompt = worker.llm.prompts[0]
    kept = [number for number in range(100) if f"<q{number} " in prompt]
    assert kept == list(range(kept[0], 100)) == [number for number in range(100) if f"<a{number} " in prompt]
    assert 5 < len(kept) < 20 and "clipped" not in prompt and "Be kind." in prompt


def test_turns_at_once_lose_nothing_and_each_sees_all_before_it(db):
    worker = agent(lambda prompt: finish(f"re {task_in(prompt)}"), repeat=True)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda number: worker.run(str(number), session=Session("s", db)), range(8)))
    stored = said(Session("s", db))
    assert sorted(zip(stored[::2], stored[1::2], strict=True)) == [(str(n), f"re {n}") for n in range(8)]
    assert [each.count('"re ') for each in worker.llm.prompts] == list(range(8))


def test_a_failed_turn_adds_nothing_unless_it_changed_something():
    session, pay = Session("s"), action(lambda: "Paid.", name="pay", changes=True, confirm=False)
    with pytest.raises(LLMError):
        agent(LLMError("down")).run("One.", session=session)
    agent("Hm.", repeat=True).run("Two.", session=session)
    agent(call("pay"), "Hm.", repeat=True, actions=[pay]).run("Three.", session=session)
    with pytest.raises(LLMError):
        agent(call("pay"), LLMError("down"), actions=[pay]).run("Again.", session=session)
    (later := agent(finish("x"))).run("Four.", session=session)
    assert said(session)[::2] == ["Three.", "Again.", "Four."] and later.llm.prompts[0].count("Paid.") == 2


def test_a_parked_turn_joins_its_session_once_it_is_answered(db):
    session, pay = Session("s", db), action(lambda: "Paid.", name="pay", approve=True)
    with durable.Runs(db) as runs:
        runs.run(agent(call("pay"), actions=[pay]), "Pay.", id="r", session=session)
        first_turn(session)
        assert [each.stop_reason for each in session.messages()][1::2] == ["waiting", "completed"]
        runs.approve("r")
        for _ in range(2):
            runs.run(agent(finish("Done."), actions=[pay]), "Pay.", id="r")
    assert said(session) == ["My orders?", "Two.", "Pay.", "Done."]


def test_a_replay_needs_no_database_and_makes_none():
    first_turn(Session("s", "chat.sqlite"))
    with cassette("run.jsonl", "record"):
        result = agent(finish("B08.")).run("The second?", session=Session("s", "chat.sqlite"))
    Path("chat.sqlite").unlink()
    with cassette("run.jsonl"):
        assert agent().run("The second?", session=Session("s", "chat.sqlite")) == result
    assert not Path("chat.sqlite").exists()


def test_they_are_listed_and_deleted(db, capsys):
    assert Session.all(db) == []
    for name in "ab":
        first_turn(Session(name, db))
    assert main(["sessions", "delete", "a", "--db", db]) == main(["sessions", "--db", db]) == 0
    assert capsys.readouterr().out == "b\n"
    assert Session("b", db).delete() and not Session("b", db).delete()


def test_version_1_opens():
    shutil.copy(ROOT / "tests/samples/sessions-v1.sqlite", "chat.sqlite")
    (worker := agent(finish("x"))).run("More.", session=Session("聊天 1", "chat.sqlite"))
    assert all(each in worker.llm.prompts[0] for each in ("My orders?", "A17, B08", "Two."))


def test_history_takes_openais_dicts():
    asked = {"id": "1", "type": "function", "function": {"name": "orders", "arguments": '{"n": 2}'}}
    history = [
        {"role": "user", "content": [{"type": "text", "text": "My orders?"}]},
        {"role": "assistant", "content": None, "tool_calls": [asked]},
        {"role": "tool", "tool_call_id": "1", "content": "A17"},
        {"role": "assistant", "content": "One."},
    ]
    (worker := agent(finish("x"))).run("More.", history=history)
    assert (
        f"Task: My orders?\n\nAction: {call('orders', n=2)}\n\nObservation: A17\n\nAction: {finish('One.')}"
        in worker.llm.prompts[0]
    )
    with pytest.raises(ConfigError, match="role"):
        worker.run("More.", history=[{"text": "Hi"}])


def test_chat_resumes_one(monkeypatch, capsys):
    Path("app.py").write_text(
        "from zteam import ChatAgent\nfrom zteam.testing import ScriptedModel\n"
        "bot = ChatAgent('bot', 'r', ScriptedModel(lambda prompt: str(prompt.count('tea')), repeat=True))"
    )
    for _ in range(2):
        monkeypatch.setattr("sys.stdin", io.StringIO("tea\n"))
        assert main(["chat", "app.py:bot", "--session", "s", "-q"]) == 0
    assert capsys.readouterr().out == "1\n2\n"
