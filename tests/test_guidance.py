"""What zteam does for a small model, against a mock that presents itself as each kind of server."""

import json
import re

import pytest
from support import QUIET, add, agent, call, chat, completion, finish, manager, team

from zteam import LLM, BaseAgent, Budget, ManagerAgent, action, cassette, modes, until
from zteam.cli import main
from zteam.prompts.grounding import invented_figure

LLAMA = [{"id": "m", "owned_by": "llamacpp", "meta": {"n_ctx": 8192}}]
OLLAMA = [{"id": "m", "owned_by": "library"}]


def clerk(server, models=LLAMA, **options):
    server.models, asked = models, []

    @action
    def stock(code: str) -> str:
        asked.append(code)
        return "412 in store" if code == "K-77" else "not found"

    return BaseAgent("clerk", "Looks up.", LLM(base_url=server.url, **options), [stock, add], logger=QUIET), asked


def test_an_invented_id_is_sent_back_before_it_runs_and_the_run_replays(server):
    server.replies = [call("stock", code="A123"), call("stock", code="K-77"), finish("412")]
    worker, asked = clerk(server)
    with cassette("run.jsonl", "record"):
        result = worker.run("Stock of k77?")
    assert (asked, result.answer, result.usage.model_calls) == (["K-77"], "412", 3)
    assert server.requests[1]["messages"][-1]["content"].endswith("say that you need it.")
    assert "A123" not in str(server.requests)
    with cassette("run.jsonl"):
        assert worker.run("Stock of k77?") == result


def test_a_second_try_is_paid_for_from_the_budget(server):
    server.replies = [call("stock", code="A123")]
    assert clerk(server)[0].run("go", budget=Budget(model_calls=1)).stop_reason == "budget_model_calls"
    assert len(server.requests) == 1


@pytest.mark.parametrize("options", [{"models": [{"id": "m"}]}, {"guide": False}])
def test_an_unknown_server_or_guide_false_is_left_alone(server, options):
    server.replies = [call("stock", code="A123"), finish("999")]
    worker, asked = clerk(server, **options)
    assert (worker("go"), asked, "grammar" in server.requests[0]) == ("999", ["A123"], False)


def test_an_invented_figure_is_sent_back_and_the_next_answer_may_hold_none(server):
    server.replies = [call("stock", code="x"), finish("About 250."), finish("It is not recorded.")]
    assert clerk(server)[0]("Stock of x?") == "It is not recorded."
    assert ['": " words' in each["grammar"] for each in server.requests] == [False, False, True]


@pytest.mark.parametrize(
    ("answer", "invented"),
    [
        ("1,200 kg", None),
        ("1235", None),
        ("about 34.29", None),
        ("2 items", None),
        ("11. first", None),
        ("1300", "1300"),
    ],
)
def test_a_figure_is_supported_if_it_was_seen_or_is_one_step_from_what_was(answer, invented):
    assert invented_figure(answer, ["weight 1200", "and 35"]) == invented


def test_after_three_dead_ends_only_finish_is_left(server):
    server.replies = [*(call("stock", code=code) for code in "xyz"), finish("I need the code.")]
    clerk(server)[0]("go")
    assert ["stock[" in each["grammar"] for each in server.requests] == [True, True, True, False]


def test_working_through_a_list_is_no_dead_end(server):
    server.replies = [*(call("stock", code=code) for code in ("ann", "bob", "cy")), finish("None so far.")]
    clerk(server)[0]("Check ann, bob, cy and di.")
    assert "stock[" in server.requests[-1]["grammar"]


@pytest.mark.parametrize(
    ("source", "answer"),
    [
        ("from 80 to 100", "25%"),
        ("[100,200,300]", "200"),
        ("1.2 million", "1,200,000"),
        ("３.５万", "35000"),
        ("11, 19, 30", "20"),
    ],
)
def test_an_honest_figure_is_supported(source, answer):
    assert invented_figure(answer, [source]) is None


def get_order(customer_id: str):
    return "R-88"


def get_parcel(order_id: str):
    return "in transit"


def test_an_action_is_withheld_when_its_id_was_invented_and_none_like_it_is_known(server):
    server.models, server.replies = LLAMA, [call("get_parcel", order_id="R1"), finish("I need the order.")]
    BaseAgent("a", "b", LLM(base_url=server.url), [get_order, get_parcel], logger=QUIET)("I am C7. Where is it?")
    assert [("get_parcel[" in each["grammar"], "get_order[" in each["grammar"]) for each in server.requests] == [
        (True, True),
        (False, True),
    ]


