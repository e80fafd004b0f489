"""What a model is told about the parts of a task, its tools and members, and the form of its answer."""

import re

import pytest
from support import QUIET, add, agent, call, finish

from zteam import LLM, BaseAgent, ManagerAgent, action
from zteam.actions import Calculator
from zteam.testing import ScriptedModel

LLAMA = [{"id": "m", "owned_by": "llamacpp", "meta": {"n_ctx": 8192}}]


def look(thing, count: int = 1):
    return "not found" if thing == "Atlantis" else "fine"


def named_after(task, *things):
    worker = agent(*(call("look", thing=each) for each in things), finish("ok"), actions=[look])
    worker(task)
    return re.findall(r"(?:No call has been made for|还没有处理) (.+?)(?: yet|。)", worker.llm.prompts[-1]), worker


@pytest.mark.parametrize(
    ("task", "things", "named"),
    [
        ("Weather in Oslo and New York?", ["Oslo"], ["New York"]),
        ("Weather in Oslo, Bergen and Rome?", ["Oslo", "Bergen"], ["Bergen, Rome", "Rome"]),
        ("Sales in 2018, and also in 2019.", [2018], ["2019"]),
        ("Show order A17 and order B22.", ["A17"], ["B22"]),
        ("Prices of tea, rice and salt?", ["tea"], ["rice, salt"]),
        ("北京、上海和广州的天气怎么样？", ["北京"], ["上海, 广州"]),
        ("Weather in Oslo and Rome?", [["Oslo", "Rome"]], []),
        ("Weather in Oslo and Rome?", ["Oslo", "Oslo"], ["Rome"]),
        ("Weather in Atlantis and Rome?", ["Atlantis"], []),
        ("北京与上海今天天气怎么样？", ["北京"], ["上海"]),
        ("给张三和李四查余额。", [["张三", "李四"]], []),
        ("Compare AAPL and MSFT.", ["AAPL"], ["MSFT"]),
        ("Weather in Oslo and São Paulo?", ["Oslo"], ["São Paulo"]),
        ("Weather in Oslo on Monday?", ["Oslo"], []),
        ("Cancel A17 and keep B22.", ["A17"], []),
        ("Grow 200 for a year and use 5%.", [[200, 0.05]], []),
    ],
)
def test_what_the_task_lists_and_no_call_has_covered_is_named_once(task, things, named):
    assert named_after(task, *things)[0] == named


@pytest.mark.parametrize(("name", "told"), [("drop_db", False), ("sendEmail", False), ("get_refund", True)])
def test_a_change_is_never_urged_for_the_rest_of_a_list(name, told):
    worker = agent(call(name, thing="staging"), finish("ok"), actions=[action(look, name=name)])
    worker("Handle 'staging' and back up 'production'.")
    assert ("No call has been made" in worker.llm.prompts[1]) is told


@pytest.mark.parametrize(
    ("task", "told"),
    [
        ("Cancel order A17.", True),
        ("Could you cancel order A17?", True),
        ("Can I still cancel order A17?", False),
        ("Please do not cancel order A17.", False),
    ],
)
def test_a_change_is_suggested_only_when_the_task_orders_it(task, told):
    worker = agent(finish("ok"), actions=[action(lambda order_id: "done", name="cancel_order")])
    worker(task)
    assert ("you can start with" in worker.llm.prompts[0]) is told


def test_the_model_is_told_when_the_list_is_done():
    prompts = named_after("Weather in Oslo and Rome?", "Oslo", "Rome")[1].llm.prompts
    assert ["Each of them has now" in each for each in prompts] == [False, False, True]


@pytest.mark.parametrize(
    ("role", "rule"),
    [
        ("You add. Your answer is only a number. Be kind.", "Your answer is only a number."),
        ("You add.\nReply in French", "Reply in French"),
        ("你会加法。请用一句话回答。", "请用一句话回答。"),
        ("Output only JSON.", "Output only JSON."),
        ("You answer questions.", None),
        ("If it is missing, do this. Reply with NONE.", None),
        ("Your answer must look like this:\nName: ...", None),
        ("Email your reply to the customer.", None),
        ("你负责处理用户的问题并回复邮件。", None),
    ],
)
def test_a_rule_about_the_answer_is_repeated_after_each_observation(server, role, rule):
    server.replies = [call("add", a=1, b=2), finish("3")]
    BaseAgent("a", role, LLM(base_url=server.url), [add], logger=QUIET)("go")
    last_line = server.requests[1]["messages"][-1]["content"].splitlines()[-1]
    assert last_line.endswith(rule or "take the next step.")


