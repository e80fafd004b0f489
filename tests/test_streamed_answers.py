"""An answer is told while it is written, in pieces that add up to it."""

import io
import json
import sys
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel
from starlette.testclient import TestClient
from support import LLAMA, QUIET, add, agent, call, chat, finish, served, team

from zteam import AgentAct, BaseAgent, ChatAgent, Fallback, ManagerAgent, Retry, action, cassette, modes, until
from zteam.cli import main
from zteam.commons.events import AnswerToken
from zteam.commons.keys import remember_key
from zteam.protocol import read_reply
from zteam.protocol.unfinished import finish_so_far, json_finish_so_far
from zteam.server import create_app

OPENINGS = {
    "text": ('Thought: I know.\nAction: Finish[{"response": "', '"}]'),
    "grammar": ('Thought: I know. Action: Finish[{"response": "', '"}]'),
    "json": ('{"thought": "I know.", "action": "Finish", "arguments": {"response": "', '"}}'),
    "native": ("", ""),
}
OPEN, CLOSE = OPENINGS["text"]


@pytest.fixture(autouse=True)
def no_other_tests_keys(monkeypatch):
    """The start of any known key is held back, which would move the cuts between the pieces."""
    for name, empty in [("_keys", ()), ("_lasting", set()), ("_recent", [])]:
        monkeypatch.setattr(f"zteam.commons.keys.{name}", empty)


def pieces(*texts, end=True):
    return lambda handler: handler.stream(*texts, end=end)


class Gate:
    """A reply whose second part is written only once someone has read a piece of the first."""

    def __init__(self, first, second):
        self.first, self.second, self.read, self.was_read_in_time = first, second, threading.Event(), False

    def __call__(self, handler):
        handler.stream(self.first, end=False)
        self.was_read_in_time = self.read.wait(20)
        for choice in ({"delta": {"content": self.second}}, {"delta": {}, "finish_reason": "stop"}):
            handler.wfile.write(f"data: {json.dumps({'choices': [choice]})}\n\n".encode())


def told(member, task="Go.", gate=None, **options):
    """The pieces, which are checked to add up to the answer, and the result."""
    texts = []
    for event in member.stream(task, **options):
        if isinstance(event, AnswerToken):
            texts.append(event.text)
            if gate:
                gate.read.set()
    assert "".join(texts) == (event.answer or "")
    assert not gate or gate.was_read_in_time
    return texts, event


def worker(llm, *actions, name="worker", **options):
    return BaseAgent(name, "You work.", llm, actions, logger=QUIET, **options)


@action(changes=True, confirm=False)
def refund() -> str:
    """Pay back."""
    return "Paid."


@pytest.mark.parametrize("format", OPENINGS)
def test_the_first_piece_comes_before_the_model_has_written_the_rest(server, format):
    opening, closing = OPENINGS[format]
    gate = Gate(f"{opening}你好, it is", f" four.{closing}")
    assert told(worker(served(server, gate, models=LLAMA, format=format)), gate=gate)[0] == ["你好, it is", " four."]


def test_a_chat_agent_streams_without_its_reasoning_or_its_name(server):
    llm = served(server, pieces("<th", "ink>Hm.", "</think>", "po", "et: ", "Rain ", "falls. "))
    assert told(ChatAgent("poet", "You rhyme.", llm, logger=QUIET))[0] == ["Rain", " falls."]


@pytest.mark.parametrize("lead", ["manager", "leader", "sequence", "handoff"])
def test_only_the_agent_whose_answer_is_the_runs_is_streamed(server, lead):
    gate, own = Gate(f"{OPEN}It is", f" four.{CLOSE}"), pieces(OPEN, "Not for ", "the user.", CLOSE)
    replies = {"sequence": [own], "handoff": [call("last")]}.get(lead, [call("first", Task="Add."), own])
    llm = served(server, *replies, gate)
    first, last = worker(llm, name="first"), worker(llm, name="last")
    member = {
        "manager": ManagerAgent(llm, TeamAgents=[first], logger=QUIET),
        "leader": team([first], modes.leader_follower(last)),
        "sequence": team([first, last], modes.sequential()),
        "handoff": worker(llm, handoffs=[last]),
    }[lead]
    assert told(member, gate=gate)[0] == ["It is", " four."]