def test_the_model_is_told_what_takes_an_id():
    worker = agent(call("get_order", customer_id="C42"), finish("ok"), actions=[get_order, get_parcel])
    boss = manager(finish("ok"), team=[worker])
    worker("Find the parcel of the order of customer C42."), boss("Find the order of customer C42.")
    assert 'start with: get_order[{"customer_id": "C42"}]' in worker.llm.prompts[0]
    assert "R-88 is the order." in worker.llm.prompts[1]
    assert 'Go on with: get_parcel[{"order_id": "R-88"}]' in worker.llm.prompts[1]
    assert "start with: worker" in boss.llm.prompts[0]


def test_a_manager_sees_what_its_members_tools_take(server):
    boss = manager(finish("ok"), team=[clerk(server)[0]])
    boss("go")
    assert "stock(code), add(a, b)" in boss.llm.prompts[0]


def test_a_manager_that_has_asked_nobody_is_sent_back(server):
    server.models, server.replies = LLAMA, [finish("a guess"), call("a", Task="q"), finish("known")]
    assert ManagerAgent(LLM(base_url=server.url), TeamAgents=[chat("a")], logger=QUIET)("go") == "known"


def test_a_server_that_was_still_loading_is_probed_again(server):
    server.replies = [(503, {}), finish("ok")]
    worker, _ = clerk(server, None, model_name="m")
    worker("one")
    server.models = LLAMA
    worker("two")
    assert "grammar" in server.requests[-1]


def test_ollama_gets_a_schema_and_may_ignore_it(server):
    written = {"thought": "Look [it] up.", "action": "stock", "arguments": {"code": "K-77"}}
    server.replies = [
        json.dumps(written),
        '<tool_call>{"name": "Finish", "arguments": {"response": "412"}}</tool_call>',
    ]
    worker, asked = clerk(server, OLLAMA)
    assert (worker("K-77?"), asked) == ("412", ["K-77"])
    calls = server.requests[0]["response_format"]["json_schema"]["schema"]["anyOf"]
    assert [each["properties"]["action"]["const"] for each in calls] == ["stock", "add", "Finish"]
    assert server.requests[1]["messages"][2]["content"].startswith("Thought: Look (it) up.\nAction: stock[")


def test_calls_that_the_server_lifts_out_of_the_text_are_understood(server):
    lifted = [{"function": {"name": "stock", "arguments": '{"code": "K-77"}'}}]
    server.replies = [completion(None, tool_calls=lifted), finish("412")]
    assert clerk(server)[0]("K-77?") == "412"


@pytest.mark.parametrize(
    ("models", "reply", "field"), [(LLAMA, "孔子", "grammar"), (OLLAMA, '{"choice": "孔子"}', "response_format")]
)
def test_a_selectors_choice_is_constrained(server, models, reply, field):
    server.models, server.replies = models, [reply]
    result = team([chat("a"), chat("孔子")], modes.selector(LLM(base_url=server.url)), until=until.max_messages(2)).run(
        "go"
    )
    assert (result.messages[1].source, "孔子" in str(server.requests[0][field])) == ("孔子", True)


def mock_model(enforces=True, window=8192, truncates=False, thinks=False):
    def reply(handler):
        text = handler.body["messages"][-1]["content"]
        size = len(text.split())
        if size > window and not truncates:
            return 400, {"error": {"type": "exceed_context_size_error", "n_ctx": window}}
        if "colour" in text:
            said = "marigold-7" if enforces else "Blue"
        elif seen := re.match(r"Observation: (\d+)", text):
            said = finish(seen[1])
        else:
            said = call("count_stock", item="kettles") if "kettles" in text else "hello"
        status, body = completion("<think>hm</think>" * thinks + said)
        return status, body | {"usage": {"prompt_tokens": min(size, window), "completion_tokens": 1}}

    return reply


@pytest.mark.parametrize(
    ("models", "model", "status", "told"),
    [
        (LLAMA, mock_model(), 0, "8,192 tokens; longer prompts are refused"),
        (LLAMA, mock_model(enforces=False), 1, "problem Constraints"),
        (LLAMA, mock_model(thinks=True), 0, "enable_thinking"),
        (OLLAMA, mock_model(window=2048, truncates=True), 1, "context_window=2048"),
        ([{"id": "other"}], mock_model(), 0, "one of: other"),
        (None, (401, {}), 1, "API key"),
        (None, "Nice weather.", 1, "chat template"),
    ],
)
def test_the_doctor_says_what_to_change(server, monkeypatch, capsys, models, model, status, told):
    server.models, server.replies = models, [model]
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_MODEL", "m")
    assert main(["doctor"]) == status
    assert told in capsys.readouterr().out


