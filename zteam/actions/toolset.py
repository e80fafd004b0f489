"""Actions that are only known once someone has been asked for them."""

from typing import Any

from zteam.actions.base import BaseAction
from zteam.runtime.effects import effect
from zteam.runtime.scope import current_scope

TOOLSET = "toolset"


class Toolset(BaseAction):
    """Stands in an agent's list of actions until a task starts. The listing is an effect, so a replay asks nobody."""

    def actions(self) -> list[BaseAction]:
        scope, key = current_scope(), f"{TOOLSET} {id(self)}"
        for each in scope.lineage() if scope else ():
            if key in each.notes:
                return list(each.notes[key])
        actions = [self._build(each) for each in effect(TOOLSET, self._selection(), self._list, name=self.action_name)]
        if scope:
            scope.notes[key] = actions
        return list(actions)

    def _selection(self) -> dict[str, Any]:
        """What the user chose, which a cassette compares."""
        return {}

    def _list(self) -> list[dict[str, Any]]:
        """Each action, as plain data."""
        raise NotImplementedError

    def _build(self, listed: dict[str, Any]) -> BaseAction:
        raise NotImplementedError
