"""A job as `zteam.evaluation` wants it: tasks, a function that builds the agent, and a scorer."""

import inspect
import os
import threading
from typing import Any

import zteam
from zteam import AgentAct, BaseAgent, LLMError, ManagerAgent, Result, TaskPackage
from zteam.evaluation import Task, evaluate
from zteam.logging import BaseAgentLogger

from .scoring import judge
from .spec import Agent, Example, Job, PlainAgent
from .tools import as_action, as_function
from .user import ScriptedUser
from .world import World

MAX_STEPS = 10  # for each agent
MAX_TOKENS = 50_000  # read and written, for a whole task
# Earlier releases, which are baselines, confirm nothing and take no such option.
UNATTENDED: dict[str, Any] = {"confirm": False} if "confirm" in inspect.signature(evaluate).parameters else {}


class Bench:
    """`evaluate(bench.agent, bench.training, out, scorer=bench.score, **bench.attendance)`, and the same for `learn`.

    `examples` is True for the written ones, or a file from `learn`. With `user`, a scripted user answers for the
    agent that was built last, so tasks must run one at a time.
    """

    def __init__(
        self,
        job: Job,
        llm: Any,
        *,
        declared: bool = False,
        examples: bool | str | os.PathLike[str] = False,
        user: bool = False,
    ) -> None:
        self.job, self.llm, self.declared, self.examples = job, llm, declared, examples
        every = [Task(name, case.text) for name, case in job.cases.items()]
        scored = len(job.tasks) + len(job.ambiguous)
        self.tasks, self.training = every[: scored if user else len(job.tasks)], every[scored:]
        self.has_user = user
        self.user: ScriptedUser | None = None
        self.attendance = {"confirm": self._ask_user} if user else UNATTENDED  # options for a run
        self.member_errors: list[LLMError] = []
        self._worlds: dict[tuple[int, str], World] = {}

    def agent(self, task: Task) -> BaseAgent:
        """A new agent on a fresh world."""
        world = self.fresh_world(task)
        if self.has_user:
            self.user = ScriptedUser(self.job, self.job.cases[task.id], world)
        built = self._build(self.job.agent, world)
        if not isinstance(self.examples, bool):
            built.load_examples(self.examples)
        return built

    def plain_agent(self, task: Task) -> PlainAgent:
        """The same roles and tools on a fresh world, for native tool calling."""
        return _plain(self.job.agent, self.fresh_world(task))

    def score(self, result: Result, task: Task) -> float:
        return float(not self.failure(task, result.answer, result.stop_reason))

    def failure(self, task: Task, answer: str | None, stop_reason: str) -> str:
        """The kind of failure, or "" for a task done right."""
        return judge(self.job, self.job.cases[task.id], self.world(task), answer, stop_reason)

    def fresh_world(self, task: Task) -> World:
        self._worlds[threading.get_ident(), task.id] = self.job.world()
        return self.world(task)

    def world(self, task: Task) -> World:
        """The last one that this thread built for the task."""
        return self._worlds[threading.get_ident(), task.id]

    def _ask_user(self, request: Any) -> bool | str:
        assert self.user
        return self.user.answer(request)

    def _build(self, spec: Agent, world: World) -> BaseAgent:
        options: dict[str, Any] = {
            "name": spec.name,
            "role": spec.role,
            "llm": self.llm,
            "actions": [as_action(world, name, self.declared) for name in spec.tools],
            "logger": BaseAgentLogger(),
            "max_exec_steps": MAX_STEPS,
        }
        if self.has_user and spec is self.job.agent:
            options["actions"].append(zteam.actions.AskUser())
        built: BaseAgent
        if spec.members:
            built = ManagerAgent(TeamAgents=[self._build(each, world) for each in spec.members], **options)
        elif spec is self.job.agent:
            built = BaseAgent(**options)
        else:
            built = _Member(self.member_errors, **options)
        if self.examples is True:
            built.add_example(spec.example.task, _chain(spec.example))
        return built


class _Member(BaseAgent):
    """Notes a server's failures. Its manager would only read of them, and an outage would pass for a wrong answer."""

    def __init__(self, errors: list[LLMError], **options: Any) -> None:
        super().__init__(**options)
        self._server_errors = errors

    def __call__(self, task: str | TaskPackage) -> Any:
        try:
            return super().__call__(task)
        except LLMError as error:
            self._server_errors.append(error)
            raise


def _plain(spec: Agent, world: World) -> PlainAgent:
    tools = {name: as_function(world, name) for name in spec.tools}
    return PlainAgent(spec.name, spec.role, tools, [_plain(each, world) for each in spec.members])


def _chain(example: Example) -> list[tuple[AgentAct, Any]]:
    def think(thought: str) -> tuple[AgentAct, Any]:
        return AgentAct(name="Think", params={"response": thought}), "OK"

    chain = []
    for thought, call, result in example.steps:
        chain += [think(thought), (AgentAct(name=call.name, params=call.arguments), result)]
    finish = AgentAct(name="Finish", params={"response": example.answer})
    return [*chain, think(example.last_thought), (finish, "Task Completed.")]
