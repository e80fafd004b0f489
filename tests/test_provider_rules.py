"""Rules that single providers have for native calls, as mocks of the refusals that their users have reported."""

import json
import re
from itertools import pairwise

import pytest
from pydantic import BaseModel
from support import PNG, QUIET, add, completion, served

from zteam import LLM, BaseAgent, Fallback, LLMError, Session, action, cassette
from zteam.llm.aliases import wire_name


def refusal(message, status=400, **more):
    return status, {"error": {"message": message, **more}}


def tool_call(name, id="a1b2c3d4e", /, **arguments):
    return {"id": id, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}


def calling(*calls, **message):
    return completion(None, "tool_calls", tool_calls=list(calls), **message)


ADDING = tool_call("add", a=1, b=2)


def clerk(server, *replies, actions=(add,), output=None, **options):
    llm = served(server, *replies, format="native", max_retries=0, **options)
    return BaseAgent("clerk", "You work.", llm, actions, logger=QUIET, output=output)


def provider(objection, first=None):
    """A server that refuses what `objection` does. Its model gives the `first` reply to a task, and then answers."""

    def reply(handler):
        is_new = str(handler.body["messages"][-1]["content"]).startswith("Task:")
        return objection(handler.body) or ((first or calling(ADDING)) if is_new else "done")

    return reply


def results_in(request):
    return [each["content"] for each in request["messages"] if each["role"] == "tool"]


def test_an_earlier_turns_call_gets_reasoning_that_is_not_empty(server):
    def kimi(body):
        if any(each.get("tool_calls") and not each.get("reasoning_content") for each in body["messages"]):
            return refusal("thinking is enabled but reasoning_content is missing in assistant tool call message")
        return None

    worker = clerk(server, provider(kimi, calling(ADDING, reasoning_content="Hm.")))
    assert [worker.run(task, session=Session("s")).answer for task in ("Add.", "Again.")] == ["done", "done"]
    assert server.requests[-1]["messages"][-2]["reasoning_content"] == "Hm."


def block(kind, index=0, **fields):
    return {"type": f"reasoning.{kind}", "index": index, **fields}


@pytest.mark.parametrize(
    ("pieces", "whole"),
    [
        (
            [block("text", text="a", signature=""), block("text", text="b"), block("text", text="", signature="S")],
            [block("text", text="ab", signature="S")],
        ),
        (
            [block("text", text="a"), block("text", 1, text="x"), block("text", text="b")],
            [block("text", text="ab"), block("text", 1, text="x")],
        ),
        (
            [block("summary", summary="a"), block("summary", summary="b"), *[block("encrypted", data="D")] * 2],
            [block("summary", summary="ab"), *[block("encrypted", data="D")] * 2],
        ),
        ([block("text", text="a", signature="S"), block("text", text="b", signature="T")], None),
    ],
)
def test_streamed_reasoning_goes_back_in_whole_blocks(server, pieces, whole):
    deltas = [*({"reasoning_details": [each]} for each in pieces), {"tool_calls": [ADDING]}]
    list(clerk(server, lambda handler: handler.stream(*deltas), "done").stream("Add."))
    assert server.requests[1]["messages"][2]["reasoning_details"] == (whole or pieces)


@pytest.mark.parametrize("id", ["", "call_0"])
@pytest.mark.parametrize(
    ("pieces", "results"),
    [
        ([("add", '{"a": 1, "b": 2}'), ("add", '{"a": 3, "b": 4}')], ["3", "7"]),
        ([("add", ""), (None, '{"a": 1, "b": 2}'), ("add", ""), (None, '{"a": 3,'), (None, '"b": 4}')], ["3", "7"]),
        ([("nine", ""), ("add", '{"a": 1, "b": 2}')], ["9", "3"]),
        ([("add", '{"a": 1,'), ("add", '"b": 2}'), ("add", "")], ["3"]),
        ([("add", '{"a": 1, "b": 2}'), ("add", '{"a": 1, "b": 2}')], ["3"]),
    ],
)
def test_streamed_calls_with_one_index_are_told_apart_by_their_contents(server, id, pieces, results):
    calls = [{"index": 0, "id": id, "function": {"name": name, "arguments": text}} for name, text in pieces]
    deltas, tools = [{"tool_calls": [each]} for each in calls], [add, action(lambda: 9, name="nine")]
    list(clerk(server, lambda handler: handler.stream(*deltas), "done", actions=tools).stream("Add."))
    assert results_in(server.requests[1]) == results


