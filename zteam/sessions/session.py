"""`Session`: a conversation in a database."""

import uuid
from typing import Any

from zteam.commons import history
from zteam.commons.databases import Where, locate
from zteam.commons.errors import ConfigError
from zteam.commons.keys import scrub
from zteam.commons.results import Message
from zteam.commons.tasks import TaskPackage
from zteam.runtime.effects import SESSION, effect
from zteam.runtime.members import Member
from zteam.sessions import store
from zteam.sessions.turns import TurnTaker
from zteam.sessions.waiting import is_open

DEFAULT_FILE = ".zteam/sessions.sqlite"
_LONGEST_ID = 200


class Session:
    """Keeps a conversation in a database, so that any process can continue it. Pass it to `run` as `session=`.

    A session belongs to the first user who has a turn in it. zteam knows that user by the run's context.

    Args:
        id: The conversation's name: one line of at most 200 characters.
        db: The path of an SQLite file, or a `postgresql://` URL. The default is the variable `ZTEAM_DB`, or else
            `.zteam/sessions.sqlite`. PostgreSQL needs the `durable` extra.
        user: Names the owner in place of the context. Use it if one user's context varies, or if a group shares
            the conversation.
    """

    def __init__(self, id: str, db: Where = None, *, user: str | None = None) -> None:
        if not (isinstance(id, str) and 0 < len(id) <= _LONGEST_ID and id.isprintable()):
            raise ConfigError(f"A session's id is one line of text, of at most {_LONGEST_ID} characters.")
        if not (user is None or (isinstance(user, str) and user)):
            raise ConfigError(f"A session's user is text that names them, such as their id, not {user!r}.")
        self.id, self.user = id, user
        self.db = locate(db, DEFAULT_FILE)

    def __repr__(self) -> str:
        return f"Session({self.id!r})"

    @classmethod
    def all(cls, db: Where = None) -> list["Session"]:
        """Return the sessions that have a turn, with the most recently used one last.

        Args:
            db: The database to read, as for `Session`.
        """
        where = locate(db, DEFAULT_FILE)
        return [cls(id, where) for id in store.list_sessions(where)]

    def messages(self) -> list[Message]:
        """Return the conversation: each turn's task, and then its answer or its request to the user."""

        def read() -> list[Any]:
            rows = store.read_turns(self.db, self.id).values()
            return [store.messages_of(each) for each in rows if not each.is_running]

        turns = effect(SESSION, {"id": scrub(self.id)}, read, name="read")
        return [history.from_data(each) for turn in turns for each in turn]

    def delete(self) -> bool:
        """Delete the conversation, and return whether it had any turn."""
        return store.delete_session(self.db, self.id)

    def add_note(self, note: Message) -> None:
        """Tell later turns of something that happened between turns, such as an undo.

        Args:
            note: The message that later turns read.
        """
        row = store.Row(messages=[history.to_data(note)])
        effect(
            SESSION,
            {"id": scrub(self.id)},
            lambda: store.add_turn(self.db, self.id, uuid.uuid4().hex, row),
            name="note",
        )

    def withdraw(self, wait_id: str) -> bool:
        """Close a request to the user, and return whether it was still open. An undo calls this.

        Args:
            wait_id: The id of the waiting run that made the request.
        """

        def close() -> bool:
            return is_open(self, wait_id) and store.drop_wait(self.db, self.id)

        return effect(SESSION, {"id": scrub(self.id)}, close, name="withdraw")

    def take_turn(self, member: Member, task: TaskPackage) -> Any:
        """Do a task as the next turn. You need not call this: pass `session=` to `run`, which does.

        Args:
            member: The agent or team that does the task.
            task: The task of this turn.
        """
        return TurnTaker(self, member, task).take()
