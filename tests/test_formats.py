"""The four formats, against a mock server."""

import datetime
import inspect
import json
import random
import re
import string
from itertools import permutations
from pathlib import Path
from typing import Annotated, Literal

import pytest
from gbnf import admits
from pydantic import BaseModel
from support import LLAMA, QUIET, add, call, chat, completion, finish, served

from zteam import (
    LLM,
    AgentAct,
    BaseAgent,
    CassetteMismatch,
    ConfigError,
    ManagerAgent,
    Seen,
    action,
    cassette,
    durable,
    events,
)
from zteam.commons.network import is_private
from zteam.protocol.shapes import ActionShape

FORMATS = ["text", "grammar", "json", "native"]


def tool_call(name, id="", extra=(), **arguments):
    return {"id": id, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}, **dict(extra)}


def calling(*calls, content=None, **message):
    return completion(content, "tool_calls", tool_calls=list(calls), **message)


def written(format, name, **arguments):
    if format == "native":
        return arguments["response"] if name == "Finish" else calling(tool_call(name, **arguments))
    return (
        json.dumps({"action": name, "arguments": arguments})
        if format == "json"
        else "Action: " + call(name, **arguments)
    )


def worker(server, *replies, actions=(add,), kind=BaseAgent, format="native", models=None, **options):
    return kind(
        "worker", "You work.", served(server, *replies, format=format, models=models), actions, logger=QUIET, **options
    )


@pytest.mark.parametrize("format", FORMATS)
def test_a_run_with_an_example_reads_the_same_in_every_format_and_replays_in_any(server, format):
    def build(format):
        made = worker(server, written(format, "add", a=1, b=2), written(format, "Finish", response="3"), format=format)
        made.add_example("Five and six?", [(AgentAct(name="add", params={"a": 5, "b": 6}), 11)])
        return made

    with cassette("run.jsonl", "record"):
        result = build(format).run("One and two?")
    replies = [
        each["result"]
        for each in map(json.loads, Path("run.jsonl").read_text("utf-8").splitlines())
        if each.get("kind") == "model"
    ]
    assert [each["text"] for each in replies] == ["Action: " + call("add", a=1, b=2), "Action: " + finish("3")]
    assert call("add", a=5, b=6) in server.requests[0]["messages"][0]["content"]
    field = {"grammar": "grammar", "json": "response_format", "native": "tools"}.get(format)
    assert {"grammar", "response_format", "tools"} & server.requests[0].keys() == {field} - {None}
    for other in FORMATS:
        with cassette("run.jsonl"):
            assert build(other).run("One and two?") == result


def test_parallel_calls_go_back_in_one_message_with_what_the_provider_wants(server):
    signed = {"extra_content": {"google": {"thought_signature": "abc"}}}
    first = calling(
        tool_call("add", "x", signed, a=1, b=1), tool_call("add", "x", a=2, b=2), content="Both.", reasoning_content=""
    )
    assert worker(server, first, "2 and 4")("go") == "2 and 4"
    said, one, two = server.requests[1]["messages"][2:]
    assert (said["content"], said["reasoning_content"]) == ("Both.", "")
    assert said["tool_calls"][0] == tool_call("add", "x", signed, a=1, b=1)
    assert [(each["tool_call_id"], each["content"]) for each in (one, two)] == [
        ("x", "2"),
        (said["tool_calls"][1]["id"], "4"),
    ]
    assert two["tool_call_id"] != "x"


def test_provider_fields_survive_a_parked_run(server):
    pay = action(lambda: "paid", name="pay", approve=True)
    signed = {"extra_content": {"google": {"thought_signature": "abc"}}}
    first = calling(tool_call("pay", "x", signed), reasoning_content="Hm.")
    durable.run(worker(server, first, actions=[pay]), "Pay.", id="a", db="runs.sqlite")
    with durable.Runs("runs.sqlite") as runs:
        runs.approve("a")
        assert runs.run(worker(server, "Done.", actions=[pay]), "Pay.", id="a").answer == "Done."
    said = server.requests[-1]["messages"][2]
    assert (said["reasoning_content"], said["tool_calls"]) == ("Hm.", [tool_call("pay", "x", signed)])


