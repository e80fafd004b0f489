"""The built-in ways to compare an answer with the expected one. Each gives 0 to 1."""

import re
from collections import Counter
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from zteam.commons.errors import ConfigError
from zteam.commons.text import as_data, as_text
from zteam.evaluation.notation import GRADE, HAN, NUMBER, is_ambiguous, normal, plainly
from zteam.evaluation.rivals import Mention
from zteam.evaluation.task_files import holds_an_object
from zteam.evaluation.words import ARTICLES, Word, is_same, places_of, words_in

_TOKEN = re.compile(rf"{NUMBER.pattern}|{GRADE}|[{HAN}]|[^\W_{HAN}]+(?:\+\+|#)?")
_SPREADSHEET_ERROR = re.compile(r"#(?:DIV/0!|N/A|NAME\?|NULL!|NUM!|REF!|VALUE!|SPILL!|CALC!|ERROR!)|Err:\d{3}|#{4,}")


def exact(answer: str, expected: str, task: str = "") -> float:
    """Whether the answer is the expected words and nothing else."""
    given, wanted = (_whole(each) for each in (answer, expected))
    if not wanted:
        return float(answer.split() == expected.split())
    return float(len(given) == len(wanted) and all(is_same(*pair, task) for pair in zip(given, wanted, strict=True)))


def contains(answer: str, expected: str, task: str = "") -> float:
    """Whether the answer holds the expected words, and offers nothing else in their place."""
    if not (wanted := _whole(expected)):
        return float(expected.strip() in answer.split())
    text, asked = plainly(answer), words_in(plainly(task))
    words = words_in(text, articles=wanted[0].text in ARTICLES)
    mentions = (Mention(text, words, each, each + len(wanted), asked) for each in places_of(wanted, words, text, task))
    return float(any(not each.is_contested() for each in mentions))


def f1(answer: str, expected: str, task: str = "") -> float:
    """The harmonic mean of the shares of each text's words that the other has too."""
    given, wanted = Counter(tokens_of(answer)), Counter(tokens_of(expected))
    return 2 * (given & wanted).total() / ((given.total() + wanted.total()) or 1)


def number(answer: str, expected: str, task: str = "") -> float:
    """Whether the answer's last number is the expected one, to as many decimals as that has, and is no mere guess."""
    text, wanted = plainly(answer), words_in(plainly(expected))
    words = words_in(text)
    if not (numbers := _indexes_of_numbers(words)):
        return 0.0
    last, place = numbers[-1], _indexes_of_numbers(wanted)[-1]
    if not is_same(words[last], wanted[place], task, rounds=True):
        return 0.0
    has_a_unit = re.match(r" ?\w", text[words[last].end :])
    units = zip(words[last + 1 :], wanted[place + 1 :], strict=False)
    if has_a_unit and any(_singular(ours) != _singular(theirs) for ours, theirs in units):
        return 0.0
    mention = Mention(text, words, last, last + 1, words_in(plainly(task)))
    return float(not mention.has_a_rival_number(last, may_follow_working=True))


SCORERS: dict[str, Callable[[str, str, str], float]] = {each.__name__: each for each in (contains, exact, f1, number)}


def accepted_answers(expected: Any, scorer: str, task_id: str) -> list[str]:
    """The expected answers as text. One that this scorer could only misread is an error."""
    if holds_an_object(as_data(expected)):
        raise ConfigError(
            f"Task {task_id} expects an object, and {scorer} only compares text. Name a scorer of your own: "
            "--scorer FILE.py:NAME on the command line, or scorer= in Python."
        )
    given = (each for each in (expected if isinstance(expected, list) else [expected]) if each is not None)
    answers = [_in_full(each) if scorer == "number" and isinstance(each, float) else as_text(each) for each in given]
    if not answers:
        raise ConfigError(f'Task {task_id} has no expected answer. Add an "expected" field, or use your own scorer.')
    for each in answers:
        if _SPREADSHEET_ERROR.fullmatch(each.strip()):
            raise ConfigError(f"Task {task_id} expects {each!r}, which is a spreadsheet's error. Correct that cell.")
        if scorer == "number" and (is_ambiguous(each) or not _is_one_number(each)):
            raise ConfigError(
                f"Task {task_id} expects {each!r}. Write one number, with a point for decimals, as in -1234.5, 3/4 "
                "or 15%, or use another scorer."
            )
    return answers


def tokens_of(text: str) -> list[str]:
    """Words, numbers and Chinese characters, without case, punctuation or articles."""
    words = _TOKEN.findall(normal(text))
    kept = [each for each in (words[1:] if words[:1] == ["A"] else words) if each not in ARTICLES] or words
    tokens = [
        str(Decimal(each.replace(",", "")).normalize()) if NUMBER.fullmatch(each) else each.casefold() for each in kept
    ]
    return tokens or text.split()


def _in_full(value: float) -> str:
    """Write it to six decimals or more. A float has lost its last zeros, so it cannot say how far to round."""
    padded = f"{value:.6f}"
    return padded if float(padded) == value else repr(value)


def _whole(text: str) -> list[Word]:
    """The words of a text that stands by itself, where a first "A" is an article unless it is all there is."""
    words = words_in(text := plainly(text), articles=True)
    return [each for each in words_in(text) if (each.text, each.start) != ("A", words[0].start)] or words


def _indexes_of_numbers(words: list[Word]) -> list[int]:
    return [index for index, each in enumerate(words) if each.quantity]


def _is_one_number(text: str) -> bool:
    return len(_indexes_of_numbers(words_in(plainly(text)))) == 1


def _singular(unit: Word) -> str:
    return unit.key.removesuffix("s") if len(unit.key) > 2 else unit.key  # ms is no plural of m
