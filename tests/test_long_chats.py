"""A session's old turns are summarised, once, and stay whole in its database."""

import re
import shutil
import sqlite3
from contextlib import closing
from typing import Annotated

import pytest
from support import QUIET, ROOT, agent, call, finish, last_observation

from zteam import BaseAgent, CassetteError, ChatAgent, LLMError, Seen, Session, action, cassette, fork
from zteam.commons.text import estimate_tokens
from zteam.durable import Runs
from zteam.sessions import store
from zteam.testing import ScriptedModel

FILLER = "Tell me about the weather in the hills. " * 4


class Notes:
    """A scripted summariser, which keeps each fact that it is shown."""

    def __init__(self):
        self.prompts = []

    def __call__(self, prompt):
        if not prompt.startswith("You summarise"):
            return "question"
        self.prompts.append(prompt)
        return "\n".join(re.findall(r"FACT-\d+", prompt)) or "Nothing."


def talker(notes, *replies, window=4096, **options):
    member = agent(*replies or [finish("Fine. " * 20)], repeat=True, side=notes, **options)
    member.llm.context_window = window
    return member


def talk(member, session, turns):
    return [member.run(f"Turn {n}: {f'FACT-{n}' if n % 10 == 3 else FILLER}", session=session) for n in turns]


def test_old_turns_are_summarised_once_and_stay_whole(db):
    member, session = talker(notes := Notes()), Session("chat", db)
    talk(member, session, range(50))
    last = member.llm.prompts[-1]
    assert all(f"FACT-{n}" in last for n in (3, 13, 23, 33, 43))
    assert "Turn 3:" not in last
    for number in range(49):  # each is in the prompt or in a summary, and never in both
        assert "\n".join([*notes.prompts, last]).count(f"Turn {number}:") == 1
    assert len(notes.prompts) < 20
    assert max(map(estimate_tokens, [*member.llm.prompts, *notes.prompts])) < 4096
    assert (len(session.messages()), [each.id for each in Session.all(db)]) == (100, ["chat"])

    assert session.delete()
    talk(member, session, [0])
    assert "FACT" not in member.llm.prompts[-1]


@pytest.mark.parametrize(("chatter", "is_rewritten"), [("\nchatter" * 50, False), (" chatter" * 50, True)])
def test_a_summary_that_outgrows_its_room_loses_its_least_lines_and_is_then_rewritten(chatter, is_rewritten):
    notes = Notes()
    member = talker(lambda prompt: notes(prompt) + chatter * ("Shorten" not in prompt))
    talk(member, Session("chat"), range(45))
    assert any("Shorten" in each for each in notes.prompts) == is_rewritten
    assert all(f"FACT-{n}" in member.llm.prompts[-1] for n in (3, 13, 23, 33))


def test_a_turn_goes_on_when_its_summary_fails_and_later_ones_catch_up(caplog):
    def down(prompt):
        raise LLMError("down")

    member, session = talker(down), Session("chat")
    assert all(each.completed for each in talk(member, session, range(125)))
    assert "could not be summarised" in caplog.text
    member.llm.side = Notes()
    talk(member, session, range(125, 128))
    assert all(f"FACT-{n}" in member.llm.prompts[-1] for n in range(3, 125, 10))


def test_a_chat_agent_has_the_summary_too():
    llm = ScriptedModel("Fine.", repeat=True, side=Notes())
    llm.context_window = 2048
    talk(ChatAgent("a", "You chat.", llm, logger=QUIET), Session("chat"), range(25))
    assert ("FACT-3" in llm.prompts[-1], "Turn 3:" in llm.prompts[-1]) == (True, False)


def test_a_summary_goes_through_the_programs_own_layer():
    class Discreet(BaseAgent):
        def llm_layer(self, prompt):
            return super().llm_layer(prompt.replace("hills", "*****"))

    llm = ScriptedModel(finish("Fine."), repeat=True, side=(notes := Notes()))
    llm.context_window = 2048
    talk(Discreet("a", "r", llm, logger=QUIET), Session("chat"), range(12))
    assert notes.prompts
    assert "hills" not in "".join(notes.prompts)


