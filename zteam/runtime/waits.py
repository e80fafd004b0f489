"""A run that waits for its user's next message: its logbook so far, and one open request."""

import logging
import time
import uuid
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from typing import Any, Self

from zteam.commons import history
from zteam.commons.context import plain_values
from zteam.commons.earlier_images import carrying
from zteam.commons.errors import ConfigError
from zteam.commons.identities import digest, identifying_values
from zteam.commons.images import MAX_IMAGES, Image
from zteam.commons.keys import has_strangers
from zteam.commons.replay_keys import PromptText
from zteam.commons.requests import LAPSE_SECONDS, WAITING, Request, confirms
from zteam.commons.results import TASK_SOURCE, Budget, Message, Result
from zteam.commons.tasks import KeepsTurns, RunInput, TaskPackage, add_input, afresh, as_task, input_of
from zteam.runtime.ledger import changes_in
from zteam.runtime.logbook import Logbook, SoFar
from zteam.runtime.notices import StopNotice
from zteam.runtime.scope import Scope
from zteam.runtime.signals import Waiting

HOW_TO_GO_ON = (
    "Show result.request.text to the user, and pass their reply to run(reply, history=result), or to the same session."
)
HOW_TO_RUN_UNATTENDED = "To let changes run unattended, pass confirm=False, or --yes on the command line."
_POLL_SECONDS = 0.05

Work = Callable[[TaskPackage], Any]


@dataclass
class Wait:
    """All that a run needs to go on from its request."""

    signal: Waiting
    so_far: SoFar
    member: str
    task: TaskPackage  # as the run began with it
    exchanges: list[Message]  # the run's earlier requests, and their answers
    budget: Budget
    owner: str
    id: str = field(default_factory=lambda: uuid.uuid4().hex[:12])
    created: float = field(default_factory=lambda: time.time())

    def to_data(self) -> dict[str, Any]:
        task, signal = self.task, self.signal
        return {name: getattr(self, name) for name in ("id", "created", "member", "owner")} | {
            "signal": [signal.request.to_data(), signal.at, signal.terms],
            "so_far": self.so_far.to_data(),
            "task": [task.instruction, list(map(history.to_data, task.history)), [each.url for each in task.images]],
            "exchanges": list(map(history.to_data, self.exchanges)),
            "budget": asdict(self.budget),
        }

    @classmethod
    def from_data(cls, data: dict[str, Any], context: Any) -> Self:
        (request, *place), (instruction, earlier, images) = data["signal"], data["task"]
        task = as_task(instruction)
        task.history, task.images = list(map(history.from_data, earlier)), list(map(Image.from_url, images))
        run = (
            Waiting(Request.from_data(request), *place),
            SoFar.from_data(data["so_far"], context),
            data["member"],
            task,
        )
        exchanges = list(map(history.from_data, data["exchanges"]))
        return cls(*run, exchanges, Budget(**data["budget"]), data["owner"], data["id"], data["created"])

    @property
    def has_lapsed(self) -> bool:
        return time.time() - self.created > LAPSE_SECONDS

    def is_for(self, context: Any) -> bool:
        return self.owner == owner_of_a_wait(context)

    def takes(self, message: str) -> bool:
        """Whether the message may answer it. A second answer must be the same, and then only replays the first."""
        if self.so_far.undos:  # the run must not go on as if its changes stood
            return False
        if not (kept := self.so_far.effects.get(self.signal.at)):
            return not self.has_lapsed
        is_confirmation = self.signal.request.kind == "confirmation"
        return bool(kept.result == message.strip() or (is_confirmation and confirms(kept.result) and confirms(message)))


class RequestText(PromptText):
    """The text of an open request, which carries the way to go on into the next turn's history."""

    id = ""
    wait: Wait | None = None  # unless one of these has it:
    session: KeepsTurns | None = None
    stored: Callable[[Any, TaskPackage], Result] | None = None  # gives a durable run its answer, and goes on with it

    def __new__(cls, text: str, **whereabouts: Any) -> Self:
        made = super().__new__(cls, text, str(text))
        vars(made).update(whereabouts)
        return made


class WaitNotice(StopNotice):
    request: Request
    shown: RequestText


def open_request(messages: Sequence[Message]) -> RequestText | None:
    """The request that these messages end with, if any."""
    return messages[-1].content if messages and isinstance(messages[-1].content, RequestText) else None


def answer_in_its_session(task: TaskPackage) -> None:
    """If the task's history ends with a session's request, leave it to that session, which has those turns too."""
    if (shown := open_request(task.history)) and shown.session:
        task.history = [each for each in task.history if each.source == history.SYSTEM_SOURCE]
        add_input(task, session=input_of(task).session or shown.session, has_seen=shown.id)


