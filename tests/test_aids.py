"""What zteam does, unasked, to keep a small model from harm and to get it unstuck."""

from typing import Annotated

import pytest
from support import LLAMA, PNG, QUIET, agent, call, completion, finish, last_observation, manager, served, team

from zteam import (
    LLM,
    BaseAgent,
    ConfigError,
    Fallback,
    LLMError,
    Retry,
    Seen,
    action,
    cassette,
    modes,
)
from zteam.actions import Calculator, CallAct
from zteam.testing import ScriptedModel


@pytest.fixture
def shop():
    paid = []

    @action(changes=True, confirm=False)
    def refund(order: str) -> str:
        paid.append(order)
        return "Paid."

    @action(changes=False)
    def orders() -> str:
        return "A17, B08"

    return [refund, orders], paid


def clerk(server, shop, *replies):
    return BaseAgent("clerk", "You work.", served(server, *replies, models=LLAMA), shop[0], logger=QUIET)


REFUND, DONE = call("refund", order="A17"), finish("Done.")


def test_a_side_question_never_stops_a_change(shop):
    worker = agent(REFUND, DONE, actions=shop[0], side="question")
    assert worker.run("Could A17 be refunded?").usage.model_calls == 2
    assert shop[1] == ["A17"]


@pytest.mark.parametrize(("verdict", "times"), [("once", 1), ("again", 2)])
def test_a_change_is_made_twice_only_if_the_task_says_so(server, shop, verdict, times):
    clerk(server, shop, REFUND, REFUND, REFUND, verdict, DONE).run("Refund A17.")
    assert shop[1] == ["A17"] * times


def test_a_change_that_another_member_made_is_not_made_again(shop):
    first, second = (agent(REFUND, DONE, name=name, actions=shop[0]) for name in "ab")
    boss = manager(call("a", Task="Refund A17."), call("b", Task="Refund A17."), DONE, team=[first, second])
    boss.run("Refund A17.")
    assert shop[1] == ["A17"]
    assert f"really made: {REFUND} -> Paid." in boss.llm.prompts[1]


def test_an_answer_without_a_look_is_sent_back_once(server, shop):
    assert clerk(server, (shop[0][1:],), finish("Hello.")).run("Hi.").answer == "Hello."
    assert len(server.requests) == 2


def test_a_greeting_is_not_sent_back_to_a_calculator(server):
    assert clerk(server, ([Calculator()],), finish("Hello.")).run("Hi.").usage.model_calls == 1


def test_the_large_model_goes_on_from_the_steps_so_far_and_that_replays(server, shop):
    small = ScriptedModel(REFUND, "Hm.", repeat=True)
    worker = BaseAgent("clerk", "You work.", Fallback(small, served(server, DONE)), shop[0], logger=QUIET)
    with cassette("run.jsonl", "record"):
        result = worker.run("Refund A17.")
    assert (result.answer, shop[1], len(server.requests)) == ("Done.", ["A17"], 1)
    assert "Paid." in str(server.requests[0])
    assert {name: each.model_calls for name, each in result.usage.by_model.items()} == {"ScriptedModel 1": 4, "m": 1}
    with cassette("run.jsonl"):
        assert worker.run("Refund A17.").usage.by_model == result.usage.by_model


def test_the_next_model_answers_when_one_is_down(server):
    down = served(server, (503, {}), max_retries=0)
    assert BaseAgent("a", "You work.", Fallback(down, ScriptedModel(DONE)), logger=QUIET)("Go.") == "Done."
    with pytest.raises(LLMError, match="No model gave an answer") as caught:
        Fallback(down, down).run("Go.")
    assert caught.value.status == 503
    with pytest.raises(ConfigError, match="two or more"):
        Fallback(LLM())


def test_a_default_or_a_mutated_argument_does_not_hide_a_repeat_and_no_verdict_allows_none():
    sent = []

    @action(changes=True, confirm=False)
    def send(to: list[str], note: str = "none") -> str:
        to.append("audit")
        sent.append(to)
        return "Sent."

    agent(call("send", to=["a"]), call("send", to=["a"], note="none"), repeat=True, actions=[send]).run("Send to a.")
    assert len(sent) == 1


