"""Running an action for a model."""

from collections.abc import Iterator
from inspect import isawaitable
from typing import Any

from zteam.actions.base import BaseAction
from zteam.commons.text import as_data
from zteam.runtime.awaiting import wait_for
from zteam.runtime.effects import TOOL, effect


def run_tool(action: BaseAction, params: dict[str, Any], arguments: dict[str, Any]) -> Any:
    """Call it with the validated `arguments`. Cassettes keep `params`, which are what the model wrote."""

    def perform() -> Any:
        result = action(**arguments)
        result = wait_for(result) if isawaitable(result) else result
        # An iterator, even inside a list or dict, can be read only once.
        return as_data(result) if isinstance(result, Iterator | dict | list) else result

    return effect(TOOL, params, perform, name=action.action_name)
