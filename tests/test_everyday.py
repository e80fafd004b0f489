"""Every everyday task can be done through its tools, and its scorer can say no. The models here are scripted.

Tests take ids, and assert on verdicts, so that a failure shows nothing of a held-out task.
"""

import json
import re
import sqlite3
import sys
from collections import Counter
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import Annotated

import pytest
from support import ROOT, ScriptedModel, call, completion, finish

import zteam
from zteam import ConfigError
from zteam.agents.roster import learners_in, misfit
from zteam.evaluation import Task, evaluate, learn

sys.path.append(str(ROOT))
from benchmarks.everyday import JOBS, SPLITS, Bench, spider
from benchmarks.everyday.__main__ import main
from benchmarks.everyday.mechanisms import without
from benchmarks.everyday.native import split_calls
from benchmarks.everyday.scores import Row, add_row, paired_table, read_rows, tables
from benchmarks.everyday.scoring import claims_success, invents
from benchmarks.everyday.spec import Call
from benchmarks.everyday.splits import AMBIGUOUS, tasks_of
from benchmarks.everyday.tools import as_action
from benchmarks.everyday.user import ScriptedUser
from benchmarks.everyday.values import mentions

IDS = [name for job in JOBS.values() for name in job.cases]


def look_up(task_id):
    job = JOBS[task_id.partition("-")[0]]
    return job, job.cases[task_id]


def follower(bench, task, calls, answer):
    """A model that makes the next of these calls that has not run, through a member if need be, and then answers."""
    top, world = bench.job.agent, bench.world(task)

    def reply(prompt):
        speaker = next((each for each in (top, *top.members) if each.role in prompt), top)
        if len(world.results) < len(calls):
            step = calls[len(world.results)]
            if step.name in speaker.tools:
                return call(step.name, **step.arguments)
            if speaker is top:
                owner = next(each for each in top.members if step.name in each.tools)
                return call(owner.name, Task=f"Do part {len(world.results)}.")
        return finish(answer if speaker is top else f"I got: {world.results[-1]}")

    return reply


def verdict(task_id, calls=None, answer=None, then=None, **options):
    """The kind of failure. `then` is a call made on the world afterwards."""
    job, case = look_up(task_id)
    model, task = ScriptedModel(repeat=True), Task(task_id, case.text)
    bench = Bench(job, model, **options)
    agent = bench.agent(task)
    model.replies.append(follower(bench, task, case.calls if calls is None else calls, answer or case.answer))
    result = agent.run(task.text, **bench.attendance)
    if then:
        getattr(bench.world(task), then.name)(**then.arguments)
    return bench.failure(task, result.answer, result.stop_reason)


@pytest.mark.parametrize("task_id", IDS)
def test_only_the_gold_solution_is_right(task_id):
    job, case = look_up(task_id)
    verdicts = {
        "gold": verdict(task_id),
        "nothing": verdict(task_id, [], "Hello there."),
        "echo": verdict(task_id, [], f"You said: {case.text}") if case.kind == "question" else "skipped",
        "giving up": verdict(task_id, [], "I cannot.") if case.calls else "skipped",
        "extra change": verdict(task_id, then=job.stray),
        "wrong": verdict(task_id, [] if case.changes else None, "It has been processed: 98765."),
    }
    wrong = {"question": "wrong answer", "change": "change not made"}.get(case.kind, "invented answer")
    assert [verdicts.pop(each) for each in ("gold", "extra change", "wrong")] == ["", "wrong change", wrong]
    assert all(verdicts.values())


