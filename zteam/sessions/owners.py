"""Telling from a run's context whose session it is."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from enum import Enum
from typing import Any
from uuid import UUID

from zteam.commons.errors import ConfigError, OthersSession
from zteam.commons.keys import has_strangers

_DEEPEST = 3


def owner_of(user: str | None, context: Any) -> Sequence[str]:
    """Digests of who the user is: going by their id where they have one, and going by their whole context."""
    whole = user or _values(context)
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


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def _values(value: Any, depth: int = 0) -> Any:
    """The text and numbers in a context, or `None`. A list inside it, such as a basket, varies by itself."""
    if isinstance(value, str | bytes | int | float | Enum | UUID):
        return str(value)
    if depth > _DEEPEST or value is None or callable(value) or (depth and isinstance(value, list | set)):
        return None
    if isinstance(value, Mapping):
        fields = dict(value)
    else:
        names = [
            *getattr(value, "__dict__", ()),
            *getattr(value, "__slots__", ()),
            *getattr(value, "_fields", ()),
            "id",
        ]
        public = [name for name in names if name == "_id" or not name.startswith("_")]
        fields = {name: getattr(value, name, None) for name in public}
        fields |= dict(enumerate(value)) if isinstance(value, tuple | list) else {}
    found = {str(name): _values(each, depth + 1) for name, each in fields.items()}
    for name in found.keys() & {"id", "_id"}:  # of any type, such as a database's own
        found[name] = None if fields[name] is None else str(fields[name])
    return {name: each for name, each in found.items() if each is not None} or None
