"""A stand-in for a model, whose replies you write."""

import threading
from collections.abc import Callable
from typing import Any

Reply = str | BaseException | Callable[[str], Any] | None


class ScriptedModel:
    """Gives its replies in order. A function is called with the prompt, and an exception is raised.

    With `repeat`, the last reply is given for ever. `prompts` has what was asked, and `replies` what is left.
    """

    takes_asides = False  # so a script holds the agent's steps, and none of zteam's own questions
    takes_images = True

    def __init__(self, *replies: Reply, repeat: bool = False) -> None:
        self.replies = list(replies)
        self.repeat = repeat
        self.prompts: list[str] = []
        self._lock = threading.Lock()

    def run(self, prompt: str) -> Any:
        with self._lock:
            self.prompts.append(prompt)
            if not self.replies:
                raise AssertionError(f"The script has no reply left for model call {len(self.prompts)}.")
            reply = self.replies[0] if self.repeat and len(self.replies) == 1 else self.replies.pop(0)
        if isinstance(reply, BaseException):
            raise reply
        return reply(prompt) if callable(reply) else reply
