"""A stand-in for a model, whose replies you write."""

import threading
from collections.abc import Callable
from typing import Any

from zteam.commons import chat
from zteam.llm.text_models import pending_exchange

Reply = str | BaseException | Callable[[str], Any] | None


class ScriptedModel:
    """A model for tests, which gives the replies that you wrote, in order.

    Args:
        *replies: What the model says. A function is called with the prompt, and an exception is raised.
        repeat: Whether the last reply is given for ever. Otherwise one call too many raises `AssertionError`.
        side: The answer to zteam's side questions, such as `"request"` or `"question"`, or a function of the prompt.
            Side questions use up no reply.

    Attributes:
        prompts: Each prompt that the model was given, apart from side questions.
        replies: The replies that are left.
    """

    def __init__(self, *replies: Reply, repeat: bool = False, side: str | Callable[[str], str] = "") -> None:
        self.replies = list(replies)
        self.repeat = repeat
        self.side = side
        self.prompts: list[str] = []
        self._lock = threading.Lock()

    def run(self, prompt: str) -> Any:
        """Give the next reply.

        Args:
            prompt: The whole prompt, as one string.
        """
        exchange = pending_exchange()
        exchange.reply = exchange.reply or chat.Reply("")  # as a model does that was given the images too
        if exchange.prompt and exchange.prompt.is_side_question:
            return self.side(prompt) if callable(self.side) else self.side
        with self._lock:
            self.prompts.append(prompt)
            if not self.replies:
                raise AssertionError(f"The script has no reply left for model call {len(self.prompts)}.")
            reply = self.replies[0] if self.repeat and len(self.replies) == 1 else self.replies.pop(0)
        if isinstance(reply, BaseException):
            raise reply
        return reply(prompt) if callable(reply) else reply
