"""Noticing that a small model has made something up, or is getting nowhere."""

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate, combinations
from typing import Any

from zteam.actions.inner import INNER_NAMES
from zteam.commons.tasks import ActObsChainType
from zteam.commons.text import as_text
from zteam.prompts.chains import UNREADABLE

REPEAT_WARNING = "You already made this call, with the same result. Do not repeat it: try something else, or Finish."

_NUMBER = re.compile(r"\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d{1,30}(?:\.\d{1,30})?", re.ASCII)
_CODE = re.compile(r"[A-Za-z]{1,12}[-_ ]?\d[A-Za-z\d_-]{0,30}", re.ASCII)
_LIST_MARKER = re.compile(r"^\s*\d{1,2}[.)、]", re.MULTILINE)
_DEAD_END = re.compile(
    r"\b(error|unknown|invalid|missing|unable|cannot|can't|could not|couldn't|did not finish|unavailable"
    r"|not (be )?(found|available|exist)|no (such|results?|match\w*|records?|data))\b"
    r"|错误|未找到|找不到|没有找到|不存在|无法|未知|查无|缺少|无效",
    re.IGNORECASE,
)
_MOST_OPERANDS = 24
_DEAD_ENDS_IN_A_ROW = 3


def findings(chain: ActObsChainType) -> list[str]:
    return [as_text(seen) for act, seen in chain if act.name not in INNER_NAMES and act.name != UNREADABLE]


def is_dead_end(observation: str) -> bool:
    return bool(_DEAD_END.search(observation[:200])) and len(observation) < 600


def is_stuck(chain: ActObsChainType) -> bool:
    """Retries differ slightly, so it is their results that give them away."""
    latest = findings(chain[-4 * _DEAD_ENDS_IN_A_ROW :])[-_DEAD_ENDS_IN_A_ROW:]
    repeats = len(latest) > 1 and all(each.endswith(REPEAT_WARNING) for each in latest[-2:])
    return repeats or (len(latest) == _DEAD_ENDS_IN_A_ROW and all(map(is_dead_end, latest)))


def invented_code(params: dict[str, Any], known: str, example_values: Iterable[Any]) -> str | None:
    """An argument that looks like an id, or is taken from an example, and that nothing in this task has shown."""
    borrowed = {value for value in example_values if isinstance(value, str) and len(value) > 2}
    for value in params.values():
        if (
            isinstance(value, str)
            and (_CODE.fullmatch(value) or value in borrowed)
            and _plain(value) not in _plain(known)
        ):
            return value
    return None


def invented_figure(answer: str, sources: list[str]) -> str | None:
    """A number that is not in the sources, and not one step of arithmetic away from them."""
    figures = _NUMBER.findall(_LIST_MARKER.sub("", answer))[:50]
    if not figures:
        return None
    numbers = [[_value(each) for each in _NUMBER.findall(source)] for source in sources]
    stated = {each for found in numbers for each in found}
    for figure in figures:
        value, tolerance = _value(figure), 0.51 * 10 ** -len(figure.partition(".")[2])
        if value > 10 and value not in stated and not any(abs(value - each) <= tolerance for each in _derived(numbers)):
            return str(figure)
    return None


def _derived(numbers: list[list[float]]) -> Iterator[float]:
    every = [each for found in numbers for each in found]
    yield from every  # for rounding
    yield from map(sum, numbers)
    yield from accumulate(found[-1] for found in reversed(numbers) if found)
    for first, second in combinations(every[-_MOST_OPERANDS:], 2):
        yield from (first + second, abs(first - second), first * second)
        if first and second:
            yield from (first / second, second / first)


def _value(figure: str) -> float:
    return float(figure.replace(",", ""))


def _plain(text: str) -> str:
    return re.sub(r"[\W_]+", "", text).casefold()
