"""Running an action for a model."""

from collections.abc import Iterator
from typing import Any

from zteam.actions.base import BaseAction
from zteam.commons.text import as_data
from zteam.runtime.awaiting import settled
from zteam.runtime.effects import TOOL, effect


def run_tool(action: BaseAction, params: dict[str, Any], arguments: dict[str, Any]) -> Any:
    """Call it with the validated `arguments`. Cassettes keep `params`, which are what the model wrote."""

    def perform() -> Any:
        result = settled(action(**arguments))
        # An iterator, even inside a list or dict, can be read only once.
        return as_data(result) if isinstance(result, Iterator | dict | list) else result

    return effect(TOOL, params, perform, name=action.action_name)
