"""An agent that answers in plain text."""

from dataclasses import replace

from zteam.agents.single_turn import SingleTurnAgent
from zteam.commons.briefing import briefing_of
from zteam.commons.tasks import TaskPackage
from zteam.llm.model import Model, ask, check_model, window_of
from zteam.logging.base import BaseAgentLogger
from zteam.prompts.chat import chat_prompt
from zteam.protocol import strip_reasoning
from zteam.runtime.notices import StopNotice
from zteam.runtime.scope import this_scope
from zteam.runtime.voice import draft_for, speaks_unless_replaced


@speaks_unless_replaced("__call__")
class ChatAgent(SingleTurnAgent):
    """Answers in plain text, with one request to its model. It has no tools.

    Args:
        name: The name that other members, the log and `result.messages` use for it.
        role: Who the agent is and what it should do. The model gets this in the system message.
        llm: The model that writes the answer.
        description: What a manager or a selector reads to choose this member. The default is `role`.
        logger: What shows its work. The default prints to the console, and `BaseAgentLogger()` is silent.
    """

    def __init__(
        self, name: str, role: str, llm: Model, *, description: str | None = None, logger: BaseAgentLogger | None = None
    ) -> None:
        super().__init__(name, role, description, logger)
        check_model(llm)
        self.llm = llm

    def _reply(self, task: TaskPackage) -> str:
        prompt = chat_prompt(self.name, self.role, briefing_of(task), window_of(self.llm))
        self.logger.get_prompt(prompt.text)
        reply = ask(self.llm, replace(prompt, draft=draft_for(this_scope(), self._own_words_so_far)))
        self.logger.get_llm_output(reply.text)
        text = self._own_words(strip_reasoning(reply.text)[0])
        if reply.cut_off:
            return StopNotice(self.name, "cut_off", "its reply was cut off at the token limit", text)
        return text

    def _own_words(self, text: str) -> str:
        """Models copy the transcript's way of naming the speaker."""
        return text.strip().removeprefix(f"{self.name}:").strip()

    def _own_words_so_far(self, text: str) -> str:
        return "" if f"{self.name}:".startswith(text) else self._own_words(text)