@pytest.mark.parametrize("status", [400, 200])
@pytest.mark.parametrize(
    ("written", "told"),
    [
        ('add{"a": 1, "b": 2}</function>', "could not be read"),
        ("The context window is 3, I think.", "could not be read"),
        (None, "could not be read"),
        ('{"name": "add", "arguments": {"a": "one"}}', "add was not run"),
    ],
)
def test_a_call_that_the_server_could_not_read_is_the_models_mistake_and_never_an_answer(server, status, written, told):
    failure = refusal("Failed to call a function.", status, code="tool_use_failed", failed_generation=written)
    worker = clerk(server, failure, "done")
    for mode in ("record", "replay"):
        with cassette("run.jsonl", mode):
            assert worker("Add.") == "done"
    assert told in server.requests[1]["messages"][-1]["content"]
    assert clerk(server, failure).run("Add.").answer is None


def test_parameters_get_aliases_at_every_depth_once_their_names_are_refused(server):
    class Line(BaseModel):
        数量: int

    @action
    def order(商品: str, lines: list[Line]) -> str:
        return f"{商品} {lines[0].数量}"

    def claude(body):
        if re.search('"(商品|数量)"', json.dumps(body, ensure_ascii=False).replace('"description": "', "")):
            return refusal("tools.0.custom.input_schema.properties: Property keys should match pattern")
        return None

    written = tool_call("order", **{wire_name("商品"): "tea", "lines": [{wire_name("数量"): 2}]})
    assert clerk(server, provider(claude, calling(written)), actions=[order])("Order.") == "done"
    schema = server.requests[-1]["tools"][0]["function"]["parameters"]
    assert schema["properties"][schema["required"][0]]["description"] == "商品"
    assert results_in(server.requests[-1]) == ["tea 2"]


@pytest.mark.parametrize("name", ["查询12306车票", "3d_print", "-x", "1" * 80, "a.b", "查"])
def test_an_alias_starts_with_a_letter_and_is_short_enough(name):
    assert re.fullmatch(r"[A-Za-z]\w{0,63}", wire_name(name), re.ASCII)


def test_a_tools_picture_follows_an_assistants_message_where_it_must(server):
    def mistral(body):
        if ("tool", "user") in pairwise(each["role"] for each in body["messages"]):
            return refusal("Unexpected role 'user' after role 'tool'")
        return None

    snap = action(lambda: PNG, name="snap")
    assert clerk(server, provider(mistral, calling(tool_call("snap"))), actions=[snap])("Look.") == "done"
    assert "image_url" in server.requests[-1]["messages"][-1]["content"][0]


@pytest.mark.parametrize("longest", [1024, 500])
def test_a_description_that_is_too_long_moves_to_the_system_message(server, longest):
    def azure(body):
        if len(body["tools"][0]["function"]["description"]) > longest:
            said = f"string too long. Expected a string with maximum length {longest}"
            return refusal(f"Invalid 'tools[0].function.description': {said}")
        return None

    wordy = action(lambda a, b: a + b, name="add", description="Add. " * 300 + "Never add money.")
    assert clerk(server, provider(azure), actions=[wordy])("Add.") == "done"
    assert server.requests[-1]["messages"][0]["content"].endswith("Never add money.")