def test_a_change_that_broke_off_is_questioned_and_is_not_reported_as_none():
    tries = []

    @action(changes=True, confirm=False)
    def pay() -> str:
        tries.append(1)
        raise TimeoutError

    boss = manager(call("worker", Task="Pay."), DONE, team=[agent(call("pay"), call("pay"), DONE, actions=[pay])])
    boss.run("Pay.")
    assert tries == [1] and "TimeoutError" in last_observation(boss)


def test_a_programs_own_attributes_of_these_names_mean_nothing(server, shop):
    shop[0][0].changes = ["init"]
    worker = clerk(server, shop, REFUND, DONE)
    worker.checks = ["spelling"]
    assert worker("A17") == "Done." and shop[1] == ["A17"]


def test_one_providers_signatures_do_not_go_to_the_next(server, shop):
    listed = {"id": "1", "function": {"name": "orders", "arguments": "{}"}, "extra_content": {"signature": "sig"}}
    small = served(
        server,
        completion(None, tool_calls=[listed], reasoning_content="mine"),
        (503, {}),
        "Two.",
        format="native",
        max_retries=0,
    )
    large = LLM(base_url=server.url, model_name="large", format="native")
    assert BaseAgent("a", "r", Fallback(small, large), shop[0][1:], logger=QUIET)("Go.") == "Two."
    assert [("sig" in str(each), "mine" in str(each)) for each in server.requests[1:]] == [(True, True), (False, False)]


@pytest.mark.parametrize(
    "text",
    [f"I could run this:\n\n{REFUND}\n\nShall I?", 'It looks so:\n```json\n{"name": "weather", "arguments": {}}\n```'],
)
def test_a_native_answer_that_shows_a_call_is_an_answer(server, shop, text):
    assert BaseAgent("a", "r", served(server, text, format="native"), shop[0], logger=QUIET)("A17") == text


def test_a_stuck_agent_is_shown_what_it_has_not_tried(server, shop):
    search = action(lambda word: [], name="search", changes=False)
    look = call("search", word="x")
    clerk(server, ([search, *shop[0]],), look, look, call("orders"), DONE).run("Find x.")
    assert [each["temperature"] for each in server.requests] == [0] * 5
    told = server.requests[2]["messages"][-1]["content"]
    assert "- orders[" in told and "refund" not in told


@pytest.fixture
def diary():
    done = []

    @action(changes=False)
    def events(day: str, room: str = "") -> list:
        done.append(("events", day, room))
        return [] if room else ["Review, id 7"]

    @action(changes=True, confirm=False)
    def book(title: str) -> str:
        raise ValueError("that clashes with event 7")

    @action(changes=True, confirm=False)
    def drop(event: int) -> str:
        done.append(("drop", event))
        return "Dropped."

    return [events, book, drop], done


BOOK, DROP, LOOK = call("book", title="lunch"), call("drop", event=7), call("events", day="Monday")


def test_a_question_is_not_told_to_make_the_change_that_it_tried(server):
    @action(changes=True, confirm=False)
    def drop(event: Annotated[int, Seen]) -> str:
        return "Dropped."

    events = action(lambda day: "Review", name="events", changes=False)
    assert clerk(server, ([drop, events],), DROP, LOOK, DONE, "question").run("What is on?").answer == "Done."


def test_an_agent_that_goes_in_circles_is_asked_afresh_and_that_replays(server, diary):
    worker = clerk(server, diary, *["Thought: I must be sure.\n" + LOOK] * 5, "question", "The review.")
    with cassette("run.jsonl", "record"):
        result = worker.run("What is on?")
    assert (result.answer, result.stop_reason, result.completed) == (None, "repeated_call", False)
    assert result.metadata["summary"] == result.messages[-1].content == "The review."
    asked = str(server.requests[-1]["messages"])
    assert asked.count("Review, id 7") == 1 and "I must be sure" not in asked
    with cassette("run.jsonl"):
        assert worker.run("What is on?") == result


def test_a_summing_up_that_is_a_call_or_fails_a_check_is_no_answer(server, diary):
    def nothing_vague(call, turn):
        if call.name == "Finish":
            raise Retry("No.")

    assert clerk(server, diary, LOOK).run("What is on?").stop_reason == "repeated_call"
    llm = served(server, *[LOOK] * 5, "question", "Something.", models=LLAMA)
    result = BaseAgent("clerk", "You work.", llm, diary[0], logger=QUIET, checks=[nothing_vague]).run("What is on?")
    assert result.stop_reason == "repeated_call" and "Something" not in str(result)