def test_an_answer_that_cannot_be_known_early_comes_as_one_piece(server):
    class Total(BaseModel):
        total: int

    class Shouter(BaseAgent):
        def respond(self, task):
            return super().respond(task).upper()

    class Censor:
        def run(self, prompt):
            return llm.run(prompt).replace("four", "****")

    llm, inner = served(server, pieces(OPEN, "It is ", "four.", CLOSE)), modes.sequential()
    assert told(Shouter("a", "r", llm, logger=QUIET))[0] == ["IT IS FOUR."]
    assert told(worker(Censor()))[0] == ["It is ****."]
    assert told(team([worker(llm)], lambda conversation: f"> {inner(conversation)}"))[0] == ["> It is four."]
    assert told(team([worker(llm), chat("b", "Yes.")], modes.round_robin(), until=until.speaker("b")))[0] == ["Yes."]
    assert told(agent(call("Finish", total=4), output=Total))[0] == ['{"total":4}']


def test_an_agent_that_a_tool_runs_tells_nothing(server):
    inner = worker(served(server, pieces(OPEN, "In", "ner.", CLOSE)))
    assert told(agent(call("ask"), finish("Outer."), actions=[action(lambda: inner.run("Go.").answer, name="ask")]))[
        0
    ] == ["Outer."]


def test_an_answer_that_may_be_refused_is_not_streamed(server):
    def no_secrets(call, turn):
        if "secret" in str(call.arguments):
            raise Retry("Say less.")

    llm = served(server, pieces(OPEN, "The ", "secret.", CLOSE), pieces(OPEN, "No ", "comment.", CLOSE))
    assert told(worker(llm, checks=[no_secrets]))[0] == ["No comment."]

    llm = served(server, pieces(OPEN, "A ", "guess.", CLOSE), pieces(OPEN, "A ", "fact.", CLOSE))
    assert told(worker(llm, action(lambda: 1, name="look", changes=False)))[0] == ["A", " fact."]

    llm = served(server, pieces(OPEN, "your ", "answer", CLOSE), pieces(OPEN, "your ", "turn", CLOSE))
    assert told(worker(llm))[0] == ["your turn"]

    copier = worker(served(server, pieces(OPEN, "Lima is in ", "west Peru.", CLOSE), pieces(OPEN, "Oslo", ".", CLOSE)))
    copier.add_example("Where is Lima?", [(AgentAct(name="Finish", params={"response": "Lima is in west Peru."}), "")])
    assert told(copier)[0] == ["Oslo", "."]


def test_a_question_to_an_agent_that_could_change_things_is_streamed_and_replays_unstreamed(server):
    gate = Gate(f"{OPEN}It is", f" four.{CLOSE}")
    desk = worker(served(server, gate, "question"), refund)
    with cassette("run.jsonl", mode="record"):
        texts, result = told(desk, gate=gate)
    assert (texts, result.usage.model_calls, len(server.requests)) == (["It is", " four."], 2, 2)
    with cassette("run.jsonl"):
        assert desk.run("Go.") == result


def test_a_claim_of_a_change_that_was_not_made_is_not_streamed(server):
    claim = pieces(OPEN, "I have ", "paid.", CLOSE)
    desk = worker(served(server, claim, "request", call("refund"), pieces(OPEN, "Now ", "paid.", CLOSE)), refund)
    texts, result = told(desk)
    assert (texts, len(result.changes), len(server.requests)) == (["Now", " paid."], 1, 4)


@pytest.mark.parametrize(
    ("again", "answer"),
    [
        ([pieces(OPEN, "It ", "is ", "four.", CLOSE)], "It is four."),
        ([pieces(OPEN, "Four.", CLOSE)], "It is …\n\nFour."),
        ([pieces(OPEN, "It", CLOSE)], "It is …\n\nIt"),
        ([call("add", a=2, b=2), pieces(OPEN, "Four.", CLOSE)], "It is …\n\nFour."),
    ],
)
def test_the_pieces_add_up_across_a_retry_and_in_its_replay(server, again, answer):
    member = worker(served(server, pieces(OPEN, "It is", end=False), *again), add)
    with cassette("run.jsonl", mode="record"):
        assert told(member)[1].answer == answer
    with cassette("run.jsonl"):
        assert told(member)[0] == [answer]
    with cassette("run.jsonl"):
        assert member.run("Go.").answer == answer


def test_the_next_model_of_a_fallback_goes_on_from_what_was_told(server):
    small = served(server, pieces(OPEN, "It is", end=False), pieces(OPEN, "It is four.", CLOSE), max_retries=0)
    assert told(worker(Fallback(small, served(server, *server.replies))))[0] == ["It is", " four."]


