"""Telling an answer from a blank, or from a copy of what the prompt showed."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from zteam.actions.base import BaseAction
from zteam.actions.inner import INNER_ACT_KEY, INNER_NAMES, FinishAct
from zteam.agents import feedback
from zteam.agents.attempt import Attempt
from zteam.commons.chat import Reply
from zteam.commons.tasks import ActObsChainType, AgentAct
from zteam.commons.text import Worded, as_text
from zteam.prompts.chains import COPIED, Example
from zteam.prompts.wording import CHINESE, ENGLISH
from zteam.protocol import read_reply

_WORD = r"[\u4e00-\u9fff]{1,2}|[^\W\u4e00-\u9fff]+"
_FEWEST_WORDS = 4  # labels and figures are meant to recur
_PARROTING = "parroted_example", "it only repeated its example"
_SLOTS = ("...", "…", "your answer", ENGLISH.answer, CHINESE.answer)  # as zteam's own words show Finish


class Fault(NamedTuple):
    told: str  # to the model
    stop_reason: str  # if it comes to that
    why: str


def answer_in(finish: AgentAct) -> str:
    response = finish.params.get(INNER_ACT_KEY)
    return "" if response is None else as_text(response)


def answer_in_summing_up(reply: Reply, actions: Sequence[BaseAction]) -> str:
    """Empty where the model has only begun another step."""
    reading = read_reply(reply.text, actions)
    if [each.name for each in reading.acts] == [FinishAct.action_name]:
        answer = answer_in(reading.acts[0])
    else:
        answer = reading.prose if reading.problem == "prose" and reading.thought == reading.prose else ""
    return "" if reply.cut_off or _is_slot(answer) else answer.strip()


def fault_in(finish: AgentAct, attempt: Attempt, examples: Iterable[Example], task: str, role: str) -> Fault | None:
    answer, ruling = answer_in(finish), attempt.reply.ruling
    if ruling == "empty_answer" or not answer.strip() or (not ruling and _is_slot(answer)):
        attempt.said = " ".join(map(as_text, finish.params.values())).strip() or attempt.said
        return Fault(feedback.empty_finish(finish), "empty_answer", "its answer was empty")
    # A copy is sent back once. The examples are then out of sight, so the same answer again is the model's own.
    may_doubt = not (ruling or attempt.refused_answers)
    if ruling == "doubted" or (
        may_doubt and any(_copies(answer, each, task, role, attempt.chain) for each in examples)
    ):
        return Fault(COPIED, *_PARROTING)
    return Fault(feedback.PARROTED, *_PARROTING) if ruling == "parroted_example" else None


def _is_slot(answer: str) -> bool:
    answer = answer.strip()
    return (answer[1:-1] if len(answer) > 2 and answer[0] + answer[-1] == "<>" else answer) in _SLOTS


def _copies(answer: str, example: Example, task: str, role: str, chain: ActObsChainType) -> bool:
    if len(answer) > 2 * len(example.answer):
        return False
    words = _words(answer)
    if len(words) < _FEWEST_WORDS or words != _words(example.answer) or _words(task) == _words(example.task):
        return False
    found = _findings(chain)
    known = _words(" ".join([task, role, *found]))
    if "".join(words) in "".join(known):
        return False
    only_there = set(words) & set(_words(" ".join([example.task, *_findings(example.chain)]))) - set(known)
    # "The email has been sent" is earned by sending it, unless it names what only the example had.
    return not found or any(len(word) > 3 or not word.isascii() or word.isdigit() for word in only_there)


def _words(text: str) -> list[str]:
    return re.findall(_WORD, text.casefold())


def _findings(chain: ActObsChainType) -> list[str]:
    return [as_text(seen) for act, seen in chain if act.name not in INNER_NAMES and not isinstance(seen, Worded)]
