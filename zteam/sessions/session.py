"""`Session`: each run reads the turns so far, and adds its own."""

import json
from collections import defaultdict, deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from zteam.actions.inner import INNER_ACT_KEY, INNER_NAMES, ThinkAct
from zteam.commons import history
from zteam.commons.databases import Where, locate
from zteam.commons.errors import ConfigError, DurableError
from zteam.commons.events import ActionTaken, AgentFinished, Event, Observed
from zteam.commons.history import IMAGE_NOTE, PastCall, Worked
from zteam.commons.keys import remember_environment_keys, scrub, scrubbed_json
from zteam.commons.results import TASK_SOURCE, Message
from zteam.commons.tasks import TaskPackage
from zteam.commons.text import as_data, clip, has_failed
from zteam.runtime.awaiting import settled
from zteam.runtime.effects import SESSION, effect
from zteam.runtime.idempotency import idempotency_key
from zteam.runtime.members import Member, message_of
from zteam.runtime.scope import this_scope
from zteam.runtime.signals import Displaced, Parked
from zteam.sessions import store

DEFAULT_FILE = ".zteam/sessions.sqlite"
MOST_TURNS_READ = 200
_LONGEST_ID = 200
_UNFINISHED = {
    "waiting": "This was passed to a person for approval, and awaits their answer. It need not be asked for again.",
    "error": "This broke off before there was an answer, but after a change had been made.",
}
_LONGEST_RESULT = 30_000


class Session:
    """One conversation, in an SQLite file or at a postgresql:// URL. The default is ZTEAM_DB, or a local file."""

    def __init__(self, id: str, db: Where = None) -> None:
        if not (isinstance(id, str) and 0 < len(id) <= _LONGEST_ID and id.isprintable()):
            raise ConfigError(f"A session's id is one line of text, of at most {_LONGEST_ID} characters.")
        self.id = id
        self._db = locate(db, DEFAULT_FILE)

    def __repr__(self) -> str:
        return f"Session({self.id!r})"

    @classmethod
    def all(cls, db: Where = None) -> list["Session"]:
        """Those that have a turn, the most recently used last."""
        where = locate(db, DEFAULT_FILE)
        return [cls(id, where) for id in store.list_sessions(where)]

    def messages(self) -> list[Message]:
        """Each turn's task and answer."""
        return self._read(partial(store.read_turns, self._db, self.id))

    def delete(self) -> bool:
        """Whether it had any turn."""
        return store.delete_session(self._db, self.id)

    def _take_turn(self, member: Member, task: TaskPackage) -> Any:
        scope, calls, key = this_scope(), _Calls(), idempotency_key()
        is_live = bool(scope.interceptor and scope.interceptor.salt)  # a durable run is, even as it resumes

        def latest() -> list[str]:
            nonlocal is_live
            is_live = True
            return store.read_turns(self._db, self.id, MOST_TURNS_READ)

        def add(answer: Message) -> None:
            said = [calls.added_to(each) for each in scope.messages if each.completed and scope.speaks_through_members]
            if not (said and said[-1].content == answer.content):
                said.append(calls.added_to(answer, scope.address))
            asked = Message(TASK_SOURCE, task.instruction + f"\n{IMAGE_NOTE}" * len(task.images))
            remember_environment_keys()
            text = scrubbed_json(list(map(history.to_data, [asked, *said])))
            store.add_turn(self._db, self.id, key, text.encode(errors="backslashreplace").decode())

        task.history = [*task.history, *self._read(latest)]
        scope.run.listeners = (*scope.run.listeners, calls)
        try:
            returned = settled(member(task))
        except BaseException as error:  # the next turn must not make a change again for not knowing of it
            reason = "waiting" if isinstance(error, Parked) else "error"
            if is_live and (scope.changes or reason == "waiting") and not isinstance(error, Displaced):
                with suppress(DurableError):
                    add(Message(member.name, _UNFINISHED[reason], False, reason))
            raise
        finally:
            scope.run.listeners = tuple(each for each in scope.run.listeners if each is not calls)
        answer = message_of(returned, task, scope)
        scope.budget_holders = ()  # an answer that was in time is kept
        end = partial(add, answer) if answer.completed or scope.changes else partial(store.drop_turn, self._db, key)
        effect(SESSION, {"id": scrub(self.id)}, end, name="end")
        return returned

    def _read(self, rows: Callable[[], list[str]]) -> list[Message]:
        turns = effect(SESSION, {"id": scrub(self.id)}, lambda: list(map(json.loads, rows())), name="read")
        return [history.from_data(each) for turn in turns for each in turn]


class _Calls:
    """Gathers each agent's calls that worked. A model would copy the others."""

    def __init__(self) -> None:
        self._running: dict[str, deque[ActionTaken]] = defaultdict(deque)
        self._made: dict[str, list[PastCall]] = defaultdict(list)
        self._thoughts: dict[str, str] = {}
        self._addresses: dict[int, str] = {}  # by the id of an agent's message

    def __call__(self, event: Event) -> None:
        if isinstance(event, AgentFinished):
            self._addresses[id(event.message)] = event.address
        elif isinstance(event, ActionTaken):
            self._running[event.address].append(event)
        elif isinstance(event, Observed) and self._running[event.address]:
            act, thought = self._running[event.address].popleft(), self._thoughts.pop(event.address, "")
            if act.name == ThinkAct.action_name:
                self._thoughts[event.address] = str(act.params.get(INNER_ACT_KEY, ""))
            elif act.name not in INNER_NAMES and not has_failed(event.observation):
                result = clip(scrub(event.observation), _LONGEST_RESULT)
                self._made[event.address].append(PastCall(act.name, as_data(act.params), result, thought))

    def added_to(self, message: Message, address: str = "") -> Message:
        calls = self._made[address or self._addresses.get(id(message), "")]
        return Worked(message.source, message.content, message.completed, message.stop_reason, calls=calls)
