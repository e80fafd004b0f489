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
_JOINTS = "/\\.@-"
_LONGEST_JOINT = 3
# Digits with whatever joins them, so that a17, a date, a time or 1,250.00 is one figure.
_FIGURE = re.compile(
    r"(?P<decimal_comma>(?<![\w,.])\d+(?:\.\d{3})*,\d\d(?![\d,]))"
    r"|(?:[a-z_]-?\d+|\d{1,3}(?:,\d{3})+(?!\d)|(?<![^\s$€£¥(=:])\.\d+|\d+)(?:[-./:]\d+)*",
    re.ASCII,
)
_NUMBER = re.compile(r"\d{1,300}|\d{0,300}\.\d+")
_THOUSANDS = re.compile(r"(?<=\d)(?<!\d{4}),\d{3}(?!\d)")
# Folded, it would join 101，102 into one number. In 1，250 it is meant to.
_COMMA_OF_A_LIST = re.compile(r"(?<=[0-9]{3})，|，(?![0-9]{3})")


class Seen:
    """In `Annotated[str, Seen]`, at any depth: the value must occur whole in the user's words or a tool's result."""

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
    text = folded(text_of(list(sources)))
    return [
        each for each in leaves(as_data(values)) if not holds(text, folded(each) if isinstance(each, str) else each)
    ]


def text_of(source: Any) -> str:
    return "\n".join(map(str, leaves(as_data(source), with_keys=True)))


def folded(text: str) -> str:
    return unicodedata.normalize("NFKC", _COMMA_OF_A_LIST.sub(", ", text)).casefold()


def holds(text: str, value: str | float) -> bool:
    """Whether the value is in the text, and not merely as part of a longer word, path, address, date or number."""
    if not isinstance(value, str):
        return abs(value) in _numbers_in(text)
    if not (value := value.strip()):
        return False
    for found in re.finditer(f"(?={re.escape(value)})", text):
        start, end = found.start(), found.start() + len(value)
        before, after = text[max(start - _LONGEST_JOINT, 0) : start][::-1], text[end : end + _LONGEST_JOINT]
        cuts_a_figure = _THOUSANDS.match(text, end) or _THOUSANDS.match(text, max(start - 1, 0))
        if not (cuts_a_figure or _goes_on(value[0], before, "+'" * ("@" in value)) or _goes_on(value[-1], after)):
            return True
    return False


def _numbers_in(text: str) -> Iterator[float]:
    for found in _FIGURE.finditer(text):
        figure = found[0].replace(".", "").replace(",", ".") if found["decimal_comma"] else found[0].replace(",", "")
        if _NUMBER.fullmatch(figure) and not text[found.end() : found.end() + 1].isnumeric():  # as in 3万
            yield int(figure) if figure.isdigit() else float(figure)


def _goes_on(edge: str, beyond: str, more_joints: str = "") -> bool:
    """Whether a value with this first or last character is joined to the text beyond it."""
    rest = beyond.lstrip(_JOINTS + more_joints + ":" * (edge + beyond[1:2]).isdigit())
    if not rest or (rest == beyond and not (_is_spelt(edge) or edge in _JOINTS)):
        return False
    return _is_spelt(rest[0]) or edge + rest[0] == "/~" or (rest[0].isalnum() and beyond[0] in "/\\")


def _is_spelt(character: str) -> bool:
    """Whether it is part of a word in a script that sets words apart. Chinese, Japanese and Thai do not."""
    is_unspaced = unicodedata.east_asian_width(character) == "W" or "\u0e00" <= character <= "\u0eff"
    return not is_unspaced and (unicodedata.category(character)[0] in "LNM" or character == "_")


def leaves(data: Any, with_keys: bool = False) -> Iterator[Any]:
    if isinstance(data, dict):
        data = [*data, *data.values()] if with_keys else list(data.values())
    if isinstance(data, list):
        for item in data:
            yield from leaves(item, with_keys)
    elif data is not None and not isinstance(data, bool):
        yield data
