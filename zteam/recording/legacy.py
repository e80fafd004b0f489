"""Replaying model calls that were recorded in cassette versions 1 and 2. Their rules and words are frozen here."""

import re
import warnings
from typing import Any

from zteam.commons.briefing import briefing_of
from zteam.commons.chat import Prompt
from zteam.commons.text import as_text
from zteam.protocol import read_reply
from zteam.recording.format import Entry, entry_key
from zteam.recording.reader import Recording
from zteam.runtime.effects import MODEL
from zteam.runtime.scope import AGENT, Scope

_PLACEHOLDER = re.compile(r"|\.\.\.|…+|<?(your( complete)?|the) answer>?|<?你的完整回答>?", re.IGNORECASE)
_REFUSALS = {"parroted_example": "That is the example's answer, and", "doubted": "That is the example's answer. Give"}
_CHANCES = 3
_MOST_CALLS_BETWEEN_STEPS = 8


def is_old(entry: Entry) -> bool:
    return entry.kind == MODEL and not entry.v


def stands_for(recorded: Entry, asked: Entry, scope: Scope) -> bool:
    """A hook's edit of the default prompt was compared as text, which any rewording of that prompt breaks."""
    task = next((each.task for each in scope.lineage() if each.task), None)
    if not (is_old(recorded) and isinstance(scope.request, Prompt) and scope.request.edited and task):
        return False
    text = recorded.request.get("prompt")
    is_same_place = (recorded.kind, recorded.agent, recorded.name) == (asked.kind, asked.agent, asked.name)
    if not (is_same_place and isinstance(text, str)):
        return False
    if text != scope.request.text:
        wanted = briefing_of(task).task
        # The hook may have edited the task as well.
        if not all(
            word in text.casefold() for word in wanted.casefold().split() if word in scope.request.text.casefold()
        ):
            return False
        warnings.warn(
            f"{asked.agent}'s prompts were recorded by an earlier zteam, through a hook that edits them, so only their "
            "task is compared. Record them again to compare the rest.",
            stacklevel=2,
        )
    return True


def with_ruling(recording: Recording, entry: Entry) -> Entry:
    """An answer is refused exactly when the recording shows that it was, whatever today's guards would say."""
    if not (is_old(entry) and isinstance(entry.result, dict)):
        return entry
    return entry.model_copy(update={"result": entry.result | {"ruling": _ruling(recording, entry)}})


def _ruling(recording: Recording, entry: Entry) -> str:
    acts = read_reply(entry.result["text"], []).acts
    answer = acts[-1].params.get("response") if acts and acts[-1].name == "Finish" else None
    if isinstance(answer, str) and _PLACEHOLDER.fullmatch(answer.strip()):
        return "empty_answer"
    agent, _, number = entry.at.rpartition("/")
    later = range(int(number) + 1, int(number) + _MOST_CALLS_BETWEEN_STEPS) if number.isdecimal() else ()
    siblings = (recording.entries.get(f"{agent}/{each}") for each in later)
    if following := next((recording.whole(each) for each in siblings if each and each.kind == MODEL), None):
        before, after = (as_text(each.sent.get("text") or each.request) for each in (entry, following))
        shown = next((name for name, told in _REFUSALS.items() if after.count(told) > before.count(told)), None)
        return shown or ("parroted_example" if _refusals(following) > _refusals(entry) else "accepted")
    if ending := recording.entries.get(entry_key(AGENT, agent)):
        ended: Any = ending.result if isinstance(ending.result, dict) else {}
        went_on = ended.get("stop_reason") in ("parroted_example", "fallback", "max_steps", "repeated_call")
        return "parroted_example" if went_on or str(ended.get("stop_reason")).startswith("budget_") else "accepted"
    is_last_chance = entry.request.get("steps", [])[1 - _CHANCES :] == [["Finish", {"response": answer}, None]] * 2
    return "parroted_example" if is_last_chance else "accepted"


def _refusals(entry: Entry) -> int:
    return sum(isinstance(step, list) and step[:1] == ["Finish"] for step in entry.request.get("steps", ()))
