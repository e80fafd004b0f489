import json
import re
import sys
from pathlib import Path

import pytest
from support import ROOT, add, agent, call, chat, finish, manager, observations_in, task_in, team

from zteam import ConfigError, LLMError, cassette, modes
from zteam.cli import main
from zteam.evaluation import Comparison, Report, Task, evaluate, learn
from zteam.evaluation.scorers import SCORERS
from zteam.evaluation.tasks import read_tasks

SUMS = [{"task": f"{n} plus 1", "expected": n + 1} for n in (1, 2, 3)]


def adding(prompt):
    """A scripted model that adds with its tool, but gives up on 3."""
    task = task_in(prompt)
    if seen := re.match(r"(\d+)", "".join(observations_in(prompt)[-1:])):
        return finish(f"It is {seen[1]}.")
    return "no idea" if "3" in task else "Thought: Add.\nAction: " + call("add", a=int(re.search(r"\d+", task)[0]), b=1)


def adder(reply=adding, **options):
    return agent(reply, repeat=True, actions=[add], **options)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.jsonl", '\ufeff{"Question": "a, b", "answer": "甲"}\r\n\r\n{"task": "c", "expected": "d"}'),
        ("t.csv", 'task,expected\n"a, b",甲\nc,d\n'),
        ("t.CSV", "\ufeffMy tasks;;\r\n\r\n Task ;ANSWER;\r\na, b;甲;\r\n;;\r\nc; d;\r\n"),
        ("t.csv", 'Here you are:\n```csv\ntask,expected\n"a, b",甲\nc,d\n```\nIs that "all?\n'),
        ("t.csv", 'task,expected\n"a, b",甲\n```\nc,d\n```'),
        ("t.jsonl", '```json\n{"task": "a, b", "answer": "甲"}\n```\nAnd:\n```\n{"task": "c", "answer": "d"}\n```'),
        ("t.md", "| task | expected |\n|---|:-:|\n| a, b | 甲 |\n| c | d |"),
        ("t.txt", "问题\t答案\na, b\t甲\nc\td"),
    ],
)
def test_task_files_read_the_same_however_they_were_saved(name, text):
    Path(name).write_bytes(text.encode())
    assert [(each.text, each.expected) for each in read_tasks(name)] == [("a, b", "甲"), ("c", "d")]


@pytest.mark.parametrize(
    ("name", "text", "told"),
    [
        ("t.jsonl", '{"task": "a"}\n{"task": ', "line 2"),
        ("t.jsonl", '{"text": "a"}', "line 1 has no task"),
        ("t.jsonl", '{"task": "a", "id": 1}\n{"task": "b", "id": 1}', "line 2.*twice"),
        ("t.csv", "task,expected\na, b,c", "line 2.*more cells"),
        ("t.csv", 'task,expected\n"a,b\nc,d', "CSV"),
        ("t.csv", "a,b\nc,d", "no header"),
        ("t.csv", "task,expected\n", "no tasks"),
        ("t.csv", "task,expected\na,", "no expected answer"),
        ("t.csv", "task;expected\na;1,5", "point for decimals"),
    ],
)
def test_a_bad_task_file_is_refused_before_any_call(name, text, told):
    Path(name).write_text(text)
    with pytest.raises(ConfigError, match=told):
        evaluate(agent(), name, "out", scorer="number")


@pytest.mark.parametrize(
    ("scorer", "answer", "expected", "score"),
    [
        ("exact", "The Nile.", "nile", 1),
        ("exact", "It is the Nile", "nile", 0),
        ("exact", "-5", "5", 0),
        ("contains", "答案是长江。", "长江", 1),
        ("contains", "15 or 5.5", "5", 0),
        ("contains", "about $1,200.00", "1200", 1),
        ("f1", "Badr Hari of Morocco", "Badr Hari", pytest.approx(2 / 3)),
        ("number", "3 boxes make 1,200.", "1200", 1),
        ("number", "6.4807", "6.48", 1),
        ("number", "72.4", "72", 0),
        ("number", "none", "0", 0),
        ("number", "5", "1e-05", 0),
        ("number", "−.5", "-0.5", 1),
        ("exact", "$3.50", "3.5", 1),
        ("exact", "a dog", "A dog", 1),
        ("contains", "A is right", "A", 1),
        ("contains", "Plan B", "Plan A", 0),
        ("contains", "C#", "C++", 0),
    ],
)
def test_scorers(scorer, answer, expected, score):
    assert SCORERS[scorer](answer, expected) == score


