"""Telling from a run's context whose session it is."""

from collections.abc import Sequence
from typing import Any

from zteam.commons.errors import ConfigError, OthersSession
from zteam.commons.identities import digest, identifying_values
from zteam.commons.keys import has_strangers


def owner_of(user: str | None, context: Any) -> Sequence[str]:
    """Digests of who the user is: going by their id where they have one, and going by their whole context."""
    whole = user or identifying_values(context)
    if whole is None and context is not None and has_strangers.get():
        raise ConfigError(
            "This context holds no text or number that says whose session it is. Pass Session(id, user=...)."
        )
    who = whole.get("id", whole) if isinstance(whole, dict) else whole
    return () if whole is None else (digest(who), digest(whole))


def check_owner(id: str, owner: Sequence[str], asker: Sequence[str], is_named: bool) -> None:
    strictly = has_strangers.get() and not is_named  # a server's context is all about who asks
    if owner[strictly] != (asker or ("", ""))[strictly]:
        raise OthersSession(
            f"The session {id!r} belongs to a user with another context. If that is the same user, name them in each "
            "turn, with Session(id, user=...)."
        )