def solver(server, *tools):
    server.models = LLAMA
    return BaseAgent("a", "b", LLM(base_url=server.url), [Calculator(), *tools], logger=QUIET)


def test_a_word_problem_gets_one_long_thought_and_its_answer_survives_a_failed_check(server):
    server.replies = [call("Calculator", expression="x + 1"), finish("96")]
    assert solver(server)("4 trips of 12, for 2 days?") == "96"
    assert "step by step" in server.requests[0]["messages"][-1]["content"]
    assert ["{0,1200}" in each["grammar"] for each in server.requests] == [True, False]


@pytest.mark.parametrize(("expression", "told"), [("4 * 12", True), ("x", False)])
def test_the_model_is_told_when_its_check_is_done(server, expression, told):
    server.replies = [call("Calculator", expression=expression), finish("48")]
    solver(server)("4 trips of 12?")
    assert ("The check is done" in server.requests[1]["messages"][-1]["content"]) is told


def test_a_city_is_no_figure(server):
    server.replies = [finish("987654"), finish("I cannot look that up.")]
    assert solver(server)("Population of the capital city of Peru?") == "I cannot look that up."


def test_an_agent_that_can_look_things_up_is_not_told_to_work_them_out(server):
    server.replies = [finish("2")]
    solver(server, look)("Stock of 2 shops?")
    assert "step by step" not in str(server.requests)


def test_arithmetic_may_be_written_without_quotes(server):
    server.replies = ['Action: Calculator[{"expression": (1 + 2) * 40}]', finish("120")]
    solver(server)("go")
    assert "(string | sum)" in server.requests[0]["grammar"]
    assert server.requests[1]["messages"][-1]["content"].startswith("Observation: 120")


def travel(origin: str, destination: str): ...


@pytest.mark.parametrize(("tools", "told"), [([add], True), ([travel], True), ([look], False), ([add, look], False)])
def test_a_lone_specialised_tool_is_put_in_doubt(tools, told):
    worker = agent(finish("ok"), actions=tools)
    worker("Who wrote Emma?")
    assert ("is of use for this task" in worker.llm.prompts[0]) is told


def find_guest(name: str):
    return "G11"


def get_room(guest_id: str):
    return "R22"


def get_cleaner(room_id: str):
    return "C33"


@pytest.mark.parametrize(
    ("replies", "advice", "allowed"),
    [
        ([call("rooms", Task="Ann's room?")], "Get the id with: guests", ["guests", "cleaners"]),
        ([call("guests", Task="Ann?"), call("cleaners", Task="G11?")], 'of the guest G11?"}]', ["rooms"]),
    ],
)
def test_a_question_is_not_put_to_a_member_that_lacks_the_id_for_it(server, replies, advice, allowed):
    tools = {"guests": find_guest, "rooms": get_room, "cleaners": get_cleaner}
    members = [BaseAgent(name, "b", ScriptedModel(finish("G11")), [tool], logger=QUIET) for name, tool in tools.items()]
    server.models, server.replies = LLAMA, [*replies, finish("I gave up.")]
    ManagerAgent(LLM(base_url=server.url), TeamAgents=members, logger=QUIET)("Who is the cleaner of Ann's room?")
    second_try = server.requests[-1]
    assert second_try["messages"][-1]["content"].endswith(advice)
    assert [name for name in tools if f'"{name}["' in second_try["grammar"]] == allowed
    assert [len(each.llm.prompts) for each in members[1:]] == [0, 0]


def test_an_action_may_follow_the_thought_on_its_line(server):
    server.replies = ['Thought: That is all. Action: Finish[{"response": "yes"}]']
    assert solver(server)("go") == "yes"
    assert r'[\n ] "Action: "' in server.requests[0]["grammar"]


def get_guest_room(guest_id: str): ...
def get_room_by_guest(guest_id: str): ...
def get_room_on(guest_id: str, day: str): ...


