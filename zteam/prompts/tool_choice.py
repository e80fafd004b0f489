"""Which tools to show, when an agent has more than fit. A cassette compares them all, so no replay depends on this."""

from collections.abc import Callable, Iterable, Sequence
from itertools import zip_longest

from zteam.actions.base import BaseAction
from zteam.commons.briefing import Briefing
from zteam.commons.history import calls_of
from zteam.commons.replay_keys import PromptText
from zteam.commons.results import TASK_SOURCE
from zteam.commons.steps import Step
from zteam.prompts.signatures import show_action
from zteam.prompts.wording import Wording

MOST_NATIVE_TOOLS = 120  # OpenAI takes 128
_MOST_SHOWN = 40
_MOST_FOUND = 5
_RECENT_MESSAGES = 4


class Found(PromptText):
    """The result of a search for tools."""

    names: Sequence[str] = ()


def search_for(query: str, tools: Sequence[BaseAction], words: Wording) -> Found:
    best = _matching(query, tools)[:_MOST_FOUND]
    found = Found("\n".join([words.tools_found, *map(show_action, best)]) if best else words.no_tools_found)
    found.names = [each.action_name for each in best]
    return found


def found_in(steps: Sequence[Step]) -> tuple[str, ...]:
    """The names of the tools that searches have found, the latest first."""
    searches = (each.result for each in reversed(steps) if isinstance(each.result, Found))
    return tuple(dict.fromkeys(name for each in searches for name in each.names))


def ranked_for(briefing: Briefing, tools: Sequence[BaseAction]) -> list[BaseAction]:
    """All the tools, those that suit the task first. A task may go on from the last, so that counts as well."""
    recent, by_name = (
        [*briefing.earlier, *briefing.said][-_RECENT_MESSAGES:],
        {each.action_name: each for each in tools},
    )
    used = [by_name[call.name] for each in reversed(recent) for call in calls_of(each) if call.name in by_name]
    before = [each.content for each in recent if briefing.said or each.source == TASK_SOURCE][-1:]
    rankings = _matching(briefing.task, tools), used, *(_matching(each, tools)[:_MOST_FOUND] for each in before)
    in_turn = (each for row in zip_longest(*rankings) for each in row if each)
    return list({each.action_name: each for each in (*in_turn, *tools)}.values())


def first_that_fit(ranked: Iterable[BaseAction], tokens: int, size: Callable[[BaseAction], int]) -> list[BaseAction]:
    chosen: dict[str, BaseAction] = {}
    for each in ranked:
        if len(chosen) < _MOST_SHOWN and each.action_name not in chosen and (needed := size(each)) <= tokens:
            chosen[each.action_name], tokens = each, tokens - needed
    return list(chosen.values())


def _matching(query: str, tools: Sequence[BaseAction]) -> list[BaseAction]:
    from zteam.actions.search.tools import matching_tools

    return matching_tools(query, tools)
