"""BFCL's multi-turn base tasks, through one session for each. Run it again to resume.

pip install --no-deps bfcl-eval==2026.3.23 mpmath
"""

import argparse
import json
import tempfile
import uuid
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any

from bfcl_eval.constants.executable_backend_config import MULTI_TURN_FUNC_DOC_FILE_MAPPING
from bfcl_eval.eval_checker.multi_turn_eval.multi_turn_checker import multi_turn_checker
from bfcl_eval.eval_checker.multi_turn_eval.multi_turn_utils import execute_multi_turn_func_call
from public_sets import Tool, _json_schema
from scores import add_score, read_scores, table
from systems import _as_action

from zteam import LLM, BaseAgent, Session, Usage
from zteam.evaluation import Outcome
from zteam.logging import BaseAgentLogger

SET, FILE = "bfcl-multi-turn", "BFCL_v4_multi_turn_base.json"
ROLE = "You carry out the user's requests with your tools."


def rows(path: str) -> list[Any]:
    return [
        json.loads(line) for line in (files("bfcl_eval") / "data" / path).read_text("utf-8").split("\n") if line.strip()
    ]


def attempt(task: dict[str, Any], gold: list[Any], llm: Any) -> Outcome:
    run_name = f"run{uuid.uuid4().hex}"  # BFCL keeps each run's state in a global of this name
    made: list[list[list[str]]] = []

    def perform(name: str, /, **arguments: Any) -> str:
        # BFCL evaluates this, so it is built only from a known name and validated JSON.
        written = f"{name}({', '.join(f'{key}={value!r}' for key, value in arguments.items() if value is not None)})"
        made[-1].append([written])
        state = task["initial_config"], task["involved_classes"], run_name, task["id"]
        return str(execute_multi_turn_func_call([written], *state)[0][0])

    docs = (
        doc
        for each in task["involved_classes"]
        for doc in rows(f"multi_turn_func_doc/{MULTI_TURN_FUNC_DOC_FILE_MAPPING[each]}")
    )
    tools = [
        Tool(
            doc["name"],
            doc["description"].rpartition("Tool description: ")[2],
            _json_schema(doc["parameters"]),
            partial(perform, doc["name"]),
        )
        for doc in docs
        if doc["name"] not in task.get("excluded_function", ())
    ]
    agent, usage = BaseAgent("agent", ROLE, llm, map(_as_action, tools), logger=BaseAgentLogger()), Usage()
    with tempfile.TemporaryDirectory() as folder:
        for turn in task["question"]:
            made.append([])
            result = agent.run(turn[0]["content"], session=Session("chat", Path(folder, "chat.sqlite")))
            usage += result.usage
    is_right = multi_turn_checker(made, gold, task, "multi_turn_base", run_name)["valid"]
    return Outcome(task["id"], "", "", "", "", float(is_right), result.stop_reason, usage.model_calls, usage.tokens, 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scores", type=Path, required=True)
    parser.add_argument("--count", type=int, default=30, help="tasks, evenly spaced over the 200")
    parser.add_argument("--jobs", type=int, default=8)
    options = parser.parse_args()
    tasks, gold = rows(FILE), {each["id"]: each["ground_truth"] for each in rows(f"possible_answer/{FILE}")}
    chosen = [tasks[index * len(tasks) // options.count] for index in range(options.count)]
    done, llm = read_scores(options.scores)[SET, "zteam"], LLM(timeout=3600)

    def score(task: dict[str, Any]) -> None:
        add_score(options.scores, SET, "zteam", attempt(task, gold[task["id"]], llm))

    with ThreadPoolExecutor(options.jobs) as pool:
        list(pool.map(score, (each for each in chosen if each["id"] not in done)))
    print(*table(read_scores(options.scores)), sep="\n")


if __name__ == "__main__":
    main()
