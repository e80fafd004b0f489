"""Storing a request as its growth over the one before, so that a cassette grows linearly with its run."""

from typing import Any


def shrink(current: dict[str, Any], previous: dict[str, Any]) -> dict[str, Any]:
    """The fields that changed: `{"keep": n, "add": rest}` where a prefix is shared, else `{"add": value}`."""
    changes: dict[str, Any] = {}
    for name, value in current.items():
        if value != previous[name]:
            keep = shared_prefix(value, previous[name])
            changes[name] = {"keep": keep, "add": value[keep:]} if keep else {"add": value}
    return changes


def grow(changes: dict[str, Any], previous: dict[str, Any]) -> dict[str, Any]:
    grown = dict(previous)
    for name, change in changes.items():
        grown[name] = previous[name][: change["keep"]] + change["add"] if "keep" in change else change["add"]
    return grown


def shared_prefix(first: Any, second: Any) -> int:
    if not (isinstance(first, str | list) and type(first) is type(second)):
        return 0
    low, high = 0, min(len(first), len(second))
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if first[low:middle] == second[low:middle] else (low, middle - 1)
    return low
