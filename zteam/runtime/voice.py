"""Telling a run's answer while it is written, in pieces that add up to it whatever happens."""

import threading
from collections.abc import Callable, Sequence
from contextvars import copy_context
from typing import Any, TypeVar

from zteam.commons.changes import BREAK
from zteam.commons.events import AnswerToken
from zteam.commons.keys import before_an_unfinished_key
from zteam.runtime.run import Listener
from zteam.runtime.scope import Scope, this_scope

_WAY_OF_THE_ANSWER = "_way_of_the_answer"

Class = TypeVar("Class", bound=type)


class Voice:
    """One run's. It passes to a member only if that member's answer will be the run's."""

    def __init__(self, listeners: Sequence[Listener]) -> None:
        self.listeners = listeners
        self.starts: list[str] = []  # more than one if a reply broke off, and the next began otherwise
        self._told = ""

    def begin(self, text: str, scope: Scope) -> None:
        """Tell that the answer begins with this text."""
        last = self.starts[-1] if self.starts else ""
        if not last.startswith(text):
            self.starts = [*(self.starts[:-1] if text.startswith(last) else self.starts), text]
            self._tell(BREAK.join(self.starts), scope)

    def conclude(self, answer: str, scope: Scope) -> str:
        """Tell the rest, and give the whole. What was told cannot be taken back, so a false start stays in it."""
        false_starts = self.starts[:-1] if self.starts and answer.startswith(self.starts[-1]) else self.starts
        whole = BREAK.join([*false_starts, answer]) if false_starts else answer
        self._tell(whole, scope)
        return whole

    def _tell(self, text: str, scope: Scope) -> None:
        if piece := text[len(self._told) :]:
            self._told, event = text, AnswerToken(scope.agent, scope.depth, scope.address, piece)
            for listen in self.listeners:
                listen(event)


class Draft:
    """The answer in one reply of a model. `admit` gives the part of it that is sure to stand."""

    def __init__(self, voice: Voice, admit: Callable[[str], str], could_change: bool) -> None:
        self.could_change = could_change
        self._voice, self._admit, self._agents_context = voice, admit, copy_context()
        self._text, self._is_open, self._lock = "", True, threading.Lock()

    def offer(self, text: str | None = None) -> None:
        """Take the answer so far or, with none, judge the last again."""
        with self._lock:
            self._text = self._text if text is None else text
            if self._is_open and self._text.strip():
                self._agents_context.run(self._tell)

    def close(self) -> list[str]:
        with self._lock:
            self._is_open = False
            return self._voice.starts

    def _tell(self) -> None:
        self._voice.begin(before_an_unfinished_key(self._admit(self._text)).rstrip(), this_scope())


def draft_for(scope: Scope, admit: Callable[[str], str], could_change: bool = False) -> Draft | None:
    """A draft, if someone is waiting to read this agent's answer."""
    voice = scope.voice
    return Draft(voice, admit, could_change) if voice and voice.listeners and scope.run.streaming else None


def speaks_unless_replaced(*methods: str) -> Callable[[Class], Class]:
    """Let a class of members have the voice. A program's own version of one of these methods may alter the answer."""

    def mark(member_class: Class) -> Class:
        setattr(member_class, _WAY_OF_THE_ANSWER, {name: getattr(member_class, name) for name in methods})
        return member_class

    return mark


def can_speak(member: Any) -> bool:
    methods = getattr(type(member), _WAY_OF_THE_ANSWER, {})
    return bool(methods) and all(getattr(getattr(member, name), "__func__", None) is methods[name] for name in methods)