@pytest.mark.parametrize(
    ("tools", "told"),
    [
        ([get_room], 'rooms[{"Task": "What is the room of the guest G11?"}]'),
        ([get_cleaner, get_guest_room], 'rooms[{"Task": "What is the room of the guest G11?"}]'),
        ([get_room_by_guest], 'rooms[{"Task": "What is the room of the guest G11?"}]'),
        ([get_room, get_guest_room], "rooms"),
        ([get_room_on], "rooms"),
    ],
)
def test_a_members_question_is_written_out_when_one_look_up_is_meant(tools, told):
    member = BaseAgent("rooms", "b", ScriptedModel(), tools, logger=QUIET)
    manager = ManagerAgent(ScriptedModel(finish("ok")), TeamAgents=[member], logger=QUIET)
    manager("Get me the room of guest G11.")
    assert manager.llm.prompts[0].endswith(f"you can start with: {told}")


@pytest.mark.parametrize(("given", "sent_back"), [("D78", True), ("T78", False)])
def test_an_id_of_another_kind_is_not_handed_back_to_the_action_that_gave_it(server, given, sent_back):
    tool = action(lambda key: f'{{"next_id": "{given}"}}', name="trace")
    server.models, server.replies = LLAMA, [call("trace", key="T69"), call("trace", key=given), finish(given)]
    result = BaseAgent("a", "b", LLM(base_url=server.url), [tool], logger=QUIET).run("Trace T69.")
    assert result.answer == given
    assert ("do not give it back" in server.requests[-1]["messages"][-1]["content"]) is sent_back


def test_a_wrong_sum_is_sent_to_the_calculator(server):
    price = action(lambda thing: "85, 36 and 93", name="prices")
    server.replies = [
        call("prices", thing="all"),
        finish("85 + 36 + 93 = 224"),
        call("Calculator", expression="85+36+93"),
        finish("214"),
    ]
    assert solver(server, price)("What do they cost in all?") == "214"
    assert server.requests[2]["messages"][-1]["content"].endswith("use Calculator.")
    assert ['"Finish["' in each["grammar"] for each in server.requests] == [True, True, False, True]


@pytest.mark.parametrize(
    ("thought", "answer", "second_opinion", "advice", "offered"),
    [
        ("add is not applicable here.", "I cannot.", ["Yes."], "add does suit this task", True),
        ("add is not applicable here.", "8849", ["No"], "Do not guess a figure", False),
        ("It lacks a setting.", "I cannot.", ["yes"], "add does suit this task", True),
        ("That is easy.", "8849", ["no"], "Do not guess a figure", True),
        ("add 有没有用：有用。", "8849", ["no"], "Do not guess a figure", True),
    ],
)
def test_a_refusal_of_the_only_tool_gets_a_second_opinion(server, thought, answer, second_opinion, advice, offered):
    server.models, server.replies = LLAMA, [f"Thought: {thought}\n{finish(answer)}", *second_opinion, finish("Well.")]
    result = BaseAgent("a", "b", LLM(base_url=server.url), [add], logger=QUIET).run("How high is Everest?")
    assert (result.answer, result.usage.model_calls) == ("Well.", 2 + len(second_opinion))
    assert server.requests[-1]["messages"][-1]["content"].splitlines()[-1].startswith(advice)
    assert ('"add["' in server.requests[-1]["grammar"]) is offered


def test_a_refusal_that_is_upheld_stands_and_the_second_opinion_is_not_streamed(server):
    server.models, server.replies = LLAMA, [f"Thought: add isn't suitable.\n{finish('I cannot.')}", "no"]
    events = list(BaseAgent("a", "b", LLM(base_url=server.url), [add], logger=QUIET).stream("Who wrote Emma?"))
    assert events[-1].answer == "I cannot."
    assert [each.get("stream", False) for each in server.requests] == [True, False]


@pytest.mark.parametrize(
    ("task", "urged"), [("Move Ann to room R22.", True), ("Move Ann to room R22 once it is clean.", False)]
)
def test_a_change_that_has_all_its_ids_is_put_before_a_detour_unless_it_waits_on_something(server, task, urged):
    move = action(lambda guest_id, room_id: "done", name="move_guest")
    server.replies = [call("find_guest", name="Ann"), call("get_cleaner", room_id="R22"), finish("ok")]
    solver(server, find_guest, get_cleaner, move)(task)
    advice = server.requests[2]["messages"][-1]["content"].splitlines()[-1]
    assert server.requests[2]["messages"][-1]["content"].startswith("Observation: G11" if urged else "Observation: C33")
    assert advice.endswith('Now do: move_guest[{"guest_id": "G11", "room_id": "R22"}]') is urged


def get_status(order_id: str):
    return "shipped"


