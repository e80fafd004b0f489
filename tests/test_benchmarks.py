"""The benchmark on public sets treats its peers fairly."""

import importlib

import openai
import pytest
from support import ROOT

from zteam.evaluation import Task
from zteam.evaluation.reports import Outcome


@pytest.fixture
def bench(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks/public")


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
