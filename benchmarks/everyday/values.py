"""Finding a value in free text: by whole tokens, in any letter case, however a number, date or time is spelt."""

import re
import unicodedata
from decimal import Decimal

from .spec import Value

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"(jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:tember)?|oct(?:ober)?"
    r"|nov(?:ember)?|dec(?:ember)?)"
)
_ENGLISH = ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_CHINESE = "二三四五六七八九十"  # from two as well: "one" and 一 are seldom meant as numbers
_NUMBER = r"(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?"
_TOKEN = re.compile(rf"<[\d:-]+>|[a-z0-9._-]+@[a-z0-9-]+(?:\.[a-z0-9-]+)+|[a-z]+\d*|{_NUMBER}|[\u4e00-\u9fff]")


def tokens(text: str) -> list[str]:
    """A date becomes <03-10> and a time <14:00>. Each Chinese character is a token."""
    text = unicodedata.normalize("NFKC", text.replace("，", " ")).casefold().replace("两", "二")
    text = re.sub(rf"\b({'|'.join(_ENGLISH)})\b", lambda m: str(_ENGLISH.index(m[1]) + 2), text)
    text = re.sub(
        rf"(?<![一{_CHINESE}周期])([{_CHINESE}])(?=[个位名张件笔次天封台份人场间本条点把辆])",
        lambda m: str(_CHINESE.index(m[1]) + 2),
        text,
    )
    found = _TOKEN.findall(_with_times(_with_dates(text)))
    return [f"{Decimal(t.replace(',', '')).normalize():f}" if re.fullmatch(_NUMBER, t) else t for t in found]


def mentions(text: str, value: Value) -> bool:
    within = f" {' '.join(tokens(text))} "
    return any(f" {' '.join(tokens(each))} " in within for each in ([value] if isinstance(value, str) else value))


def _with_dates(text: str) -> str:
    def date(month: str, day: str) -> str:
        return f" <{int(month) if month.isdigit() else _MONTHS.index(month[:3]) + 1:02}-{int(day):02}> "

    year = r"(?:,? 20\d\d\b)?"
    text = re.sub(r"\d{4}[-/](\d\d?)[-/](\d\d?)(?:t(?=\d))?", lambda m: date(m[1], m[2]), text)
    text = re.sub(r"(?:\d{4}\s*年\s*)?(\d\d?)\s*月\s*(\d\d?)\s*[日号]", lambda m: date(m[1], m[2]), text)
    text = re.sub(rf"\b{_MONTH}\.? (\d\d?)(?:st|nd|rd|th)?\b(?!:\d){year}", lambda m: date(m[1], m[2]), text)
    return re.sub(rf"\b(\d\d?)(?:st|nd|rd|th)? (?:of )?{_MONTH}\b{year}", lambda m: date(m[2], m[1]), text)


def _with_times(text: str) -> str:
    def time(hour: str, minute: str | None, afternoon: bool) -> str:
        late = 12 if afternoon and int(hour) < 12 else 0
        return f" <{int(hour) + late:02}:{30 if minute == '半' else int(minute or 0):02}> "

    text = re.sub(r"(?<![\d:])(\d\d?)(?::(\d\d))? ?([ap])\.?m\b", lambda m: time(m[1], m[2], m[3] == "p"), text)
    return re.sub(
        r"(下午|晚上)?\s*(?<![\d<:])(\d\d?)(?::(\d\d)(?::00)?|\s*点(半|\d\d)?)",
        lambda m: time(m[2], m[3] or m[4], bool(m[1])),
        text,
    )
