"""Running an action for a model."""

from inspect import isawaitable
from typing import Any

from zteam.actions.base import BaseAction
from zteam.runtime.awaiting import wait_for
from zteam.runtime.effects import TOOL, effect


def run_tool(action: BaseAction, params: dict[str, Any], arguments: dict[str, Any]) -> Any:
    """Call it with the validated `arguments`. Cassettes keep `params`, which are what the model wrote."""

    def perform() -> Any:
        result = action(**arguments)
        return wait_for(result) if isawaitable(result) else result

    return effect(TOOL, params, perform, name=action.action_name)
