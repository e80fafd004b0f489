import itertools
import os
import random
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from support import QUIET, ScriptedModel, add, agent, call, chat, finish, last_observation, manager, speakers, team

from zteam import (
    LLM,
    ABCAgent,
    BaseAgent,
    Budget,
    ChatAgent,
    ConfigError,
    Human,
    LLMError,
    action,
    cassette,
    modes,
    until,
)


def test_sequential_members_see_the_task_and_those_before():
    class Bare(ABCAgent):
        def __call__(self, task):
            return task.instruction

    first, second = chat("a", "facts"), agent(finish("insight"), name="b")
    result = team([first, second, Bare("c", "Echoes.")], modes.sequential()).run("the task")
    assert (result.answer, speakers(result)) == ("the task\n\na: facts\n\nb: insight", ["a", "b", "c"])
    assert "a: facts" in second.llm.prompts[0]
    assert [each.usage.model_calls for each in result.messages] == [0, 1, 1, 0]


def test_a_team_starts_afresh_and_one_member_may_appear_twice():
    writer = chat("writer", "draft", "final")
    flow = team([writer, chat("critic"), writer], modes.sequential())
    assert [each.content for each in flow.run("one").messages] == ["one", "draft", "from critic", "final"]
    flow.run("two")
    assert "draft" not in writer.llm.prompts[2]
    assert "draft" in writer.llm.prompts[1]


def test_history_continues_a_finished_conversation_and_its_stop_phrase_is_spent():
    member = chat("a", "Oslo. DONE", "thinking", "Norway. DONE")
    talk = team([member], modes.round_robin(), until=until.text_mention("DONE") | until.max_messages(4))
    second = talk.run("Which country?", history=talk.run("Name a city"))
    assert (second.answer, len(second.messages)) == ("Norway.", 5)
    assert "Oslo" in member.llm.prompts[-1]


def test_a_failed_step_ends_a_sequence_without_an_answer():
    result = team([chat("a"), chat("b", RuntimeError("boom")), chat("c")], modes.sequential()).run("go")
    assert (result.answer, result.stop_reason, speakers(result)) == (None, "member_failed", ["a", "b"])


@pytest.mark.parametrize("mode", [modes.sequential(), modes.parallel(), modes.round_robin()])
def test_a_dead_server_is_an_exception(mode):
    with pytest.raises(LLMError, match="down"):
        team([chat("a", LLMError("down")), chat("b", LLMError("down"))], mode).run("go")


def test_parallel_members_run_at_once_and_are_merged_in_order():
    together = threading.Barrier(3, timeout=30)
    members = [chat(name, lambda _, name=name: (together.wait(), name.upper())[1]) for name in "abc"]
    result = team([*members, chat("d", RuntimeError("boom"))], modes.parallel()).run("go")
    assert result.answer.startswith("a: A\n\nb: B\n\nc: C\n\nd did not finish")
    assert (speakers(result), result.metadata["failed"]) == (list("abcd"), ["d"])


@pytest.mark.parametrize("budget", [None, Budget(model_calls=8)])
def test_parallel_teams_replay_identically_under_shuffled_timing(budget):
    timing = random.Random(0)

    class Jittery(BaseAgent):
        def llm_layer(self, prompt):
            time.sleep(timing.random() / 500)
            return super().llm_layer(prompt)

    def build(*replies):
        draw = action(timing.random, name="draw")
        shared = Jittery("a", "Draws.", ScriptedModel(*replies, repeat=True), [draw], logger=QUIET)
        return team([team([shared] * 2, modes.parallel(), name=name) for name in "xyz"], modes.parallel())

    with cassette("run.jsonl", "record"):
        drawing = build(lambda prompt: finish(prompt[-60:]) if "Observation: 0" in prompt else call("draw"))
        recorded = drawing.run("go", budget=budget)
    assert recorded.completed == (budget is None)
    for _ in range(100):
        with cassette("run.jsonl"):
            assert build().run("go", budget=budget) == recorded


@pytest.mark.parametrize("kind", ["agent", "chat", "manager", "subclass"])
def test_any_leader_delegates_and_is_left_unchanged(kind):
    class Shouting(BaseAgent):
        def respond(self, task):
            return super().respond(task).upper()

    script = (call("helper", Task="q"), finish("sum"))
    leader = {
        "agent": agent(*script, name="lead"),
        "chat": chat("lead", *script),
        "manager": manager(*script, team=[], name="lead"),
        "subclass": Shouting("lead", "Leads.", ScriptedModel(*script), logger=QUIET),
    }[kind]
    result = team([leader, chat("helper")], modes.leader_follower(leader)).run("go")
    assert (result.answer, speakers(result)) == ("SUM" if kind == "subclass" else "sum", ["helper", "lead"])
    assert not getattr(leader, "team", [])