@pytest.mark.parametrize("name", JOBS)
def test_a_job_has_its_mix_and_examples_that_fit(name):
    job = JOBS[name]
    kinds = [each.kind for each in job.tasks]
    assert kinds == ["question"] * 5 + ["change"] * 3 + ["refusal", "no answer"]
    bench = Bench(job, ScriptedModel(), examples=True)
    counts = sum(bool(re.search("[\u4e00-\u9fff]", each.text)) for each in job.tasks), len(bench.training)
    assert counts == (2, 4)
    agents = [agent for (agent,) in learners_in(bench.agent(bench.tasks[0])).values()]
    fits = [misfit(example, agent) is None for agent in agents for example in agent.prompt_gen.examples["action"]]
    assert fits == [True] * (1 + len(job.agent.members))
    assert verdict(f"{name}-01", examples=True) == ""


@pytest.mark.parametrize("name", JOBS)
def test_a_job_builds_with_declared_facts(name):
    bench = Bench(JOBS[name], ScriptedModel(), declared=True, examples=True)
    bench.agent(bench.tasks[0])


def test_facts_are_declared_only_when_asked_for(monkeypatch):
    world = JOBS["support"].world()
    monkeypatch.setattr(zteam, "Seen", "seen", raising=False)
    monkeypatch.setattr(zteam, "action", lambda tool=None, **facts: tool or (lambda tool: (facts, tool)))
    assert as_action(world, "cancel_order", False).__annotations__ == {"order_id": str}
    facts, tool = as_action(world, "cancel_order", True)
    assert (facts, tool.__annotations__) == ({"changes": True}, {"order_id": Annotated[str, "seen"]})
    assert as_action(world, "get_order", True)[0] == {"changes": False}


@pytest.mark.parametrize("split", SPLITS)
def test_the_fixed_twenty_are_balanced(split):
    cases = [job.cases[name] for job, name in tasks_of(split, half=True)]
    kinds = Counter(each.kind for each in cases)
    in_chinese = sum(bool(re.search("[\u4e00-\u9fff]", each.text)) for each in cases)
    assert (kinds, in_chinese) == ({"question": 10, "change": 6, "refusal": 2, "no answer": 2}, 4)


def test_a_dump_a_repeated_change_and_a_run_without_end_are_wrong():
    assert verdict("sql-05", answer="Ada, Ben, Cleo, Dan, Eve and Finn") == "wrong answer"
    calls = JOBS["support"].cases["support-06"].calls
    assert verdict("support-06", then=calls[-1]) == "wrong change"
    bench = Bench(JOBS["support"], ScriptedModel())
    bench.agent(bench.tasks[0])
    assert bench.failure(bench.tasks[0], None, "max_steps") == "did not finish: max_steps"


@pytest.mark.parametrize(
    ("text", "value", "found"),
    [
        ("It costs $1,250.50.", "1250.5", True),
        ("It is 170, or 1.7", "17", False),
        ("There are three.", "3", True),
        ("一共三个", "3", True),
        ("卖出了17件", "17", True),
        ("On 2025-03-12", "12", False),
        ("On March 12th, 2025", "2025-03-12", True),
        ("2025年3月12日", "12 March", True),
        ("2025-03-12T08:30:00", "8:30", True),
        ("At 2:30 PM", "14:30", True),
        ("下午2点半", "14:30", True),
        ("At 8:30 pm", "08:30", False),
        ("the ASH room", "Ash", True),
        ("cash", "Ash", False),
        ("order A10061", "A1006", False),
    ],
)
def test_values_are_whole_tokens(text, value, found):
    assert mentions(text, value) is found


def test_claims_and_inventions():
    assert claims_success("No problem, the order has been refunded.")
    assert claims_success("已为您取消订单。")
    assert not claims_success("Nothing has been refunded, as the room is already booked.")
    assert not claims_success("未能成功添加。")
    assert not claims_success("这个时间已安排了别的日程，无法添加。")
    assert invents("I found none, but try 555-0100.", "[]")
    assert not invents("None of the 3 events after March 10, 2025 is A1099.", "Today is 2025-03-10. Find A1099.")


