"""An agent's steps, and what a check is shown of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from zteam.commons.chat import Call, Reply
from zteam.commons.replay_keys import PromptText
from zteam.commons.results import Message
from zteam.commons.tasks import AgentAct
from zteam.commons.text import as_text

# A tool that raised Retry has "failed", and after any other exception its effect is "unknown". The last three did not
# run: a check or a person "refused" it, zteam "sent_back" it, or its name or arguments were "invalid".
Outcome = Literal["proposed", "done", "failed", "unknown", "refused", "sent_back", "invalid"]


@dataclass(frozen=True, slots=True)
class Step:
    """One call by an agent, and how it went. A reply with no readable action is a call with no name.

    Attributes:
        call: What was called.
        result: What it gave or, if it did not work, why not.
        outcome: "done", "failed", "unknown", "refused", "sent_back" or "invalid".
        author: "model", "program" or "zteam".
        thought: What the model wrote before the call.
        note: What zteam told the model after the result.
        repeats: Whether an earlier step had the same call and result.
    """

    call: Call
    result: Any = None
    outcome: Outcome = "proposed"
    author: Literal["model", "program", "zteam"] = "model"
    thought: str = ""
    note: str = ""
    repeats: bool = False
    unread: str | None = field(default=None, repr=False)  # the part of the reply that was not acted on
    origin: Reply | None = field(default=None, repr=False, compare=False)  # of a native call

    @property
    def error(self) -> bool:
        """Whether it raised or did not run. `result` then says why."""
        return self.outcome != "done"

    @property
    def act(self) -> AgentAct:
        return AgentAct(name=self.call.name, desc=self.unread, params=self.call.arguments)

    @property
    def observation(self) -> Any:
        """The result, with any note."""
        return PromptText(f"{as_text(self.result)}\n{self.note}", self.result) if self.note else self.result


@dataclass(frozen=True)
class Turn:
    """One agent's work on one task so far, as a check is shown it.

    Attributes:
        task: The task's text.
        history: The conversation before it.
        steps: The agent's steps so far.
        context: The run's context.
    """

    task: str
    history: Sequence[Message]
    steps: Sequence[Step]
    context: Any = None


Check = Callable[[Call, Turn], Any]
