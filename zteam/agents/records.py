"""Finding, among what tools have returned, the one record that an id stands for. In doubt, it finds none."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from zteam.actions.seen import folded, holds, leaves, text_of
from zteam.commons.text import as_data

_BETWEEN_RECORDS = re.compile(r"[\n;；]|(?<=[})\]]),\s*(?=[{(\[])")
_CODE = re.compile(
    r"(?!\d{4}-\d\d-\d\d|\d*\.\d+$)(?=\D*\d)[^\s:]+"
)  # one word with a digit, and no date, time or amount
_LONGEST_ID = 200
_DEEPEST = 20

Id = str | int


class Lookup(NamedTuple):
    arguments: dict[str, Any]
    result: Any


def record_of(name: str, value: Any, lookups: Sequence[Lookup], is_first: bool) -> Any:
    """The record for this value of the parameter `name`, or `None` where there is no such record, or several.

    Amounts are numbers too, so a number is looked for beyond a record's first field only for a tool's first parameter.
    """
    is_text = isinstance(value, str)
    if not ((is_text and 0 < len(value) <= _LONGEST_ID) or type(value) is int):
        return None
    only: list[Any] = []
    field = name if is_text or is_first else ""
    for each in (each for each in reversed(lookups) if not _echoes(each, value)):
        found = list(
            {repr(record): record for record in _records_in(_as_structure(each.result), field, value)}.values()
        )
        only += found if len(found) == 1 or not is_text else []
    if not only or is_text:
        return next(iter(only), None)
    # Numbers repeat from table to table, so all the results must agree on what one stands for.
    is_named = not isinstance(only[0], dict) or any(_is_named(only[0], key, name, value) for key in only[0])
    return only[0] if is_named and all(_is_the_same_thing(only[0], each) for each in only) else None


def _echoes(lookup: Lookup, value: Id) -> bool:
    """Whether the result quotes a model's own words about the value, which could pass for a record."""
    words = (each for each in leaves(lookup.arguments) if isinstance(each, str) and not _equals(each, value))
    return any(str(value) in each and each in text_of(lookup.result) for each in words)


def _as_structure(result: Any) -> Any:
    if isinstance(result, str) and result.lstrip().startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return json.loads(result)
    return as_data(result)


def _records_in(data: Any, name: str, value: Id, depth: int = 0, is_row: bool = False) -> Iterator[Any]:
    """Each innermost object, row or line that the value identifies."""
    if isinstance(data, str):
        yield from _lines_about(data, value)
    elif isinstance(data, dict | list) and depth < _DEEPEST:
        if _is_record_of(data, name, value, is_row):
            yield data
            return
        for key, item in data.items() if isinstance(data, dict) else enumerate(data):
            if isinstance(data, dict) and _equals(key, value):
                yield item
            elif isinstance(data, list) or not isinstance(item, str) or "\n" in item:
                yield from _records_in(item, name, value, depth + 1, isinstance(data, list))


def _is_record_of(data: dict[str, Any] | list[Any], name: str, value: Id, is_row: bool) -> bool:
    """Whether the value is its first field, or is a code under much the same name as the parameter's."""
    if len(data) < 2:
        return False
    if isinstance(data, list):  # by itself, it may as well be a list of ids
        return is_row and _equals(data[0], value)
    if _equals(next(iter(data.values())), value):
        return True
    is_code = isinstance(value, int) or bool(_CODE.fullmatch(value))
    return is_code and any(_is_named(data, key, name, value) for key in data)


def _is_named(record: dict[str, Any], key: str, name: str, value: Id) -> bool:
    return _equals(record[key], value) and not set(name.casefold().split("_")).isdisjoint(key.casefold().split("_"))


def _lines_about(text: str, value: Id) -> Iterator[str]:
    """Those that start with the value, or have it as their only code of its form. A line may list several parts."""
    own = folded(str(value)).strip()
    is_code = isinstance(value, str) and bool(_CODE.fullmatch(own))
    form = re.compile(re.sub(r"\d+", r"\\d+", re.escape(own)))

    def has_others(part: str) -> bool:
        return is_code and not own.isdigit() and len(set(form.findall(folded(part)))) > 1

    for line in (each for each in _BETWEEN_RECORDS.split(text) if own in folded(each)):
        for part in map(str.strip, re.split("[,，、]", line) if has_others(line) else [line]):
            leads = bool(re.match(rf"\W*{re.escape(own)}(?![\d.,:/-]?\d)", folded(part)))
            if (leads or is_code) and not (has_others(part) or _equals(part, value)) and holds(folded(part), own):
                yield part


def _equals(item: Any, value: Id) -> bool:
    return type(item) in (str, int) and folded(str(item)).strip() == folded(str(value)).strip()


def _is_the_same_thing(one: Any, other: Any) -> bool:
    if isinstance(one, dict) and isinstance(other, dict):
        return len(shared := one.keys() & other.keys()) > 1 and all(one[key] == other[key] for key in shared)
    return bool(one == other)
