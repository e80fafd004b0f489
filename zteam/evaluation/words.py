"""Reading a text as words and quantities, and finding where it says what another text says."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

from zteam.evaluation.notation import CURRENCIES, CURRENCY_NAMES, GRADE, HAN, HAN_DIGITS, NUMBER

ARTICLES = ("a", "an", "the", "An", "The")  # not "A", as in Plan A

_SCALES = {
    "%": -2,
    "‰": -3,
    "thousand": 3,
    "million": 6,
    "billion": 9,
    "万亿": 12,
    "百万": 6,
    "千万": 7,
    "万": 4,
    "亿": 8,
}
_SCALE = "|".join(each + r"\b" * each.isascii() * each.isalpha() for each in _SCALES)
_FRACTION = r"(?<![A-Za-z\d./])(?P<sign>-?)(?:(?P<whole>\d+) )?(?P<top>\d+) ?/ ?(?P<bottom>[1-9]\d*)(?!\d|[./]\d)"
_LETTERS = rf"[^\W_{HAN}]+"
_WORD = re.compile(
    rf"(?:(?P<currency>[{CURRENCIES}]) ?)?(?:{_FRACTION}|(?P<decimal>{NUMBER.pattern}))"
    rf"(?: ?(?P<scale>(?i:{_SCALE})))?(?: ?(?P<currency_after>[{CURRENCIES}])(?! ?-?\d))?"
    rf"|{GRADE}|[{HAN}]|{_LETTERS}(?:['’]t\b|\+\+|#)?"
)
_CODE_WITH_ZEROS = re.compile(r"0\d{2,}")  # as in 02134. A month or an hour, as in 05, is still a number
_JOINT = re.compile(r"[@._]\w")  # which makes an article part of an address, as in a@example.com
_NUMERALS = f"[{HAN_DIGITS}两十百千万亿]"
# Where two words are parts of one: non-refundable, or the Chinese numerals of one number.
_SEAM = re.compile(rf"(?<=[A-Za-z]-)(?=[A-Za-z\d])|(?<=[十百千万亿])(?={_NUMERALS})|(?<={_NUMERALS})(?=[十百千万亿])")
_LONGEST_NUMBER = 100  # in characters. Anything longer is compared as a word


@dataclass(frozen=True)
class Quantity:
    """A number as it was written. In "$1.50 million", `figure` is 3/2, `decimals` is 2 and `power` is 6."""

    figure: Fraction
    decimals: int | None  # None for a fraction
    power: int
    currency: str
    named_currency: str  # that of a name or a code beside it, which stays a word of its own

    @property
    def value(self) -> Fraction:
        return self.figure * Fraction(10) ** self.power


@dataclass(frozen=True)
class Word:
    """A word, a Chinese character or a quantity, and its place in the text."""

    text: str
    start: int
    end: int
    quantity: Quantity | None

    @property
    def key(self) -> str:
        return self.text.casefold().replace("’", "'")


def words_in(text: str, *, articles: bool = False) -> list[Word]:
    """The words of a text that is written `plainly`."""
    found = (
        each for each in _WORD.finditer(text) if articles or each[0] not in ARTICLES or _JOINT.match(text, each.end())
    )
    return [Word(each[0], *each.span(), _quantity(each)) for each in found]


def is_same(given: Word, wanted: Word, task: str, *, rounds: bool = False) -> bool:
    """Whether they are one word or one amount. With `rounds`, to as many decimals as the wanted one has."""
    is_a_code = any(_CODE_WITH_ZEROS.fullmatch(each.text) for each in (given, wanted))
    if is_a_code or not (given.quantity and wanted.quantity):
        return given.key == wanted.key
    ours, theirs = given.quantity, wanted.quantity
    if len({each.currency or each.named_currency for each in (ours, theirs)} - {""}) > 1:
        return False
    slack = _slack(ours, theirs) if rounds else 0
    if abs(ours.value - theirs.value) <= slack * Fraction(10) ** theirs.power:
        return True
    # A task that asks for a percentage, or for millions, lets either side leave that sign out.
    is_implied = not (ours.power and theirs.power) and _names_scale(task, ours.power or theirs.power)
    return is_implied and abs(ours.figure - theirs.figure) <= slack


def places_of(wanted: Sequence[Word], words: Sequence[Word], text: str, task: str) -> Iterator[int]:
    """The index of each of the text's words at which the wanted ones stand whole and in order."""
    for index in range(len(words) - len(wanted) + 1):
        if all(is_same(words[index + offset], each, task) for offset, each in enumerate(wanted)):
            edges = words[index].start, words[index + len(wanted) - 1].end
            if not any(_SEAM.match(text, each) for each in edges):
                yield index


def _quantity(found: re.Match[str]) -> Quantity | None:
    if not (found["decimal"] or found["top"]) or len(found[0]) > _LONGEST_NUMBER:
        return None
    if found["top"]:
        size = int(found["whole"] or 0) + Fraction(int(found["top"]), int(found["bottom"]))
        figure, decimals = -size if found["sign"] else size, None
    else:
        written = Decimal(found["decimal"].replace(",", ""))
        figure, decimals = Fraction(written), max(0, -int(written.as_tuple().exponent))
    power = _SCALES.get((found["scale"] or "").lower(), 0)
    return Quantity(figure, decimals, power, found["currency"] or found["currency_after"] or "", _currency_by(found))


def _currency_by(number: re.Match[str]) -> str:
    """The sign of the currency that is named next to the number. Any other three capitals after it are a code."""
    start, end = number.span()
    before, after = number.string[max(start - 5, 0) : start], number.string[end : end + 12]
    code = re.search(r"(?<![A-Za-z])([A-Z]{3}) ?$", before)
    for sign, names in CURRENCY_NAMES.items():
        if re.match(rf"(?i) ?(?:{names})(?![a-z])", after) or (code and re.fullmatch(names, code[1])):
            return sign
    return other[1] if (other := re.match(r" ?([A-Z]{3})(?![A-Za-z])", after)) else ""


def _slack(given: Quantity, wanted: Quantity) -> Fraction:
    decimals = wanted.decimals
    if decimals is None and (written := (given.decimals or 0) - given.power) > 1:  # as 0.33 or 33% is 1/3
        decimals = written
    return Fraction(1, 2 * 10**decimals if decimals else 10**6)


def _names_scale(task: str, power: int) -> bool:
    names = [name for name, each in _SCALES.items() if each == power] + ["percent", "per cent", "百分"] * (power == -2)
    return any(each in task.casefold() for each in names)
