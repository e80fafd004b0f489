"""The class that every action extends."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any


class BaseAction:
    """Something an agent can do. Subclass it and write `__call__`, or put `@action` on a function."""

    # True to ask at the terminal before each call, or a function that is given the question.
    needs_approval: bool | Callable[[str], Any] = False

    # True if it alters the world, False if it only reads. `None` says nothing.
    changes: bool | None = None

    def __init__(self, action_name: str, action_desc: str, params_doc: dict[str, Any] | None = None) -> None:
        self.action_name = action_name
        self.action_desc = action_desc
        self.params_doc = dict(params_doc or {})

    if TYPE_CHECKING:  # any signature is a valid override

        def __call__(self, *args: Any, **kwargs: Any) -> Any: ...

    else:

        def __call__(self, **kwargs):
            raise NotImplementedError(f"{type(self).__name__} does not define __call__")

    def __repr__(self) -> str:
        return f"<action {self.action_name}>"