@pytest.mark.parametrize(
    ("last", "answer"),
    [
        (finish("The review."), "The review."),
        *((each, None) for each in ('Action: events[{"day": ', "Thought: I must look again.", "...", (400, {}))),
    ],
)
def test_only_an_answer_counts_as_a_summing_up(server, diary, last, answer):
    result = clerk(server, diary, *[LOOK] * 5, "question", last).run("What is on?")
    assert (result.metadata.get("summary"), result.stop_reason) == (answer, "repeated_call")


def test_a_summing_up_has_each_new_result_in_order(server):
    counts = iter([100, 100, 70])
    tools = [action(lambda: next(counts), name="left", changes=False), action(lambda: "Paid.", name="pay")]
    worker = clerk(server, (tools,), call("left"), call("left"), call("pay"), call("left"), "70.")
    worker.max_exec_steps = 4
    assert worker.run("Pay.").metadata["summary"] == "70."
    assert "- left[{}] -> 100\n- pay[{}] -> Paid.\n- left[{}] -> 70\n" in server.requests[-1]["messages"][1]["content"]


def test_side_questions_go_through_a_users_own_layer(server, diary):
    class Discreet(BaseAgent):
        def llm_layer(self, prompt):
            return super().llm_layer(prompt.replace("hunter2", "***"))

    llm = served(server, BOOK, *[LOOK] * 5, "It clashes.", models=LLAMA)
    assert Discreet("clerk", "You work.", llm, diary[0], logger=QUIET)("Book lunch. Pin: hunter2").endswith(
        "It clashes."
    )
    assert "hunter2" not in str(server.requests)


def test_a_change_that_broke_off_is_not_asked_for_again(server, diary):
    @action(changes=True, confirm=False)
    def pay(amount: int) -> str:
        raise TimeoutError

    replies = call("pay", amount=30), finish("It may have gone through.")
    assert clerk(server, ([pay, *diary[0]],), *replies).run("Pay 30.").answer == "It may have gone through."
    assert len(server.requests) == 2


def test_the_change_that_a_check_asks_for_runs_at_once(server, diary):
    def no_booking(call, turn):
        if call.name == "book":
            raise Retry("Drop event 7 instead.")

    llm = served(server, BOOK, DROP, DONE, models=LLAMA)
    BaseAgent("clerk", "You work.", llm, diary[0], logger=QUIET, checks=[no_booking]).run("Sort out event 7.")
    assert diary[1] == [("drop", 7)]


def test_the_verdict_on_a_repeat_knows_every_change_since_the_first(server, shop):
    other = call("refund", order="B08")
    replies = REFUND, other, REFUND, REFUND, "again", REFUND, REFUND, "once", DONE
    clerk(server, shop, *replies).run("Refund A17 twice, and B08.")
    assert shop[1] == ["A17", "B08", "A17"]
    shown = "".join(f"Made: {each} -> Paid.\n" for each in (REFUND, other, REFUND))
    assert shown in server.requests[-2]["messages"][1]["content"]


@pytest.mark.parametrize("spelling", ["a17", "A17 ", "Ａ１７"])
def test_another_spelling_does_not_hide_a_repeat(shop, spelling):
    agent(REFUND, call("refund", order=spelling), DONE, actions=shop[0]).run("Refund A17.")
    assert shop[1] == ["A17"]


@pytest.mark.parametrize(
    ("label", "answer"), [("Not a request: a question.", "Done."), ("Not a question; a request", "It was not.")]
)
def test_a_verdict_may_name_both_labels(server, shop, label, answer):
    assert clerk(server, shop, call("orders"), DONE, label, finish("It was not.")).run("A17").answer == answer


def test_a_typed_answer_without_a_look_is_sent_back_once(server, shop):
    llm = served(server, call("Finish", response=9), call("orders"), call("Finish", response=2), models=LLAMA)
    assert BaseAgent("clerk", "You work.", llm, shop[0], logger=QUIET, output=int).run("How many?").output == 2


