"""Tasks with a history and a context, typed or recorded: in evaluations, in learning and in tuning."""

import json
import re
import shutil
import sys
from collections import Counter
from pathlib import Path

import pytest
from desk import TOKEN, Customer, client_of, desk, offline, reply_to, talk
from shop import gathered
from support import ROOT, chat, finish, team

from zteam import ConfigError, Human, modes
from zteam.cli import main, targets
from zteam.evaluation import Report, Task, evaluate, export, learn
from zteam.evaluation.tasks import read_tasks
from zteam.testing import ScriptedModel
from zteam.tuning.likeness import TasksToAvoid
from zteam.tuning.scoring import Check
from zteam.tuning.teacher import Teacher

ADA = [{"role": "user", "content": "I am Ada."}, {"role": "assistant", "content": "Hello."}]
C1, C2 = {"id": "c1"}, {"id": "c2", "plan": "gold"}
TASKS = [
    {"task": "What is my name?", "history": ADA, "context": C1, "expected": "Ada"},
    {"task": "What is my name?", "context": C1, "expected": "not know"},
    {"task": "My order?", "context": C1, "expected": "A17"},
    {"task": "My order?", "context": C2, "expected": "B4"},
]
CUSTOMER = {"id": "c1", "plan": "gold", "token": "[hidden key]"}
CELL = json.dumps(ADA).replace('"', '""')


def calls_for(tasks, **options):
    """The report, and how often the model was asked for it."""
    report = evaluate(member := desk(), tasks, "out", confirm=False, **options)
    return report, len(member.llm.prompts)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.jsonl", "\ufeff" + json.dumps({"task": "a", "History": ADA, "context": C1}) + "\r\n"),
        ("t.jsonl", json.dumps({"instruction": "a", "history": [["I am Ada.", "Hello."]], "context": C1})),
        ("t.json", "\ufeff" + json.dumps([{"task": "a", "history": ADA, "context": C1}], indent=2)),
        ("t.csv", f'\ufeffTask;History;Context\r\na;"{CELL}";"{{""id"": ""c1""}}"\r\n'),
    ],
)
def test_each_form_of_file_gives_the_same_task(name, text):
    Path(name).write_bytes(text.encode())
    (task,), (same,) = read_tasks(name), read_tasks([{"task": "a", "history": ADA, "context": C1}])
    assert ([each.content for each in task.history], task.context, task.id) == (["I am Ada.", "Hello."], C1, same.id)


@pytest.mark.parametrize(
    ("name", "text", "told"),
    [
        ("t.jsonl", '{"task": "a", "history": "We spoke."}', "line 1: its history is not a JSON list"),
        ("t.jsonl", '{"task": "a", "history": [["a", "b"], {"role": "usr", "content": ""}]}', "line 1: message 2"),
        ("t.jsonl", '{"task": "a", "history": [{"role": "user", "text": "b"}]}', "line 1: message 1"),
        ("t.jsonl", '{"task": "a", "id": "x", "expected": 1, "context": {"plan": "b"}}', "Task x.*Customer: id: Field"),
        ("t.jsonl", '{"cassette": "gone.jsonl"}', "line 1: there is no cassette at gone.jsonl"),
        ("t.json", '[{"task": "a"},\n{"task": }]', "line 2"),
        ("t.json", '[{"task": "a"}, {"history": []}]', "task 2 has no task"),
        ("t.csv", "task,context\na,{id: 1}", "line 2: its context is not a JSON object"),
    ],
)
def test_a_bad_history_or_context_is_refused_with_its_place(name, text, told):
    Path(name).write_text(text)
    with pytest.raises(ConfigError, match=told):
        evaluate(offline(), name, "out", confirm=False)


def test_tasks_with_the_same_text_are_told_apart_in_any_order():
    first, calls = calls_for(TASKS)
    assert (first.successes, calls, Report.load("out")) == (4, 6, first)
    again, calls = calls_for(TASKS[::-1], scorer="f1")
    assert ([each.answer for each in again.outcomes[::-1]], calls) == ([each.answer for each in first.outcomes], 0)


def test_a_task_that_keeps_its_id_runs_again_when_its_history_or_context_changes():
    def run(history, basket):
        task = Task("one", "Hello.", "Hello", history=history, context={"basket": basket})
        evaluate(member := chat("clerk", "Hello."), [task], "out")
        return len(member.llm.prompts)

    assert [run(ADA, ["mug"]), run(ADA, ["mug"]), run(ADA, ["rug"]), run(ADA[:1], ["rug"])] == [1, 0, 1, 1]


def test_an_object_reaches_the_tools_and_the_scorer_but_its_secrets_no_file():
    user, seen = Customer("c2", token=TOKEN), []
    tasks = [{"task": "My order?", "history": desk().run("I am Ada.", context=user), "context": user}]

    def scorer(result, task):
        seen.append((task.context, task.extra["context"]))
        return "B4" in result.answer

    assert [calls_for(tasks, scorer=scorer)[1] for _ in range(2)] == [2, 0]
    assert seen == [(user, user)]
    assert export(offline(), "out", "train.jsonl") == 1
    assert "I am Ada." in Path("train.jsonl").read_text()
    assert not any(TOKEN in each.read_text() for each in Path().rglob("*.jsonl"))


def test_learning_tries_again_in_the_same_situation_and_its_examples_show_the_history():
    evaluate(desk(finish("Who?")), TASKS[:1], "out", confirm=False)
    teacher = ScriptedModel(reply_to, repeat=True)
    lesson = learn(desk(finish("Who?")), "out", TASKS[1:2], "examples.json", teacher=teacher, confirm=False)
    (example,) = json.loads(Path("examples.json").read_text())["agents"]["desk"]
    assert (lesson.rescued, example["task"]) == (1, "task: I am Ada.\n\ndesk: Hello.\n\nWhat is my name?")
    with pytest.raises(ConfigError, match="must be separate"):
        learn(desk(), "out", TASKS[:1], "examples.json", confirm=False)


