"""Telling one user's context from another's."""

import hashlib
import json
from collections.abc import Mapping
from enum import Enum
from typing import Any
from uuid import UUID

_DEEPEST = 3


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def identifying_values(value: Any, depth: int = 0) -> Any:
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
    found = {str(name): identifying_values(each, depth + 1) for name, each in fields.items()}
    for name in found.keys() & {"id", "_id"}:  # of any type, such as a database's own
        found[name] = None if fields[name] is None else str(fields[name])
    return {name: each for name, each in found.items() if each is not None} or None
