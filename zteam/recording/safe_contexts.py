"""Writing a run's context down: its plain data, without its secrets and connections."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import fields, is_dataclass
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from types import MappingProxyType, SimpleNamespace
from typing import Any
from uuid import UUID

from pydantic import BaseModel, SecretStr

from zteam.commons.keys import without_secrets
from zteam.commons.text import as_data

HIDDEN = "[hidden key]"
LEFT_OUT = "[left out]"

_SECRET_NAME = re.compile(
    r"(token|secret|password|passwd|passphrase|credential|authorization|cookie)s?(_(value|hash|header))?$"
    r"|(^|_)(auth|bearer|jwt|pin|pwd|otp|dsn)$"
    r"|(^|api_?|(secret|access|private|signing|session|auth|encryption)_?)keys?$"
)
_SHORTEST_SECRET = 8  # hiding a shorter one wherever it appears would mangle ordinary text
_DEEPEST = 20
_MOST_ITEMS = 10_000  # more is a shared table, and says nothing of one user


class SafeContext:
    """A context as JSON `data`, and the `secrets` that were taken out of it or are `known` from elsewhere."""

    def __init__(self, context: Any, known: Iterable[str] = ()) -> None:
        self._found = set(known)
        data = self._plain(context, is_secret=False, above=())
        self.secrets = sorted((each for each in self._found if len(each) >= _SHORTEST_SECRET), key=len, reverse=True)
        self.data = self.hide(data)

    def hide(self, data: Any) -> Any:
        """Any JSON data without these secrets, which a tool may have quoted."""
        if not self.secrets:
            return data
        if isinstance(data, dict):
            return {name: self.hide(each) for name, each in data.items()}
        if isinstance(data, list | tuple):
            return (tuple if isinstance(data, tuple) else list)(map(self.hide, data))
        for secret in self.secrets if isinstance(data, str) else ():
            data = data.replace(secret, HIDDEN)
        return data

    def _plain(self, value: Any, is_secret: bool, above: tuple[int, ...]) -> Any:
        if value is None or isinstance(value, bool):
            return value
        if isinstance(value, SecretStr):
            value, is_secret = value.get_secret_value(), True
        if isinstance(value, Enum):
            value = value.value
        if isinstance(value, str | int | float | Decimal | UUID | date | time | timedelta | PurePath):
            return self._scalar(value, is_secret)
        if id(value) in above or len(above) >= _DEEPEST:
            return LEFT_OUT
        inside = (*above, id(value))
        if (named := _fields_of(value, is_outermost=not above)) is not None:
            if len(named) > _MOST_ITEMS:
                return LEFT_OUT
            return {
                name: self._plain(each, is_secret or is_marked or _is_secret(name, each), inside)
                for name, each, is_marked in named
            }
        if isinstance(value, list | tuple | set | frozenset) and len(value) <= _MOST_ITEMS:
            items = [self._plain(each, is_secret, inside) for each in list(value)]
            return sorted(items, key=str) if isinstance(value, set | frozenset) else items
        return LEFT_OUT

    def _scalar(self, value: Any, is_secret: bool) -> Any:
        if not is_secret:
            return without_secrets(str(value)) if isinstance(value, str) else as_data(value)
        if not isinstance(value, str):
            return LEFT_OUT
        self._found.update(secrets_in(value))
        return value and HIDDEN


def names_a_secret(name: str) -> bool:
    """Whether a field or header has a name such as `access_token`, `apiKey` or `X-Api-Key`."""
    return bool(_SECRET_NAME.search(re.sub(r"(?<=[a-z])(?=[A-Z])|-", "_", name).lower()))


def secrets_in(credential: str) -> list[str]:
    """The credential, also without a scheme such as `Bearer`."""
    return [credential, credential.rpartition(" ")[2]]


def texts_in(data: Any) -> Iterator[str]:
    """Every string among the values of JSON data."""
    if isinstance(data, str):
        yield data
    for each in data.values() if isinstance(data, dict) else data if isinstance(data, list) else ():
        yield from texts_in(each)


def _is_secret(name: str, value: Any) -> bool:
    is_a_count = isinstance(value, int) and name.lower().endswith("tokens")
    return names_a_secret(name) and not is_a_count


def _fields_of(value: Any, is_outermost: bool) -> list[tuple[str, Any, bool]] | None:
    """Each field's name and value, and whether its class marks it as not for showing. `None` if it is no record."""
    if isinstance(value, dict | MappingProxyType):
        return [(str(as_data(name)), each, False) for name, each in list(value.items())]
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return [(name, each, False) for name, each in zip(value._fields, value, strict=True)]
    if isinstance(value, BaseModel):
        marked = {name for name, each in type(value).model_fields.items() if each.exclude or not each.repr}
        return [(name, each, name in marked) for name, each in value]
    if is_dataclass(value) and not isinstance(value, type):
        return [
            (each.name, getattr(value, each.name, None), not each.repr or _is_private(each.name))
            for each in fields(value)
        ]
    # Further in, an object of any other class is taken for a connection.
    if (is_outermost or isinstance(value, SimpleNamespace)) and hasattr(value, "__dict__"):
        return [(name, each, _is_private(name)) for name, each in list(vars(value).items())]
    return None


def _is_private(name: str) -> bool:
    return name.startswith("_") and name != "_id"