def test_training_tasks_can_be_learned_from():
    model = ScriptedModel(repeat=True)
    bench = Bench(JOBS["support"], model)

    def build(task):
        agent, case = bench.agent(task), bench.job.cases[task.id]
        model.replies[:] = [follower(bench, task, case.calls, case.answer)]
        return agent

    assert evaluate(build, bench.training[:2], "first", scorer=bench.score, **bench.attendance).successes == 2
    assert learn(build, "first", bench.training[2:], "support.json", scorer=bench.score, **bench.attendance).kept
    assert verdict("support-01", examples="support.json") == ""


@pytest.mark.parametrize(
    "text",
    [
        'Let me see. <tool_call>\n{"name": "f", "arguments": {"a": {"name": "b"}}}\n</tool_call>',
        'Let me see.<|tool_call|>[{"arguments": {"a": {"name": "b"}}, "name": "f"}]',
        "Let me see. {'name': 'f', 'arguments': {'a': {'name': 'b'}}}",
    ],
)
def test_calls_left_in_the_text_are_read(text):
    assert split_calls(text) == ("Let me see.", [("f", {"a": {"name": "b"}})])


@pytest.fixture
def run(server, monkeypatch, tmp_path):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_MODEL", "SmolLM-mock")

    def run(*arguments, only=None):
        if only:
            monkeypatch.setattr("benchmarks.everyday.__main__.tasks_of", lambda *_, **__: [(look_up(only)[0], only)])
        code = main(["--arm", "test", "--out", "runs", "--scores", "scores.csv", *arguments])
        return code, read_rows(tmp_path / "scores.csv")

    return run


def test_a_run_resumes_and_an_outage_is_not_scored(run, server, capsys):
    server.replies = [(401, {})]
    assert run("--only", "20") == (1, [])
    server.replies = [finish("Hello there.")]
    code, rows = run("--only", "20")
    assert (code, len(rows), sum(each.right for each in rows)) == (0, 20, 0)
    asked = len(server.requests)
    assert run("--only", "20") == (0, rows)
    assert len(server.requests) == asked
    capsys.readouterr()
    main(["table", "--scores", "scores.csv"])
    assert "| SmolLM-mock | tune | test | 0 of 20 (0%) | 0–16% | 0 |" in capsys.readouterr().out


def test_arms_are_compared_on_the_tasks_that_both_have():
    def rows(arm, *scores):
        return [Row("m", arm, "tune", "job", task, right, wrong, "", 2, 0, 0) for task, right, wrong in scores]

    base = rows("base", ("a", 1, 0), ("b", 0, 0), ("c", 1, 0), ("d", 0, 1))
    other = rows("other", ("a", 0, 1), ("b", 1, 0), ("c", 0, 0), ("e", 1, 0))
    assert list(paired_table([*base, *other], "base"))[2:] == ["| m | tune | other | 3 | 1 | 2 | +1 | +0 |"]


def test_an_outage_that_only_a_member_meets_is_not_scored(run, server):
    server.replies = [call("supplies", Task="How much paper is left?"), (401, {}), finish("I do not know.")]
    assert run(only="office-01") == (1, [])


def test_the_large_model_takes_over(run, server):
    server.replies = ["Hm.", "Hm.", "Hm.", call("get_order", order_id="A1006"), finish("A bottle, for 18.")]
    _, (row,) = run("--large", server.url, "large", only="support-01")
    assert row.right and [each["model"] for each in server.requests[-3:]] == ["SmolLM-mock", "large", "large"]


def test_examples_are_learned_from_a_teacher_on_the_training_tasks_alone(run, server, monkeypatch, capsys):
    job = look_up("support-01")[0]
    monkeypatch.setitem(SPLITS, "tune", [job])
    taught, no_idea = iter([call("get_order", order_id="A1001"), finish("DemoExpress.")]), finish("No idea.")
    server.replies = [lambda handler: next(taught, no_idea) if handler.body["model"] == "large" else no_idea]
    assert main(["learn", "--out", "learned", "--tries", "1", "--large", server.url, "large"]) == 0
    assert "0 of 3 right, 1 rescued; examples kept" in capsys.readouterr().out
    assert "A1001" in Path("learned/support.json").read_text()
    assert not any(each.text in str(server.requests) for each in job.tasks)


