"""The benchmark's own answers must be reachable through its tools, and its scorer must be able to say no."""

import importlib
import re

import pytest
from support import ROOT, ScriptedModel

from zteam import Result, Usage
from zteam.agents.roster import learners_in, misfit


@pytest.fixture
def bench(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks/small_model")
    return [importlib.import_module(name) for name in ("worlds", "questions", "teams")]


def answered(text):
    return Result(text, True, "completed", [], {}, Usage())


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("theme", ["port", "school", "farm", "museum"])
def test_a_world(bench, theme, language):
    worlds, questions, teams = bench
    for kind in questions.EASY + questions.HARD:
        world = worlds.World(theme, language, 1)
        task = questions.make_task(world, kind)
        assert task == questions.make_task(worlds.World(theme, language, 1), kind)
        assert not questions.is_right(world, task, answered("It is 12345."))
        for (agent,) in learners_in(teams.build(world, kind, ScriptedModel(), examples=True)).values():
            (example,) = agent.prompt_gen.examples["action"]
            assert misfit(example, agent) is None
        if kind[-1].isdigit():
            value = next(each for each in [*world.names, *re.findall(r"[A-Z]\d{3}", task.text)] if each in task.text)
            first = 0 if value in world.names else 1 + next(row.index(value) for row in world.chains if value in row)
            for tool in world.chain_tools()[first : first + int(kind[-1])]:
                value = tool(**dict.fromkeys(tool.__signature__.parameters, value))
            assert questions.is_right(world, task, answered(f"It is {value}."))
