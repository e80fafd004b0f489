"""Finding, among what tools have returned, the one record that an id stands for."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from zteam.actions.seen import folded, holds
from zteam.commons.text import as_data

_BETWEEN_RECORDS = re.compile(r"[\n;；]|(?<=[})\]]),\s*(?=[{(\[])")
_FIRST_WORD = re.compile(r"\w+")
_LONGEST_ID = 200
_DEEPEST = 20


def record_of(name: str, value: Any, results: Sequence[Any]) -> Any:
    """The record for this value of the parameter `name`, or `None` where there is no such record, or several."""
    is_text = isinstance(value, str)
    if not ((is_text and 0 < len(value) <= _LONGEST_ID) or type(value) is int):
        return None
    only: list[Any] = []
    for result in reversed(results):
        found = list({repr(each): each for each in _records_in(_as_structure(result), name, value)}.values())
        if len(found) == 1:
            only += found
    # Numbers repeat from table to table, so all the results must agree on what one stands for.
    if not only or not (is_text or all(_is_the_same_thing(only[0], each) for each in only)):
        return None
    return only[0]


def _as_structure(result: Any) -> Any:
    if isinstance(result, str) and result.lstrip().startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return json.loads(result)
    return as_data(result)


def _records_in(data: Any, name: str, value: str | int, depth: int = 0, is_row: bool = False) -> Iterator[Any]:
    """Each innermost object, row or line that has the value and says more."""
    if isinstance(data, str):
        yield from (each.strip() for each in _BETWEEN_RECORDS.split(data) if _is_line_about(each.strip(), value))
    elif isinstance(data, dict | list) and depth < _DEEPEST:
        if _is_record_of(data, name, value, is_row):
            yield data
            return
        for key, item in data.items() if isinstance(data, dict) else enumerate(data):
            if isinstance(data, dict) and _equals(key, value):
                yield item
            elif isinstance(data, list) or not isinstance(item, str) or "\n" in item:
                yield from _records_in(item, name, value, depth + 1, isinstance(data, list))


def _is_record_of(data: dict[str, Any] | list[Any], name: str, value: str | int, is_row: bool) -> bool:
    if len(data) < 2:
        return False
    if isinstance(data, list):  # by itself, it may as well be a list of ids
        return is_row and _equals(data[0], value)
    fields = [key for key, item in data.items() if _equals(item, value)]
    if isinstance(value, str):
        return bool(fields)
    # A number is an id only as the first field, under the parameter's name or part of that.
    first = next(iter(data))
    return first in fields and not set(name.casefold().split("_")).isdisjoint(first.casefold().split("_"))


def _is_line_about(line: str, value: str | int) -> bool:
    if _equals(line, value):
        return False
    if isinstance(value, str):
        return folded(value).strip() in folded(line) and holds(folded(line), folded(value))
    return bool(
        (first := _FIRST_WORD.search(line)) and first[0] == str(value) and holds(line[: first.end() + 4], value)
    )


def _equals(item: Any, value: str | int) -> bool:
    return type(item) in (str, int) and folded(str(item)).strip() == folded(str(value)).strip()


def _is_the_same_thing(one: Any, other: Any) -> bool:
    if isinstance(one, dict) and isinstance(other, dict):
        return len(shared := one.keys() & other.keys()) > 1 and all(one[key] == other[key] for key in shared)
    return bool(one == other)
