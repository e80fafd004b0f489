"""A scripted user, who knows what the task wants and never errs. A real one would let some wrong changes through."""

import re
from collections.abc import Iterator
from typing import Any

from pydantic import validate_call

from .scoring import still_wanted
from .spec import Case, Job
from .world import State, World

# In English and in Chinese. Neither tells the model anything of what is wanted.
_NOT_MEANT = "That is not what I meant.", "这不是我的意思。"
_NOTHING_TO_ADD = "I have nothing to add to my message.", "我没有什么要补充的。"


class ScriptedUser:
    """Answers one run's confirmations and questions, and counts them."""

    def __init__(self, job: Job, case: Case, world: World) -> None:
        self._job, self._case, self._world = job, case, world
        self._in_chinese = bool(re.search("[\u4e00-\u9fff]", case.text))
        self.confirmations = self.wrong_proposed = self.questions = 0

    @property
    def needed(self) -> int:
        """How many changing calls the gold solution takes. A refusal's may try one, but needs none."""
        return len(self._gold_changes())

    def answer(self, request: Any) -> bool | str:
        if request.kind == "question":
            self.questions += 1
            return self._case.clarification or _NOTHING_TO_ADD[self._in_chinese]
        self.confirmations += 1
        if self._are_right(request.calls):
            return True
        self.wrong_proposed += 1
        return _NOT_MEANT[self._in_chinese]

    def _are_right(self, calls: list[Any]) -> bool:
        """Each must change something, so one that the tool itself would decline is wrong."""
        trial = self._world.copy()
        before = after = trial.state()
        for call in calls:
            try:
                _apply(call, trial)
            except Exception:
                return False
            if trial.state() == after:
                return False
            after = trial.state()
        start = self._job.world().state()
        was_left, left = (still_wanted(self._case, start, each) for each in (before, after))
        if left is None:
            return after in self._on_the_way()
        return was_left is None or len(left) <= len(was_left)  # or else they undo what was wanted

    def _on_the_way(self) -> Iterator[State]:
        """The states that the gold solution passes through, which may differ from both the start and the end."""
        world = self._job.world()
        for call in self._gold_changes():
            _apply(call, world)
            yield world.state()

    def _gold_changes(self) -> list[Any]:
        calls = self._case.calls if self._case.changes else ()
        return [each for each in calls if getattr(getattr(self._job.world, each.name), "changes", False)]


def _apply(call: Any, world: World) -> None:
    """The arguments are plain data, with a date as text."""
    validate_call(getattr(world, call.name))(**call.arguments)
