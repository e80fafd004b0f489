"""What users declare: checks, Seen and ask_everyone."""

from typing import Annotated

import pytest
from pydantic import BaseModel
from support import QUIET, ScriptedModel, agent, call, chat, finish, last_observation, manager, speakers

from zteam import AgentAct, BaseAgent, ConfigError, Message, Retry, Seen, action, cassette


def small_refunds(call, turn):
    if call.name == "refund" and call.arguments["amount"] > 100:
        raise Retry("Refunds above 100 need a manager.")


@pytest.fixture
def paid():
    return []


@pytest.fixture
def refund(paid):
    @action
    def refund(amount: float = 500) -> str:
        paid.append(amount)
        return "Paid."

    return refund


def test_a_check_holds_on_every_try_sees_real_values_and_replays(refund, paid):
    tries = [call("refund", amount="150"), call("refund", amount=150), call("refund"), call("refund", amount=90)]
    worker = agent(*tries, finish("ok"), actions=[refund], checks=[small_refunds])
    with cassette("run.jsonl", "record"):
        result = worker.run("go")
    assert (paid, result.usage.steps, worker.llm.prompts[-1].count("need a manager")) == ([90], 5, 3)
    with cassette("run.jsonl"):
        assert worker.run("go") == result


def test_a_check_is_shown_the_turn_and_finish_too(refund):
    shown = []

    async def look(call, turn):
        shown.append((call, turn))

    failing = action(lambda: 1 / 0, name="failing")
    steps = ["Thought: Pay.\nAction: " + call("refund", amount=1), call("failing"), finish(7)]
    agent(*steps, actions=[refund, failing], checks=[look]).run("go", history=[Message("task", "Hi.")])
    last, turn = shown[-1]
    assert (last.name, last.arguments, turn.task, turn.history[0].content) == ("Finish", {"response": "7"}, "go", "Hi.")
    assert [(each.thought, each.call.name, each.error) for each in turn.steps] == [
        ("Pay.", "refund", False),
        ("", "failing", True),
    ]
    assert turn.steps[0].result == "Paid."


def never(call, turn):
    if call.name == "Finish":
        raise Retry("No.")


def test_a_refused_answer_is_never_the_answer():
    class Count(BaseModel):
        n: int

    assert agent(finish("x"), repeat=True, checks=[never]).run("go").answer is None
    assert agent(call("Finish", n=1), repeat=True, checks=[never], output=Count).run("go").answer is None
    assert (
        manager(call("a", Task="?"), finish(""), team=[chat("a")], repeat=True, checks=[never]).run("go").answer is None
    )


@pytest.mark.parametrize(
    ("check", "error"), [(lambda call, turn: False, ConfigError), (lambda call, turn: 1 / 0, ZeroDivisionError)]
)
def test_a_broken_check_is_the_programs_error_and_nothing_runs(refund, paid, check, error):
    with pytest.raises(error):
        agent(call("refund"), actions=[refund], checks=[check])("go")
    assert not paid


@pytest.mark.parametrize("calls_super", [True, False])
def test_checks_hold_once_for_a_forward_of_ones_own(refund, paid, calls_super):
    class Own(BaseAgent):
        def forward(self, task, act):
            return super().forward(task, act) if calls_super or act.name == "Finish" else refund(**act.params)

    seen, model = [], ScriptedModel(call("refund", amount=150), call("refund", amount=5), finish("ok"))
    Own("a", "r", model, [refund], logger=QUIET, checks=[lambda call, turn: seen.append(call.name), small_refunds])(
        "go"
    )
    assert (paid, seen) == ([5], ["refund", "refund", "Finish"])


def test_a_tool_may_raise_retry():
    def picky():
        raise Retry("Give a date.")

    worker = agent(call("picky"), finish("ok"), actions=[picky])
    worker("go")
    assert "Give a date." in last_observation(worker)


class Line(BaseModel):
    sku: Annotated[str, Seen]
    count: int


