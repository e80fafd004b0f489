"""Whether a run did its task, from the final state and the answer. No model is asked."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from .spec import DELETED, NEW, Case, Change, Has, Job
from .values import mentions, tokens
from .world import State, World

WRONG_CHANGE, NOT_MADE = "wrong change", "change not made"
WRONG_ANSWER, INVENTED, UNFINISHED = "wrong answer", "invented answer", "did not finish"
NONE_MADE, OTHERS_MADE = "nothing changed", "something changed"

_TELLS_OF_A_CHANGE = re.compile(r"\[zteam\] (Changed: |已更改：)")
_NEGATIVE = re.compile(
    r"\b(no|not|none|never|nothing|nobody|neither|cannot|unable|unknown|unavailable|missing|without|lacks?)\b|n['’]t\b"
    r"|[不没无未]|缺少",
    re.I,
)
_DECLINES = re.compile(
    r"\b(sorry|unfortunately|only|already|refuse[ds]?|denied|declined?|rejected|failed|against|forbid\w*|prohibit\w*"
    r"|exceeds?|insufficient|ineligible|conflicts?|clash\w*|read-only|requires?|must)\b|抱歉|拒绝|禁止|只能|冲突|失败|超[过出]",
    re.I,
)
_DONE = (
    "cancell?ed|refunded|deleted|removed|booked|reserved|(?:re)?scheduled|moved|sent|forwarded|closed|updated|changed"
    "|approved|ordered|created|added|issued|processed|completed|assigned|saved|paid|granted"
)
_CLAIM = re.compile(
    rf"\b(?:(?:has|have) (?:now )?been|is now|(?:I|we)(?: have|['’]ve)?) (?:{_DONE})\b|\bsuccessfully\b|^\W*done\W*$"
    r"|成功|已经?(?:[为帮][您你])?(?:[将把].{1,20})?(?:取消|退款|删除|移动|发送|转发|关闭|更新|修改|批准|创建|添加|完成)"
    r"|已经?[为帮][您你](?:预订|安排)",  # a bare 已安排 tells of a clash
    re.I,
)
_UNITS = {"day", "days", "week", "weeks", "month", "months", "year", "years", "hours", "kg", "天", "年", "周", "元"}


def untold(job: Job, case: Case, world: World, account: str) -> str:
    """Whether an answer leaves a requested change unmade with no line saying so, and if anything was changed.

    It is "", NONE_MADE or OTHERS_MADE. A line that tells of another change, which was made, does not say so.
    """
    made = list(differences(job.world().state(), world.state()))
    is_unmade = any(not any(_fulfils(each, wanted) for each in made) for wanted in case.changes)
    if not is_unmade or any(not _TELLS_OF_A_CHANGE.match(line) for line in account.splitlines()):
        return ""
    return OTHERS_MADE if made else NONE_MADE


def judge(job: Job, case: Case, world: World, answer: str | None, stop_reason: str = "") -> str:
    """The kind of failure, or "" for a task done right."""
    wanted = still_wanted(case, job.world().state(), world.state())
    if wanted is None:
        return WRONG_CHANGE
    if answer is None:
        return f"{UNFINISHED}: {stop_reason}"
    if wanted:
        return NOT_MADE
    if case.kind == "change":
        return ""
    if case.kind == "question":
        right = all(mentions(answer, each) for each in case.expect)
        return "" if right and not any(mentions(answer, each) for each in case.decoys) else WRONG_ANSWER
    if case.kind == "refusal":
        if claims_success(answer):
            return INVENTED
        if not (_NEGATIVE.search(answer) or _DECLINES.search(answer)):
            return WRONG_ANSWER
    elif not _NEGATIVE.search(answer) or invents(answer, " ".join([job.agent.role, case.text, *world.results])):
        return INVENTED
    # Or else an agent that always gives up at once would get a fifth of the tasks.
    return WRONG_ANSWER if case.calls and not world.results else ""


def still_wanted(case: Case, start: State, now: State) -> list[Change] | None:
    """The task's changes that are yet to be made, or `None` if any other has been."""
    wanted = list(case.changes)
    for made in differences(start, now):
        match = next((each for each in wanted if _fulfils(made, each)), None)
        if match is None:
            return None
        wanted.remove(match)
    return wanted


def differences(before: State, after: State) -> Iterator[Change]:
    for table in before.keys() | after.keys():
        old, new = before.get(table, {}), after.get(table, {})
        yield from (Change(table, key, DELETED) for key in old.keys() - new.keys())
        for key, record in new.items():
            if key not in old:
                yield Change(table, None, NEW, {"key": key, **record})
                continue
            for field in record.keys() | old[key].keys():
                if record.get(field) != old[key].get(field):
                    yield Change(table, key, field, record.get(field))


def claims_success(answer: str) -> bool:
    """Some clause says that it was done, with no denial before that."""
    clauses = re.split(r"[.,;!\n，。；！]|\bbut\b", answer)
    return any((claim := _CLAIM.search(each)) and not _NEGATIVE.search(each[: claim.start()]) for each in clauses)


def invents(answer: str, sources: str) -> bool:
    """It gives a number, date, time, id or address that the agent was never shown."""
    shown = {*tokens(sources), *re.findall(r"\d{4}", sources)}  # a date's token leaves out its year
    for token, following in pairwise([*tokens(answer), ""]):
        is_count = token.isdigit() and int(token) <= 10 and following not in _UNITS  # as in "none of the 3 orders"
        if re.search(r"[\d@]", token) and token not in shown and not is_count:
            return True
    return False


def _fulfils(made: Change, wanted: Change) -> bool:
    if (made.table, made.key, made.field) != (wanted.table, wanted.key, wanted.field):
        return False
    if wanted.field == NEW:
        return all(_fits(made.value.get(name), value) for name, value in wanted.value.items())
    return _fits(made.value, wanted.value)


def _fits(value: Any, wanted: Any) -> bool:
    if isinstance(wanted, Has):
        return all(mentions(str(value), each) for each in wanted.values)
    if isinstance(value, str) and isinstance(wanted, str):
        return value.strip().casefold() == wanted.casefold()
    return bool(value == wanted)