def test_a_fence_inside_a_task_is_kept():
    Path("t.csv").write_text('```csv\ntask,expected\n"Run:\n```\n1 + 1\n```\n",2\n```\n')
    assert [each.text for each in read_tasks("t.csv")] == ["Run:\n```\n1 + 1\n```"]


def test_a_report_has_an_interval_costs_causes_and_a_cassette_for_each_task():
    report = evaluate(adder(), SUMS, "out")
    assert (report.successes, report.failures) == (2, {"no_action": 1})
    assert report.interval == pytest.approx((0.2077, 0.9385), abs=1e-4)
    assert [each.model_calls for each in report.outcomes] == [2, 2, 3]
    assert Report.load("out") == report
    with cassette(next(Path("out/cassettes").glob(f"{report.outcomes[0].id}*"))):
        assert agent(actions=[add])("1 plus 1") == "It is 2."


def test_an_interrupted_evaluation_resumes_and_a_changed_agent_runs_again():
    def interrupted(prompt):
        if "Task: 2" in prompt:
            raise KeyboardInterrupt
        return adding(prompt)

    with pytest.raises(KeyboardInterrupt):
        evaluate(adder(interrupted), SUMS, "out")
    with Path("out/results.jsonl").open("a") as results:
        results.write('{"id": "torn')
    resumed, rescored, changed = adder(), adder(), adder(role="Another role.")
    assert evaluate(resumed, SUMS, "out").successes == 2
    assert evaluate(rescored, SUMS, "out", scorer="exact").failures == {"wrong_answer": 2, "no_action": 1}
    evaluate(changed, SUMS, "out")
    assert [len(each.llm.prompts) for each in (resumed, rescored, changed)] == [5, 0, 7]


def test_an_edited_scorer_scores_again():
    assert evaluate(adder(), SUMS, "out", scorer=lambda result, task: False).successes == 0
    assert evaluate(adder(), SUMS, "out", scorer=lambda result, task: True).successes == 2


def test_an_instruction_keeps_its_input_and_a_cell_may_list_answers():
    (task,) = read_tasks([{"instruction": "Price of:", "input": "tea", "output": '["4", "four"]'}])
    assert (task.text, task.expected) == ("Price of:\n\ntea", ["4", "four"])


def test_a_dead_server_stops_the_evaluation_and_its_tasks_are_tried_again():
    with pytest.raises(LLMError, match="resume"):
        evaluate(adder(LLMError("down")), SUMS * 2, "out")
    assert evaluate(adder(), SUMS, "out").successes == 2


def test_another_models_results_are_not_reused():
    first, second = adder(), adder()
    first.llm.model_name, second.llm.model_name = "small", "large"
    evaluate(first, SUMS, "out")
    with pytest.raises(ConfigError, match="small, not large"):
        evaluate(second, SUMS, "out")


def test_an_own_scorer_and_an_id_that_looks_like_a_path():
    tasks = [Task("../../x", "1 plus 1", extra={"ends": "."})]
    report = evaluate(
        lambda: adder(), tasks, "out", scorer=lambda result, task: result.answer.endswith(task.extra["ends"])
    )
    assert (report.score, len(list(Path("out/cassettes").iterdir()))) == (1, 1)


def test_two_runs_are_compared_task_by_task():
    before, after = evaluate(adder(), SUMS, "a"), evaluate(adder(finish("4")), SUMS, "b")
    comparison = after.compare(before)
    assert (len(comparison.gained), len(comparison.lost), "3 plus 1" in comparison.gained[0]) == (1, 2, True)
    assert Comparison(10, ["x"] * 6, []).p_value == pytest.approx(0.03125)


def leader(prompt):
    seen = re.match(r"(It is \d+)", "".join(observations_in(prompt)[-1:]))
    return finish(seen[1]) if seen else call("worker", Task=task_in(prompt))


CHECK = [{"task": "7 plus 1", "expected": 8}]


