"""One budget for the context window, whatever the tools, examples, history and steps."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import QUIET, agent, call, finish, last_observation, served

from zteam import AgentAct, BaseAgent, ChatAgent, Fallback, LLMError, Message, Session, action, cassette
from zteam.commons.history import PastCall, Worked
from zteam.commons.text import estimate_tokens
from zteam.testing import ScriptedModel

SMALL = [{"id": "m", "owned_by": "llamacpp", "meta": {"n_ctx": 4096}}]
ROWS = json.dumps([{"id": number, "name": f"item {number}"} for number in range(300)])


def tool(name, description, result="found"):
    def work(key: str, limit: int = 10) -> str:
        return result

    return action(work, name=name, description=description, changes=False)


def many_tools():
    others = [
        tool(f"report_{n}", f"Read the ledger of branch {n}, with its totals for each month.") for n in range(198)
    ]
    return [*others, tool("getWeatherForecast", "Look ahead."), tool("查快递", "查询包裹的物流状态。" * 4, "已签收")]


def in_window(member, window=4096):
    member.llm.context_window = window
    return member


def shown_in(request):
    return [each["function"]["name"] for each in request.get("tools", ())] or re.findall(
        r"^- (\w+)\[", request["messages"][0]["content"], re.MULTILINE
    )


@pytest.mark.parametrize("format", ["text", "grammar", "json", "native"])
def test_200_tools_work_in_a_small_window_and_the_rest_can_be_found(server, format):
    replies = call("FindTools", query="物流"), call("查快递", key="A1"), finish("ok")
    llm = served(server, *replies, models=SMALL, format=format)
    worker = BaseAgent("worker", "You work.", llm, many_tools(), logger=QUIET)
    assert worker.run("What is the weather tomorrow?").answer == "ok"
    first, second, third = server.requests
    assert shown_in(first)[0] == "getWeatherForecast"
    assert "FindTools" in shown_in(first)
    for each in server.requests:
        assert estimate_tokens(json.dumps([each["messages"], each.get("tools")], ensure_ascii=False)) < 4096
    assert "查快递" not in str([first["messages"], first.get("tools")])
    assert '查快递[{"key"' in second["messages"][-1]["content"]
    assert "已签收" in third["messages"][-1]["content"]
    if format == "native":
        assert "查快递" in second["tools"][0]["function"]["description"]
    else:
        assert second["messages"][:2] == first["messages"]
        assert format == "text" or "report_150" in str(first.get("grammar") or first["response_format"])


def test_a_tool_that_was_not_shown_can_still_be_called_and_a_slip_does_not_list_them_all():
    worker = in_window(agent(call("nothing"), call("查快递", key="A1"), finish("ok"), actions=many_tools()))
    worker.run("Go.")
    assert worker.llm.prompts[1].rpartition("Observation:")[2].count("report_") < 40
    assert "已签收" in last_observation(worker)


def test_the_tools_of_the_last_turn_are_shown_in_the_next():
    worker = in_window(agent(call("查快递", key="A1"), finish("ok"), finish("ok"), actions=many_tools()))
    for task in ("Go.", "And the other one?"):
        worker.run(task, session=Session("chat"))
    assert "- 查快递[" in worker.llm.prompts[-1]


def test_a_run_with_many_tools_replays_and_resumes_whatever_the_window():
    def run(window, *replies):
        pay = action(lambda: "Paid.", name="pay", changes=True)
        worker = in_window(agent(*replies, actions=[*many_tools(), pay]), window)
        return worker.run("yes", history=worker.run("Go."))

    with cassette("run.jsonl", mode="record"):
        result = run(4096, call("FindTools", query="pay"), call("pay"), finish("ok"))
    with cassette("run.jsonl"):
        assert (run(10**6).changes, result.answer) == (result.changes, "ok")


def test_each_model_of_a_fallback_gets_a_prompt_for_its_own_window(server):
    llm = Fallback(served(server, finish("ok"), models=SMALL, guide=False), ScriptedModel())
    BaseAgent("worker", "You work.", llm, many_tools(), logger=QUIET).run("Go.")
    assert 1 < len(shown_in(server.requests[0])) <= 41


def test_a_window_that_only_a_refusal_tells_of_shrinks_the_tools(server):
    refusal = 400, {"error": {"message": "This model's maximum context length is 4096 tokens. However, you requested"}}
    worker = BaseAgent(
        "worker", "You work.", served(server, refusal, finish("ok"), guide=False), many_tools(), logger=QUIET
    )
    assert worker.run("Go.").answer == "ok"
    assert [len(shown_in(each)) > 100 for each in server.requests] == [True, False]


def test_a_hook_that_edits_the_prompt_gets_one_that_fits(server):
    class Editor(BaseAgent):
        def llm_layer(self, prompt):
            return super().llm_layer(prompt.replace("work", "toil"))

    llm = served(server, finish("ok"), models=SMALL, guide=False)
    assert Editor("worker", "You work.", llm, many_tools(), logger=QUIET).run("Go.").answer == "ok"


def test_large_old_results_shrink_before_any_of_the_users_words_go():
    history = []
    for number in range(6):
        history += [Message("task", f"Fact {number}."), Worked("worker", "ok", calls=[PastCall("rows", {}, ROWS)])]
    worker = in_window(
        agent(call("rows", key="a"), call("rows", key="b"), finish("ok"), actions=[tool("rows", "All.", ROWS)])
    )
    worker.run("Go.", history)
    assert all(f"Fact {number}." in prompt for number in range(6) for prompt in worker.llm.prompts)
    assert "item 20" in worker.llm.prompts[0].rpartition("Observation:")[2]
    assert "item 20" in last_observation(worker)


def test_examples_that_do_not_fit_are_left_out_with_a_warning():
    worker = in_window(agent(finish("ok")))
    for number in range(9):
        worker.add_example(f"Example {number}", [(AgentAct(name="Finish", params={"response": "word " * 300}), "")])
    with pytest.warns(UserWarning, match="examples fit"):
        worker.run("Go.")
    assert ("Example 0" in worker.llm.prompts[0], "Example 8" in worker.llm.prompts[0]) == (True, False)


@pytest.mark.parametrize("kind", [BaseAgent, ChatAgent])
@pytest.mark.parametrize(("role", "task"), [("r" * 20_000, "Go."), ("You work.", "字" * 5000)], ids=["role", "task"])
def test_what_cannot_fit_is_not_sent_and_the_error_gives_each_size(server, kind, role, task):
    with pytest.raises(LLMError, match=r"holds 4,096. The role, tools .* take [\d,]+, and the task"):
        kind("worker", role, served(server, "ok", models=SMALL), logger=QUIET).run(task)
    assert not server.requests


@pytest.mark.filterwarnings("ignore:Not all of")
@settings(derandomize=True, max_examples=40, deadline=None)
@given(
    *[st.sampled_from(each) for each in ([2048, 4096, 8192], [1, 20, 90], [0, 3], [0, 3, 60], [9, 900, 9000], "a字")]
)
def test_no_prompt_is_over_the_window(window, tools, examples, turns, length, letter):
    text = letter * length
    actions = [tool(f"t{n}", "Read a thing. " * 5, text) for n in range(tools)]
    worker = in_window(agent(*[call("t0", key=str(n)) for n in range(8)], finish("ok"), actions=actions), window)
    for _ in range(examples):
        worker.add_example("Try.", [(AgentAct(name="Finish", params={"response": text}), "")])
    turn = [Message("task", text), Worked("worker", text, calls=[PastCall("t0", {"key": text}, text)] * 3)]
    assert worker.run("The task.", [*turn, Message("other", text)] * turns).answer == "ok"
    assert all(estimate_tokens(each) < window * 7 // 8 and "Task: The task." in each for each in worker.llm.prompts)


def test_a_large_tool_is_shown_if_it_can_be_and_else_named_in_a_warning():
    worker = in_window(agent(finish("ok"), repeat=True, actions=[*many_tools(), tool("big", "Fly a kite. " * 400)]))
    worker.run("A kite?")
    assert "- big[" in worker.llm.prompts[0]
    worker.actions[-3] = tool("huge", "Fly a kite. " * 900)
    with pytest.warns(UserWarning, match="huge is too large"):
        worker.run("A kite?")
