"""One world's tasks, each with an agent and a state of its own."""

from collections.abc import Iterable
from pathlib import Path

from questions import is_right, make_task
from record_worlds import RecordWorld
from teams import build
from worlds import World

from zteam import LLM, BaseAgent, Budget, Result
from zteam.evaluation import Report, Task, evaluate

BUDGET = Budget(model_calls=40)


class Suite:
    def __init__(self, spec: str, kinds: Iterable[str], llm: LLM, examples: str) -> None:
        """`spec` is theme:language:seed[:records], and `examples` is none, written or a file."""
        theme, language, seed, *records = spec.split(":")
        self._style, self._world = RecordWorld if records else World, (theme, language, int(seed))
        self._llm, self._examples = llm, examples
        self._states: dict[str, World] = {}
        self.tasks = [make_task(self._style(*self._world), kind) for kind in kinds]

    def agent_for(self, task: Task) -> BaseAgent:
        world = self._states[task.id] = self._style(*self._world)
        make_task(world, task.extra["kind"])  # which arms the tool that fails once
        agent = build(world, task.extra["kind"], self._llm, self._examples == "written")
        if self._examples.endswith(".json"):
            agent.load_examples(self._examples)
        return agent

    def score(self, result: Result, task: Task) -> bool:
        return is_right(self._states[task.id], task, result)

    def run(self, out: Path) -> Report:
        return evaluate(self.agent_for, self.tasks, out, scorer=self.score, budget=BUDGET)
