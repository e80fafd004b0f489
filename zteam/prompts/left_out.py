"""Noticing that a task names several things, and that the calls have covered only some.

After one call for "Oslo and Bergen", a small model believes that it has looked up both, and makes up the second.
"""

import re
from collections.abc import Iterator
from typing import Any

from zteam.actions.inner import INNER_NAMES
from zteam.commons.tasks import AgentAct
from zteam.commons.text import as_text
from zteam.prompts.grounding import figures_in, is_dead_end, names_a_change
from zteam.prompts.wording import Wording, is_chinese

_JOINS = re.compile(r"\b(and|also|as well as|then|another|versus|vs)\b|[和与跟、]|以及|分别", re.IGNORECASE)
# In "ship A17 and keep B22", the second is not waiting for the same call.
_CONTRASTS = re.compile(
    r"\b(not|never|but|except|excluding|without|keep|leave|unless|only|if|instead)\b|n['’]t\b|[不除只]|(?<!分)别|保留|如果",
    re.IGNORECASE,
)
_FIGURE = re.compile(r"(?<![A-Za-z\d.])(?<!\d,)[A-Z]{0,6}-?\d(?:[,.]?\d){0,20}", re.ASCII)
_NAME = re.compile(
    r"(?<=[^.?!] )[A-Z][^\W\d_]{2,30}+(?:(?: of)? [A-Z][^\W\d_]{1,30}){0,4}+(?! ?\d)"
    r"|(?<=[ (]['\"“])\w[\w -]{0,40}(?=['\"”])"
)
_PLAIN_LIST = re.compile(r"\b(?:[a-z]+, )*[a-z]+,? and [a-z]+(?=[.?,]|\s*$)")
_CHINESE_JOIN = "(?:[和与跟、]|以及)"
_CHINESE_ITEMS = rf"((?:{_CHINESE_JOIN}[^\W的和与跟]{{2,6}}?)+)(?=[的，。？哪谁各都两有是]|[今明昨][天年]|现在|分别|$)"
_LONGEST_READ = 600
_MOST_NAMED = 4


class LeftOut:
    def __init__(self, task: str, words: Wording) -> None:
        is_a_list = len(task) <= _LONGEST_READ and _JOINS.search(task) and not _CONTRASTS.search(task)
        self._task, self._words = task if is_a_list else "", words
        self._kinds = [list(kind.finditer(self._task)) for kind in (_FIGURE, _NAME)]
        self._plain_lists = [re.split(",? and |, ", each) for each in _PLAIN_LIST.findall(self._task)]
        self._covered: set[str] = set()
        self._named: set[str] = set()

    def after(self, act: AgentAct, observation: str) -> str:
        """Repeats itself only while the model works through the list: the task may not want a call for each."""
        if not self._task or act.name in INNER_NAMES:
            return ""
        lists = {value: dict.fromkeys(self._beside(value)) for value in _values(act.params)}
        waiting = self._named - self._covered
        self._cover(f"{as_text(act.params)} {observation}", waiting.union(*lists.values()))
        if is_dead_end(observation) or names_a_change(act.name):
            return ""
        has_gone_on = bool(waiting & self._covered)
        for value, items in lists.items():
            others = [each for each in items if each not in self._covered][:_MOST_NAMED]
            if others and (has_gone_on or not self._named.issuperset(others)):
                self._named.update(others)
                return self._words.left_out.format(done=value, others=", ".join(others)) + "\n"
        # Left without this, it goes back to the first.
        return self._words.none_left_out + "\n" if has_gone_on and waiting <= self._covered else ""

    def _cover(self, text: str, items: set[str]) -> None:
        figures, folded = figures_in(text), text.casefold()
        for each in items | {match[0] for found in self._kinds for match in found}:
            # Nothing marks the end of a Chinese name, so it may have run on into the next word.
            start = each[:2] if is_chinese(each) else each.casefold()
            if figures_in(each) <= figures if each[0].isdigit() else start in folded:
                self._covered.add(each)

    def _beside(self, value: str) -> Iterator[str]:
        """What the task lists with this value, and is of its kind."""
        if not value.isascii() and (listed := re.search(re.escape(value) + _CHINESE_ITEMS, self._task)):
            yield from re.split(_CHINESE_JOIN, listed[1])[1:]
        for items in self._plain_lists:
            yield from items if value.casefold() in items else ()
        for found in self._kinds:
            own = next((each for each in found if _is_written_as(value, each[0])), None)
            yield from (each[0] for each in found if own and self._are_listed(own, each))

    def _are_listed(self, one: re.Match[str], other: re.Match[str]) -> bool:
        start, end = sorted((one.start(), other.start()))
        is_joined = _JOINS.search(self._task, start, end) or self._task.endswith((", ", ", '"), start, end)
        return bool(is_joined) and one[0][0].isdigit() == other[0][0].isdigit()


def _is_written_as(value: str, written: str) -> bool:
    if written[0].isdigit():
        return value.removesuffix(".0") == written.replace(",", "").removesuffix(".0")
    return value.casefold().partition(",")[0] == written.casefold()


def _values(params: dict[str, Any]) -> Iterator[str]:
    for value in params.values():
        for each in value[:20] if isinstance(value, list) else [value]:
            if isinstance(each, str | int | float) and len(text := str(each)) <= _LONGEST_READ:
                yield text