@pytest.mark.parametrize(
    ("tool", "role", "task"),
    [
        ("cancel_order", "b", "Cancel order A17 as soon as the refund arrives."),
        ("cancel_order", "b", "Show order A17. Cancel order B22."),
        ("cancel_order", "b", "Please explain how to cancel order A17."),
        ("cancel_order", "b", f"Cancel order A17. {'A note. ' * 40}But only if it has not shipped."),
        ("cancel_order", "Always check the status before you cancel.", "Cancel order A17."),
        ("cancel_order", "b", "核实后取消订单A17"),
        ("OrderCancel", "b", "Do not cancel order A17."),
        ("delete_invoice", "b", "Send the invoice for order A17."),
        ("terminate_order", "b", "Is it safe to terminate order A17?"),
    ],
)
def test_a_check_is_not_sent_back_for_a_change_that_was_not_plainly_ordered(server, tool, role, task):
    change = action(lambda order_id: "done", name=tool, description="取消订单")
    server.models, server.replies = LLAMA, [call("get_status", order_id="A17"), finish("ok")]
    BaseAgent("a", role, LLM(base_url=server.url), [change, get_status], logger=QUIET)(task)
    assert server.requests[1]["messages"][-1]["content"].startswith("Observation: shipped")


def test_one_id_is_not_suggested_for_both_ends_of_a_transfer():
    worker = agent(finish("ok"), actions=[action(lambda from_account_id, to_account_id: "", name="transfer")])
    worker("Transfer from account A11.")
    assert worker.llm.prompts[0].endswith("start with: transfer")


def first_hint(task, **descriptions):
    tools = [action(lambda order_id: "", name=name, description=text) for name, text in descriptions.items()]
    member = BaseAgent("desk", "b", ScriptedModel(), tools, logger=QUIET)
    manager = ManagerAgent(ScriptedModel(finish("ok")), TeamAgents=[member], logger=QUIET)
    manager(task)
    return manager.llm.prompts[0].rpartition("desk")[2]


@pytest.mark.parametrize(
    ("task", "question"),
    [
        ("帮我查订单A17的状态", "订单A17的状态是什么？"),
        ("Cost of shipping for order A17?", "What is the cost of shipping of the order A17?"),
        ("Status of order A17 for José?", "What is the status of the order A17?"),
        ("Status of order A17 in March 2023?", None),
        ("Status and age of order A17?", None),
    ],
)
def test_a_written_question_is_in_the_tasks_language_and_loses_none_of_it(task, question):
    hint = first_hint(task, get_status="查订单的状态", get_cost_of_shipping="查订单的运费")
    assert hint == (f'[{{"Task": "{question}"}}]' if question else "")


@pytest.mark.parametrize(
    ("task", "lead"),
    [
        ("What is the home depot of the train of driver D57?", "What is the home depot of the train T69?"),
        ("What is the train's depot for driver D57?", "What is the depot of the train T69?"),
        ("What is the train of driver D57?", None),
    ],
)
def test_an_id_that_a_member_read_from_a_record_is_named_after_the_question(task, lead):
    tools = {
        "drivers": action(lambda driver_id: "", name="get_driver"),
        "trains": action(lambda train_id: "", name="get_train"),
    }
    members = [BaseAgent(name, "b", ScriptedModel(finish("T69")), [tool], logger=QUIET) for name, tool in tools.items()]
    model = ScriptedModel(call("drivers", Task="Train of driver D57?"), finish("ok"))
    ManagerAgent(model, TeamAgents=members, logger=QUIET)(task)
    advice = f'The task asks for more than that. Go on with: trains[{{"Task": "{lead}"}}]\n' if lead else ""
    assert f"Observation: T69\n\nT69 is the train.\n{advice}The task:" in model.prompts[1]


def test_a_member_that_deletes_is_not_offered_as_a_way_to_an_id(server):
    tools = {"admin": action(lambda name: "", name="delete_guest"), "rooms": get_room}
    members = [BaseAgent(name, "b", ScriptedModel(finish("R1")), [tool], logger=QUIET) for name, tool in tools.items()]
    server.models, server.replies = LLAMA, [call("rooms", Task="Ann's room?"), finish("R1")]
    ManagerAgent(LLM(base_url=server.url), TeamAgents=members, logger=QUIET)("Ann's room?")
    assert "Get the id with" not in str(server.requests)


def test_a_special_calculator_is_not_taken_for_arithmetic():
    worker = agent(finish("ok"), actions=[action(add, name="mortgage_calculator")])
    worker("What do I pay on 200000 over 30 years?")
    assert "step by step" not in worker.llm.prompts[0]
