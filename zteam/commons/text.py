"""Turning values into text and plain data, and measuring text."""

import json
import re
from collections.abc import Iterable
from typing import Any

from pydantic_core import to_jsonable_python

# Such wide ranges are slow to compile, so that waits until they are needed.
_HAN = "[\u4e00-\u9fff]"
_JAPANESE_OR_KOREAN = "[\u3040-\u30ff\uac00-\ud7af]"
_LATIN_WORD = re.compile("[A-Za-z]+")


class Typed(str):
    """An answer as JSON, which carries its validated object up through any teams that pass it on."""

    output: Any
    kind: str  # the name of its type
    written: Any  # what was validated. Validating the answer itself would apply each validator twice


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


def before_any_start_of(text: str, marks: Iterable[str]) -> str:
    """The text without any ending that more text could turn into one of the marks."""
    cut = len(text)
    for mark in marks:
        at = text.find(mark[0], max(len(text) - len(mark) + 1, 0))
        while at >= 0 and not mark.startswith(text[at:]):
            at = text.find(mark[0], at + 1)
        cut = cut if at < 0 else min(cut, at)
    return text[:cut]


def is_chinese(task: str) -> bool:
    sample = task[:1000]
    if sample.isascii() or re.search(_JAPANESE_OR_KOREAN, sample):
        return False
    return len(re.findall(_HAN, sample)) > len(_LATIN_WORD.findall(sample))