@pytest.mark.parametrize(
    ("said", "cap"),
    [
        ("<400> InternalError.Algo.InvalidParameter: Range of max_tokens should be [1, 6000]", 6000),
        ("Invalid max_tokens value, the valid range of max_tokens is [1, 6000]", 6000),
        ("max_tokens is too large: 16384. This model supports at most 6000 completion tokens", 6000),
        ("`max_tokens` is not valid: integer above maximum value, expected a value <= 6000, but got 16384", 6000),
        ("`max_tokens` must be less than or equal to `6000`, which is less than the `context_window`", 6000),
        ("max_tokens: 16384 > 6000, which is the maximum allowed number of output tokens", 6000),
        ("max_completion_tokens is limited for this model", 4096),
    ],
)
def test_a_cap_that_is_too_high_is_lowered(server, said, cap):
    reply = provider(lambda body: body["max_tokens"] > 6000 and refusal(said), calling(ADDING, reasoning="Hm."))
    worker = clerk(server, reply)
    assert (worker("Add."), server.requests[-1]["max_tokens"], worker.llm.context_window) == ("done", cap, 32768)


def test_lowering_the_users_own_cap_is_not_silent_and_has_an_end(server):
    too_high = refusal("Range of max_tokens should be [1, 6000]")
    with pytest.warns(UserWarning, match="goes on with 6000"):
        assert clerk(server, too_high, "done", max_tokens=9000)("Add.") == "done"
    with pytest.raises(LLMError, match="Lower max_tokens"):
        clerk(server, too_high)("Add.")


@pytest.mark.parametrize(("total", "cap"), [(944, 16384), (44, 1024)])
def test_reasoning_that_shows_only_in_the_total_is_given_room(server, total, cap):
    usage = {"prompt_tokens": 20, "completion_tokens": 24, "total_tokens": total}
    clerk(server, (200, calling(ADDING)[1] | {"usage": usage}), "done")("Add.")
    assert server.requests[-1]["max_tokens"] == cap


def ids_in(request):
    made = [call["id"] for each in request["messages"] for call in each.get("tool_calls", ())]
    assert made == [each["tool_call_id"] for each in request["messages"] if each["role"] == "tool"]
    return made


def test_a_model_that_takes_over_gets_ids_that_any_provider_takes_and_its_own_back(server):
    first = calling(tool_call("add", "call_" + "x" * 60, a=1, b=2), tool_call("add", "functions.add:1", a=2, b=2))
    worker = clerk(server, first, refusal("Busy.", 503), calling(tool_call("add", "own_1", a=3, b=2)), "done")
    worker.llm = Fallback(worker.llm, LLM(base_url=server.url, model_name="large", format="native"))
    assert worker("Add.") == "done"
    assert ids_in(server.requests[-1]) == ["made00000", "made00001", "own_1"]


@pytest.mark.parametrize(
    "said",
    [
        "Tool call id was call_0 but must be a-z, A-Z, 0-9, with a length of 9.",
        "Invalid 'messages[2].tool_calls[0].id': string too long. Expected a string with maximum length 40",
        "messages.1.content.0.tool_use.id: String should match pattern '^[a-zA-Z0-9_-]+$'",
        "messages.3.content.0: `tool_use` ids must be unique",
    ],
)
def test_ids_that_are_refused_are_replaced(server, said):
    steps = [calling(tool_call("add", "call_0", a=number, b=2)) for number in (1, 2)]
    assert clerk(server, *steps, refusal(said), "done")("Add.") == "done"
    assert ids_in(server.requests[-1]) == ["made00000", "made00001"]


def test_a_call_that_is_listed_after_finish_runs_and_the_model_answers_again(server):
    class Sum(BaseModel):
        total: int

    blind, seen = tool_call("Finish", "f", total=0), tool_call("Finish", "g", total=3)
    assert clerk(server, calling(blind, ADDING), calling(seen), output=Sum).run("Add.").output == Sum(total=3)
    assert (ids_in(server.requests[1]), results_in(server.requests[1])) == ([ADDING["id"]], ["3"])
