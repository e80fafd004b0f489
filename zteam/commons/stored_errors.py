"""An exception as data, and one that reads the same again."""

import builtins
from collections.abc import Sequence
from typing import Any

from zteam.commons import errors
from zteam.commons.keys import innermost, remember_environment_keys, without_secrets


def error_as_data(error: Exception) -> tuple[tuple[str, str, str], int | None]:
    """Its type, its message and the nearest type that a replay can raise; and the HTTP status of an `LLMError`."""
    remember_environment_keys()
    error = innermost(error)
    base = next(each for each in type(error).__mro__ if each.__module__ in ("builtins", errors.__name__))
    status = error.status if isinstance(error, errors.LLMError) else None
    return (type(error).__name__, without_secrets(str(error)), base.__name__), status


def error_from_data(described: Sequence[Any], status: int | None) -> Exception:
    error = _stand_in(*map(str, described))
    if isinstance(error, errors.LLMError):
        error.status = status
    return error


def _stand_in(name: str, message: str, base_name: str) -> Exception:
    """An exception that reads the same. A cassette is data, so it never chooses what to import."""
    known = getattr(errors, base_name, None) or getattr(builtins, base_name, None)
    base = known if isinstance(known, type) and issubclass(known, Exception) else Exception
    if issubclass(base, errors.ZteamError) and name == base_name:
        return base(message)
    members = {"__init__": Exception.__init__, "__str__": lambda _: message}
    stand_in: type[Exception] = type(name.replace("\0", ""), (Exception if base is ExceptionGroup else base,), members)
    return stand_in(message)