def test_a_figure_worked_out_from_the_task_is_not_sent_back(server):
    server.replies = [call("file", base=10, height=15), finish("The area is 75.")]
    filing = action(lambda base, height: "Done.", name="file")
    worker = clerk(server)[0]
    worker.actions = [filing]
    assert worker("File a triangle of base 10 and height 15, and give its area.") == "The area is 75."
    assert len(server.requests) == 2


def test_an_answer_may_be_a_bare_number(server):
    server.replies = ['Action: Finish[{"response": 7}]']
    assert clerk(server)[0]("What is 3 + 4?") == "7"
    assert '": " (text | number)' in server.requests[0]["grammar"]


def shop_in_chinese(server):
    server.models = [{"id": "m", "owned_by": "llamacpp"}]
    orders = {"张三": "A17"}
    tools = [
        action(lambda name: orders[name], name="find_order", description="按姓名查订单"),
        action(lambda order_id: "P42", name="get_parcel", description="查订单的包裹"),
        action(lambda parcel_id: {"P42": "C88"}[parcel_id], name="get_courier", description="查包裹的快递员"),
        action(lambda order_id: "好了", name="cancel_order", description="取消订单"),
    ]
    return BaseAgent("clerk", "你是客服。", LLM(base_url=server.url), tools)


def test_a_chinese_task_is_led_by_the_descriptions_and_no_further_than_it_asks(server):
    server.replies = [call("find_order", name="张三"), call("get_parcel", order_id="A17"), finish("P42")]
    shop_in_chinese(server)("张三的订单的包裹是哪个？")
    first, second = (each["content"] for each in server.requests[-1]["messages"][3::2])
    assert call("get_parcel", order_id="A17") in first and "cancel_order" not in first
    assert "包裹已经查到" in second and "get_courier" not in second


def test_after_a_dead_end_only_the_waiting_look_up_or_finish_is_allowed(server):
    server.replies = [call("get_courier", parcel_id="A17"), call("get_parcel", order_id="A17"), finish("P42")]
    shop_in_chinese(server)("取消订单A17之前，它的包裹是哪个？")
    allowed = list(map(allowed_in, server.requests))
    assert allowed[1] == {"get_parcel", "Finish"} and len(allowed[0]) == len(allowed[2]) == 5


def test_a_call_with_two_ids_is_written_out_once_both_are_known(server):
    server.replies = [call("find_ship", name="Vega"), finish("done")]
    tools = [action(lambda name: "S11", name="find_ship"), action(lambda ship_id, berth_id: "", name="move_ship")]
    BaseAgent("clerk", "r", LLM(base_url=server.url, model_name="m"), tools)("Move the ship Vega to berth B22.")
    assert call("move_ship", ship_id="S11", berth_id="B22") in server.requests[-1]["messages"][-1]["content"]


@pytest.mark.parametrize(("second_thought", "times"), [(finish("sent"), 1), (call("send"), 3)])
def test_the_first_repeat_is_sent_back_but_the_model_may_insist(server, second_thought, times):
    server.replies, sent = [call("send"), call("send"), second_thought, call("send"), finish("sent")], []
    worker = clerk(server)[0]
    worker.actions = [action(lambda: sent.append(1) or "Done.", name="send")]
    assert (worker("go"), len(sent)) == ("sent", times)


def test_an_agent_that_can_search_is_asked_to_before_it_answers(server):
    server.replies = [finish("Ali"), call("search"), finish("Hari")]
    worker = clerk(server)[0]
    worker.actions = [action(lambda: "Hari", name="search")]
    assert worker("Who?") == "Hari"


def allowed_in(request):
    return set(re.findall(r'"(\w+)\["', request["grammar"]))


def test_with_no_id_at_all_the_second_try_needs_none(server):
    server.replies = [call("get_parcel", order_id="A99"), finish("不知道")]
    shop_in_chinese(server)("张三的包裹是哪个？")
    assert allowed_in(server.requests[1]) == {"find_order", "Finish"}


def test_a_look_up_that_the_task_does_not_name_is_sent_back_while_another_waits(server):
    server.replies = [call("get_parcel", order_id="A17"), call("cancel_order", order_id="A17"), finish("好了")]
    shop_in_chinese(server).run("取消订单A17")
    assert server.requests[1]["messages"][-1]["content"].endswith(call("cancel_order", order_id="A17"))
    assert "P42" not in str(server.requests)