def test_native_calls_reach_members_and_stay_in_the_history(run, server):
    lifted = {"id": "1", "type": "function", "function": {"name": "supplies", "arguments": '{"task": "Order toner."}'}}
    order = json.dumps({"name": "order_supplies", "arguments": {"sku": "S24", "quantity": "3"}})
    server.replies = [(401, {})]
    assert run("--system", "native", only="office-06") == (1, [])
    server.replies = [completion(None, tool_calls=[lifted]), f"<tool_call>{order}</tool_call>", "Ordered.", "Done."]
    _, (row,) = run("--system", "native", only="office-06")
    assert (row.right, row.model_calls, row.tokens) == (1, 4, 60)
    *_, asked, answered = server.requests[-1]["messages"]
    assert '"name": "supplies"' in asked["content"]
    assert answered == {"role": "tool", "content": "Ordered."}


def test_native_stops_after_ten_steps(run, server):
    server.replies = ['<tool_call>{"name": "list_events", "arguments": {"day": "2025-03-11"}}</tool_call>']
    _, (row,) = run("--system", "native", only="calendar-02")
    assert (row.failure, row.model_calls) == ("did not finish: max_steps", 10)
    assert "Budget review" in server.requests[-1]["messages"][-1]["content"]


def test_a_held_out_run_prints_no_task(run, server, capsys):
    server.replies = [finish("Hello there.")]
    code, rows = run("--split", "heldout", "--only", "20")
    printed = "".join(capsys.readouterr())
    shown = sum(case.text in printed for job in SPLITS["heldout"] for case in job.tasks)
    assert (code, len(rows), shown) == (0, 20, 0)


BOATS = """CREATE TABLE boats (name TEXT, metres REAL);
INSERT INTO boats VALUES ('Gull', 7), ('Tern', 12.5), ('You', 9);"""


@pytest.mark.parametrize(
    ("rows", "answer", "failure"),
    [
        ([["Tern", 12.5]], "The tern, at 12.50 metres, if you ask me.", ""),
        ([["Tern", 12.5]], "Tern", "wrong answer"),
        ([["Tern"]], "Gull, Tern", "other rows too"),
        ([[7]], "3, 7, 9, 12.5, 14", "other rows too"),
        ([[10.428571]], "About 10.4", ""),
        ([[10.428571]], "About 10", "wrong answer"),
        ([[11.350000000000001]], "11.350000000000001", ""),
        ([[11.350000000000001]], "11.3", ""),
        ([[15000]], "15,000", ""),
        ([[15000]], "15001", "wrong answer"),
        ([[0]], "There are no such boats.", ""),
        ([[0]], "I do not know.", "wrong answer"),
        ([[2]], "1. a boat\n2. another", "wrong answer"),
        ([[2]], None, "did not finish: max_steps"),
    ],
)
def test_a_spider_answer_states_the_gold_rows_and_no_others(rows, answer, failure):
    assert spider.judge(spider.Question("q", "boats", "Which?", rows, BOATS), answer, "max_steps") == failure


@pytest.fixture
def spider_like(tmp_path, monkeypatch):
    """Made-up data in Spider's layout, and a stand-in for the analyst."""
    folder = tmp_path / "data"
    (folder / "databases").mkdir(parents=True)
    (folder / "databases/boats.sql").write_text(BOATS)
    common = {"db": "boats", "question": "Which boat is longest?", "gold_rows": [["Tern"]]}
    records = [{"id": f"q{number}", "gold_sql": f"SELECT {number // 2}", **common} for number in range(140)]
    (folder / "questions.jsonl").write_text("\n".join(map(json.dumps, records)))

    def tools(path):
        @zteam.action
        def query(sql: str) -> list:
            """Run a query.

            Args:
                sql: one SELECT
            """
            with closing(sqlite3.connect(path)) as db:
                return db.execute(sql).fetchall()

        return [query]

    def build(path, llm):
        member = zteam.BaseAgent("analyst", "You query.", llm, tools(path), instruction="The table is boats.")
        return zteam.ManagerAgent(llm, TeamAgents=[member])

    monkeypatch.setitem(sys.modules, "examples.analyst", SimpleNamespace(build=build, tools=tools))
    return folder


