"""What a folder of results counts, scoring the final state, and scoring again."""

import json
import shutil
from functools import partial
from pathlib import Path

import pytest
from support import PNG, ROOT, add, agent, call, finish, manager, observations_in, served, task_in

from zteam import LLM, Budget, ConfigError, Context, Fallback, action
from zteam.evaluation import Report, evaluate, export, learn
from zteam.evaluation.functions import reads_only_the_run, version_of
from zteam.testing import ScriptedModel

TASKS = [{"id": name, "task": f"Count shelf {name}.", "expected": 3} for name in "xyz"]
CANCEL = [{"task": "Cancel A17.", "context": {"A17": "open"}}]


def counter(stop_at=None, **options):
    def reply(prompt):
        if stop_at and stop_at in task_in(prompt):
            raise KeyboardInterrupt
        return finish("3")

    return agent(reply, repeat=True, **options)


def canceller(cancel):
    def reply(prompt):
        return finish("Done.") if observations_in(prompt) else call("cancel", order="A17")

    return agent(reply, repeat=True, actions=[action(cancel, name="cancel", description="Cancel.", changes=True)])


def cancel_in(orders, ran):
    def cancel(order: str):
        ran.append(order)
        was, orders[order] = orders[order], "cancelled"
        return f"It was {was}."

    return canceller(cancel)


def calls_to_resume(member, **options):
    evaluate(member, TASKS, "out", **options)
    return len(member.llm.prompts)


def test_tasks_that_are_gone_do_not_count_and_are_not_paid_for_again():
    evaluate(counter(), TASKS, "out")
    report = evaluate(counter(), [TASKS[0], {"task": "Reworded.", "expected": 4}], "out")
    assert (Report.load("out"), report.successes, report.planned) == (report, 1, 2)
    assert export(counter(), "out", "train.jsonl") == 1
    assert (calls_to_resume(counter()), Report.load("out").successes) == (0, 3)


@pytest.mark.parametrize(("stop_at", "done"), [("x", 0), ("z", 2)])
def test_an_interrupted_evaluation_says_so_and_counts_nothing_of_an_older_agent(stop_at, done):
    evaluate(counter(), TASKS, "out")
    with pytest.raises(KeyboardInterrupt):
        evaluate(counter(stop_at, role="Another role."), TASKS, "out")
    report = Report.load("out")
    assert (len(report.outcomes), report.planned, report.success_rate) == (done, 3, bool(done))
    assert str(report).startswith(f"Partial: only {done} of 3")
    assert "Partial" not in str(evaluate(counter(role="Another role."), TASKS, "out"))


def test_a_released_folder_plans_as_many_tasks_as_it_has_and_resumes():
    assert [Report.load(ROOT / f"tests/samples/eval-v{each}").planned for each in (1, 2, 3)] == [3, 1, 1]
    shutil.copytree(ROOT / "tests/samples/eval-v2", "out")
    assert evaluate(counter(), TASKS, "out") == Report.load("out")


@pytest.mark.parametrize("changed", [{"temperature": 0.9}, {"max_tokens": 50}, {"extra_body": {"seed": 1}}])
def test_other_settings_of_a_members_model_run_again(server, changed):
    def requests_with(**settings):
        member, server.requests = agent(), []
        member.llm = Fallback(served(server, finish("3"), **settings), ScriptedModel())
        evaluate(manager(call("worker", Task="Count."), finish("3"), team=[member]), TASKS[:1], "out")
        return len(server.requests)

    assert [requests_with(), requests_with(), requests_with(**changed), requests_with(**changed)] == [1, 0, 1, 0]


def test_a_server_that_has_loaded_another_model_is_noticed(server):
    def evaluate_on(name):
        member, server.models, server.replies = agent(), name and [{"id": name}], [finish("3")]
        member.llm = LLM(base_url=server.url)
        return evaluate(member, TASKS, "out")

    assert evaluate_on("small") == evaluate_on("small") == evaluate_on(None)
    with pytest.raises(ConfigError, match="small, not large"):
        evaluate_on("large")
    assert len(server.requests) == 3


def test_an_edited_tool_or_too_few_seconds_run_again():
    tools = [action(each, name="stock", changes=False) for each in (lambda: 3, lambda: 3, lambda: 4)]
    assert [calls_to_resume(counter(actions=[each])) for each in tools] == [3, 0, 3]
    results = Path("out/results.jsonl")
    header, *rows = results.read_text().splitlines()
    results.write_text("\n".join([header, *(json.dumps(json.loads(each) | {"seconds": 90}) for each in rows)]))
    assert [calls_to_resume(counter(actions=tools[2:]), budget=Budget(seconds=each)) for each in (99, 60)] == [0, 3]


def test_two_evaluations_do_not_share_a_folder_at_once():
    def scorer(result, task):
        with pytest.raises(ConfigError, match="Another evaluation"):
            evaluate(counter(), TASKS, "out")
        return True

    assert evaluate(counter(), TASKS[:1], "out", scorer=scorer).successes == 1


