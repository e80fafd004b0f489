"""Mending Excel's number formats that tell a negative number only by its colour."""

import re

_SECTION = re.compile(r'((?:"[^"]*"|\[[^]]*]|[\\_*].|[^;])*)(?:;|$)')
_UNPRINTED = re.compile(r"\[[^]]*]|[_*].")  # colours, conditions, locales and padding
_CONDITION = re.compile(r"\[[<>=]")
_START = re.compile(r"(?:\[[^]$]*])*")


def with_minus(code: str) -> str:
    """The format with a minus sign in its section for negative numbers, if that has neither a sign nor brackets."""
    positive, *others = _SECTION.findall(code)
    printed = _UNPRINTED.sub("", others[0]) if others else ""
    # Under a condition such as [<0], the converter writes the sign itself.
    if _CONDITION.search(code) or not re.search("(?i)[0#?]|general", printed) or re.search("[-−(]", printed):
        return code
    at = len(positive) + 1
    return code[:at] + _START.sub(r"\g<0>-", code[at:], count=1)