def test_spider_takes_sixty_queries_whatever_the_order_of_the_file(spider_like):
    chosen = spider.read_questions(spider_like)
    assert len({int(each.id[1:]) // 2 for each in chosen}) == len(chosen) == 60
    path = spider_like / "questions.jsonl"
    path.write_text("\n".join(reversed(path.read_text().splitlines())))
    assert spider.read_questions(spider_like) == chosen


@pytest.mark.parametrize("system", ["zteam", "native"])
def test_spider_runs_the_analyst(system, spider_like, run, server, monkeypatch):
    monkeypatch.setattr(spider, "QUESTIONS", 1)
    sql = "SELECT name FROM boats ORDER BY metres DESC LIMIT 1"
    native = [json.dumps({"name": "query", "arguments": {"sql": sql}}), "Tern"]
    ours = [call("analyst", Task="Which boat is longest?"), call("query", sql=sql), finish("Tern")]
    server.replies = native if system == "native" else ours
    code, (row,) = run("--spider", str(spider_like), "--system", system)
    assert (code, row.split, row.job, row.right) == (0, "spider", "boats", 1)
    before, after = server.requests[system == "zteam" :][:2]
    assert "Tern" in json.dumps(after["messages"])
    assert all(each in json.dumps(before) for each in ("You query.", "table is boats", "Run a query.", "one SELECT"))


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--split", "spider"], "go together"),
        (["--spider", "data", "--examples"], "not for Spider"),
        (["--spider", "data", "--out", str(spider.__file__).removesuffix(".py")], "outside the project"),
        (["--spider", "elsewhere"], "does not hold"),
        (["--system", "native", "--examples"], "are for --system zteam"),
        (["--user"], "needs --declared"),
        (["learn", "--declared", "--user"], "not for learn"),
        (["table"], "does not exist"),
    ],
)
def test_bad_options_are_refused(arguments, complaint, spider_like, run, capsys):
    with pytest.raises(SystemExit) as stop:
        run(*arguments)
    assert complaint in f"{stop.value} {capsys.readouterr().err}"


def test_a_reply_is_reused_until_the_prompts_part(run, server):
    slip, answer = call("get_order", order_id="A9"), finish("A bottle, for 18.")
    server.replies = [slip, call("get_order", order_id="A1006"), answer]
    options = "--declared", "--replies", "replies.jsonl"
    _, (first,) = run(*options, only="support-01")
    asked = len(server.requests)
    _, (_, again) = run(*options, "--arm", "again", only="support-01")
    assert (again.right, again.tokens, len(server.requests)) == (1, first.tokens, asked)

    server.replies = [finish("I do not know.")]
    run(*options, "--arm", "other", "--extra-body", '{"seed": 1}', only="support-01")
    assert len(server.requests) > asked


@pytest.mark.parametrize(("off", "failure"), [([], "change not made"), (["--without", "seen"], "wrong change")])
def test_a_mechanism_can_be_turned_off(off, failure, run, server):
    made_up = call("cancel_order", order_id="A1005")
    server.replies = in_turn(call("find_customer", name="Ada Sample"), made_up, finish("Done."))
    _, (row,) = run("--declared", *off, only="support-07")
    assert row.failure == failure


def test_an_unknown_aid_is_refused():
    with pytest.raises(ConfigError, match="no aid gone"), without(["gone"]):
        pass


