"""Telling an answer from a copy of an example's."""

import re
from collections.abc import Iterable

from zteam.actions.inner import INNER_NAMES
from zteam.commons.tasks import ActObsChainType
from zteam.commons.text import Worded, as_text
from zteam.prompts.chains import Example

_WORD = re.compile(r"[\u4e00-\u9fff]{1,2}|[^\W\u4e00-\u9fff]+")
# Labels and figures are meant to recur.
_FEWEST_WORDS = 4


def is_parroted(answer: str, examples: Iterable[Example], task: str, role: str, chain: ActObsChainType) -> bool:
    """Whether `answer` is a sentence from another task's example, and nothing in this task supports it."""
    for example in examples:
        if not example.answer or len(answer) > 2 * len(example.answer):
            continue
        words = _words(answer)
        if len(words) < _FEWEST_WORDS or words != _words(example.answer) or _words(task) == _words(example.task):
            continue
        found = _findings(chain)
        known = _words(" ".join([task, role, *found]))
        # "The email has been sent" is true of many tasks. What only the example found out is not.
        stale = set(words) & set(_words(" ".join([example.task, *_findings(example.chain)]))) - set(known)
        if "".join(words) not in "".join(known) and (stale or not found):
            return True
    return False


def _words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def _findings(chain: ActObsChainType) -> list[str]:
    return [as_text(seen) for act, seen in chain if act.name not in INNER_NAMES and not isinstance(seen, Worded)]
