"""What a tool's name and parameters say about it: get_parcel(order_id) takes an order and gives a parcel."""

import re
from collections.abc import Iterable

from zteam.actions.base import BaseAction
from zteam.actions.parameters import signature_of
from zteam.prompts.grounding import ID_PARAMETER, LOOK_UP

LINKS = frozenset({"by", "for", "from", "in", "of", "on"})

_WORD = re.compile(r"[A-Z]?[a-z]+")
_WORD_OR_ACRONYM = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


def words_in(name: str) -> list[str]:
    return [each.lower() for each in _WORD_OR_ACRONYM.findall(name)]


def nouns_in(names: Iterable[str]) -> set[str]:
    return {stem(word) for name in names for word in _WORD.findall(name)}


def stem(word: str) -> str:
    return word.lower().removesuffix("s")


def kind_of(parameter: str) -> set[str]:
    return nouns_in([ID_PARAMETER.sub("", parameter)])


def id_parameters(tool: BaseAction, required: bool = False) -> list[str]:
    parameters = signature_of(tool).parameters.values()
    return [each.name for each in parameters if ID_PARAMETER.search(each.name) and (each.required or not required)]


def things_taken(tools: Iterable[BaseAction]) -> set[str]:
    return {noun for each in tools for name in id_parameters(each) for noun in kind_of(name)}


def things_given(tool: BaseAction) -> set[str]:
    return nouns_in([tool.action_name]) - things_taken([tool]) - LINKS


def subjects(tool: BaseAction) -> frozenset[str]:
    return frozenset(nouns_in(words_in(tool.action_name)[is_look_up(tool) :]) | things_taken([tool]))


def is_look_up(tool: BaseAction) -> bool:
    """By its whole first word: listing_update is none."""
    return any(LOOK_UP.fullmatch(each.removesuffix("up")) for each in words_in(tool.action_name)[:1])