def test_consensus_stops_early_on_agreement():
    members = [chat("a", "Buy."), chat("b", "Sell.", "Fine, buy it.")]
    result = team(members, modes.consensus(ScriptedModel("no", "Yes."), max_rounds=5)).run("go")
    assert (result.answer, result.metadata["rounds"], result.metadata["agreed"]) == ("Buy.", 2, True)
    assert ["Buy." in prompt for prompt in members[1].llm.prompts] == [False, True]


@pytest.mark.parametrize("verdict", ["no", "DISAGREE", "不一致", "Yes, but not on price", "Hard to say", ""])
def test_consensus_never_claims_an_agreement_that_was_not_reached(verdict):
    members = [chat("a", "Buy."), chat("b", "Sell."), chat("c", "buy")]
    result = team(members, modes.consensus(chat("judge", verdict), max_rounds=2)).run("go")
    assert (result.answer, result.stop_reason, speakers(result)) == (None, "no_consensus", list("abcabc"))
    votes = {"a": "Buy.", "b": "Sell.", "c": "Buy."}
    assert result.metadata == {
        "rounds": 2,
        "agreed": False,
        "votes": votes,
        "dissent": ["b"],
        "tie": False,
        "failed": [],
    }


def test_consensus_reports_ties_and_failures():
    members = [chat("a", "Buy."), chat("b", "Sell."), chat("c", RuntimeError())]
    reported = team(members, modes.consensus(ScriptedModel("no"), max_rounds=1)).run("go").metadata
    assert (list(reported["votes"]), reported["tie"], reported["failed"]) == (["a", "b"], True, ["c"])


NAMES = ["web", "web_search", "孔子", "孔子学院", "Data Analyst"]


@pytest.mark.parametrize(
    ("replies", "chosen"),
    [
        ([" web\\_search "], "web_search"),
        (["我选孔子。"], "孔子"),
        (["请孔子学院回答"], "孔子学院"),
        (["I pick **Web_Search**."], "web_search"),
        (["<think>web?</think>data_analyst"], "Data Analyst"),
        (["web or 孔子", "孔子"], "孔子"),
        (["website", "", "web_search"], "web_search"),
    ],
)
def test_the_selector_reads_a_name_as_models_write_it(replies, chosen):
    result = team(map(chat, NAMES), modes.selector(ScriptedModel(*replies)), until=until.max_messages(2)).run("go")
    assert (speakers(result), result.metadata) == ([chosen], {})


def test_the_selector_falls_back_and_records_it():
    mode = modes.selector(ScriptedModel("b", "b", "b", "nobody"))
    result = team(map(chat, "abc"), mode, until=until.max_messages(3)).run("go")
    assert (speakers(result), result.metadata["fallbacks"]) == (
        ["b", "c"],
        [{"turn": 2, "reply": "nobody", "speaker": "c"}],
    )


def test_the_selectors_options():
    model = ScriptedModel("a")
    mode = modes.selector(
        model,
        selector_prompt='{roles}|{history}|{participants}|{"json": 1}',
        selector_func=lambda messages: "a" if len(messages) == 1 else None,
        allow_repeated_speaker=True,
    )
    members = [chat("a", "{roles}", description="First."), chat("b")]
    assert speakers(team(members, mode, until=until.max_messages(3)).run("go")) == ["a", "a"]
    assert model.prompts == ['a: First.\nb: You are b.|task: go\na: {roles}|a, b|{"json": 1}']
    with pytest.raises(ConfigError, match="ghost"):
        team(members, modes.selector(model, selector_func=lambda _: "ghost")).run("go")


def test_the_supervisors_result_is_the_last_real_answer():
    members = [chat("coder", "6.48"), chat("mute", ""), chat("broken", RuntimeError())]
    result = team(members, modes.supervisor(ScriptedModel("coder", "mute", "broken", "FINISH"))).run("go")
    assert (result.answer, result.completed) == ("6.48", True)


@pytest.mark.parametrize(("reply", "reason"), [("FINISH", "no_answer"), ("hm", "no_choice"), ("a", "idle")])
def test_a_supervisor_that_goes_wrong_gives_no_answer(reply, reason):
    result = team(map(chat, "ab"), modes.supervisor(ScriptedModel(reply, repeat=True))).run("go")
    assert (result.answer, result.stop_reason) == (None, reason)


