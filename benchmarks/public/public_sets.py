"""BFCL, GSM8K and HotpotQA as tasks with tools. The data is not part of this project: see docs/benchmarks.md."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from zteam.actions import Calculator, DocumentSearch
from zteam.evaluation import Task
from zteam.evaluation.scorers import f1, number

BFCL_CATEGORIES = ("simple_python", "multiple", "parallel", "irrelevance")
TUNING_ROWS = 2  # of each file. Their transcripts shaped the prompts, so they are not scored
_JSON_TYPES = {"dict": "object", "float": "number", "tuple": "array", "any": "string"}


@dataclass(frozen=True)
class Tool:
    """In a form that every system can be given."""

    name: str
    description: str
    parameters: dict[str, Any]  # JSON Schema
    work: Callable[..., str]


@dataclass(frozen=True)
class Problem:
    task: Task
    role: str
    tools: list[Tool]
    score: Callable[[str], float]  # of the answer, which is empty when there is none
    is_decided: Callable[[], bool] = lambda: False  # by the calls so far, if no more are made


def gsm8k(data: Path, count: int, skip: int) -> Iterator[Problem]:
    tool = _one_text_tool("Calculator", "Work out an arithmetic expression.", "expression", Calculator())
    role = "You solve word problems with the Calculator. Your final answer is only the number."
    for index, row in enumerate(_rows(data / "gsm8k/train_first200.jsonl")[skip:][:count], skip):
        expected = row["answer"].rpartition("####")[2].strip()
        score = partial(number, expected=expected, task=row["question"])
        yield Problem(Task(f"gsm8k-{index}", row["question"], expected), role, [tool], score)


def hotpotqa(data: Path, count: int, scratch: Path, skip: int) -> Iterator[Problem]:
    """Easy and medium questions in turn, over the pooled paragraphs of all 200."""
    levels = [_rows(data / f"hotpotqa/{level}_100.jsonl") for level in ("easy", "medium")]
    rows = [row for pair in zip(*levels, strict=True) for row in pair]
    scratch.mkdir(parents=True, exist_ok=True)
    paragraphs = {title: "".join(sentences) for row in rows for title, sentences in row["context"]}
    for index, (title, text) in enumerate(sorted(paragraphs.items())):
        (scratch / f"{index}.md").write_text(f"# {title}\n\n{text}\n", encoding="utf-8")
    tool = _one_text_tool("Search", "Search an encyclopedia.", "query", DocumentSearch(scratch))
    role = "You answer questions from search results. Your final answer is only a few words."
    for row in rows[2 * skip :][:count]:
        yield Problem(
            Task(row["_id"], row["question"], row["answer"]), role, [tool], partial(f1, expected=row["answer"])
        )


def bfcl(data: Path, count: int, skip: int) -> Iterator[Problem]:
    """`count` of each category, in turn. A task is right when exactly the wanted calls were made, in any order."""
    for index in range(skip, skip + count):
        for category in BFCL_CATEGORIES:
            row = _rows(data / f"bfcl/BFCL_v4_{category}.json")[index]
            answers = data / f"bfcl/possible_answer/BFCL_v4_{category}.json"
            yield _bfcl_problem(row, _rows(answers)[index]["ground_truth"] if answers.exists() else [])


def _bfcl_problem(row: dict[str, Any], wanted: list[dict[str, Any]]) -> Problem:
    made: list[tuple[str, dict[str, Any]]] = []

    def note(name: str, /, **arguments: Any) -> str:
        call = name, {key: value for key, value in arguments.items() if value is not None}
        if call not in made:  # these tools give no result, which invites a repeat
            made.append(call)
        return "Done. The user has the result."

    def unwanted() -> list[tuple[str, dict[str, Any]]]:
        unmatched = list(made)
        for name, accepted in (next(iter(each.items())) for each in wanted):
            if match := next((call for call in unmatched if call[0] == name and _fits(call[1], accepted)), None):
                unmatched.remove(match)
        return unmatched

    def score(answer: str) -> float:
        return float(len(made) == len(wanted) and not unwanted())

    def is_decided() -> bool:
        return bool(unwanted()) or 0 < len(wanted) == len(made)

    # No dots in names: smolagents and OpenAI's tool format refuse them.
    tools = [
        Tool(
            each["name"].replace(".", "_"),
            each["description"],
            _json_schema(each["parameters"]),
            partial(note, each["name"]),
        )
        for each in row["function"]
    ]
    role = "You carry out the request with the tools that fit it. If no tool fits, say so."
    return Problem(Task(row["id"], row["question"][0][0]["content"]), role, tools, score, is_decided)


def _fits(given: Any, accepted: Any) -> bool:
    """For an object, `accepted` lists each field's values, and "" means that it may be left out."""
    if isinstance(accepted, dict):
        return (
            isinstance(given, dict)
            and given.keys() <= accepted.keys()
            and all(
                any(_fits(given[key], each) for each in values) if key in given else "" in values
                for key, values in accepted.items()
            )
        )
    if isinstance(accepted, list):
        return isinstance(given, list) and len(given) == len(accepted) and all(map(_fits, given, accepted))
    if isinstance(accepted, str) and isinstance(given, str):
        return re.sub(r"[ ,./\-_*^]", "", given).lower() == re.sub(r"[ ,./\-_*^]", "", accepted).lower()
    return bool(given == accepted)


def _json_schema(schema: dict[str, Any]) -> dict[str, Any]:
    fixed = {key: value for key, value in schema.items() if key != "optional"}
    fixed["type"] = _JSON_TYPES.get(schema["type"], schema["type"])
    if "items" in schema:
        fixed["items"] = _json_schema(schema["items"])
    if "properties" in schema:
        fixed["properties"] = {name: _json_schema(each) for name, each in schema["properties"].items()}
    return fixed


def _one_text_tool(name: str, description: str, parameter: str, work: Callable[..., str]) -> Tool:
    properties = {parameter: {"type": "string", "description": f"The {parameter}."}}
    return Tool(name, description, {"type": "object", "properties": properties, "required": [parameter]}, work)


def _rows(path: Path) -> list[Any]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line.strip()]
