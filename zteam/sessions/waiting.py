"""A session's waiting run, and whether a message may answer it."""

import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from zteam.commons.errors import OthersSession
from zteam.commons.identities import digest
from zteam.commons.requests import LAPSE_SECONDS, confirms
from zteam.runtime.waits import owner_of_a_wait
from zteam.sessions import store

if TYPE_CHECKING:
    from zteam.sessions.session import Session


class Paused(NamedTuple):
    """A run's `wait`, as data, with what the turn that goes on with it must know of the turns that it has had."""

    wait: dict[str, Any]
    rows: Sequence[str]  # their keys
    told: Sequence[str]  # the lines of the ledger that those hold
    twin: Sequence[Any]
    said: str  # a digest of the message that led to the request
    is_shown: bool  # a durable run may come to a request while nobody is listening

    def is_answered_by(self, message: str, has_seen: str | None, came_early: bool) -> bool:
        """A yes, or the last message over again, counts only from a sender who can have read the request."""
        could_read = self.is_shown and not came_early if has_seen is None else has_seen == self.wait["id"]
        return could_read or not (confirms(message) or digest(message) == self.said)


def take_paused(session: "Session", member: str, context: Any, message: str) -> Paused | None:
    """Take the waiting run out of the session, so that nothing answers it twice. It is `None` if it cannot go on."""
    if not (data := store.read_wait(session.db, session.id)):
        return None
    paused = Paused(**data)
    can_go_on = paused.wait["member"] == member and time.time() - paused.wait["created"] <= LAPSE_SECONDS
    is_theirs = paused.wait["owner"] == owner_of_a_wait(context)
    if can_go_on and not is_theirs and confirms(message):
        raise OthersSession(
            f"The open request of the session {session.id!r} was made with another context. Answer it with the same "
            "one, and keep out of a context any text or number that changes from message to message."
        )
    return paused if store.drop_wait(session.db, session.id) and can_go_on and is_theirs else None


def is_open(session: "Session", wait_id: str) -> bool:
    data = store.read_wait(session.db, session.id)
    return bool(data and data["wait"]["id"] == wait_id)


def mark_shown(session: "Session", wait_id: str) -> None:
    """Note that the user is being shown the request, so that a bare yes now answers it."""
    data = store.read_wait(session.db, session.id)
    if data and data["wait"]["id"] == wait_id and not data["is_shown"]:
        store.replace_wait(session.db, session.id, data, data | {"is_shown": True})