@pytest.mark.parametrize(
    ("condition", "turns", "reason", "answer"),
    [
        (until.text_mention("STOP"), 4, "text_mention", "fine."),
        (until.text_mention("STOP", sources="a"), 50, "max_turns", None),
        (until.max_messages(3), 2, "max_messages", None),
        (until.max_messages(80), 79, "max_messages", None),
        (until.speaker("b"), 2, "speaker", "UNSTOPPABLE"),
        (lambda messages: len(messages) == 2, 1, "when", "from a"),
        (until.max_messages(5) | until.text_mention("STOP"), 4, "text_mention", "fine."),
        (until.text_mention("STOP") & until.max_messages(6), 5, "text_mention & max_messages", "from a"),
        (None, 50, "max_turns", None),
    ],
)
def test_until(condition, turns, reason, answer):
    for _ in range(2):  # conditions keep no state
        count = itertools.count()
        members = [chat("a"), chat("b", "UNSTOPPABLE", "fine. **STOP**", lambda _, count=count: f"more {next(count)}")]
        result = team(members, modes.round_robin(), until=condition).run("Say STOP when done")
        assert (len(speakers(result)), result.stop_reason, result.answer) == (turns, reason, answer)


def test_until_tokens(server):
    server.replies = ["more"]
    member = ChatAgent("a", "Talks.", LLM(base_url=server.url, model_name="m"))
    result = team([member], modes.round_robin(), until=until.max_tokens(40)).run("go")
    assert (result.stop_reason, result.usage.tokens) == ("max_tokens", 45)


def test_a_timeout_replays_at_the_same_turn():
    def run(mode, *replies):
        with cassette("run.jsonl", mode):
            return team([chat("a", *replies)], modes.round_robin(), until=until.timeout(0.1)).run("go")

    recorded = run("record", lambda _: time.sleep(0.04) or "more")
    assert (recorded.stop_reason, run("replay")) == ("timeout", recorded)


def test_a_stop_phrase_in_a_tools_output_is_data():
    reader = agent(
        call("read"), finish("a page"), finish("ok TERMINATE"), actions=[action(lambda: "TERMINATE", name="read")]
    )
    assert team([reader], modes.round_robin(), until=until.text_mention("TERMINATE")).run("go").answer == "ok"


def test_blanks_are_never_sent_and_end_the_talk():
    members = [chat("a", "an idea", " "), chat("b", "")]
    result = team(members, modes.round_robin()).run("go")
    assert (result.answer, result.stop_reason, len(speakers(result))) == (None, "idle", 4)
    assert all(part.strip() for prompt in members[0].llm.prompts for part in prompt.split("\n\n"))
    assert "b did not" not in members[0].llm.prompts[-1]


def test_thanks_do_not_end_a_team():
    asking = chat("a", "Thanks! I need more help.", "Thank you. More, please!", "It is 42. DONE")
    members = [asking, chat("b", "You're welcome!", "Happy to help.")]
    assert team(members, modes.round_robin(), until=until.text_mention("DONE")).run("go").answer == "It is 42."


def test_members_that_repeat_themselves_are_stopped_and_that_is_no_answer():
    result = team([chat("a", "It is 42.", "Thanks."), chat("b", "You're welcome!")], modes.round_robin()).run("go")
    assert (result.answer, result.stop_reason, len(speakers(result))) == (None, "idle", 6)


@pytest.mark.parametrize(
    "answer",
    ["Paris. Let me know if you need anything else.", "Yes. Thanks!", "Thank you for your order.", "作者是谢灵运"],
)
def test_an_answer_beside_a_courtesy_is_an_answer(answer):
    members = [chat("a", "I will look."), chat("b", answer)]
    assert team(members, modes.supervisor(ScriptedModel("a", "b", "FINISH")))("go") == answer


@pytest.mark.parametrize("answer", ["-5 degrees", "$500", '{"a": 1}', "```text\nx\n```"])
@pytest.mark.parametrize("form", ["TERMINATE\n{}", "{}\n\nTERMINATE."])
def test_only_the_stop_phrase_is_taken_from_the_answer(answer, form):
    assert (
        team([chat("a", form.format(answer))], modes.round_robin(), until=until.text_mention("TERMINATE"))("go")
        == answer
    )


def test_a_stop_condition_does_not_make_a_consensus():
    members = [chat("a", "Buy. DONE"), chat("b", "Sell.")]
    result = team(members, modes.consensus(ScriptedModel("no")), until=until.text_mention("DONE")).run("go")
    assert (result.answer, result.stop_reason) == (None, "no_consensus")


def test_callbacks_may_be_async_and_an_approval_is_not_the_answer():
    async def approve(question):
        return "I APPROVE"

    async def never(messages):
        return False

    members = [chat("a", "the poem"), Human("me", "Reviews.", ask=approve)]
    assert team(members, modes.round_robin(), until=never | until.text_mention("APPROVE"))("go") == "the poem"


def test_one_members_dead_server_ends_the_talk_soon():
    healthy = chat("a")
    with pytest.raises(LLMError):
        team([healthy, chat("b", LLMError("401"))], modes.round_robin()).run("go")
    assert len(healthy.llm.prompts) == 2


