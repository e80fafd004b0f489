"""What a model call led to, read from the same agent's next prompt."""

import re
from typing import Any

from zteam.actions.base import BaseAction
from zteam.actions.find_tools import FindTools
from zteam.actions.inner import INNER_ACT_KEY, INNER_NAMES, FinishAct
from zteam.commons.tasks import AgentAct
from zteam.commons.text import as_text
from zteam.protocol import Reading, format_action, read_reply
from zteam.recording.format import Entry
from zteam.recording.growth import shared_prefix

_OBSERVATION = re.compile(r"\n\n<user>\nObservation: (.*?)(?=\n\n<assistant>\n|\Z)", re.DOTALL)
_NO_ACTION = "(no readable action)"


def prompt_of(entry: Entry) -> str:
    return as_text(entry.sent.get("text") or entry.request.get("prompt", ""))


def reply_of(entry: Entry) -> str:
    return entry.result["text"] if isinstance(entry.result, dict) and isinstance(entry.result.get("text"), str) else ""


def reading_of(entry: Entry) -> Reading | None:
    """Parsed again, for a last step: no later prompt says what became of it."""
    if not isinstance(entry.request.get("steps"), list):
        return None
    listed = [*_list(entry.request.get("actions")), *_list(entry.request.get("members"))]
    return read_reply(reply_of(entry), [FindTools, *(shape for each in listed if (shape := _shape(each)))])


def answer_in(entry: Entry) -> str | None:
    """For cassettes of version 1, which do not say how an agent ended."""
    if not (reading := reading_of(entry)):
        return reply_of(entry) or None
    finishes = [each for each in reading.acts if each.name == FinishAct.action_name]
    return as_text(finishes[0].params.get(INNER_ACT_KEY, "")) if finishes else None


def last_action(entry: Entry) -> dict[str, Any]:
    if not (reply_of(entry) and (reading := reading_of(entry))):
        return {}
    action = "\n".join(map(format_action, [*reading.acts, *filter(None, [reading.unknown])])) or _NO_ACTION
    return {"action": action} if reading.acts and not reading.unknown else {"action": action, "failed": True}


def consequences(entry: Entry, following: Entry) -> dict[str, Any]:
    """The actions that the loop took, what the model was told of them, and whether that was a complaint."""
    steps = _list(following.request.get("steps"))[len(_list(entry.request.get("steps"))) :]
    if not steps:
        return {}
    actions, went_wrong = [], False
    for step in steps:
        match step:
            case [str(name), dict(params), seen]:
                actions.append(format_action(AgentAct(name=name, params=params)))
                went_wrong |= seen is None and not _is_answered_by_zteam(name, params)
            case _:
                actions.append(_NO_ACTION)
                went_wrong = True
    before, after = prompt_of(entry), prompt_of(following)
    told = _OBSERVATION.findall(after, shared_prefix(before, after))[-len(steps) :]
    return {"action": "\n".join(actions), "observation": "\n\n".join(told), "failed": went_wrong}


def offers(entry: Entry, name: str) -> bool:
    """Whether this step could call an action of that name. A manager's members are listed apart from those."""
    return any(isinstance(each, dict) and each.get("name") == name for each in _list(entry.request.get("actions")))


def _is_answered_by_zteam(name: str, params: dict[str, Any]) -> bool:
    """Whether zteam's own wording, which is stored as null, is the usual result of this call and no complaint."""
    if name == FindTools.action_name:
        return bool(params)
    return name in INNER_NAMES and name != FinishAct.action_name


def _shape(listed: Any) -> BaseAction | None:
    match listed:
        case {"name": str(name), "parameters": dict(parameters)}:
            return BaseAction(name, "", dict.fromkeys(parameters, ""))
        case [str(name), _]:
            return BaseAction(name, "", {"Task": ""})
    return None


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