def test_tries_of_a_task_that_is_gone_are_not_exported():
    pupil, check = agent(finish("No."), repeat=True), [{"task": "Other.", "expected": "No"}]
    evaluate(pupil, TASKS, "out")
    learn(pupil, "out", check, "examples.json", teacher=ScriptedModel(finish("3"), repeat=True))
    evaluate(pupil, [TASKS[0], TASKS[1] | {"expected": 4}], "out")
    assert export(pupil, "out", "train.jsonl") == 1


def test_the_final_state_of_a_context_is_scored_again_without_the_model():
    def cancel(order: str, orders: Context[dict]):
        orders[order] = "cancelled"
        return "Cancelled."

    def successes(scorer):
        report = evaluate(member := canceller(cancel), CANCEL, "out", scorer=scorer, confirm=False)
        return report.successes, len(member.llm.prompts)

    assert successes(lambda result, task: task.context["A17"] == "cancelled") == (1, 2)
    assert successes(lambda result, task: task.context == {"A17": "cancelled"}) == (1, 0)
    assert successes(lambda result, task: task.context == {"A17": "open"}) == (0, 0)
    assert successes(lambda result, task: "open" not in task.context.values()) == (1, 0)


def test_tools_run_again_only_for_a_scorer_that_may_look_at_their_work():
    shops, ran = {}, []

    def build(task):
        shops[task.id] = {"A17": "open"}
        return cancel_in(shops[task.id], ran)

    def successes(scorer):
        return evaluate(build, [{"task": "Cancel A17."}], "out", scorer=scorer, confirm=False).successes, len(ran)

    assert successes(lambda result, task: shops[task.id]["A17"] == "cancelled") == (1, 1)
    assert successes(lambda result, task: shops[task.id]["A17"] == "cancelled") == (1, 1)
    assert successes(lambda result, task: shops[task.id]["A17"] != "open") == (1, 2)
    assert successes(lambda result, task: "Sorry" in result.answer) == (0, 2)


def test_state_that_lasts_is_scored_as_it_stands_or_the_old_scores_stay():
    orders, ran = {"A17": "open"}, []
    score = partial(evaluate, cancel_in(orders, ran), [{"task": "Cancel A17."}], "out", confirm=False)
    score(scorer=lambda result, task: orders["A17"] == "cancelled")
    report = score(scorer=lambda result, task: orders["A17"] != "open")
    assert (report.successes, ran) == (1, ["A17"])
    orders["A17"] = "archived"
    with pytest.raises(ConfigError, match="cannot be scored again"):
        score(scorer=lambda result, task: orders["A17"] == "cancelled")
    with pytest.raises(ConfigError, match="--yes"):
        score(scorer=lambda result, task: True, confirm=None)
    assert Report.load("out") == report


def test_a_scorers_version_follows_its_constants_and_helpers():
    def at_most(limit, measure=lambda text: len(text)):
        return lambda result, task: measure(result.answer) < limit

    scorers = [at_most(5), at_most(5), at_most(6), at_most(5, lambda text: len(text.split()))]
    assert len(set(map(version_of, scorers))) == 3
    assert reads_only_the_run(lambda result, task: json.loads(result.answer) == task.expected)
    assert not reads_only_the_run(lambda result, task: Path("report.txt").exists())


def test_a_run_in_which_a_tool_gave_a_picture_is_exported():
    def build():
        photo = action(lambda: PNG, name="photo", changes=False)
        return agent(call("photo"), call("add", a=1, b=2), finish("3"), actions=[photo, add])

    evaluate(build, TASKS[:1], "out")
    export(build, "out", "train.jsonl", format="native")
    messages = json.loads(Path("train.jsonl").read_text())["messages"]
    calls = [each["function"] for message in messages for each in message.get("tool_calls", ())]
    assert calls == [{"name": "photo", "arguments": {}}, {"name": "add", "arguments": {"a": 1, "b": 2}}]
    assert "data:image/png" in json.dumps(messages)


def test_a_folder_keeps_its_scorer_or_asks_for_it():
    wordy, check = agent(finish("It is 3."), repeat=True), [{"task": "Other.", "expected": 3}]
    assert evaluate(wordy, TASKS, "out", scorer="exact") == evaluate(wordy, TASKS, "out")
    evaluate(wordy, TASKS, "out", scorer="number")
    assert learn(wordy, "out", check, "examples.json").after.outcomes[0].scorer == "number"
    report = evaluate(wordy, TASKS, "out", scorer=lambda result, task: True)
    for forgetful in (partial(evaluate, wordy, TASKS, "out"), partial(learn, wordy, "out", check, "examples.json")):
        with pytest.raises(ConfigError, match="scored by your function"):
            forgetful()
    assert Report.load("out") == report


def test_an_expected_object_is_read_from_a_cell_and_needs_a_scorer_of_ones_own():
    Path("t.csv").write_text('task,expected\nCancel A17.,"{""A17"": 1.5}"')
    with pytest.raises(ConfigError, match="expects an object"):
        evaluate(counter(), "t.csv", "out")
    assert not Path("out").exists()
    assert evaluate(counter(), "t.csv", "out", scorer=lambda result, task: task.expected == {"A17": 1.5}).successes == 1
