"""Watching a served run for what its effects do not show: its input, and what its user said."""

from collections.abc import Iterator, Sequence
from typing import Any

from zteam.agents import Human
from zteam.commons.events import AgentFinished, AgentStarted, Event
from zteam.commons.history import request_message
from zteam.commons.images import Image
from zteam.commons.results import Message
from zteam.commons.tasks import TaskPackage, input_of
from zteam.commons.text import as_data
from zteam.recording.format import IMAGE, Entry
from zteam.recording.turns import Asked, Input, UserReply, calls_as_data, messages_as_data
from zteam.runtime.people import Heard
from zteam.runtime.scope import Scope, this_scope
from zteam.runtime.waits import open_request


class Witness:
    """A listener, which writes the run's `input` line. It follows the first agent that starts."""

    def __init__(self) -> None:
        self.root: Scope | None = None
        self._history: Sequence[Message] = ()
        self._turns: list[UserReply] = []
        self._start: Input | None = None

    def __call__(self, event: Event) -> None:
        if isinstance(event, AgentStarted) and (not self.root or event.address == self.root.address):
            self.root, self._turns = this_scope(), []  # a stored run may start again
        elif isinstance(event, AgentFinished) and isinstance(this_scope().member, Human):
            self._turns.append(UserReply(kind="turn", answer=event.message.content * event.message.completed))
        if self.root and self.root.task:  # a session's turns are there only while the run lasts
            self._history = self.root.task.history

    def expect(self, task: TaskPackage, context: Any) -> None:
        """Say what the request gave. `context` is the data to keep of its context."""
        self._task, self._text, self._context = task, task.instruction, context

    def note_the_start(self) -> None:
        """Copy the task, and any wait that it answers, before the run adds to either."""
        if self._start:
            return
        task, session = self._task, input_of(self._task).session
        earlier, shown, wait = task.history, open_request(task.history), None
        if shown:
            earlier = [*earlier[:-1], request_message(str(shown))]
            wait = shown.wait.to_data() if shown.wait and shown.wait.takes(self._text) else None
        sent = Asked.of(self._text, earlier, task.images)
        session_id = session.id if session else None
        self._start = Input(sent=sent, context=self._context, session=session_id, wait=as_data(wait))

    def entries(self, cut_short: tuple[str, str] | None) -> Iterator[Entry]:
        """The run's images, and then its input."""
        root, start = self.root, self._start
        assert root and root.task and start
        began = Asked.of(root.task.instruction if root.opening else self._text, self._history, root.task.images)
        found = {
            "began": None if began == start.sent else began,
            "exchanges": messages_as_data((root.opening or [])[len(self._history) + 1 :]),
            "replies": [*map(_as_a_reply, root.heard), *self._turns],
            "cut_short": cut_short,
        }
        images: list[Image] = list(dict.fromkeys([*self._task.images, *root.task.images]))
        yield from (Entry(at=each.digest, kind=IMAGE, result=each.url) for each in images)
        yield start.model_copy(update=found).as_entry(root.address, images)


def _as_a_reply(heard: Heard) -> UserReply:
    if heard.calls:
        return UserReply(kind="confirmation", answer=heard.answer, calls=calls_as_data(heard.calls))
    return UserReply(kind="question", answer=heard.answer)
