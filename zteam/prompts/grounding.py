"""Noticing that a small model has made something up, or is getting nowhere."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import accumulate, permutations
from typing import Any

from zteam.actions.inner import INNER_NAMES
from zteam.commons.tasks import ActObsChainType, AgentAct
from zteam.commons.text import as_text
from zteam.prompts.chains import UNREADABLE

REPEAT_WARNING = "You already made this call, with the same result. Do not repeat it: take the next step, or Finish."

ID_PARAMETER = re.compile(r"(^id|_id|Id|_code|_no)$")
LOOK_UP = re.compile("get|list|find|look|search|query|fetch|read", re.IGNORECASE)

_PLAIN_NUMBER = re.compile(r"\d{1,30}(?:\.\d{1,30})?", re.ASCII)
_NUMBER = re.compile(rf"\d{{1,3}}(?:,\d{{3}}){{1,9}}(?!\d)(?:\.\d{{1,30}})?|{_PLAIN_NUMBER.pattern}", re.ASCII)
_QUANTITY = re.compile(
    r"(?<![A-Za-z\d-])\d|\b(twen|thir|fou?r|fif|six|seven|eigh|nine)(teen|ty)"
    r"|\b(ten|eleven|twelve|hundred|thousand)s?\b|[十百千万]",
    re.IGNORECASE,
)
_CHANGE = re.compile(
    r"\b(add|approve|archive|assign|ban|block|book|buy|cancel|charge|close|create|delete|disable|drop|email"
    "|invite|issue|kill|move|notify|pay|place|post|publish|refund|reject|remove|rename|reserve|reset|restart|revoke"
    r"|sell|send|set|stop|submit|transfer|update|write)\b|取消|删除|发送|修改|预订|退款|转账|支付"
)
_CODE = re.compile(r"[A-Za-z]{1,12}[-_]?\d\d[A-Za-z\d_-]{0,30}", re.ASCII)
_SLOT = re.compile(r"<(optional )?(string|value)(: [^<>]*)?>")
_LIST_MARKER = re.compile(r"^[ \t]*\d{1,2}[.)、](?!\d)", re.MULTILINE)
_DEAD_END = re.compile(
    r"^\W*(error|unknown|invalid|missing|错误)|\b(unable|cannot|can't|could not|couldn't|did not finish|unavailable"
    r"|not (be )?(found|available|exist)|no (such|results?|match\w*|data))\b|^(there is )?no\b.{0,60}$"
    r"|未找到|找不到|没有找到|不存在|无法|查无|^没有|^\[\]$",
    re.IGNORECASE,
)
_MOST_OPERANDS = 16
_DEAD_ENDS_IN_A_ROW = 3
_SMALL_COUNT = 10


def calls(chain: ActObsChainType) -> ActObsChainType:
    return [(act, seen) for act, seen in chain if act.name not in INNER_NAMES and act.name != UNREADABLE]


def findings(chain: ActObsChainType) -> list[str]:
    return [as_text(seen) for _, seen in calls(chain)]


def change_verb(tool: str) -> str:
    """The "cancel" of cancel_order or OrderCancel. There is none in get_refund."""
    words = re.sub(r"[_.-]|(?<=[a-z])(?=[A-Z])", " ", tool).lower()
    is_look_up = LOOK_UP.fullmatch(words.partition(" ")[0].removesuffix("up"))
    return "" if is_look_up or not (found := _CHANGE.search(words)) else found[0]


def names_a_change(tool: str) -> bool:
    return bool(change_verb(tool))


def is_dead_end(observation: str) -> bool:
    return len(observation) < 600 and bool(_DEAD_END.search(observation[:200]))


def is_stuck(chain: ActObsChainType, task: str) -> bool:
    """Retries differ slightly, so their results give them away. Working through a given list is no retry."""
    latest = calls(chain[-4 * _DEAD_ENDS_IN_A_ROW :])[-_DEAD_ENDS_IN_A_ROW:]
    seen = findings(latest)
    if len(seen) > 1 and all(each.endswith(REPEAT_WARNING) for each in seen[-2:]):
        return True
    if len(seen) < _DEAD_ENDS_IN_A_ROW or not all(map(is_dead_end, seen)):
        return False
    given = "\n".join([task, *(each for each in findings(chain) if not is_dead_end(each))])
    tried = {as_text(value) for act, _ in latest for value in act.params.values()}
    return len(tried) < _DEAD_ENDS_IN_A_ROW or not all(_stands_in(value, given) for value in tried)


def invented_code(params: dict[str, Any], known: str, example_text: str) -> str | None:
    """The parameter whose value is like an id, or is from an example, and is new to this task. Or is no value."""
    for name, value in params.items():
        if isinstance(value, str) and (_SLOT.fullmatch(value) or (value == name and ID_PARAMETER.search(name))):
            return name
        if isinstance(value, str) and 1 < len(value) < 60:
            is_id = _CODE.fullmatch(value) or (ID_PARAMETER.search(name) and re.search(r"\d", value))
            suspect = is_id or (len(value) > 2 and _stands_in(value, example_text))
            if suspect and not _stands_in(value, known):
                return name
    return None


def misspelt(params: dict[str, Any], task: str) -> str | None:
    """The task's own word for an argument that is a letter or so away from it."""
    from difflib import get_close_matches

    words = {word.casefold(): word for word in re.findall("[A-Za-z]{4,30}", task[:1000])}
    written = [word for value in params.values() if isinstance(value, str) for word in value[:60].casefold().split()]
    near = (get_close_matches(word, words, 1, cutoff=0.8) for word in written if word not in task.casefold())
    return next((words[found[0]] for found in near if found and words[found[0]].istitle()), None)


