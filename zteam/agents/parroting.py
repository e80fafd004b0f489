"""Telling an answer from a copy of an example's."""

import re
from collections.abc import Iterable
from enum import IntEnum

from zteam.actions.inner import INNER_NAMES
from zteam.commons.tasks import ActObsChainType
from zteam.commons.text import Worded, as_text
from zteam.prompts.chains import Example

_WORD = r"[\u4e00-\u9fff]{1,2}|[^\W\u4e00-\u9fff]+"
_FEWEST_WORDS = 4  # labels and figures are meant to recur
_TALKS_OF_ANSWERING = re.compile(r"summar|\bmy (final )?(thought|answer|view|opinion)|总结|我的(想法|回答|观点)", re.I)
_PLACEHOLDER = re.compile(r"\.\.\.|…+|<?(your( complete)?|the) answer>?|<?你的完整回答>?", re.I)


class Copied(IntEnum):
    NO = 0
    MAYBE = 1  # "Yes, it is prime." can be true of this task too
    SURELY = 2


def is_placeholder(answer: str) -> bool:
    return not answer.strip() or bool(_PLACEHOLDER.fullmatch(answer.strip()))


def how_copied(answer: str, examples: Iterable[Example], task: str, role: str, chain: ActObsChainType) -> Copied:
    return max((_compare(answer, each, task, role, chain) for each in examples), default=Copied.NO)


def _compare(answer: str, example: Example, task: str, role: str, chain: ActObsChainType) -> Copied:
    if len(answer) > 2 * len(example.answer):
        return Copied.NO
    words = _words(answer)
    if len(words) < _FEWEST_WORDS or words != _words(example.answer) or _words(task) == _words(example.task):
        return Copied.NO
    found = _findings(chain)
    known = _words(" ".join([task, role, *found]))
    if "".join(words) in "".join(known):
        return Copied.NO
    only_there = set(words) & set(_words(" ".join([example.task, *_findings(example.chain)]))) - set(known)
    if _TALKS_OF_ANSWERING.search(answer) or any(
        len(word) > 3 or not word.isascii() or word.isdigit() for word in only_there
    ):
        return Copied.SURELY
    return Copied.NO if found else Copied.MAYBE  # "The email has been sent" is earned by sending it


def _words(text: str) -> list[str]:
    return re.findall(_WORD, text.casefold())


def _findings(chain: ActObsChainType) -> list[str]:
    return [as_text(seen) for act, seen in chain if act.name not in INNER_NAMES and not isinstance(seen, Worded)]