@pytest.mark.parametrize("indexes", [(0, 1), (0, 0), (None, None)])
def test_streamed_calls_are_joined(server, indexes):
    def fragments(index, id, n):
        at = {} if index is None else {"index": index}
        pieces = [{"id": id, "function": {"name": "add"}}, {"function": {"arguments": f'{{"a": {n},'}}]
        pieces += [{"function": {"arguments": ' "b": 1}'}}, {"extra_content": id}]
        return [{"tool_calls": [at | each]} for each in pieces]

    deltas = [*fragments(indexes[0], "p", 1), *fragments(indexes[1], "q", 2)]
    member = worker(server, lambda handler: handler.stream(*deltas), lambda handler: handler.stream("Do", "ne"))
    *happened, result = member.stream("go")
    assert [each.observation for each in happened if isinstance(each, events.Observed)][:2] == ["2", "3"]
    assert [each["extra_content"] for each in server.requests[1]["messages"][2]["tool_calls"]] == ["p", "q"]
    assert result.answer == "Done"


def test_names_that_providers_refuse_get_aliases(server):
    def ask_both(handler):
        return calling(*(tool_call(each["function"]["name"], Task="?") for each in handler.body["tools"]))

    llm = served(server, ask_both, "Both spoke.", format="native")
    result = ManagerAgent(llm, TeamAgents=[chat("孔子"), chat("孟子"), chat("a.b")], logger=QUIET).run("go")
    assert [each.source for each in result.messages[1:4]] == ["孔子", "孟子", "a.b"]
    names = [each["function"]["name"] for each in server.requests[1]["messages"][2]["tool_calls"]]
    assert len(set(names)) == 3 and all(re.fullmatch(r"[\w-]{1,64}", each, re.ASCII) for each in names)


@pytest.mark.parametrize(
    "left",
    [
        'Let me add.\n<tool_call>\n{"name": "add", "arguments": {"a": 1, "b": 2}}\n</tool_call>',
        '<|tool_call|>[{"name": "add", "arguments": {"a": 1, "b": 2}}]',
        call("add", a=1, b=2),
        calling({"function": {"name": "add", "arguments": "{'a': 1, 'b': 2,}"}}),
    ],
)
def test_a_call_left_in_the_text_runs(server, left):
    worker(server, left, "3")("go")
    assert (server.requests[1]["messages"][-1]["role"], server.requests[1]["messages"][-1]["content"]) == ("tool", "3")


@pytest.mark.parametrize("answer", ["You could call it yourself:\nadd(1, 2)", '{"a": 1}', "Action stations!"])
def test_plain_text_is_the_answer(server, answer):
    assert worker(server, answer)("go") == answer


@pytest.mark.parametrize(
    "cut",
    [
        completion("The answer is", "length"),
        completion(None, "length", tool_calls=[{"function": {"name": "add", "arguments": '{"a": 1, "b": 2'}}]),
        completion(None, "length", tool_calls=[{"function": {"name": "add", "arguments": ""}}]),
    ],
)
def test_a_cut_reply_is_neither_run_nor_an_answer(server, cut):
    assert worker(server, cut, "ok")("go") == "ok"
    assert "cut off" in server.requests[1]["messages"][-1]["content"]


def test_a_typed_answer_is_a_tool(server):
    class Count(BaseModel):
        n: int

    assert worker(server, "Three.", calling(tool_call("Finish", n=3)), output=Count).run("go").output == Count(n=3)
    assert [each["function"]["name"] for each in server.requests[0]["tools"]] == ["add", "Finish"]


@pytest.mark.parametrize(
    ("template", "shows_calls", "opening"),
    [("", False, "<tool_call>"), ("<|tool_call|>", False, "<|tool_call|>["), ("", True, None)],
)
def test_calls_are_written_out_where_the_template_drops_them(server, template, shows_calls, opening):
    server.props = {"chat_template": template, "chat_template_caps": {"supports_tool_calls": shows_calls}}
    worker(server, calling(tool_call("add", a=1, b=2)), "3", models=LLAMA)("go")
    system, _, said, _ = (each["content"] for each in server.requests[1]["messages"])
    assert said.startswith(opening) and '"a": 1' in said if opening else said is None
    assert ("<|tool_call|>" in system) == bool(template)