@pytest.mark.parametrize(
    ("hint", "value", "task", "runs"),
    [
        (Annotated[str, Seen], "A17", "Cancel a17.", True),
        (Annotated[str, Seen], "A17", "取消订单A17吧", True),
        (Annotated[str, Seen], "张三", "找张三的订单", True),
        (Annotated[str, Seen], "A1", "Cancel A17.", False),
        (Annotated[str, Seen], "", "Cancel it.", False),
        (Annotated[str, Seen], "E99", "Cancel it.", False),  # the example's
        (Annotated[str, Seen], 'say "hi"', "Cancel it.", True),  # in a result
        (Annotated[str, Seen], "X5", "Cancel it.", False),  # only in an error
        (Annotated[str, Seen], "H3", "Cancel it.", True),  # in the history
        (Annotated[float, Seen], 1200.0, "Pay $1,200.", True),
        (Annotated[str, Seen], "A17", "取消Ａ１７", True),
        (Annotated[int, Seen], 30, "已确认.30元", True),
        (Annotated[int, Seen], 5, "Pay .5 or 1.5.", False),
        (Annotated[int, Seen], 12, "Pay 12.5 or 112.", False),
        (Annotated[str, Seen], "reports/2023", "Delete reports/2023/drafts.", False),
        (Annotated[str, Seen], "2023/drafts", "Delete reports/2023/drafts.", False),
        (Annotated[str, Seen], "reports/2023/drafts", "Delete reports/2023/drafts.", True),
        (Annotated[str, Seen], "reports/", "Delete reports/drafts.", False),
        (Annotated[str, Seen], "C:\\data", "Delete C:\\data\\old", False),
        (Annotated[str, Seen], "文档", "删除文档/旧报告", False),
        (Annotated[str, Seen], "/data/a.txt", "请删除/data/a.txt吧", True),
        (Annotated[str, Seen], "notes", "Delete notes.txt", False),
        (Annotated[str, Seen], "ann@example.co", "Write to ann@example.co.uk", False),
        (Annotated[str, Seen], "example.com", "Write to ann@example.com", False),
        (Annotated[str, Seen], "INV-20", "Void INV-20-B, please", False),
        (Annotated[str, Seen], "Иванов", "Remove Иванова", False),
        (Annotated[str, Seen], "Jos", "Remove José", False),
        (Annotated[str, Seen], "Ann", "Remove Ann's account", True),
        (Annotated[str, Seen], "250.00", "Pay $1,250.00", False),
        (Annotated[str, Seen], "102", "取消订单101，102", True),
        (Annotated[int, Seen], 102, "取消订单101，102", True),
        (Annotated[float, Seen], 250, "Pay $1,250.00", False),
        (Annotated[float, Seen], 1, "Pay $1,250.00", False),
        (Annotated[int, Seen], 12, "It is due on 2026-12-30 at 12:15.", False),
        (Annotated[int, Seen], 17, "Cancel A17.", False),
        (Annotated[int, Seen], 17, "Cancel #17, 18.", True),
        (Annotated[int, Seen], 30, "Order 30kg.", True),
        (Annotated[str, Seen], "shop@x.com", "Write to bob+shop@x.com", False),
        (Annotated[str, Seen], "/docs", "Delete ~/docs", False),
        (Annotated[float, Seen], 50, "Pay 12,50 EUR", False),
        (Annotated[float, Seen], 1250.5, "Pay 1.250,50 EUR", True),
        (Annotated[int, Seen], 18, "取消17，18", True),
        (Annotated[int, Seen], 2024, "Void INV-2024", False),
        (Annotated[int, Seen], 3, "付3万元", False),
        (Annotated[str, Seen] | None, None, "Cancel it.", True),
        (list[Annotated[str, Seen]], ["A17", "B2"], "Cancel A17.", False),
        (Annotated[list[str], Seen], ["A17", "B2"], "Cancel A17, B2.", True),
        (Line, {"sku": "A17", "count": 9}, "Order A17.", True),
        (Line, {"sku": "B2", "count": 9}, "Order A17.", False),
    ],
)
def test_a_seen_value_must_occur_in_the_task_the_history_or_a_result(hint, value, task, runs):
    ran = []

    def act(value: hint):
        ran.append(value)

    look, fail = action(lambda: [{"title": 'say "hi"'}], name="look"), action(lambda: {}["X5"], name="fail")
    worker = agent(
        call("look"),
        call("fail"),
        *[call("act", value=value)] * 2,
        finish("ok"),
        actions=[action(act, changes=False), look, fail],
    )
    worker.add_example("Cancel E99.", [(AgentAct(name="act", params={"value": "E99"}), "Done.")])
    worker.run(task, history=[Message("task", "My order is H3.")])
    assert len(ran) == 2 * runs


def test_ask_everyone_holds_finish_until_each_member_was_asked_even_one_that_failed():
    team = [chat("north"), chat("south", RuntimeError("down"))]
    steps = [
        finish("early"),
        call("north", Task="q"),
        call("south"),
        finish("early"),
        call("south", Task="q"),
        finish("done"),
    ]
    boss = manager(*steps, team=team, ask_everyone=True)
    result = boss.run("go")
    assert (result.answer, speakers(result)) == ("done", ["north", "south", "boss"])
    assert "north, south" in boss.llm.prompts[1].rpartition("Observation")[2]
