"""Writing a training chain by working a task out on made-up data, with the job's real tools."""

from collections.abc import Callable
from copy import deepcopy
from random import Random
from typing import Any

from pydantic import validate_call

from zteam import AgentAct, BaseAgent, events
from zteam.logging import BaseAgentLogger
from zteam.protocol.formatting import format_reply
from zteam.testing import ScriptedModel

from ..everyday.spec import Job
from ..everyday.tools import as_action
from ..everyday.world import State, World


class Solution:
    """One task, and the steps that solve it."""

    def __init__(self, job: Job, data: State, task: str) -> None:
        self.job, self.data, self.task = job, data, task
        self.steps: list[tuple[str, str, dict[str, Any]]] = []
        self._world = self._fresh_world()

    def call(self, thought: str, name: str, /, **arguments: Any) -> Any:
        """Take a step, with arguments that JSON can hold. It gives the tool's result, or the exception."""
        self.steps.append((thought, name, arguments))
        tool = getattr(self._world, name)
        try:
            return validate_call(tool)(**arguments)
        except (LookupError, ValueError) as error:
            return error

    def finish(self, thought: str, answer: str) -> "Solution":
        self.steps.append((thought, "Finish", {"response": answer}))
        return self

    def as_example(self) -> dict[str, Any]:
        """Run the steps through a real agent, and give them as an examples file holds them."""
        replies = [format_reply(thought, [AgentAct(name=name, params=given)]) for thought, name, given in self.steps]
        world, spec = self._fresh_world(), self.job.agent
        tools = [as_action(world, name, declared=True) for name in spec.tools]
        agent = BaseAgent(spec.name, spec.role, ScriptedModel(*replies), tools, logger=BaseAgentLogger())
        observed = (each for each in agent.stream(self.task, confirm=False) if isinstance(each, events.Observed))
        seen, steps = [each.observation for each in observed if each.name != "Think"], []
        if len(world.results) != len(self.steps) - 1 or len(seen) != len(self.steps):
            raise ValueError(f"The agent did not take every step of {self.task!r}: {seen}")
        for (thought, name, given), observation in zip(self.steps, seen, strict=True):
            steps.append({"action": "Think", "params": {"response": thought}, "observation": "OK"})
            steps.append({"action": name, "params": given, "observation": observation})
        return {"task": self.task, "steps": steps}

    def _fresh_world(self) -> World:
        world = self.job.world()
        world.data = deepcopy(self.data)
        vars(world)["START"] = {name: {} for name in self.data}  # or new ids would follow those of the test data
        return world


Kind = Callable[[Random], Solution]
