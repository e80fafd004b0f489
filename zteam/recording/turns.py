"""The `input` line of a served run's cassette: all that is needed to run that turn again."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict

from zteam.commons import history
from zteam.commons.chat import Call
from zteam.commons.errors import CassetteError
from zteam.commons.images import Image
from zteam.commons.results import Budget, Message
from zteam.commons.tasks import TaskPackage, as_task
from zteam.commons.text import as_data
from zteam.recording.format import BUDGET, IMAGE, INPUT, VERSION, Entry, as_stored, entry_key
from zteam.recording.reader import Recording
from zteam.runtime.scope import AGENT
from zteam.runtime.waits import Wait


class _Part(BaseModel):
    model_config = ConfigDict(defer_build=True, frozen=True)


class Asked(_Part):
    """A task with its history, and the digests of its images."""

    task: str
    history: list[dict[str, Any]] = []
    images: list[str] = []

    @classmethod
    def of(cls, task: str, earlier: Sequence[Message], images: Sequence[Image]) -> Self:
        return cls(task=str(task), history=messages_as_data(earlier), images=[each.digest for each in images])

    @property
    def messages(self) -> list[Message]:
        return list(map(history.from_data, self.history))


class UserReply(_Part):
    """What the user answered to one request of the run. `calls` are those of a confirmation."""

    kind: Literal["confirmation", "question", "turn"]
    answer: str
    calls: list[Any] = []


class Input(_Part):
    """What a request gave its run, and how that run began."""

    sent: Asked
    context: Any = None
    session: str | None = None
    wait: dict[str, Any] | None = None  # the run that `sent` answers, unless the session held that
    began: Asked | None = None  # where it differs: with a session's turns, or from before a wait
    exchanges: list[dict[str, Any]] = []  # the requests and answers between `began` and here
    replies: list[UserReply] = []
    cut_short: tuple[str, str] | None = None  # a stop reason and its explanation, where the recording just ends

    def as_entry(self, root: str, images: Sequence[Image]) -> Entry:
        request = as_stored(as_data(self.model_dump(exclude_defaults=True)))
        return Entry(at=root, kind=INPUT, v=VERSION, request=request, images=[each.digest for each in images])


class RecordedTurn:
    """The one run in a cassette that a server recorded."""

    def __init__(self, recording: Recording, entry: Entry) -> None:
        self.recording, self.entry, self.root = recording, entry, entry.at
        try:
            self.input = Input.model_validate(entry.request)
            self.began = self.input.began or self.input.sent
            self.history = self.began.messages
            self.exchanges = list(map(history.from_data, self.input.exchanges))
            self.images = self._images_of(self.began)
            spending = recording.entries.get(entry_key(BUDGET, self.root))
            self.budget = Budget(**spending.request) if spending else None
            self.as_sent()
            self.wait_for(None)
        except (ValueError, TypeError, LookupError, AttributeError):
            raise CassetteError(f"{recording.path} is damaged: its input line cannot be read.") from None

    @classmethod
    def of(cls, recording: Recording) -> Self | None:
        entry = next((each for each in recording.entries.values() if each.kind == INPUT), None)
        return cls(recording, entry) if entry else None

    @classmethod
    def read(cls, path: Path) -> Self:
        recording = Recording(path)
        recording.load()
        if not (turn := cls.of(recording)):
            raise CassetteError(f"{path} does not hold its task. Only a cassette from zteam serve --record does.")
        return turn

    @property
    def answer(self) -> str | None:
        ending = self.recording.entries.get(entry_key(AGENT, self.root))
        match ending and ending.result:
            case {"completed": True, "text": str(text)}:
                return text
        return None

    def as_sent(self) -> TaskPackage:
        """The request's own message, history and images."""
        task = as_task(self.input.sent.task)
        task.history, task.images = (
            self.input.sent.messages,
            list(map(Image.from_url, self._images_of(self.input.sent))),
        )
        return task

    def wait_for(self, context: Any) -> Wait | None:
        """The waiting run that the request answered, as it was then."""
        return Wait.from_data(self.input.wait, context) if self.input.wait else None

    def _images_of(self, asked: Asked) -> list[str]:
        return [self.recording.entries[entry_key(IMAGE, digest)].result for digest in asked.images]


def messages_as_data(messages: Sequence[Message]) -> list[dict[str, Any]]:
    return [as_data(history.to_data(each)) for each in messages]


def calls_as_data(calls: Sequence[Call]) -> list[Any]:
    return [[each.name, as_data(each.arguments)] for each in calls]