@pytest.mark.parametrize(
    "refusal",
    [
        (500, {"error": {"message": "tools param requires --jinja flag"}}),
        (400, {"error": {"message": "registry.ollama.ai/library/m does not support tools"}}),
        (400, {"message": '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set'}),
        (400, {"error": {"message": "Unrecognized request argument supplied: tools"}}),
    ],
)
def test_a_server_that_refuses_tools_gets_text_from_then_on(server, refusal):
    member = worker(server, lambda handler: refusal if "tools" in handler.body else finish("ok"))
    with pytest.warns(UserWarning, match="format='native'"):
        assert (member("one"), member("two"), len(server.requests)) == ("ok", "ok", 3)
    assert "add[" in server.requests[-1]["messages"][0]["content"]


@pytest.mark.parametrize(
    ("said", "is_there"),
    [
        ("reasoning_content must be passed back to the API", lambda message: "reasoning_content" in message),
        ("Function call is missing a thought_signature", lambda message: "extra_content" in message["tool_calls"][0]),
    ],
)
def test_a_field_that_the_history_lacks_is_filled_in(server, said, is_there):
    def strict(handler):
        return "3" if is_there(handler.body["messages"][2]) else (400, {"error": {"message": said}})

    assert worker(server, call("add", a=1, b=2), strict)("go") == "3"