def codes_in(text: str) -> list[str]:
    return re.findall(r"(?<![A-Za-z\d_-])[A-Za-z]{0,12}[-_]?\d{2}[A-Za-z\d_-]{0,30}", text, re.ASCII)


def has_one_like(code: str, text: str) -> bool:
    """Whether the text has an id that starts with the same letters."""
    letters = re.split(r"[^A-Za-z]", code)[0]
    return bool(re.search(rf"(?<![A-Za-z\d]){letters}[-_]?\d", text, re.IGNORECASE))


def handed_back(act: AgentAct, chain: ActObsChainType, task: str) -> str | None:
    """An id that this action gave in return for another kind, and that now stands where the other stood."""
    for earlier, seen in calls(chain)[-1:]:
        before, now = as_text(earlier.params), as_text(act.params)
        match codes_in(before), codes_in(now):
            case [old], [new] if earlier.name == act.name and before.replace(old, new) == now:
                is_result = as_text(seen).strip() == new or f'_id": "{new}"' in as_text(seen)
                is_new_kind = new[0].isalpha() and not has_one_like(new, old) and new not in task
                return new if is_result and is_new_kind else None
    return None


def figures_in(text: str) -> set[str]:
    """At any scale, since 5% is 0.05 and 1.2 million is 1,200,000. And 100,200 may be one number or two."""
    return {_digits(each) for pattern in (_NUMBER, _PLAIN_NUMBER) for each in pattern.findall(text)}


def has_quantity(texts: Iterable[str]) -> bool:
    return any(_QUANTITY.search(text) for text in texts)


def invented_figure(answer: str, sources: list[str]) -> str | None:
    """A number that is not in the sources, at any scale, and is not one step of arithmetic away from them."""
    figures = _NUMBER.findall(_LIST_MARKER.sub("", unicodedata.normalize("NFKC", answer)))[:50]
    if not figures:
        return None
    texts = [unicodedata.normalize("NFKC", source) for source in sources]
    stated = figures_in("\n".join(texts))
    numbers = [list(map(_value, _NUMBER.findall(text))) for text in texts]
    for figure in figures:
        value, tolerance = _value(figure), 0.51 * 10 ** -len(figure.partition(".")[2])
        is_new = value > _SMALL_COUNT and _digits(figure) not in stated
        if is_new and not any(abs(value - each) <= tolerance for each in _derived(numbers)):
            return str(figure)
    return None


def _derived(numbers: list[list[float]]) -> Iterator[float]:
    every = [each for found in numbers for each in found]
    yield from every  # for rounding
    for found in filter(None, numbers):
        yield from (sum(found), sum(found) / len(found))
    yield from accumulate(found[-1] for found in reversed(numbers) if found)
    for first, second in permutations(every[-_MOST_OPERANDS:], 2):
        yield from (first + second, first - second, first * second)
        if second:
            yield from (first / second, 100 * first / second, 100 * abs(first - second) / second)


def _value(figure: str) -> float:
    return float(figure.replace(",", ""))


def _digits(figure: str) -> str:
    return re.sub(r"\D", "", figure).strip("0")


def _stands_in(value: str, text: str) -> bool:
    """Whatever its case and separators, but not as the start of a longer number."""
    parts = re.findall(r"[^\W\d_]+|\d+", value[:200])
    return bool(re.search(r"[\W_]?".join(map(re.escape, parts)) + r"(?!\d)", text, re.IGNORECASE))
