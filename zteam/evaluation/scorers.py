"""Ways to compare an answer with the expected one. Each gives 0 to 1."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from zteam.commons.errors import ConfigError
from zteam.commons.text import as_text

_NUMBER = re.compile(
    r"(?<![A-Za-z\d.])-?(?:(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d{1,3}(?!\d))?"
)
_TOKEN = re.compile(rf"{_NUMBER.pattern}|[\u4e00-\u9fff]|[^\W_\u4e00-\u9fff]+(?:\+\+|#)?")
_DECIMAL_COMMA = re.compile(r"(?<![\d,])(\d{1,3}(?:\.\d{3})+|\d+),(\d{1,2}|\d{4,})(?![\d]|,\d)")
# A sign that stands before a currency, as in -$5 and -US$5.
_SIGNED_AMOUNT = re.compile(r"(?<![A-Za-z\d])-([A-Z]{0,3}[$€£¥₹₩₽¢] ?|[A-Z]{3} ?)(?=\.?\d)")
# A decimal comma, spaces or apostrophes between thousands, an accountant's brackets, or a minus sign apart.
_AMBIGUOUS = re.compile(
    rf"{_DECIMAL_COMMA.pattern}|\d[ '’]\d{{3}}(?!\d)|^\(\D{{0,4}}[\d,.]+\D{{0,4}}\)$|\d-$|^-\W* |^[$€£¥] ?\("
)
_GROUPED = re.compile(r"(?<![\w.,])[1-9]\d{0,2}(?:(?:[ '’]\d{3})+|(?:\.\d{3}){2,})(?!\d)")
_ARTICLES = ("a", "an", "the", "An", "The")  # not "A", as in Plan A


def exact(answer: str, expected: str) -> float:
    return float(tokens_of(answer) == tokens_of(expected))


def contains(answer: str, expected: str) -> float:
    readings = (" ".join(tokens_of(each, whole=False)) for each in (answer, _plainly(answer)))
    return float(any(f" {' '.join(tokens_of(expected))} " in f" {each} " for each in readings))


def f1(answer: str, expected: str) -> float:
    given, wanted = Counter(tokens_of(answer)), Counter(tokens_of(expected))
    return 2 * (given & wanted).total() / ((given.total() + wanted.total()) or 1)


def number(answer: str, expected: str) -> float:
    """The answer's last number, to as many decimals as the expected one has."""
    wanted, given = _numbers(expected)[-1], _numbers(_plainly(answer))
    exponent = int(wanted.as_tuple().exponent)
    tolerance = Decimal(5).scaleb(exponent - 1) if exponent < 0 else Decimal("1e-6")
    return float(bool(given) and abs(given[-1] - wanted) <= tolerance)


SCORERS: dict[str, Callable[[str, str], float]] = {"contains": contains, "exact": exact, "f1": f1, "number": number}


def accepted_answers(expected: Any, scorer: str, task_id: str) -> list[str]:
    answers = [as_text(each) for each in (expected if isinstance(expected, list) else [expected]) if each is not None]
    if not answers:
        raise ConfigError(f'Task {task_id} has no expected answer. Add an "expected" field, or use your own scorer.')
    for each in answers:
        if scorer == "number" and (not _numbers(each) or _AMBIGUOUS.search(_normal(each))):
            raise ConfigError(
                f"Task {task_id} expects {each!r}. Write a number with a point for decimals, as in -1234.5."
            )
    return answers


def _numbers(text: str) -> list[Decimal]:
    return [Decimal(each.replace(",", "")) for each in _NUMBER.findall(_normal(text))]


def tokens_of(text: str, *, whole: bool = True) -> list[str]:
    """Words, numbers and Chinese characters, without case, punctuation or articles."""
    words = _TOKEN.findall(_normal(text))
    kept = [each for each in (words[1:] if whole and words[:1] == ["A"] else words) if each not in _ARTICLES] or words
    tokens = [str(_numbers(each)[0].normalize()) if _NUMBER.fullmatch(each) else each.casefold() for each in kept]
    return tokens or text.split()


def _normal(text: str) -> str:
    text = re.sub(r"−|(?<![\w%])–(?=[\d$€£¥])", "-", unicodedata.normalize("NFKC", text))
    return _SIGNED_AMOUNT.sub(r"\1 -", text)


def _plainly(answer: str) -> str:
    """With the numbers that other countries and accountants write in the form that an expected one has."""
    text = (
        re.sub(r"\(([$€£¥][\d,.]+)\)", r"-\1", _normal(answer)) if answer.strip().startswith("(") else _normal(answer)
    )
    text = _DECIMAL_COMMA.sub(_with_point, _GROUPED.sub(lambda number: re.sub(r"\D", "", number[0]), _normal(text)))
    return re.sub(r"(?<![\d,.])0,(?=\d{3}(?![\d,]))", "0.", text)


def _with_point(number: re.Match[str]) -> str:
    return f"{number[1].replace('.', '')}.{number[2]}"