def help_for(request: Request) -> str:
    return f"{HOW_TO_GO_ON} {HOW_TO_RUN_UNATTENDED}" if request.kind == "confirmation" else HOW_TO_GO_ON


def next_turn(scope: Scope, task: TaskPackage, work: Work) -> Any:
    """Do the task or, if its history ends with an open request, take it as the answer and go on with that run."""
    shown = open_request(task.history)
    if not (shown and (wait := shown.wait) and wait.member == scope.name):
        return until_it_waits(scope, task, work)
    check_owner(wait, scope.context)
    while not wait.so_far.lock.acquire(timeout=_POLL_SECONDS):  # a double click
        scope.run.check()
    try:
        if wait.takes(task.instruction) and not wait.so_far.moved_to:
            return until_it_waits(scope, task, work, wait, task.instruction)
    finally:
        wait.so_far.lock.release()
    task.history = history.with_changes(task.history, scope.name, wait.so_far.changes)
    return until_it_waits(scope, task, work)


def check_owner(wait: Wait, context: Any) -> None:
    if not wait.is_for(context):
        raise ConfigError("This history ends with a request to another user. Pass the context that its run had.")


def until_it_waits(
    scope: Scope, task: TaskPackage, work: Work, wait: Wait | None = None, answer: str | None = None
) -> Any:
    """What `work` returns, or a `WaitNotice`. With a `wait`, that run goes on, or asks again if there is no answer."""
    began, own, exchanges = wait.task if wait else afresh(task, RunInput()), task, list[Message]()
    if wait:
        began = afresh(began, RunInput())
        began.images = [*began.images, *task.images][-MAX_IMAGES:]  # an answer may be a photo
        own = scope.task = afresh(began, input_of(task))
        exchanges = list(wait.exchanges)
        if answer is not None and wait.signal.request.kind != "turn":  # a Human's words are among the messages
            exchanges += [history.request_message(wait.signal.request.text), Message(TASK_SOURCE, answer)]
        scope.opening = [*began.history, Message(TASK_SOURCE, carrying(began.instruction, began.images)), *exchanges]
        if scope.budget == Budget() != wait.budget:
            scope.limit(wait.budget)
    logbook = Logbook(scope, wait.so_far, wait.signal, answer and answer.strip()) if wait else Logbook(scope, SoFar())
    scope.logbook = logbook
    try:
        returned = work(own)
        logbook.go_on_unwinding(scope)
    except (Waiting, BaseExceptionGroup) as error:
        if not logbook.raised:
            raise
        raised = error if isinstance(error, Waiting) else logbook.raised[0]
        signal = Waiting(raised.request, raised.at, raised.terms)  # without the traceback, which holds the whole run
        now = Wait(signal, logbook.so_far, scope.name, began, exchanges, scope.budget, owner_of_a_wait(scope.context))
        is_the_same = wait and (wait.signal.at, wait.signal.request) == (signal.at, signal.request)
        return _notice_of(replace(now, id=wait.id, created=wait.created) if wait and is_the_same else now, scope)
    except Exception as error:
        logbook.forget(error)
        raise
    finally:
        logbook.is_open = logbook.is_catching_up = False
        logbook.so_far.changes = changes_in(scope) if wait or logbook.raised else ()
        task.completion, task.answer = own.completion, own.answer
    return returned


def _notice_of(wait: Wait, scope: Scope) -> WaitNotice:
    request = wait.signal.request
    text = f"{scope.name} is waiting for the user's answer. {help_for(request)}\n{request.text}"
    notice = WaitNotice(scope.name, WAITING, "", text=text)
    notice.request, notice.shown = request, RequestText(request.text, id=wait.id, wait=wait)
    if request.kind == "confirmation" and scope.confirm is True and not has_strangers.get():
        _say_once_why_it_waits()
    return notice


@cache
def _say_once_why_it_waits() -> None:
    logging.getLogger("zteam.waits").warning(
        f"zteam: a change waits for the user's yes. {HOW_TO_GO_ON} {HOW_TO_RUN_UNATTENDED}"
    )


def owner_of_a_wait(context: Any) -> str:
    """A digest of the whole context, since tools get all of it. Beside an id, connections and the like may differ."""
    values = identifying_values(context)
    if isinstance(values, dict) and "id" in values:
        values = [values["id"], plain_values(context)]
    if values is None and context is not None:  # only the object itself says who it is, or over HTTP the wait's id
        values = [type(context).__name__, 0 if has_strangers.get() else id(context)]
    return digest(values)