@pytest.mark.parametrize(("task", "answer"), [("total price of the items", "12"), ("price of the first item", "5")])
def test_a_total_is_not_given_halfway_through_a_list(server, task, answer):
    prices = [call("get_price", item_id=code) for code in ("I11", "I22")]
    server.replies, worker = [call("list_items"), prices[0], finish("5"), prices[1], finish("12")], clerk(server)[0]
    worker.actions = [
        action(lambda: "I11, I22", name="list_items"),
        action(lambda item_id: {"I11": 5, "I22": 7}[item_id], name="get_price"),
    ]
    assert worker(f"What is the {task}?") == answer


@pytest.mark.parametrize(
    ("written", "result", "told"),
    [("Qinlun", "not found", True), ("Qinlun", [], True), ("Qinlun", "S11", False), ("quinlun", "not found", False)],
)
def test_a_misspelt_name_is_pointed_out_only_when_it_finds_nothing(written, result, told):
    worker = agent(call("find", name=written), finish("ok"), actions=[action(lambda name: result, name="find")])
    worker("Where is the ship Quinlun?")
    assert ('The task says "Quinlun"' in worker.llm.prompts[1]) is told


@pytest.mark.parametrize(
    ("task", "found", "meant"),
    [
        ("Where is the parcel of Ann (from Leeds)?", "C11 (from York), C22 (from Leeds)", "C22"),
        ("Where is Ann of Leeds?", [{"id": "C11", "town": "Leeds"}, {"id": "C22", "town": "York"}], "C11"),
        ("北京的张三在哪里？", "C11 张三 上海；C22 张三 北京", "C22"),
        ("Where is Ann?", "C11 (from York); C22 (from Leeds)", None),
        ("Is Ann in York or Leeds?", "C11 (from York); C22 (from Leeds)", None),
        ("Where is Ann of Leeds?", "born 1990 in York: C11; born 1985 in Leeds: C22", "C22"),
        ("Where is the Ann who is not from York?", "C11 (from York); C22 (from Leeds)", None),
        ("Move Ann to York.", "C11 (from York); C22 (from Leeds)", None),
        ("Count all the Anns in York.", "C11 (from York); C22 (from Leeds)", None),
    ],
)
def test_of_several_namesakes_the_one_that_the_task_describes_is_named(task, found, meant):
    tools = [action(lambda name: found, name="find_customer"), action(get_order, name="move_customer")]
    worker = agent(call("find_customer", name="Ann"), finish("ok"), actions=tools)
    worker(task)
    assert re.findall(r"(?:task means|其中的) (\w+)", worker.llm.prompts[1]) == ([meant] if meant else [])


@pytest.mark.parametrize(("name", "told"), [("find_customer", True), ("delete_customer", False)])
def test_a_name_is_tried_alone_but_only_for_a_look_up(name, told):
    tools = [action(lambda who: "not found", name=name), get_order]
    worker = agent(call(name, who="Ann (from Leeds)"), finish("ok"), actions=tools)
    worker("Ann (from Leeds)")
    assert (call(name, who="Ann") in worker.llm.prompts[1]) is told


@pytest.mark.parametrize("slot", ["<string>", "order_id"])
def test_a_slot_copied_from_the_prompt_is_sent_back(server, slot):
    server.models, server.replies = LLAMA, [call("get_parcel", order_id=slot), finish("I need the order.")]
    BaseAgent("a", "b", LLM(base_url=server.url), [get_parcel], logger=QUIET)("Where is it?")
    assert "Do not guess the order_id" in server.requests[1]["messages"][-1]["content"]


def test_an_id_in_the_task_leads_to_its_record(server):
    server.replies, worker = [call("get_ship", ship_id="S11"), finish("B22")], clerk(server)[0]
    worker.actions = [action(lambda ship_id: {"berth_id": "B22"}, name="get_ship")]
    assert (worker("Which berth has ship S11?"), len(server.requests)) == ("B22", 2)
    assert call("get_ship", ship_id="S11") in server.requests[0]["messages"][-1]["content"]


@pytest.mark.parametrize(("asked", "told"), [("speed", True), ("weight", False)])
def test_a_number_that_the_task_did_not_ask_for_is_labelled(asked, told):
    tools = [action(lambda ship_id: 399, name="get_weight")]
    worker = agent(call("get_weight", ship_id="S11"), finish("ok"), actions=tools)
    worker(f"What is the {asked} of ship S11?")
    assert ("399 is the weight" in worker.llm.prompts[1]) is told
