"""The class that every action extends."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from zteam.commons.changes import Change
from zteam.commons.chat import Call


class BaseAction:
    """A tool. Subclass it and write `__call__`, or put `@action` on a function.

    Args:
        action_name: The name that the model writes.
        action_desc: What the tool does, for the model.
        params_doc: Each parameter's description, by its name.
    """

    # True to ask at the terminal before each call, or a function that is given the question.
    needs_approval: bool | Callable[[str], Any] = False

    # Given the call and the run's context, whether this call needs approval.
    approve_if: Callable[[Call, Any], Any] | None = None

    # True if it alters the world, False if it only reads. `None` says nothing.
    changes: bool | None = None

    # Of a change: whether the user is asked first, the words that they are shown, and how to take it back.
    confirm: bool = True
    preview: Callable[[Call, Any], Any] | None = None
    undo: Callable[[Change, Any], Any] | None = None

    def __init__(self, action_name: str, action_desc: str, params_doc: dict[str, Any] | None = None) -> None:
        self.action_name = action_name
        self.action_desc = action_desc
        self.params_doc = dict(params_doc or {})

    if TYPE_CHECKING:  # any signature is a valid override

        def __call__(self, *args: Any, **kwargs: Any) -> Any: ...

    else:

        def __call__(self, **kwargs):
            raise NotImplementedError(f"{type(self).__name__} does not define __call__")

    def __getstate__(self) -> dict[str, Any]:
        """Without a signature that can be read again, since its types may not be picklable."""
        return {name: value for name, value in vars(self).items() if name != "_zteam_read"}

    def __repr__(self) -> str:
        return f"<action {self.action_name}>"
