"""The one seam through which anything helps a model, or stands in its way."""

from zteam.agents.calls import Proposal
from zteam.agents.turn import AgentTurn
from zteam.commons.chat import Prompt
from zteam.commons.errors import Retry
from zteam.commons.steps import Step


class SentBack(Retry):
    """zteam's own objection to a call. Unlike a check's refusal, it does not say that the call is forbidden."""

    def __init__(self, english: str, chinese: str = "") -> None:
        super().__init__(english)
        self.wordings = english, chinese or english


class Aid:
    """One kind of help. An object serves one task, and holds its own state and wording.

    It may go by types, declared facts, the shape of the run or a side question, and never by what words mean.
    """

    is_declared = False  # it holds the agent to what the user declared, so not even their own `forward` escapes it

    def before_model(self, prompt: Prompt, turn: AgentTurn) -> Prompt:
        """The prompt to send."""
        return prompt

    def before_call(self, proposal: Proposal, turn: AgentTurn) -> None:
        """Raise `Retry` or `SentBack` to stop a call, which may be Finish."""

    def may_refuse(self, start: str, turn: AgentTurn) -> bool:
        """Whether `before_call` might stop an answer that begins so. Until it would not, the answer is not streamed."""
        return False

    def after_call(self, step: Step, turn: AgentTurn) -> str | None:
        """A note for the model, to follow the result."""
        return None

    def when_stuck(self, turn: AgentTurn) -> str | None:
        """What the agent has to show, though it stops without an answer."""
        return None
