"""A team member, presented to its manager as an action."""

from collections.abc import Callable
from typing import Annotated

from pydantic import StringConstraints

from zteam.actions.base import BaseAction
from zteam.actions.parameters import Parameter, Signature, share_signature
from zteam.commons.tasks import as_task
from zteam.runtime.members import Member, consult, description_of

AGENT_CALL_ARG_KEY = "Task"

_NotBlank = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
_SIGNATURE = Signature({AGENT_CALL_ARG_KEY: Parameter(AGENT_CALL_ARG_KEY, "your question", _NotBlank)})


def call_shape(name: str, description: str) -> BaseAction:
    """How a member of this name is called."""
    shape = BaseAction(name, description)
    share_signature(shape, _SIGNATURE)
    return shape


class CallAct(BaseAction):
    """An agent as another's tool, written `Socrates[{"Task": "..."}]`. The member's own tools say what they change.

    Args:
        member: The agent or team.
    """

    _may_go_unused = True

    def __init__(self, member: Member) -> None:
        super().__init__(member.name, description_of(member), {AGENT_CALL_ARG_KEY: ""})
        self.member = member
        self.changes = False if getattr(member, "_acts_only_through_tools", False) else None
        share_signature(self, _SIGNATURE)

    def __call__(self, Task: str) -> str:
        return consult(self.member, as_task(Task)).content


class Delegation(CallAct):
    """A manager's call of its own member. A plain `CallAct` among an agent's actions runs as a tool."""

    def __init__(self, member: Member, ask: Callable[[Member, str], str]) -> None:
        super().__init__(member)
        self._ask = ask

    def __call__(self, Task: str) -> str:
        return self._ask(self.member, Task)


class Handoff(BaseAction):
    """Written `billing[{}]`. The loop carries it out. One that `is_implied` leads back, and no program declared it."""

    changes = False
    _may_go_unused = True

    def __init__(self, member: Member, is_implied: bool = False) -> None:
        super().__init__(member.name, description_of(member))
        self.member, self.is_implied = member, is_implied
        share_signature(self, Signature({}))
