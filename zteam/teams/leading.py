"""Making a manager of whoever leads a team, for one run."""

import copy
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, cast

from zteam.agents.base import BaseAgent
from zteam.agents.chat import ChatAgent
from zteam.agents.manager import ManagerAgent
from zteam.commons.errors import ConfigError
from zteam.runtime.members import Member


def check_leader(leader: Any) -> None:
    if not isinstance(leader, BaseAgent | ChatAgent):
        raise ConfigError(f"A leader is a BaseAgent, ManagerAgent or ChatAgent, not {leader!r}.")


def as_manager(leader: Any, members: Sequence[Member]) -> ManagerAgent:
    """A copy, with the leader's own actions, examples and overrides. The leader itself is not changed."""
    if isinstance(leader, ChatAgent):
        manager = ManagerAgent(leader.llm, leader.name, leader.role, logger=leader.logger)
        manager.prompt_gen.examples = vars(leader).setdefault("_examples_as_leader", {})
    else:
        manager = copy.copy(leader)
        manager.__class__ = _managing(leader.__class__)
        manager.team = list(leader.team) if isinstance(leader, ManagerAgent) else []
    for member in members:
        if member is not leader and member not in manager.team:
            manager.add_member(member)
    return manager


@lru_cache(maxsize=256)
def _managing(agent_class: Any) -> type[ManagerAgent]:
    if issubclass(agent_class, ManagerAgent):
        return cast(type[ManagerAgent], agent_class)
    return ManagerAgent if agent_class is BaseAgent else type(agent_class.__name__, (agent_class, ManagerAgent), {})
