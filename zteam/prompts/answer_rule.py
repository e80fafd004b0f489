"""Finding what the user says about the form of the answer, which a small model forgets as it does the task."""

import re

_BETWEEN_SENTENCES = re.compile(r"(?<=[.!?])\s|(?<=[。！？\n])")
_ABOUT_THE_ANSWER = re.compile(
    r"\b(your|final) (answer|reply|response)s? (is|are|must|should|short|brief)\b"
    r"|^(always |please )?((answer|reply|respond) (in|with|only|briefly|yes)|(return|output) only)\b"
    r"|(答案|回答|回复)[要只必应]|只(回答|输出|返回)|(用(?!户)[^，]{1,12}|简短|简要)(回答|回复)",
    re.IGNORECASE,
)
_CONDITION = re.compile(r"\b(if|when|unless|otherwise)\b|如果|否则", re.IGNORECASE)
_LONGEST = 160


def answer_rule(settings: str) -> str:
    """The last short sentence about it, unless that may depend on the sentence before or after."""
    sentences = [each for each in map(str.strip, _BETWEEN_SENTENCES.split(settings)) if each]
    for before, each in reversed(list(zip(["", *sentences], sentences, strict=False))):
        if len(each) < _LONGEST and _ABOUT_THE_ANSWER.search(each):
            return "" if _CONDITION.search(before) or each.endswith((":", "：")) else each
    return ""
