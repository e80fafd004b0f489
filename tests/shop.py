"""A small job to tune for, and ways to write its data. The chains are scripted."""

import json
from pathlib import Path

from support import QUIET, call, finish

from zteam import BaseAgent, action
from zteam.actions import AskUser
from zteam.testing import ScriptedModel
from zteam.tuning.data import Data
from zteam.tuning.likeness import TasksToAvoid
from zteam.tuning.pupils import Pupils


def clerk(llm=None, sold=None, **options):
    @action(changes=False)
    def stock(item: str) -> int:
        """How many there are."""
        return {"kettle": 12, "茶壶": 3}[item]

    @action(changes=True)
    def sell(item: str) -> str:
        """Sell one."""
        (sold if sold is not None else []).append(item)
        return "Sold."

    llm = ScriptedModel(*llm) if isinstance(llm, list) else llm
    return BaseAgent("clerk", "You keep a shop.", llm, [stock, sell, AskUser()], logger=QUIET, **options)


def example(task="How many kettles?", tool="stock", item="kettle", seen=12, answer="12", thought="I look."):
    steps = [("Think", {"response": thought}, "OK"), (tool, {"item": item}, seen), ("Finish", {"response": answer}, "")]
    return {"task": task, "steps": [{"action": a, "params": p, "observation": o} for a, p, o in steps]}


def examples_file(*examples, name="chains.json", agent="clerk"):
    data = {"format": "zteam-examples", "version": 1, "agents": {agent: list(examples)}}
    Path(name).write_text(json.dumps(data, ensure_ascii=False), encoding="utf-8")
    return Path(name)


def gathered(team, *paths, check=()):
    data = Data(pupils := Pupils(team), TasksToAvoid(check))
    for path in paths:
        data.add(Path(path))
    return data, pupils


LOOK = "Thought: I look.\nAction: " + call("stock", item="kettle")
ANSWER = "Action: " + finish("12")
