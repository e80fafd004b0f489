"""Turning off one of the things that zteam does for a small model, to see what it adds."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest.mock import patch

_DOUBTS = "zteam.agents.doubts.Doubts"

# What is replaced, and by what. The product has no switches for these.
MECHANISMS: dict[str, tuple[str, Any]] = {
    "intent": (f"{_DOUBTS}._may_change", lambda _: True),
    "same-change": (f"{_DOUBTS}._made_before", lambda *_: None),
    "unseen-values": (f"{_DOUBTS}._from_nowhere", lambda *_: None),
    "changes-told": ("zteam.agents.manager.changes_told", lambda answer, *_: answer),
    "look-around": (f"{_DOUBTS}.looks_around", lambda _: []),
    "untried": (f"{_DOUBTS}.with_ways_out", lambda _, told: told),
    "sampling": ("zteam.agents.base._TEMPERATURE_WHEN_STUCK", 0),
    "filters": (f"{_DOUBTS}.widened", lambda *_: []),
    "empty-list": ("zteam.prompts.transcript.is_empty_list", lambda _: False),
    "early-answer": (f"{_DOUBTS}.about_answer", lambda _: None),
    "summing-up": ("zteam.agents.base.BaseAgent._sum_up", lambda *_: None),
    "example-values": (f"{_DOUBTS}._from_an_example", lambda *_: []),
}


@contextmanager
def without(names: Iterable[str]) -> Iterator[None]:
    with ExitStack() as patches:
        for name in names:
            patches.enter_context(patch(*MECHANISMS[name]))
        yield
