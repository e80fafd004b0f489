"""A team member's task: the team's own, with what has been said about it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from zteam.commons.history import Worked, calls_of, changes_told, without_confirmations
from zteam.commons.images import Image, as_images
from zteam.commons.replay_keys import PromptText
from zteam.commons.results import TASK_SOURCE, Message
from zteam.commons.tasks import TaskPackage, add_input, as_task, input_of
from zteam.commons.text import as_text

BLANK = ("no_answer", "passed")  # the stop reasons of replies that nobody is shown


@dataclass(frozen=True)
class Briefing:
    earlier: list[Message]
    task: str
    said: Sequence[Message] = ()
    notes: Sequence[str] = ()
    from_team: bool = False
    images: Sequence[Image] = ()

    @property
    def messages(self) -> list[Message]:
        return [*self.earlier, Message(TASK_SOURCE, self.task), *self.said]

    @cached_property
    def text(self) -> str:
        """For a member that only reads `instruction`."""
        text = "\n\n".join([*map(quote, self.earlier), self.task, *map(quote, self.said), *self.notes])
        return PromptText(text, [pairs(self.earlier), self.task, pairs(self.said), list(self.notes)])

    def as_task(self) -> TaskPackage:
        package = as_task(self.text)
        package.images = self.images
        add_input(package, briefing=self)
        return package


def briefing_of(task: TaskPackage) -> Briefing:
    """Any task as a briefing: a plain one, or one whose text was replaced, has only its history."""
    given = input_of(task).briefing
    if given and given.text is task.instruction:
        return given
    earlier = [each for each in task.history if each.stop_reason not in BLANK or isinstance(each, Worked)]
    return Briefing(without_confirmations(earlier), task.instruction, images=as_images(task.images))


def quote(message: Message) -> str:
    calls = (
        f"({message.source} called {each.name}[{as_text(each.arguments)}]: {each.result})\n"
        for each in calls_of(message)
    )
    return f"{''.join(calls)}{message.source}: {message.content}" + "".join(
        f"\n{quote(each)}" for each in changes_told(message)
    )


def pairs(messages: Sequence[Message]) -> list[tuple[Any, ...]]:
    return [(each.source, each.content, *calls_of(each)) for each in messages]
