"""A team member's task: the team's own, with what has been said about it."""

from collections.abc import Sequence
from typing import Self

from zteam.commons.results import TASK_SOURCE, Message
from zteam.commons.tasks import TaskPackage
from zteam.commons.text import Worded

BLANK = ("no_answer", "passed")  # the stop reasons of replies that nobody is shown


class Briefing(Worded):
    """One text to a member that only reads `instruction`, and a conversation to zteam's own."""

    earlier: list[Message]
    task: str
    said: list[Message]
    notes: list[str]

    def __new__(
        cls, earlier: Sequence[Message], task: str, said: Sequence[Message] = (), notes: Sequence[str] = ()
    ) -> Self:
        text = "\n\n".join([*map(quote, earlier), task, *map(quote, said), *notes])
        briefing = super().__new__(cls, text, [pairs(earlier), task, pairs(said), list(notes)])
        briefing.earlier, briefing.task, briefing.said, briefing.notes = list(earlier), task, list(said), list(notes)
        return briefing

    @property
    def messages(self) -> list[Message]:
        return [*self.earlier, Message(TASK_SOURCE, self.task), *self.said]


def briefing_of(task: TaskPackage) -> Briefing:
    """Any task as a briefing: a plain one has only its history."""
    text = task.instruction
    return (
        text if isinstance(text, Briefing) else Briefing([m for m in task.history if m.stop_reason not in BLANK], text)
    )


def quote(message: Message) -> str:
    return f"{message.source}: {message.content}"


def pairs(messages: Sequence[Message]) -> list[tuple[str, str]]:
    return [(message.source, message.content) for message in messages]
