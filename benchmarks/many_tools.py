"""How often the right tool is in the first prompt, on BFCL's questions with 200 of its functions. No model is used."""

import argparse
import json
from pathlib import Path
from random import Random
from typing import Any

from zteam import BaseAgent
from zteam.actions import BaseAction
from zteam.actions.parameters import share_signature, signature_from_schema
from zteam.commons.chat import Prompt, Reply
from zteam.llm.model import TypedModel
from zteam.logging import BaseAgentLogger
from zteam.protocol.shapes import ActionShape

SPLITS = {"dev": "BFCL_v4_multiple.json", "test": "BFCL_v4_simple_python.json"}


class Onlooker(TypedModel):
    """It notes which tools a prompt shows, as text and natively."""

    def __init__(self, window: int) -> None:
        self.context_window, self.shown = window, list[list[list[str]]]()

    def reply_to(self, prompt: Prompt) -> Reply:
        assert isinstance(prompt.shape, ActionShape)
        self.shown.append([[each.action_name for each in prompt.shape.shown(native)] for native in (False, True)])
        return Reply('Finish[{"response": "Seen."}]')


def as_action(function: dict[str, Any]) -> BaseAction:
    schema = json.dumps(function["parameters"])
    for theirs, usual in {"dict": "object", "float": "number", "tuple": "array", "any": "string"}.items():
        schema = schema.replace(f'"type": "{theirs}"', f'"type": "{usual}"')
    tool = BaseAction(function["name"], function["description"])
    share_signature(tool, signature_from_schema(json.loads(schema)))
    return tool


def rows_of(path: Path) -> list[Any]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.many_tools", description=__doc__)
    parser.add_argument("folder", type=Path, help="BFCL's data, with its possible_answer folder")
    parser.add_argument("--split", choices=list(SPLITS), default="dev")
    parser.add_argument("--window", type=int, default=4096)
    options = parser.parse_args()
    rows, answers = (rows_of(options.folder / each / SPLITS[options.split]) for each in ("", "possible_answer"))
    offered = [{each["name"]: as_action(each) for each in row["function"]} for row in rows]
    pool: dict[str, BaseAction] = {name: each for own in offered for name, each in own.items()}
    model, random, wanted = Onlooker(options.window), Random(0), []
    taken = [row["question"] for row in rows_of(options.folder / SPLITS["dev"])] if options.split == "test" else []
    for row, own, answer in zip(rows, offered, answers, strict=True):
        if row["question"] in taken:
            continue
        tools = [*own.values(), *random.sample([pool[name] for name in pool if name not in own], 200 - len(own))]
        agent = BaseAgent("assistant", "You help the user.", model, random.sample(tools, 200), logger=BaseAgentLogger())
        agent.run(row["question"][0][-1]["content"])
        wanted.append(next(iter(answer["ground_truth"][0])))
    for at, form in enumerate(("as text", "natively")):
        right = sum(name in shown[at] for name, shown in zip(wanted, model.shown, strict=True))
        count = sum(len(set(shown[at]) & pool.keys()) for shown in model.shown) / len(wanted)
        print(f"{form}: the right tool is shown for {right} of {len(wanted)} questions, among {count:.1f} on average")


if __name__ == "__main__":
    main()
