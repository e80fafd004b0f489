"""Further tries, a teacher, and runs as training data."""

import json
from pathlib import Path

import pytest
from support import LLAMA, QUIET, ROOT, add, agent, call, finish, manager, served, task_in

from zteam import LLM, AgentAct, BaseAgent, ConfigError, action
from zteam.cli import main
from zteam.evaluation import Report, evaluate, export, learn
from zteam.evaluation.scorers import contains, number
from zteam.prompts.chains import Example
from zteam.prompts.example_files import write_examples
from zteam.testing import ScriptedModel

TASKS = [{"task": "Add 1 and 2.", "expected": 3, "shelf": "A"}]
EIGHT = {"response": "8"}


def able(prompt):
    if "Observation: " in prompt.rpartition("\n\nTask: ")[2]:
        return finish(prompt.rpartition("Observation: ")[2].split()[0])
    a, b = (int(word) for word in task_in(prompt).rstrip(".").split() if word.isdigit())
    return "Thought: I add.\nAction: " + call("add", a=a, b=b)


def test_a_teacher_finds_the_example_that_the_agent_could_not():
    pupil = agent(lambda prompt: able(prompt) if "An example" in prompt else finish("No."), repeat=True, actions=[add])
    evaluate(pupil, TASKS, "out")
    check = [{"task": "Add 5 and 6.", "expected": 11}]
    with pytest.raises(ConfigError, match="no successful run"):
        learn(pupil, "out", check, "examples.json", tries=2)
    lesson = learn(pupil, "out", check, "examples.json", teacher=ScriptedModel(able, repeat=True))
    assert (lesson.rescued, lesson.before.successes, lesson.after.successes, lesson.kept) == (1, 0, 1, True)


@pytest.mark.parametrize("format", ["grammar", "json", "native"])
def test_right_runs_are_exported_with_their_members_and_without_mistakes(format):
    def build():
        member = agent(call("add", a="x"), call("add", a=1, b=2), able, actions=[add])
        return manager(call("worker", Task="Add 1 and 2."), finish("3"), team=[member])

    evaluate(build, [*TASKS, {"task": "Add 1 and 2 again.", "expected": 4}], "out")
    assert export(build, "out", "train.jsonl", format=format) == 2
    lead, member = map(json.loads, Path("train.jsonl").read_text(encoding="utf-8").splitlines())
    roles = ["system", "user", "assistant", "tool" if format == "native" else "user", "assistant"]
    assert [each["role"] for each in lead["messages"]] == [each["role"] for each in member["messages"]] == roles
    said = member["messages"][2]
    if format == "native":
        assert said["tool_calls"][0]["function"] == {"name": "add", "arguments": {"a": 1, "b": 2}}
    elif format == "json":
        assert json.loads(said["content"])["arguments"] == {"a": 1, "b": 2}
    else:
        assert said["content"].endswith(call("add", a=1, b=2))


def test_a_members_outage_is_no_wrong_answer_and_runs_again(server):
    member = agent()
    member.llm = served(server, (503, {}), max_retries=0)
    boss = manager(
        lambda p: finish(p.rpartition("Observation: ")[2][:9]) if "Observation: " in p else call("worker", Task="Go."),
        team=[member],
        repeat=True,
    )
    tasks = [*TASKS, {"task": "Any.", "expected": "worker"}]
    assert evaluate(boss, tasks, "out").failures == {"server_error": 1}
    server.replies = [finish("3")]
    assert evaluate(boss, tasks, "out").outcomes[0].passed


@pytest.mark.parametrize(("expected", "right"), [("-$5.00", "-5"), ("12,5 €", "12.5")])
def test_amounts_are_read_as_people_write_them_or_refused(expected, right):
    def passes(answer):
        return evaluate(
            agent(finish(answer)), [{"task": "Sum?", "expected": expected}], answer, scorer="number"
        ).successes

    try:
        assert (passes("5"), passes(right)) == (0, 1)
    except ConfigError as error:
        assert expected == "12,5 €" and expected in str(error)


def test_results_of_version_2_open():
    (outcome,) = Report.load(ROOT / "tests/samples/eval-v2").outcomes
    assert (outcome.passed, outcome.extra) == (True, {"shelf": "A"})


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("1 234,5 €", "1234.5"),
        ("0,125", "0.125"),
        ("-€ 5", "-5"),
        ("($5.00)", "-5"),
        ("1.234.567", "1234567"),
        ("12,5 €", "12.5"),
        ("1,234", "1234"),
    ],
)
def test_an_answers_number_may_be_in_another_countrys_form(answer, expected):
    assert number(answer, expected) == contains(answer, expected) == 1


def test_an_outage_of_a_members_own_model_object_is_no_wrong_answer():
    boss = manager(call("worker", Task="Go."), finish("No idea."), team=[agent(ConnectionError())])
    assert evaluate(boss, [*TASKS, {"task": "More.", "expected": 1}], "out").outcomes[0].cause == "server_error"


def test_each_teacher_makes_its_own_tries(server):
    pupil, check = agent(finish("No."), repeat=True, actions=[add]), [{"task": "Add 5 and 6.", "expected": 11}]
    evaluate(pupil, TASKS, "out")
    with pytest.raises(ConfigError, match="not an agent"):
        learn(pupil, "out", check, "examples.json", teacher=pupil)
    server.replies = [finish("No.")]
    with pytest.raises(ConfigError, match="no successful run"):
        learn(pupil, "out", check, "examples.json", teacher=LLM(base_url=server.url, model_name="m"))
    server.replies = [call("add", a=1, b=2), finish("3")]
    other = LLM(base_url=server.url.replace("127.0.0.1", "localhost"), model_name="m")
    assert learn(pupil, "out", check, "examples.json", teacher=other).rescued == 1


def test_a_teacher_is_named_with_its_server_and_its_tries_export_with_the_first_examples(server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_MODEL", "small")
    Path("app.py").write_text("from zteam import *\nclerk = BaseAgent('clerk', 'You add.', LLM())")
    Path("tasks.jsonl").write_text(json.dumps(TASKS[0]))
    Path("check.jsonl").write_text(json.dumps({"task": "Add 5 and 6.", "expected": 11}))
    write_examples("first.json", {"clerk": [Example("Add 4 and 4.", [(AgentAct(name="Finish", params=EIGHT), "")])]})
    server.replies = [finish("No."), finish("3")]
    for command in (
        "eval app.py:clerk tasks.jsonl -o out",
        f"learn app.py:clerk out --check check.jsonl --teacher large@{server.url}",
        "export app.py:clerk out",
    ):
        assert main([*command.split(), "--examples", "first.json"]) == 0
    assert [each["model"] for each in server.requests[:3]] == ["small", "large", "small"]
    assert "Add 4 and 4." in Path("train.jsonl").read_text()


def test_a_call_after_a_mistake_is_exported_with_a_thought(server):
    shelf = action(lambda: "1, 2", name="shelf", changes=False)
    replies = (f"Thought: Next.\nAction: {each}" for each in (call("add"), call("add", a=1, b=2), finish("3")))
    worker = BaseAgent("clerk", "You add.", served(server, *replies, models=LLAMA), [add, shelf], logger=QUIET)
    evaluate(worker, TASKS, "out")
    export(worker, "out", "train.jsonl")
    said = [each["content"] for each in json.loads(Path("train.jsonl").read_text())["messages"][2::2]]
    assert len(said) == 2 and all(each.startswith("Thought: ") for each in said)
    with pytest.raises(ConfigError, match="Cannot write"):
        export(worker, "out", "out/cassettes")
    assert not list(Path("out").glob("*.partial"))
