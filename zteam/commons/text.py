"""Turning values into text for a model, and into plain data for a cassette."""

import json
from typing import Any, Self

from pydantic_core import to_jsonable_python


class HasBasis:
    """In zteam's own words, and remembers the user's data that it was made from.

    Cassettes compare that basis and not the words, so a release can improve them without making cassettes stale.
    The basis may be a function, to spare the work when nothing is recording.
    """

    basis: Any


class Worded(str, HasBasis):
    failed = False  # as an observation: the call raised, or was not run
    refused = False  # and no other way of making it would do

    def __new__(cls, text: str, basis: Any = None, failed: bool = False, refused: bool = False) -> Self:
        worded = super().__new__(cls, text)
        worded.basis, worded.failed, worded.refused = basis, failed, refused
        return worded

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (str(self),)  # copies and pickles are plain text


class Typed(str):
    """An answer as JSON, which carries its validated object up through any teams that pass it on."""

    output: Any
    kind: str  # the name of its type
    written: Any  # what was validated. Validating the answer itself would apply each validator twice


def has_failed(observation: Any) -> bool:
    return isinstance(observation, Worded) and observation.failed


def is_empty_list(observation: Any) -> bool:
    return type(observation) is list and not observation


def basis_of(value: Any) -> Any:
    """The value as plain data, with zteam's wording taken out."""
    if isinstance(value, HasBasis):
        return basis_of(value.basis() if callable(value.basis) else value.basis)
    if isinstance(value, dict):
        return {str(key): basis_of(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [basis_of(item) for item in value]
    return as_data(value)


def as_data(value: Any) -> Any:
    """The value as JSON data. Whatever JSON cannot hold becomes its `str`."""
    if value is None or isinstance(value, str | int | float):
        return value
    try:
        return to_jsonable_python(value, fallback=str)
    except ValueError:  # it holds itself, or half a surrogate pair, as the name of a file may
        try:
            return json.loads(json.dumps(value, default=str))
        except (ValueError, TypeError, RecursionError):
            return str(value)


def as_text(value: Any) -> str:
    data = as_data(value)
    return data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)


def clip(text: str, limit: int) -> str:
    """Keep the start and the end of a long text, and say how much is missing."""
    if len(text) <= limit:
        return text
    head, tail = limit - limit // 4, limit // 4
    return f"{text[:head]}\n[... {len(text) - limit:,} characters clipped ...]\n{text[len(text) - tail :]}"


def estimate_tokens(text: str) -> int:
    """Errs on the high side: three bytes a token, which is one token for a Chinese character."""
    return (len(text) if text.isascii() else len(text.encode(errors="replace"))) // 3 + 4


def clip_to_tokens(text: str, tokens: int) -> str:
    estimate = estimate_tokens(text)
    return text if estimate <= tokens else clip(text, len(text) * tokens // estimate)
