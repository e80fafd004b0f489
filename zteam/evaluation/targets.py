"""Building the agent for a task, and giving it that task, live or as a replay."""

import inspect
import os
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from zteam.commons.errors import ConfigError
from zteam.commons.requests import Confirm
from zteam.commons.results import Budget, Result
from zteam.commons.tasks import TaskPackage, task_with
from zteam.evaluation.histories import as_said_by
from zteam.evaluation.tasks import Task
from zteam.recording.cassettes import open_player
from zteam.recording.format import root_of
from zteam.recording.typed_contexts import context_from
from zteam.runtime.members import Member, check_member, member_scope, run_member
from zteam.runtime.run import Listener
from zteam.runtime.scope import AGENT

Target = Member | Callable[[], Member] | Callable[[Task], Member]


def build_target(target: Target, task: Task) -> Any:
    """The agent for this task: the target itself, or what it builds."""
    built: Any = target
    if callable(built) and not (hasattr(built, "role") and not isinstance(built, type)):
        named = (each for each in inspect.signature(built).parameters.values() if each.kind is not each.VAR_KEYWORD)
        needed = [each for each in named if each.default is each.empty]
        built = built(task) if needed else built()
    check_member(built)
    return built


def nobody_to_confirm(names: list[str]) -> ConfigError:
    return ConfigError(
        f"Nobody is there to confirm what {', '.join(names)} would change. To let changes run unattended, pass --yes "
        "on the command line, or confirm=False in Python."
    )


def package_for(agent: Member, task: Task, confirm: Confirm = None) -> TaskPackage:
    """The task as the agent is given it."""
    history, context = as_said_by(agent.name, task.history), context_from(task.context, agent, f"Task {task.id}")
    return task_with(task.text, agent.name, history, context, None, task.recorded.get("images"), confirm)


def replayed(
    agent: Member,
    task: TaskPackage,
    path: Path,
    *listeners: Listener,
    budget: Budget | None = None,
    is_from_results: bool = False,
    real_tools: bool = False,
) -> Result:
    """The result of a replay. A task that `is_from_results` lacks its context's secrets, so any context matches."""
    with open_player(path, "replay", real_tools) as player, Path(os.devnull).open("w") as sink, redirect_stdout(sink):
        scope = member_scope(agent, task)
        endings = [each.at for each in player.recording.entries.values() if each.kind == AGENT]
        if is_from_results and scope.context is not None and endings:
            scope.address = root_of(endings[-1])
        scope.run.listeners = listeners
        return run_member(agent, task, budget, scope)
