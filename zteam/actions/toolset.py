"""Actions that are only known once someone has been asked for them."""

from typing import Any

from zteam.actions.base import BaseAction
from zteam.runtime.effects import effect
from zteam.runtime.scope import current_scope

TOOLSET = "toolset"


class Toolset(BaseAction):
    """Stands in an agent's list of actions until a task starts. The listing is an effect, so a replay asks nobody."""

    def actions(self) -> list[BaseAction]:
        scope = current_scope()
        for each in scope.lineage() if scope else ():
            if id(self) in each.toolsets:
                return list(each.toolsets[id(self)])
        actions = [self._build(each) for each in effect(TOOLSET, self._selection(), self._list, name=self.action_name)]
        if scope:
            scope.toolsets[id(self)] = actions
        return list(actions)

    def _selection(self) -> dict[str, Any]:
        """What the user chose, which a cassette compares."""
        return {}

    def _list(self) -> list[dict[str, Any]]:
        """Each action, as plain data."""
        raise NotImplementedError

    def _build(self, listed: dict[str, Any]) -> BaseAction:
        raise NotImplementedError
