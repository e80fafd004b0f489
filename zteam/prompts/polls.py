"""Leading a manager through a poll of its team.

Shown an example that asks every member, a small model still finishes after the first answer. And at the end it sums
up the example's answers, unless the real ones are the last thing that it reads.
"""

from collections.abc import Collection
from typing import Any

from zteam.commons.text import as_text
from zteam.llm.window import clip_to_tokens
from zteam.prompts.wording import Wording


class Poll:
    def __init__(self, members: Collection[str], task: str, words: Wording, window: int) -> None:
        self.unasked = list(members)
        self._answers: dict[str, str] = {}
        self._task, self._words, self._room = task, words, window // (4 * len(members))

    def hear(self, name: str, observation: Any) -> None:
        if name in self.unasked:
            self.unasked.remove(name)
            self._answers[name] = clip_to_tokens(as_text(observation), self._room)

    def lead(self) -> str:
        if self.unasked:
            return self._words.unasked.format(task=self._task, names=", ".join(self.unasked))
        answers = "\n".join(f"{name}: {answer}" for name, answer in self._answers.items())
        return self._words.all_asked.format(task=self._task, answers=answers)
