"""The model-labelled replies in `fixtures/parser_cases.jsonl`, and the action space that they assume."""

import json
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import pytest

from zteam.actions import BaseAction
from zteam.protocol import parse_actions


class Documented(BaseAction):
    """Takes `**kwargs`, so that its parameters come from `params_doc`."""

    def __init__(self, name: str, *parameters: str) -> None:
        super().__init__(name, "", dict.fromkeys(parameters, ""))


class Weather(BaseAction):
    def __call__(self, city: str, days: int) -> None: ...


ACTIONS = [
    Documented("DuckDuckGo_Search", "query"),
    Documented("Calculator", "expression"),
    Documented("list_files"),
    Documented("run_python", "code"),
    Weather("get_weather", ""),
    *(SimpleNamespace(name=name) for name in ("Confucius", "Socrates", "Aristotle", "孔子", "web-researcher")),
]
FIXTURE = Path(__file__).parents[1] / "fixtures" / "parser_cases.jsonl"
CASES = [json.loads(line) for line in FIXTURE.read_text(encoding="utf-8").splitlines()]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_labelled_reply(case: dict[str, Any]) -> None:
    acts = parse_actions(case["text"], ACTIONS)
    assert [{"name": act.name, "params": act.params} for act in acts] == case["expect"]