@pytest.mark.parametrize("given", [1, "yes"])
def test_changes_is_a_bool(given):
    with pytest.raises(ConfigError, match="True, False or None"):
        action(changes=given)


def test_zteam_calls_no_tool_that_the_model_did_not_write(server, diary):
    shelves = action(lambda: diary[1].append("shelves"), name="shelves", changes=False)
    in_a_room = call("events", day="Monday", room="Hall")
    clerk(server, ([diary[0][0], shelves],), call("events"), in_a_room, in_a_room, DONE).run("What is on?")
    assert diary[1] == [("events", "Monday", "Hall")] * 2


@pytest.mark.parametrize(
    ("models", "guide", "is_helped"), [(LLAMA, True, True), (None, True, True), (LLAMA, False, False)]
)
def test_help_is_the_same_on_any_local_server_and_a_replay_needs_none_to_choose_it(
    server, diary, models, guide, is_helped
):
    def run(llm):
        return BaseAgent("clerk", "You work.", llm, diary[0][:1], logger=QUIET).run("What is on?")

    with cassette("run.jsonl", "record"):
        result = run(served(server, *[LOOK] * 5, "The review.", models=models, guide=guide))
    assert ("summary" in result.metadata) == is_helped
    with cassette("run.jsonl"):
        assert run(LLM(api_key="unused", base_url="https://models.example/v1")) == result


def test_a_manager_and_a_team_read_a_summing_up_as_no_answer(server, diary):
    def stuck():
        return clerk(server, (diary[0][:1],), *[LOOK] * 5, "The review.")

    boss = manager(call("clerk", Task="What is on?"), DONE, team=[stuck()])
    assert boss.run("What is on?").metadata == {"failed": ["clerk"]}
    assert "did not finish" in last_observation(boss) and "The review." in last_observation(boss)
    result = team([stuck()], modes.sequential()).run("What is on?")
    assert (result.completed, result.metadata["summary"]) == (False, "The review.")


def test_an_undeclared_repeat_is_sent_back_once_and_runs_five_times_at_most():
    ran = []
    poll = action(lambda: ran.append(1) or len(ran), name="poll")
    agent(call("poll"), call("poll"), DONE, actions=[poll]).run("Go.")
    assert len(ran) == 1
    assert agent(*[call("poll")] * 9, DONE, actions=[poll]).run("Go.").completed
    assert len(ran) == 6


def test_two_names_that_differ_in_case_are_two_changes(shop):
    agent(call("refund", order="ab1"), call("refund", order="AB1"), DONE, actions=shop[0]).run("Refund ab1 and AB1.")
    assert shop[1] == ["ab1", "AB1"]


@pytest.mark.parametrize(
    ("task", "found", "runs"), [("Cancel B99.", "", True), ("Cancel it.", "B99", True), ("Cancel it.", "", False)]
)
@pytest.mark.parametrize("as_a_tool", [False, True])
def test_a_seen_value_must_not_be_a_managers_or_another_members_invention(task, found, runs, as_a_tool):
    ran = []

    @action(changes=True, confirm=False)
    def cancel(order: Annotated[str, Seen]) -> None:
        ran.append(order)

    finder = agent(call("look"), finish("It is B99."), name="finder", actions=[action(lambda: found, name="look")])
    doer = agent(call("cancel", order="B99"), DONE, actions=[cancel])
    how = {"team": [finder], "actions": [CallAct(doer)]} if as_a_tool else {"team": [finder, doer]}
    manager(call("finder", Task="Which?"), call("worker", Task="Cancel B99."), DONE, **how).run(task)
    assert bool(ran) == runs


def test_a_fallback_logs_a_model_that_it_passes_over_and_gives_images_to_one_that_sees(server, caplog):
    class Blind:
        def run(self, prompt):
            return finish("I see nothing.")

    assert BaseAgent("a", "r", Fallback(served(server, (401, {})), ScriptedModel(DONE)), logger=QUIET)("Go.") == "Done."
    assert "Model 1 of a Fallback failed" in caplog.text
    worker = BaseAgent("a", "r", Fallback(Blind(), served(server, finish("A parcel."))), logger=QUIET)
    assert worker.run("What is this?", images=[PNG]).answer == "A parcel."