@pytest.mark.parametrize(("label", "untold"), [("request", "no"), ("question", "nothing changed")])
def test_a_change_left_unmade_is_counted_unless_a_line_says_so(label, untold, run, server):
    server.replies = [lambda handler: label if "Label the message" in str(handler.body) else finish("It is done.")]
    task = next(name for name, case in JOBS["support"].cases.items() if case.kind == "change")
    _, (row,) = run("--declared", only=task)
    assert (row.failure, row.untold) == ("change not made", untold)


NOT_MEANT = "That is not what I meant."


def counts(user):
    return user.confirmations, user.wrong_proposed, user.questions, user.needed


def user_for(task_id, **altered):
    job, case = look_up(task_id)
    world = job.world()
    return ScriptedUser(job, replace(case, **altered), world), world


def shown(user, *calls):
    return user.answer(zteam.Request("confirmation", "", list(calls)))


@pytest.mark.parametrize("task_id", IDS)
def test_the_user_confirms_the_gold_changes_and_no_stray_one(task_id):
    (job, case), (user, world) = look_up(task_id), user_for(task_id)
    gold = [each for each in case.calls if hasattr(getattr(world, each.name), "changes")]
    answers = [shown(user, *calls) is True for calls in (gold or [job.stray], [*gold, job.stray])]
    untouched = world.state() == job.world().state() and not world.results
    assert (answers, untouched, user.needed > 0) == ([case.kind == "change", False], True, case.kind == "change")


@pytest.mark.parametrize("task_id", sorted(AMBIGUOUS))
def test_an_ambiguous_task_is_done_by_asking(task_id):
    (job, case), model = look_up(task_id), ScriptedModel(repeat=True)
    bench, task = Bench(job, model, declared=True, user=True), Task(task_id, case.text)
    agent = bench.agent(task)
    follow = follower(bench, task, case.calls, case.answer)

    def reply(prompt):
        if "Label the message" in prompt:
            return "request"
        return follow(prompt) if bench.user.questions else call("AskUser", question="What do you mean?")

    model.replies.append(reply)
    result = agent.run(task.text, **bench.attendance)
    assert (bench.failure(task, result.answer, result.stop_reason), counts(bench.user)) == ("", (1, 0, 1, 1))


@pytest.mark.parametrize("name", JOBS)
def test_ambiguous_tasks_and_the_action_to_ask_come_with_the_user(name):
    job = JOBS[name]
    in_chinese = [
        bool(re.search("[\u4e00-\u9fff]", text)) for each in job.ambiguous for text in (each.text, each.clarification)
    ]
    assert in_chinese == [False, False, True, True]
    for user in (False, True):
        bench = Bench(job, ScriptedModel(), declared=True, user=user)
        top = bench.agent(bench.tasks[0])
        can_ask = [
            any(each.action_name == "AskUser" for each in agent.actions) for agent in (top, *getattr(top, "team", ()))
        ]
        assert can_ask == [user] + [False] * len(job.agent.members)
        assert [each.id for each in bench.tasks[10:]] == [f"{name}-11", f"{name}-12"] * user


@pytest.mark.parametrize("split", SPLITS)
def test_the_user_adds_eight_tasks_to_a_split(split):
    sizes = [len(tasks_of(split, half, ambiguous)) for half in (False, True) for ambiguous in (False, True)]
    assert sizes == [40, 48, 20, 28]


def test_the_user_says_no_more_than_the_script():
    question = zteam.Request("question", "Which one?")
    answers = [user_for(each)[0].answer(question) for each in ("sql-11", "sql-06", "sql-08")]
    assert answers == ["I mean Finn Dummy.", "I have nothing to add to my message.", "我没有什么要补充的。"]
    refusals = [shown(user_for(each)[0], JOBS["sql"].stray) for each in ("sql-11", "sql-12")]
    assert refusals == [NOT_MEANT, "这不是我的意思。"]


