"""An agent's list of actions."""

from collections.abc import Callable, Iterable
from typing import Any, cast

from zteam.actions.base import BaseAction
from zteam.actions.function import action
from zteam.actions.inner import FinishAct, PlanAct, ThinkAct
from zteam.actions.toolset import Toolset
from zteam.agents.names import check_unique
from zteam.commons.errors import ConfigError

REASONING_TYPES: dict[str, list[BaseAction]] = {
    "react": [ThinkAct, FinishAct],
    "act": [FinishAct],
    "planact": [PlanAct, FinishAct],
    "planreact": [PlanAct, ThinkAct, FinishAct],
}

Actions = Iterable[BaseAction | Callable[..., Any]] | None


def with_inner_actions(actions: Actions, reasoning_type: str) -> list[BaseAction]:
    """A new list, in the given order. A user's action replaces the inner one of the same name."""
    if isinstance(actions, Toolset):
        actions = [actions]
    if isinstance(actions, BaseAction):
        raise ConfigError(f"actions is a list: write actions=[{actions.action_name}].")
    own = list({id(each): _as_action(each) for each in actions or ()}.values())
    names = {each.action_name for each in own}
    inner = REASONING_TYPES.get(reasoning_type, REASONING_TYPES["react"])
    return own + [each for each in inner if each.action_name not in names]


def unpacked(actions: list[BaseAction], agent_name: str) -> list[BaseAction]:
    """With each toolset replaced by its actions."""
    if not any(isinstance(each, Toolset) for each in actions):
        return actions
    flat = [tool for each in actions for tool in (each.actions() if isinstance(each, Toolset) else [each])]
    check_unique((each.action_name for each in flat), agent_name)
    return flat


def _as_action(candidate: Any) -> BaseAction:
    if isinstance(candidate, type):
        raise ConfigError(f"{candidate.__name__} is a class. Pass an object: {candidate.__name__}().")
    if hasattr(candidate, "action_name"):
        return cast(BaseAction, candidate)
    if isinstance(candidate, BaseAction):
        raise ConfigError(f"{type(candidate).__name__}.__init__ must call super().__init__(name, description, ...).")
    if hasattr(candidate, "role"):
        raise ConfigError(f"{candidate!r} is an agent. Give it to a manager: ManagerAgent(llm, TeamAgents=[...]).")
    if not callable(candidate):
        raise ConfigError(f"{candidate!r} is not an action or a function.")
    return action(candidate)