@pytest.mark.skipif(os.name != "posix", reason="Windows cannot wait on a pipe")
def test_piped_answers_are_read_and_an_idle_pipe_is_no_terminal():
    code = "from zteam import *; print(Team([Human('me', 'Talks.')], modes.round_robin()).run('go').stop_reason)"
    with subprocess.Popen(
        [sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as run:
        run.stdin.write("one\ntwo\n")
        run.stdin.flush()
        lines = run.stdout.read().splitlines()
    assert ("    me answer: two" in lines, lines[-1]) == (True, "waiting")


def test_teams_and_managers_nest_both_ways():
    deep = chat("deep")
    inner = team([deep], modes.sequential(), name="inner")
    boss = manager(call("inner", Task="dig"), finish("found"), team=[inner])
    last = chat("last")
    result = team([boss, team([last], modes.sequential(), name="tail")], modes.sequential()).run("go")
    assert speakers(result) == ["deep", "inner", "boss", "last", "tail"]
    assert ("You are deep." in boss.llm.prompts[0], "boss: found" in last.llm.prompts[0]) == (True, True)
    assert result.usage.model_calls == 4


def test_a_mode_is_a_plain_function():
    def longest(conversation):
        conversation.report(asked=len(conversation.members))
        return max((each.content for each in conversation.ask_all(conversation.members, "Be long.")), key=len)

    members = [chat("a", "short"), chat("b", "the longest")]
    result = team(members, longest).run("go")
    assert (result.answer, result.metadata, "Be long." in members[0].llm.prompts[0]) == (
        "the longest",
        {"asked": 2},
        True,
    )


def test_a_long_talk_makes_a_linear_cassette():
    def size(count):
        members = [chat("a", "x" * 100), agent(finish("y" * 100), repeat=True), chat("c")]
        mode = modes.selector(ScriptedModel(*["a", "worker"] * count))
        with cassette(f"{count}.jsonl", "record"):
            team(members, mode, until=until.max_messages(count)).run("go")
        return Path(f"{count}.jsonl").stat().st_size

    assert size(120) < 2.3 * size(60)


def test_a_human_passes_gives_feedback_and_approves_and_a_replay_does_not_ask():
    def run(mode, *answers):
        members = [chat("a", "v1", "v2", "v3"), Human("me", "Reviews.", ask=ScriptedModel(*answers).run, logger=QUIET)]
        with cassette("run.jsonl", mode):
            return team(members, modes.round_robin(), until=until.text_mention("APPROVE")).run("go")

    recorded = run("record", "", "shorter", "APPROVE")
    assert (recorded.answer, recorded.messages[2].stop_reason, recorded.messages[4].content) == (
        "v3",
        "passed",
        "shorter",
    )
    assert run("replay") == recorded


@pytest.mark.parametrize(("options", "reason"), [({"ask": lambda _: " Exit "}, "exit"), ({}, "waiting")])
def test_exit_ends_the_whole_run_and_without_a_terminal_it_waits(options, reason):
    inner = team([Human("me", "Decides.", **options)], modes.round_robin(), name="inner")
    assert manager(call("inner", Task="q"), team=[inner]).run("go").stop_reason == reason


@pytest.mark.parametrize(
    ("answer", "ran", "told"), [("Y", [5], "paid"), ("too much", [], "too much"), (EOFError(), [], "nobody")]
)
def test_approval_from_deep_inside_a_team(answer, ran, told, monkeypatch):
    person, paid = ScriptedModel(answer), []
    monkeypatch.setattr("builtins.input", person.run)

    @action(approve=True)
    def pay(amount: int, memo: str):
        paid.append(amount)
        return "paid"

    clerk = agent(call("pay", amount=5, memo="\x9b2J"), finish("over"), actions=[pay, add])
    inner = team([clerk, chat("other")], modes.parallel(), name="inner")
    assert manager(call("inner", Task="q"), finish("done"), team=[inner])("go") == "done"
    assert (paid, told in last_observation(clerk)) == (ran, True)
    assert 'worker wants to run pay[{"amount": 5, "memo": "\\x9b2J"}]' in person.prompts[0]


@pytest.mark.parametrize(
    "build",
    [
        lambda: team([], modes.sequential()),
        lambda: team([chat("a"), chat("a")], modes.sequential()),
        lambda: team([chat("a")], modes.sequential),
        lambda: team([chat("a")], "sequential"),
        lambda: team([chat("a")], modes.sequential(), until="TERMINATE"),
        lambda: until.speaker("a") or until.speaker("b"),
        lambda: until.max_messages(0),
        lambda: modes.leader_follower("boss"),
        lambda: modes.consensus(ScriptedModel(), max_rounds=0),
    ],
)
def test_misuse_is_refused_clearly(build):
    with pytest.raises(ConfigError):
        build()