@pytest.mark.parametrize("kind", ["manager", "team"])
def test_learning_gives_each_agent_examples_that_it_can_load(kind):
    def build():
        if kind == "manager":
            return manager(leader, repeat=True, team=[adder()])
        return team([adder()], modes.leader_follower(chat("boss", leader)))

    target = build()
    evaluate(target, SUMS[:2], "out")
    lesson = learn(target, "out", CHECK, "examples.json")
    assert (lesson.kept, lesson.examples) == (True, {"boss": 1, "worker": 1})
    worker = (target.team if kind == "manager" else target.members)[0]
    assert not worker.prompt_gen.examples["action"]
    target.load_examples("examples.json")
    target.load_examples("examples.json")
    target("9 plus 1")
    assert (
        worker.llm.prompts[-1].count('Task: 1 plus 1\nThought: Add.\nAction: add[{"a": 1, "b": 1}]\nObservation: 2')
        == 1
    )


def test_examples_that_lower_the_score_are_not_kept():
    target = adder(lambda prompt: finish("0") if "An example" in prompt else adding(prompt))
    evaluate(target, SUMS, "out")
    assert not learn(target, "out", CHECK, "examples.json").kept
    assert not Path("examples.json").exists()


def test_learning_refuses_what_it_cannot_check_or_fit():
    evaluate(adder(), SUMS, "out")
    for target, check, tokens, told in [
        (adder(), SUMS, 500, "separate"),
        (adder(), CHECK, 5, "5 tokens"),
        (agent(), CHECK, 500, "actions"),
    ]:
        with pytest.raises(ConfigError, match=told):
            learn(target, "out", check, "examples.json", tokens=tokens)


def test_a_mistake_and_the_thoughts_about_it_are_not_learned():
    slip, mend = f"Thought: Try x.\n{call('add', a='x')}", f"Thought: x failed.\n{call('add', a=1, b=1)}"
    for _ in ("run", "resumed"):
        (outcome,) = evaluate(agent(slip, mend, finish("2"), actions=[add]), SUMS[:1], "out").outcomes
        assert [each["params"] for each in outcome.chains["worker"][0]["steps"]] == [
            {"response": "The next step is add."},
            {"a": 1, "b": 1},
            {"response": "2"},
        ]


def test_an_answer_straight_after_a_mistake_is_not_learned():
    target = agent(call("add", a="x"), finish("2"), actions=[add])
    assert evaluate(target, SUMS[:1], "out").outcomes[0].chains == {}


def test_the_frozen_samples_of_version_1_open():
    worker = adder()
    worker.load_examples(ROOT / "tests/samples/examples-v1.json")
    assert worker.prompt_gen.examples["action"][0].answer == "It is 2."
    assert Report.load(ROOT / "tests/samples/eval-v1").failures == {"no_action": 1}


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ('"add"', '"sum"', "no action sum"),
        ('"a"', '"c"', "no parameter"),
        ('"version": 1', '"version": 2', "version 2"),
        ('"worker"', '"other"', "none for"),
        ('"steps"', '"step"', "steps"),
        ("{", "", "line"),
    ],
)
def test_an_examples_file_is_checked_as_it_loads(old, new, told):
    text = (ROOT / "tests/samples/examples-v1.json").read_text()
    Path("e.json").write_text(text.replace(old, new))
    with pytest.raises(ConfigError, match=told):
        adder().load_examples("e.json")


def test_the_commands(capsys, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    Path("app.py").write_text("from test_evaluation import adder\nworker = adder(logger=None)\n")
    Path("sums.jsonl").write_text("\n".join(map(json.dumps, SUMS)))
    Path("check.csv").write_text("task,expected\n7 plus 1,8")
    assert main(["eval", "app.py:worker", "sums.jsonl", "-o", "first"]) == 0
    assert capsys.readouterr().out.startswith("Success: 2 of 3, 67% (95% interval 21% to 94%)")
    assert main(["learn", "app.py:worker", "first", "--check", "check.csv"]) == 0
    assert main(["eval", "app.py:worker", "sums.jsonl", "--examples", "examples.json", "--compare", "first"]) == 0
    assert "0 gained and 0 lost" in capsys.readouterr().out
    for target, told in [
        ("app.py:nobody", "Its agents are: worker"),
        ("app.py", "app.py:agent"),
        ("gone.py:a", "no file"),
    ]:
        assert main(["eval", target, "sums.jsonl"]) == 1
        assert told in capsys.readouterr().err