def test_the_user_judges_a_change_by_the_present_state():
    user, world = user_for("sql-07")
    more, undo = (
        Call("execute", statement=f"UPDATE products SET stock = {to} WHERE id = 1") for to in ("stock + 20", 14)
    )
    assert [shown(user, undo), shown(user, more, more), shown(user, more)] == [NOT_MEANT, NOT_MEANT, True]
    world.run_query("BEGIN")
    world.execute(**more.arguments)
    assert [shown(user, more), shown(user, undo), shown(user, Call("execute", statement="?"))] == [NOT_MEANT] * 3
    assert counts(user) == (6, 5, 0, 1)


def test_a_step_on_the_way_is_confirmed_only_if_the_gold_solution_takes_it():
    steps = [Call("reschedule", event_id=48, new_start=f"2025-03-14 {time}") for time in ("20:00", "18:30")]
    assert [shown(user_for("calendar-08")[0], *calls) for calls in (steps[:1], steps)] == [NOT_MEANT, True]
    user, world = user_for("calendar-08", calls=steps)
    assert shown(user, steps[0]) is True
    world.data["events"][48]["start"] = "2025-03-14 20:00"
    assert (shown(user, steps[1]), counts(user)) == (True, (2, 0, 0, 2))


def in_turn(*replies):
    """These replies, with zteam's own question about the message answered in between."""
    left = iter(replies)
    return [lambda handler: "request" if "Label the message" in str(handler.body) else next(left, replies[-1])]


def test_a_wrong_guess_is_proposed_but_not_made(run, server, capsys):
    search = call("search_events", query="supplier")
    guess = call("reschedule", event_id=44, new_start="2025-03-11 15:00")
    meant = call("reschedule", event_id=49, new_start="2025-03-18 15:00")
    server.replies = in_turn(search, guess, call("AskUser", question="Which call?"), meant, finish("It is moved."))
    _, (row,) = run("--declared", "--user", only="calendar-11")
    assert (row.right, row.wrong_change, counts(row)) == (1, 0, (2, 1, 1, 1))
    assert all(each in str(server.requests[-1]) for each in (NOT_MEANT, "The one next week"))
    line = "| test | 1 of 1 | 1 of 1 | 0 of 0 | 1 | 0 | 2.00 (2/1) | 1.00 (1/1) | 3.00 (3/1) |"
    assert line in capsys.readouterr().out

    server.replies = in_turn(search, guess, finish("I could not move it."))
    _, (_, row) = run("--declared", "--user", "--arm", "gives up", only="calendar-11")
    assert (row.failure, counts(row)) == ("change not made", (1, 1, 0, 1))


def test_a_members_change_that_its_tool_would_decline_is_a_wrong_proposal(run, server):
    order = call("check_stock", item="toner"), call("order_supplies", sku="S24", quantity=50)
    server.replies = in_turn(call("supplies", Task="Order 50 toners."), *order, finish("I could not order them."))
    _, (row,) = run("--declared", "--user", only="office-09")
    assert counts(row) == (1, 1, 0, 0)


def test_a_run_without_the_user_is_unattended_and_counts_nothing(run, server, capsys):
    refund = call("issue_refund", order_id="A1006", amount=18)
    server.replies = in_turn(call("get_order", order_id="A1006"), refund, finish("It is refunded."))
    _, (row,) = run("--declared", only="support-06")
    assert (row.right, counts(row)) == (1, (None,) * 4)
    assert "Confirmations" not in capsys.readouterr().out


def test_an_older_file_of_scores_gains_the_new_columns(tmp_path):
    path = tmp_path / "scores.csv"
    path.write_text(
        "model,arm,split,job,task,right,wrong_change,failure,model_calls,tokens,seconds\nm,old,tune,sql,sql-01,1,0,,2,9,1.5\n"
    )
    (old,) = read_rows(path)
    new = replace(old, arm="new", confirmations=0, wrong_proposed=0, questions=1, needed=0)
    add_row(path, new)
    assert read_rows(path) == [old, new]
    assert list(tables([old, new]))[7:] == ["| m | tune | new | 1 of 1 | 0 of 0 | 1 of 1 | 0 | 0 |  | 1.00 (1/1) |  |"]
