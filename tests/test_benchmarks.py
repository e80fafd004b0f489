"""The benchmark's own answers must be reachable through its tools, and its scorer must be able to say no."""

import importlib
import re

import openai
import pytest
from support import ROOT, ScriptedModel

from zteam import Result, Usage
from zteam.agents.roster import learners_in, misfit
from zteam.evaluation import Task
from zteam.evaluation.reports import Outcome


@pytest.fixture
def bench(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks/small_model")
    return [importlib.import_module(name) for name in ("worlds", "questions", "teams")]


def answered(text):
    return Result(text, True, "completed", [], {}, Usage())


@pytest.mark.parametrize("records", [False, True])
@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("theme", ["port", "school", "farm", "museum", "hotel", "clinic", "railway"])
def test_a_world(bench, theme, language, records):
    worlds, questions, teams = bench
    style = importlib.import_module("record_worlds").RecordWorld if records else worlds.World
    for kind in questions.EASY + questions.HARD:
        world = style(theme, language, 1)
        task = questions.make_task(world, kind)
        assert task == questions.make_task(style(theme, language, 1), kind)
        assert not questions.is_right(world, task, answered("It is 12345."))
        for (agent,) in learners_in(teams.build(world, kind, ScriptedModel(), examples=True)).values():
            (example,) = agent.prompt_gen.examples["action"]
            assert misfit(example, agent) is None
        if kind[-1].isdigit():
            value = next(each for each in [*world.names, *re.findall(r"[A-Z]\d{3}", task.text)] if each in task.text)
            first = 0 if value in world.names else 1 + next(row.index(value) for row in world.chains if value in row)
            for tool in world.chain_tools()[first : first + int(kind[-1])]:
                result = tool(**dict.fromkeys(tool.__signature__.parameters, value))
                value = re.findall(r"[A-Z]?\d{3}", result)[-1]
            assert questions.is_right(world, task, answered(f"It is {value}."))


def test_peers_are_compared_on_shared_tasks_only(bench, tmp_path):
    scores, path = importlib.import_module("scores"), tmp_path / "scores.csv"
    for system, task, score, tokens in [("peer", "a", 0, 400), ("zteam", "a", 1, 100), ("zteam", "b", 0, 900)]:
        scores.add_score(path, "sums", system, Outcome(task, "secret", "", "", "", score, "completed", 1, tokens, 0))
    assert list(scores.table(scores.read_scores(path)))[2:] == [
        "| sums | zteam | 1 of 2 | 9–91% | 0.50 | 500 |  |",
        "| sums | peer | 0 of 1 | 0–79% | 0.00 | 400 | won 1, lost 0 (p = 1); 0.25× the tokens |",
    ]
    assert "secret" not in path.read_text()


@pytest.mark.parametrize("quote", "\"'")
def test_native_tool_calling_keeps_an_answer_that_comes_with_a_repeated_call(bench, server, quote):
    sets, systems = map(importlib.import_module, ("public_sets", "systems"))
    written = '{"name": "double", "arguments": {"n": 4}}'.replace('"', quote)
    server.replies = [written, f"It is 8. {written}"]
    problem = sets.Problem(Task("a", "Twice 4?"), "b", [sets.Tool("double", "", {}, lambda n: str(2 * n))], float)
    assert systems.native(problem, openai.OpenAI(base_url=server.url, api_key="unused"), "m") == "It is 8. "
    assert server.requests[1]["messages"][-1] == {"role": "tool", "content": "8"}