def test_a_long_native_run_drops_calls_together_with_their_results(server):
    dump = action(lambda n: f"{n} " * 400, name="dump")
    replies = [calling(tool_call("dump", n=n), tool_call("dump", n=-n)) for n in range(1, 9)]
    member = worker(server, *replies, "ok", actions=[dump], models=[LLAMA[0] | {"meta": {"n_ctx": 2048}}])
    assert member("go") == "ok"
    messages = server.requests[-1]["messages"]
    assert [each["role"] for each in messages[2:]] == ["assistant", "tool", "tool"] * (len(messages) // 3)
    assert len(messages) < 12 and messages[1]["content"].startswith("Task: go")


@pytest.mark.parametrize(
    "host", ["127.0.0.1", "::1", "10.0.0.8", "192.168.1.2", "localhost", "gpu-box", "host.docker.internal"]
)
def test_these_hosts_are_local(host):
    assert is_private(host)


def test_a_hosted_server_gets_native_calls(server, monkeypatch):
    assert not is_private("api.deepseek.com") and not is_private("8.8.8.8")
    monkeypatch.setattr("zteam.llm.client.is_private", lambda host: False)
    assert worker(server, "Hello.", format=None)("go") == "Hello."
    assert "tools" in server.requests[0]


@pytest.mark.parametrize("options", [{"format": "xml"}, {"format": "grammar", "guide": False}])
def test_a_format_that_cannot_work_is_refused(options):
    with pytest.raises(ConfigError, match="format"):
        LLM(**options)


class Edits(BaseAgent):
    added = "Be exact."

    def llm_layer(self, prompt):
        assert type(prompt) is str
        return super().llm_layer(prompt.replace("You work.", "You toil.") + f"\n{self.added}")


def test_a_hooks_edit_keeps_the_roles_and_the_grammar_and_is_compared_as_an_edit(server, monkeypatch):
    member = worker(server, call("add", a=1, b=2), finish("3"), kind=Edits, format=None, models=LLAMA)
    with cassette("run.jsonl", "record"):
        member("go")
    messages = server.requests[1]["messages"]
    assert [each["role"] for each in messages] == [
        "system",
        "user",
        "assistant",
        "user",
    ] and "grammar" in server.requests[1]
    assert messages[0]["content"].startswith("You toil.") and messages[-1]["content"].endswith("Be exact.")
    monkeypatch.setattr("zteam.prompts.setup.Setup.reminder", "Reworded.")
    with cassette("run.jsonl"):
        assert member("go") == "3"
    member.added = "Be vague."
    with pytest.raises(CassetteMismatch, match="vague"), cassette("run.jsonl"):
        member("go")


def test_a_hook_gets_text_and_says_so_if_native_was_asked_for(server):
    with pytest.warns(UserWarning, match="hook"):
        assert worker(server, finish("3"), kind=Edits)("go") == "3"
    assert "tools" not in server.requests[0]


def test_a_model_that_wraps_an_llm_keeps_the_grammar_unless_it_asks_something_else(server):
    class Reviewed:
        def run(self, prompt):
            draft = inner.run(prompt)
            inner.run(f"{prompt}\nIs this right? {draft}")
            return draft

    inner = served(server, finish("3"), "yes", models=LLAMA)
    assert BaseAgent("a", "r", Reviewed(), logger=QUIET)("go") == "3"
    assert ["grammar" in each for each in server.requests] == [True, False]


class Seat(BaseModel):
    row: int
    side: Literal["left", "right"] = "left"
    behind: "Seat | None" = None


@action
def book(day: datetime.date, seats: list[Seat], at: datetime.datetime | None = None, note: str = None):  # noqa: RUF013
    pass


@action
def wide(a: int, b: int = 0, c: int = 0, d: int = 0, e: int = 0, f: int = 0):
    pass


def test_the_grammar_admits_every_right_call_and_no_broken_one():
    grammar = ActionShape([book, wide]).grammar
    seats = [{"side": "right", "row": 1}, {"row": -2, "behind": {"row": 3, "behind": None}}]
    given = {"day": "2026-06-11", "seats": seats, "at": "2026-06-11T09:30:00+08:00", "note": None}
    for order in permutations(given.items()):
        assert admits(grammar, "Action: " + call("book", **dict(order)))
    assert admits(grammar, "Action: " + call("book", seats=[], day="2026-06-11"))
    assert admits(grammar, "Action: " + call("wide", f=1, a=10**30))
    for wrong in ({"day": "11 June"}, {"seats": [{"side": "left"}]}, {"other": 1}):
        assert not admits(grammar, "Action: " + call("book", **given | wrong))
    assert not admits(grammar, "Action: " + call("book", seats=[]))


WORDS = {
    "task": (
        "Cancel order A17 for Ann and Bob, but not if it shipped.",
        "Avbeställ A17 åt Ann och Bob, om den inte gått.",
    ),
    "role": ("Always check first. Answer with a number only.", "Kolla alltid först. Svara bara med ett tal."),
    "answer": ("It shipped, for 250.", "Den gick, för 250."),
    "none": ("ERROR: not found", "FEL: saknas"),
}
NAMES = ["get_order", "cancel_order", "calculator", "search", "order_id"]


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("seed", range(6))
def test_renaming_the_tools_and_translating_the_task_changes_nothing_else(server, format, seed):
    def requests_of(names, words):
        *tools, key = names

        def tool(**arguments):
            return {"A17": [], "B2": words["none"], "C3": "P42, P43"}[arguments[key]]

        tool.__signature__ = inspect.Signature(
            [
                inspect.Parameter(
                    key, inspect.Parameter.KEYWORD_ONLY, annotation=Annotated[str, Seen] if seed % 2 else str
                )
            ]
        )
        chance = random.Random(seed)
        steps = [
            written(format, chance.choice(tools), **{key: chance.choice(["A17", "B2", "C3", "D4"])}) for _ in range(7)
        ]
        server.requests = []
        llm = served(server, *steps, written(format, "Finish", response=words["answer"]), format=format, models=LLAMA)
        result = BaseAgent("a", words["role"], llm, [action(tool, name=each) for each in tools], logger=QUIET).run(
            words["task"]
        )
        text = json.dumps([server.requests, result.stop_reason, result.answer], ensure_ascii=False)
        for slot, each in enumerate([*words.values(), *names]):
            text = text.replace(each, f"<{slot}>")
        return text

    nonsense = ["".join(random.Random(f"{seed}{each}").choices(string.ascii_lowercase, k=9)) for each in NAMES]
    english, swedish = ({name: pair[at] for name, pair in WORDS.items()} for at in (0, 1))
    assert requests_of(NAMES, english) == requests_of(nonsense, swedish)