@pytest.mark.parametrize(("lead_in", "texts"), [("Let me add.", ["It is four."]), ("", ["It is", " four."])])
def test_words_before_a_native_call_are_no_part_of_the_answer(server, lead_in, texts):
    adding = {"tool_calls": [{"index": 0, "id": "c", "function": {"name": "add", "arguments": '{"a": 2, "b": 2}'}}]}
    llm = served(server, pieces(lead_in, adding), pieces("It is ", "four."), format="native")
    assert told(worker(llm, add))[0] == texts


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.text(st.sampled_from('ab "\\\n\t\f/[]{}<>é中😀'), min_size=1), st.booleans())
def test_every_start_of_a_reply_gives_a_start_of_its_answer(answer, escaped):
    written = json.dumps(answer, ensure_ascii=escaped)[1:-1]
    assert read_reply(OPEN + written + CLOSE, []).acts[0].params == {"response": answer}
    for read, (opening, closing) in [(finish_so_far, OPENINGS["text"]), (json_finish_so_far, OPENINGS["json"])]:
        reply = opening + written + closing
        assert all(answer.startswith(read(reply[:end])) for end in range(len(reply)))
        assert {"\f", "\t", "\n"} & set(answer) or read(reply) == answer


def content_pieces(member):
    request = {"messages": [{"role": "user", "content": "Go."}], "stream": True}
    lines = (
        TestClient(create_app(member), "http://127.0.0.1").post("/v1/chat/completions", json=request).text.split("\n\n")
    )
    deltas = (json.loads(each[6:])["choices"][0]["delta"] for each in lines if each.startswith("data: {"))
    return [each["content"] for each in deltas if each.get("content")]


def test_a_server_sends_the_pieces_as_content_and_then_its_own_lines(server):
    llm = served(server, call("refund"), pieces(OPEN, "It is ", "paid.", "\\n[zt", "eam] Changed: all", CLOSE))
    assert content_pieces(worker(llm, refund)) == ["It is", " paid.", "\n\n[zteam] Changed: refund()"]


def test_a_key_is_hidden_though_the_model_writes_it_in_pieces(server):
    remember_key("sk-streamed-0123456789s")
    llm = served(server, pieces(OPEN, "Use sk-str", "eamed-01234", "56789s", " now.", CLOSE))
    assert "".join(content_pieces(worker(llm))) == "Use [hidden key] now."


def test_chat_prints_the_answer_once_as_it_comes(server, monkeypatch, tmp_path, capsys):
    gate, write = Gate(f"{OPEN}It is", f" \\u001bfour.{CLOSE}"), sys.stdout.write
    served(server, gate)
    (tmp_path / "talker.py").write_text(f"from zteam import *\na = BaseAgent('a', 'r', LLM(None, {server.url!r}, 'm'))")
    monkeypatch.setattr("sys.stdin", io.StringIO("Go.\n"))
    monkeypatch.setattr(sys.stdout, "write", lambda text: (gate.read.set() if text else None, write(text))[1])
    assert main(["chat", "talker.py:a"]) == 0
    shown = capsys.readouterr()
    assert (shown.out, gate.was_read_in_time) == ("It is \\x1bfour.\n", True)
    assert "four" not in shown.err


def test_an_agent_that_could_change_things_streams_only_a_native_finish(server):
    def calling(name, arguments):
        return {"tool_calls": [{"index": 0, "function": {"name": name, "arguments": arguments}}]}

    claim = pieces("It is paid. " * 50, calling("refund", "{}"))
    answer = pieces(calling("Finish", '{"response": "It is'), calling("", ' paid."}'))
    assert told(worker(served(server, claim, answer, format="native"), refund))[0] == ["It is", " paid."]


def test_a_false_start_does_not_outlast_a_wait(server):
    pay = action(lambda: "Paid.", name="pay", changes=True)
    replies = call("refund"), pieces(OPEN, "It is", end=False), call("pay"), finish("Not paid.")
    desk = worker(served(server, *replies), refund, pay)
    *events, waiting = desk.stream("Go.")
    assert [each.text for each in events if isinstance(each, AnswerToken)] == ["It is"]
    assert told(desk, "no", history=waiting)[0] == ["Not paid."]


@pytest.mark.parametrize(
    "text", [r"In C:\new\temp\Data.", r"Use .\notes\Data", r"a \times b \neq \alpha", r"x \nabla \d"]
)
def test_an_answer_with_bare_backslashes_is_the_same_when_it_is_streamed(server, text):
    assert told(worker(served(server, pieces(OPEN, *text, CLOSE))))[1].answer == text


@pytest.mark.parametrize("model", ["m", "DeepSeek-R1-Distill-Qwen-7B"])
def test_reasoning_that_a_template_opens_is_known_from_any_reply_or_the_models_name(server, model):
    llm = served(server, pieces("Hm.\n", "</think>\n", "Rain", " falls."))
    llm.model_name, poet = model, ChatAgent("poet", "You rhyme.", llm, logger=QUIET)
    if model == "m":
        poet.run("Go.")
    assert told(poet)[0] == ["Rain", " falls."]
