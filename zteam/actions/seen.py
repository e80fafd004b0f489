"""`Seen`: a parameter whose value a model must have read, and may not make up."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from pydantic_core import core_schema

from zteam.commons.text import as_data

_marked: ContextVar[list[Any] | None] = ContextVar("zteam_seen", default=None)
_GROUPED_NUMBER = re.compile(r"(?<![\w.])\d{1,3}(?:,\d{3})+(?:\.\d+)?(?!\d)", re.ASCII)
_NUMBER = re.compile(r"(?<!\d)(?<![\d\s]\.)\d{1,300}(?:\.\d+)?(?!\d)", re.ASCII)


class Seen:
    """In `Annotated[str, Seen]`, at any depth: the value must occur in the task, the history or a result."""

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> core_schema.CoreSchema:
        return core_schema.no_info_wrap_validator_function(_mark, handler(source))


def _mark(value: Any, validate: Any) -> Any:
    valid = validate(value)
    if (marked := _marked.get()) is not None:
        marked.append(value)
    return valid


@contextmanager
def marked_values() -> Iterator[list[Any]]:
    """Gathers what validation in the block finds under a `Seen`, as the model wrote it."""
    marked: list[Any] = []
    token = _marked.set(marked)
    try:
        yield marked
    finally:
        _marked.reset(token)


def unseen(values: Any, sources: Iterable[Any]) -> list[Any]:
    """Those of the values that no source holds whole, in any letter case or width."""
    text = folded("".join(f"\n{each}" for each in leaves(as_data(list(sources)), with_keys=True)))
    return [each for each in leaves(as_data(values)) if not _occurs(each, text)]


def folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _occurs(value: str | float, text: str) -> bool:
    if not isinstance(value, str):
        written = [*_NUMBER.findall(text), *(each.replace(",", "") for each in _GROUPED_NUMBER.findall(text))]
        return abs(value) in {int(each) if each.isdigit() else float(each) for each in written}
    value = folded(value).strip()
    # Only ASCII makes a value part of a longer word, because Chinese puts no spaces around one.
    is_open = [each.isascii() and (each.isalnum() or len(value) == 1) for each in (value[:1], value[-1:])]
    before, after = r"(?<![a-z0-9_])(?<![a-z]\.)" * is_open[0], "(?![a-z0-9_])" * is_open[1]
    return bool(value and re.search(before + re.escape(value) + after, text))


def leaves(data: Any, with_keys: bool = False) -> Iterator[Any]:
    if isinstance(data, dict):
        data = [*data, *data.values()] if with_keys else list(data.values())
    if isinstance(data, list):
        for item in data:
            yield from leaves(item, with_keys)
    elif data is not None and not isinstance(data, bool):
        yield data