@pytest.mark.parametrize("where", ["memory", "session", "session and runs"])
def test_a_bad_conversation_becomes_a_test(where, monkeypatch, capsys):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    targets._run_file.cache_clear()
    Path("app.py").write_text("from desk import desk\nmended = desk(role='You remember names.')\n")
    _, (_, bad) = talk(client_of(desk(finish("No idea.")), where), "I am Ada.", "What is my name?")
    assert main(["eval", "app.py:mended", "runs", "-o", "out", "--yes"]) == 0
    assert "Any answer passes" in capsys.readouterr().err
    outcome = next(each for each in Report.load("out").outcomes if each.id == bad.stem)
    assert (outcome.answer, outcome.recorded["answer"], outcome.context["plan"]) == ("Ada.", "No idea.", "gold")
    Path("runs/tasks.csv").write_text(f"cassette,expected\n{bad.name},Grace\n")
    assert main(["eval", "app.py:mended", "runs/tasks.csv", "-o", "out", "--yes"]) == 0
    assert capsys.readouterr().out.startswith("Success: 0 of 1")
    assert [len(read_tasks(each)) for each in ("runs", bad, [bad])] == [2, 1, 1]


@pytest.mark.parametrize("where", ["memory", "session", "runs"])
def test_a_run_that_waited_runs_again_from_its_start_with_the_users_replies(where):
    _, cassettes = talk(client_of(desk(), where), "I am Ada.", "Refund one.", "A17", "No, keep it.")
    ran = []
    (outcome,) = evaluate(member := desk(ran=ran), cassettes[-1], "out", confirm=False).outcomes
    assert (outcome.task, "No, keep it." in outcome.answer, ran) == ("Refund one.", True, [])
    assert "I am Ada." in member.llm.prompts[-1] and "Observation: A17" in member.llm.prompts[-1]


def test_a_recorded_yes_is_not_the_permission_to_change_anything():
    _, (_, path) = talk(client_of(desk()), "Refund A17.", "yes")
    ran = []
    with pytest.raises(ConfigError, match="--yes"):
        evaluate(desk(ran=ran), path, "out")
    assert "not run" in evaluate(desk(ran=ran), path, "out", confirm=lambda request: False).outcomes[0].answer
    assert ran == []
    assert evaluate(desk(ran=ran), path, "other", confirm=False).outcomes[0].answer == "Told: Refunded."


def test_a_humans_turn_is_played_again():
    def build():
        return team([chat("one"), Human("me", "I choose."), chat("two", lambda text: text[-200:])], modes.sequential())

    _, (_, path) = talk(client_of(build()), "Plan it.", "The blue one.")
    assert "The blue one." in evaluate(build(), path, "out").outcomes[0].answer


@pytest.mark.parametrize("where", ["memory", "session", "session and runs"])
def test_a_good_conversation_becomes_data_for_tuning(where):
    talk(client_of(desk(), where), "I am Ada.", "Refund A17.", "yes", "What is my name?")
    data, pupils = gathered(offline(), "runs")
    lessons = {run.task: pupils.exchanges(run.chains[0]) for run in data.runs}
    assert ({task: len(each) for task, each in lessons.items()}, data.dropped) == (
        {"I am Ada.": 1, "Refund A17.": 2, "What is my name?": 1},
        {},
    )
    (last,) = lessons["What is my name?"]
    prompt = "\n".join(each.text for each in last.short.messages)
    assert ("I am Ada." in prompt, "On gold." in prompt, last.reply) == (True, True, f"Action: {finish('Ada.')}")


def test_a_teacher_writes_for_the_recorded_users_and_goes_on_from_their_conversations():
    talk(client_of(desk()), "I am Ada.", "My order?", headers={"x-user": "c2"})
    data, pupils = gathered(offline(), "runs")
    numbers = iter(range(100))

    def write(prompt):
        return json.dumps(["What is my name?" if "next message" in prompt else f"My order, try {next(numbers)}?"])

    teacher = Teacher(ScriptedModel(reply_to, repeat=True, side=write), Path("teacher"), may_change=True)
    teacher.check_seeds(data.runs, pupils)
    tasks = teacher.write(7, data.runs, pupils, TasksToAvoid([]), Counter())
    answers = [each.answer for each in Report.load(teacher.solve(offline, tasks, None)).outcomes]
    assert answers == ["Your order is B4."] * 6 + ["Ada."]
    with pytest.raises(ConfigError, match="needs a context"):
        teacher.check_seeds([], pupils)


def test_the_tasks_to_check_a_tuned_model_on_bring_their_contexts():
    tasks, (_, pupils) = read_tasks(TASKS), gathered(offline())
    pupils.check_contexts(tasks)
    trials = Check(offline, tasks, "contains", None, False).trials(ScriptedModel(reply_to, repeat=True), Path("out"))
    assert [each.is_right for each in trials] == [True] * 4
    with pytest.raises(ConfigError, match=re.escape("'Hello.' has none")):
        pupils.check_contexts(read_tasks([{"task": "Hello."}]))


def test_the_frozen_sample_of_version_3_opens_and_resumes():
    shutil.copytree(ROOT / "tests/samples/eval-v3", "out")
    (task,) = (each.as_task() for each in Report.load("out").outcomes)
    assert (task.history[0].content, task.context, task.recorded["answer"]) == ("I am Ada.", CUSTOMER, "Ada.")
    assert calls_for([task])[1] == 0
