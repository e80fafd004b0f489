"""The action with which an agent that has many tools searches for those that it was not shown."""

from zteam.actions.base import BaseAction


class _FindTools(BaseAction):
    """The loop answers it, from the agent's own list."""

    changes = False

    def __init__(self) -> None:
        super().__init__(
            "FindTools",
            "You have many more actions than these. Search for them if none of these fits.",
            {"query": "a few words on what you need to do, in the language of the descriptions above"},
        )

    def __call__(self, query: str) -> str:
        raise NotImplementedError


FindTools = _FindTools()
