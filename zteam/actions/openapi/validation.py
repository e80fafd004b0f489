"""Validating a value against its rule, in bounded time."""

from collections.abc import Iterator
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import regex
from jsonschema import Draft202012Validator, FormatChecker, ValidationError, validators
from jsonschema.exceptions import best_match
from referencing import Registry

from zteam.commons.text import as_text

MAX_REFERENCES = 20_000  # followed for one value. Options within options double the work at each level
_PATTERN_SECONDS = 0.5
_LONGEST_VALUE, _LONGEST_REASON = 80, 400
_FORMATS = FormatChecker(["date", "uuid"])


class _TooMuchWork(Exception):
    pass


@dataclass
class _Progress:
    followed: int = 0
    open: set[tuple[str, int]] = field(default_factory=set)


_progress: ContextVar[_Progress] = ContextVar("zteam_validation")


def _follow(validator: Any, reference: str, value: Any, rule: Any) -> list[ValidationError]:
    progress, step = _progress.get(), (reference, id(value))
    progress.followed += 1
    if progress.followed > MAX_REFERENCES:
        raise _TooMuchWork
    if step in progress.open:  # a subtype whose base lists it as an option
        return []
    progress.open.add(step)
    errors = list(Draft202012Validator.VALIDATORS["$ref"](validator, reference, value, rule))
    progress.open.remove(step)
    return errors


def _match(validator: Any, pattern: str, value: Any, rule: Any) -> Iterator[ValidationError]:
    with suppress(regex.error):  # a pattern in another dialect is left to the service
        if isinstance(value, str) and not regex.search(pattern, value, timeout=_PATTERN_SECONDS):
            yield ValidationError(f"it must match {pattern}")


_Validator = validators.extend(Draft202012Validator, {"$ref": _follow, "pattern": _match})  # type: ignore[no-untyped-call]


def fault_in(value: Any, rule: dict[str, Any]) -> tuple[list[str], str] | None:
    """The path to what is wrong in the value, and words on it that follow its name. `None` if nothing is."""
    token = _progress.set(_Progress())
    try:
        error = best_match(_Validator(rule, format_checker=_FORMATS, registry=Registry()).iter_errors(value))
    except (_TooMuchWork, TimeoutError, RecursionError):
        return [], "would take too long to validate"
    finally:
        _progress.reset(token)
    if error is None:
        return None
    reason = error.message.replace(repr(error.instance), "it", 1)
    words = f"cannot be {_cut(as_text(error.instance), _LONGEST_VALUE)}: {_cut(reason, _LONGEST_REASON)}"
    return list(map(str, error.absolute_path)), words


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}…"
