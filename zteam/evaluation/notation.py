"""Bringing the many ways to write a number to one, so that a scorer has only that one to read."""

import re
import unicodedata

CURRENCIES = "$€£¥₹₩₽¢"
# The written names of those signs, which are units as "%" and "percent" are.
CURRENCY_NAMES = {
    "$": "dollars?|USD|AUD|CAD|HKD|NZD|SGD|美元|美金|港元|港币",
    "€": "euros?|EUR|欧元",
    "£": "pounds?|GBP|英镑",
    "¥": "yuan|yen|CNY|RMB|JPY|元|块|人民币|日元",
    "₹": "rupees?|INR|卢比",
    "₩": "KRW|韩元",
    "₽": "ro?ubles?|RUB|卢布",
    "¢": "cents?|美分",
}
GRADE = r"(?:[A-Z]{1,3}|[a-z])[-+](?![-+A-Za-z\d])"  # as in A- and AB+, where the sign is part of the word
HAN = "\u4e00-\u9fff"
NUMBER = re.compile(
    r"(?<![A-Za-z\d.])-?(?:(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d{1,3}(?!\d))?"
)
HAN_DIGITS = "零一二三四五六七八九"
BULLET = "•"

_DECIMAL_COMMA = re.compile(r"(?<![\d,])(\d{1,3}(?:\.\d{3})+|\d+),(\d{1,2}|\d{4,})(?![\d]|,\d)")
# A sign that stands before a currency, as in -$5 and -US$5.
_SIGNED_AMOUNT = re.compile(rf"(?<![A-Za-z\d])-([A-Z]{{0,3}}[{CURRENCIES}] ?|[A-Z]{{3}} ?)(?=\.?\d)")
# A decimal comma, spaces or apostrophes between thousands, an accountant's brackets, or a minus sign apart.
_AMBIGUOUS = re.compile(
    rf"{_DECIMAL_COMMA.pattern}|\d[ '’]\d{{3}}(?!\d)|^\(\D{{0,4}}[\d,.]+\D{{0,4}}\)$|\d-$|^-\W* |^[$€£¥] ?\("
)
_GROUPED = re.compile(
    r"(?<![A-Za-z\d_.,])[1-9]\d{0,2}(?:(?:[ '’]\d{3})+|(?:\.\d{3}){2,}|(?:,\d\d)*(?:,\d{3})+)(?!\d|,\d\d?,)"
)
_HAN_NUMBER = rf"\d+(?:\.\d+)?|(?:[{HAN_DIGITS}]?[十百千])+零?[{HAN_DIGITS}]?|[{HAN_DIGITS}]"
_HAN_FRACTION = re.compile(rf"({_HAN_NUMBER})分之({_HAN_NUMBER})")
_LIST_MARK = re.compile(r"(?m)^[ \t]*(?:[-*+•] |\(?\d{1,2}(?:[.)] |[.)、](?=[^\W\d])))[ \t]*")


def normal(text: str) -> str:
    """With plain digits and letters, and each minus sign next to its number."""
    text = re.sub(r"−|(?<![\w%])–(?=[\d$€£¥])", "-", unicodedata.normalize("NFKC", text))
    return _SIGNED_AMOUNT.sub(r"\1 -", text)


def is_ambiguous(number: str) -> bool:
    """Whether readers in two countries, or an accountant, would take it for different numbers."""
    return bool(_AMBIGUOUS.search(normal(number)))


def plainly(text: str) -> str:
    """With numbers written as -1234.5, 3/4, 50% and 10^2, and one mark for the items of a written list."""
    # Unicode's normal form would join these to the digit before them.
    text = re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞])|(?<=，)(?!\d{3}(?!\d))", " ", text)
    text = normal(re.sub(r"(?<=\d)(?=[⁰¹²³⁴-⁹⁻])", "^", text).replace("**", "")).replace("⁄", "/")
    if len(_LIST_MARK.findall(text)) > 1:
        text = _LIST_MARK.sub(BULLET, text)
    text = normal(re.sub(rf"^\s*\(([{CURRENCIES}][\d,.]+)\)", r"-\1", text))
    text = re.sub(r"\\[dt]?frac\{(-?\d+)\}\{(\d+)\}", r"\1/\2", text).replace("\\%", "%").replace("{,}", ",")
    text = re.sub(rf"(?<=[{HAN}]) +(?=[{HAN}])", ", ", text)  # Chinese has no spaces, but for those of a list
    text = _HAN_FRACTION.sub(_as_fraction, text)
    text = normal(re.sub(rf"(?i)(?:负|零下|(?<!\d )\b(?:minus|negative) )(?=[{CURRENCIES}]?\.?\d)", " -", text))
    text = re.sub(r"(?i)(?<=\d) ?per ?cent\b", "%", text)
    text = _DECIMAL_COMMA.sub(_with_point, _GROUPED.sub(lambda number: re.sub(r"\D", "", number[0]), text))
    return re.sub(r"(?<![\d,.])0,(?=\d{3}(?![\d,]))", "0.", text)


def _with_point(number: re.Match[str]) -> str:
    return f"{number[1].replace('.', '')}.{number[2]}"


def _as_fraction(written: re.Match[str]) -> str:
    whole, part = map(_in_digits, written.groups())
    return f"{part}%" if whole == "100" else f"{part}/{whole}"


def _in_digits(number: str) -> str:
    if number[0].isdecimal():
        return number
    places = re.findall(rf"(?=.)([{HAN_DIGITS}]?)([十百千]?)", number)
    values = ((HAN_DIGITS.index(digit or "一"), " 十百千".index(place or " ")) for digit, place in places)
    return str(sum(digit * 10**power for digit, power in values))
