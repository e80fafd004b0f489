"""What every agent and team has in common."""

import os
import uuid
from typing import TYPE_CHECKING, Any, Generic, cast

from zteam.agents.names import check_name
from zteam.agents.roster import learners_in, misfit
from zteam.commons.errors import ConfigError
from zteam.commons.history import History
from zteam.commons.images import Images
from zteam.commons.requests import Confirm
from zteam.commons.results import Budget, Output, Result
from zteam.commons.tasks import TaskPackage, task_with
from zteam.prompts.example_files import read_examples
from zteam.runtime.bridges import Stream, run_on_thread
from zteam.runtime.members import run_member

if TYPE_CHECKING:
    from zteam.sessions import Session


class ABCAgent(Generic[Output]):
    """A name and a role. Subclasses write `__call__`, and get `run` from here.

    Args:
        name: What other agents, the console and recordings call it.
        role: Who it is and what it does.
        description: What a manager reads to choose it. The default is the role.
    """

    def __init__(self, name: str, role: str, *, description: str | None = None) -> None:
        check_name(name)
        self.name = name
        self.role = role
        self.id = f"{name}_{uuid.uuid4().hex[:12]}"
        if description:
            self.description = description

    @property
    def description(self) -> str:
        """What a manager or selector reads to choose this member. It defaults to the role."""
        return cast(str, vars(self).get("_description") or self.role)

    @description.setter
    def description(self, text: str) -> None:
        self._description = text

    def __call__(self, task: TaskPackage, /) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define __call__")

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}>"

    def run(
        self,
        task: str | TaskPackage,
        history: History = None,
        budget: Budget | None = None,
        *,
        context: Any = None,
        session: "Session | None" = None,
        images: Images = None,
        confirm: Confirm = None,
    ) -> Result[Output]:
        """Do the task, and give a `Result` that tells how it went.

        Args:
            task: What to do, or the user's answer to a request that is open.
            history: An earlier `Result`, or messages, to continue from.
            budget: Caps on the whole run.
            context: Your own data for this run, which tools get and models never see.
            session: A stored conversation that this turn joins.
            images: Pictures that go with the task, as paths or bytes.
            confirm: By default the user is asked before each change, at the terminal or by a run that is "waiting".
                `False` lets changes run unattended. A function gets each `Request`, and returns True, False, the user's
                words, or `None` to have the run wait.
        """
        return run_member(self, task_with(task, self.name, history, context, session, images, confirm), budget)

    async def arun(
        self,
        task: str | TaskPackage,
        history: History = None,
        budget: Budget | None = None,
        *,
        context: Any = None,
        session: "Session | None" = None,
        images: Images = None,
        confirm: Confirm = None,
    ) -> Result[Output]:
        """Do as `run` does, without blocking the event loop. Cancelling the awaiting task cancels the run."""
        return await run_on_thread(self, task_with(task, self.name, history, context, session, images, confirm), budget)

    def stream(
        self,
        task: str | TaskPackage,
        history: History = None,
        budget: Budget | None = None,
        *,
        context: Any = None,
        session: "Session | None" = None,
        images: Images = None,
        confirm: Confirm = None,
    ) -> Stream:
        """Do as `run` does, and give the events of every agent in the run and then the `Result`."""
        return Stream(self, task_with(task, self.name, history, context, session, images, confirm), budget)

    def load_examples(self, path: str | os.PathLike[str]) -> None:
        """Add the examples in a file from `zteam learn` to this agent and to those under it, by name."""
        examples, learners = read_examples(path), learners_in(self)
        pairs = [(agent, each) for name, own in examples.items() for agent in learners.get(name, ()) for each in own]
        if not pairs:
            raise ConfigError(
                f"{path} has examples for {', '.join(examples) or 'nobody'}, and none for {self.name}'s agents."
            )
        for agent, example in pairs:
            if why := misfit(example, agent):
                raise ConfigError(f"{path}: the example {example.task[:60]!r} does not suit {agent.name}: {why}.")
        for agent, example in pairs:
            if example not in agent.prompt_gen.examples.get("action", ()):
                agent.prompt_gen.add_example(example.task, example.chain)

    def get_name(self) -> str:
        return self.name

    def get_role(self) -> str:
        return self.role