def test_seen_goes_by_the_stored_turns_and_never_by_the_summary():
    @action(changes=True)
    def pay(order: Annotated[str, Seen]) -> str:
        """Pay."""
        return f"Paid {order}."

    session = Session("chat")
    talk(talker(lambda prompt: "The order is FACT-999."), session, range(20))

    def ask(*replies):
        member = talker(Notes(), *replies, actions=[pay])
        assert member.run("Pay it.", session=session).stop_reason == "waiting"
        return member, member.run("yes", session=session)

    with cassette("pay.jsonl", mode="record"):
        member, result = ask(call("pay", order="FACT-999"), call("pay", order="FACT-3"), finish("ok"))
    assert "is not in the task" in member.llm.prompts[1]
    assert last_observation(member).startswith("Observation: Paid FACT-3.")
    session.delete()
    with cassette("pay.jsonl"):
        assert ask(finish("unused"))[1].changes == result.changes


def test_a_long_chat_replays_without_its_database_or_its_window():
    with cassette("chat.jsonl", mode="record"):
        results = talk(talker(Notes()), Session("chat"), range(20))
    assert max(each.usage.model_calls for each in results) == 3
    with cassette("chat.jsonl"):
        assert talk(agent(), Session("chat", "nowhere.sqlite"), range(20)) == results


def test_a_late_turn_reads_and_stores_no_more_than_an_early_one(tmp_path):
    session, runs, member = Session("chat", "chat.sqlite"), Runs("runs.sqlite"), talker(Notes(), window=10**6)
    messages = [{"source": each, "content": "Hello.", "completed": True} for each in ("task", "worker")]

    def cost_after(turns):
        for _ in range(turns):
            store.add_turn(session.db, "chat", str(len(keys)), store.Row(messages=messages))
            keys.append(0)
        talk(member, session, [0])
        before = stored()
        runs.run(member, "Go.", id=str(turns), session=session)
        return stored() - before, len(member.llm.prompts[-1])

    def stored():
        with closing(sqlite3.connect("runs.sqlite")) as connection:
            return sum(map(len, connection.iterdump()))

    keys = []
    runs.run(member, "Go.", id="first")
    early, late = cost_after(95), cost_after(400)
    assert late[0] < early[0]
    assert late[1] < early[1]


def test_the_frozen_sample_of_a_summary_opens():
    session = Session("聊天 1", shutil.copy(ROOT / "tests/samples/sessions-v3-summary.sqlite", "chat.sqlite"))
    talk(member := talker(notes := Notes()), session, [10])
    assert ("FACT-3" in member.llm.prompts[0], "Turn 3:" in member.llm.prompts[0]) == (True, False)
    assert (notes.prompts, len(session.messages())) == ([], 22)


def test_an_instruction_from_a_function_leaves_no_turn_out():
    member = talker(Notes(), instruction=lambda: "Be kind. " * 550)
    talk(member, Session("chat"), range(30))
    assert all("FACT-3" in each for each in member.llm.prompts[3:])


def test_a_long_message_is_whole_in_the_next_turn_and_a_longer_one_is_summarised_in_parts():
    for lines in (25, 70):
        member, session = talker(Notes()), Session(str(lines))
        member.run("\n".join(f"FACT-{n} {FILLER}" for n in range(lines)), session=session)
        talk(member, session, [0] * (1 + (lines > 25)))
        assert len(set(re.findall(r"FACT-\d+", member.llm.prompts[-1]))) == lines


def test_a_summary_that_the_model_cannot_shorten_keeps_its_latest_lines(caplog):
    member = talker(lambda prompt: "" if "Shorten" in prompt else Notes()(prompt) + " chatter" * 20)
    talk(member, Session("chat"), range(70))
    assert ("FACT-3\n" in member.llm.prompts[-1], "FACT-53" in member.llm.prompts[-1]) == (False, True)
    assert "summary is full" in caplog.text


def test_a_summary_is_no_step_to_fork_at():
    talk(talker(Notes(), window=10**6), Session("chat"), range(20))
    with cassette("turn.jsonl", mode="record"):
        talk(talker(Notes()), Session("chat"), [20])
    with pytest.raises(CassetteError, match="wrote a session's summary"), fork("turn.jsonl", "fork.jsonl", at=1):
        pass
