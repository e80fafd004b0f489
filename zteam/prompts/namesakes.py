"""Telling apart the things that share a name, by what else the task says of the one it means."""

import re

from zteam.commons.tasks import AgentAct
from zteam.prompts.grounding import codes_in

_BETWEEN_ENTRIES = re.compile(r"[;；\n}]|(?<=[)）])[,，、]")
_QUALIFIED = re.compile(r"([^(（,，]{1,60})[(（,，].{1,60}")
_RULES_OUT = re.compile(r"\b(not|other|except|outside|without)\b|n['’]t\b|[不非除另]", re.IGNORECASE)
_TERM = "(?=(\\b[a-z]{3,30}\\b|[\u4e00-\u9fff]{2}))"


def name_alone(act: AgentAct) -> AgentAct | None:
    """For a look-up of "Ann (from Leeds)", the same of "Ann"."""
    match list(act.params.items()):
        case [(parameter, str(value))] if qualified := _QUALIFIED.fullmatch(value):
            return AgentAct(name=act.name, params={parameter: qualified[1].strip()})
    return None


def the_one_meant(observation: str, task: str) -> str | None:
    """The id of the only entry that has a word of the task which the others lack."""
    found = ((codes_in(each), _terms(each)) for each in _BETWEEN_ENTRIES.split(observation))
    entries = {min(codes, key=lambda code: not code[0].isalpha()): terms for codes, terms in found if codes}
    if len(entries) < 2 or _RULES_OUT.search(task):
        return None
    telling = _terms(task) - set.intersection(*entries.values())
    meant = [code for code, terms in entries.items() if terms & telling]
    return meant[0] if len(meant) == 1 else None


def _terms(text: str) -> set[str]:
    return set(re.findall(_TERM, text.casefold(), re.ASCII)) - {"the", "and", "for", "from", "with"}
