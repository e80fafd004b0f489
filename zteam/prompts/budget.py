"""Sharing out a context window between the role, tools, examples, history and steps. All sizes are in tokens."""

from typing import NamedTuple

from zteam.llm.window import reply_room


class Needs(NamedTuple):
    """What each part of a prompt would take, if it were shown whole."""

    fixed: int  # the role, zteam's rules and the task, which are never shortened
    tools: int = 0
    examples: int = 0
    history: int = 0
    said: int = 0  # by a team's members, about this task


class Shares(NamedTuple):
    """What each part may take. The steps have the rest, and `llm.window.fit` keeps them to that."""

    tools: int
    examples: int
    history: int
    said: int


def share_out(window: int, needs: Needs, takes_steps: bool = True) -> Shares:
    said = min(needs.said, _left(window, needs.fixed) * 2 // 3)
    left = _left(window, needs.fixed + said)
    history = min(needs.history, history_room(window, needs.fixed + said))
    spare = left - history
    tools = needs.tools if needs.tools <= spare * 2 // 3 else spare // 2
    examples = min(needs.examples, (spare - tools) * 2 // 3)
    unclaimed = (left - tools - examples) * (5 if takes_steps else 7) // 8
    return Shares(tools, examples, max(history, min(needs.history, unclaimed)), said)


def history_room(window: int, fixed: int) -> int:
    """What the history is sure of, however many tools and examples there are. A session keeps its turns within it."""
    return min(_left(window, 0) * 2 // 5, _left(window, fixed) * 3 // 5)


def summary_room(history: int) -> int:
    """Of the room for a history, what the summary of its old turns may take."""
    return min(history // 3, 2000)


def batch_room(window: int) -> int:
    """For the turns that are summarised at one time."""
    return window // 2


def result_room(window: int) -> int:
    """For one result of a tool."""
    return window // 4


def quotation_room(window: int) -> int:
    """For one message of someone else."""
    return window // 6


def _left(window: int, taken: int) -> int:
    return max(window - reply_room(window) - taken, 0)
