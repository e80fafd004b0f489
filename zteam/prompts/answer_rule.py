"""Finding what the user says about the form of the answer, which a small model forgets as it does the task."""

import re

_BETWEEN_SENTENCES = re.compile(r"(?<=[.!?])\s|(?<=[。！？\n])")
_ABOUT_THE_ANSWER = re.compile(
    r"\b(your|final) (answer|reply|response)|\b(answer|reply|respond) (in|with|only|briefly)\b"
    r"|答案[要只必应]|(回答|回复)[要时必只应]|用.{1,12}(回答|回复)",
    re.IGNORECASE,
)
_LONGEST = 160


def answer_rule(settings: str) -> str:
    """The last short sentence about it, if any."""
    sentences = reversed(_BETWEEN_SENTENCES.split(settings))
    return next((each.strip() for each in sentences if len(each) < _LONGEST and _ABOUT_THE_ANSWER.search(each)), "")
