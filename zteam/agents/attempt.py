"""One agent's work on one task, and the signs that it is going nowhere."""

from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Protocol

from zteam.actions.call import Handoff
from zteam.actions.inner import DEF_INNER_ACT_OBS
from zteam.commons.chat import Call
from zteam.commons.images import images_in
from zteam.commons.steps import Step
from zteam.commons.tasks import TaskPackage, attempts_at
from zteam.commons.text import as_text
from zteam.llm.foresight import Foresight
from zteam.prompts.generator import PromptWriter
from zteam.runtime.notices import StopNotice
from zteam.runtime.scope import Scope
from zteam.runtime.voice import Draft

if TYPE_CHECKING:
    from zteam.agents.aids import Aid
    from zteam.agents.confirming import Stopped

MAX_BAD_REPLIES = 3
MAX_SAME_CALLS = 5
_SETBACKS_BEFORE_A_HANDOVER = 3


class Steps(Protocol):
    def __iter__(self) -> Iterator[Step]: ...

    def append(self, step: Step, /) -> None: ...


@dataclass
class Attempt:
    steps: Steps = field(default_factory=list[Step])
    taken: int = 0
    queued: deque[Step] = field(default_factory=deque)  # the rest of the last reply
    # Those of its changes that the user has answered for, and the requests that were sent back as refused before.
    confirmed: list[tuple[dict[str, Any], Call]] = field(default_factory=list)  # as written, and as shown
    stopped: "list[tuple[Call, Stopped]]" = field(default_factory=list)
    doubted: list[list[Call]] = field(default_factory=list)
    handoffs: list[Handoff] | None = None
    aids: "list[Aid] | None" = None
    writer: PromptWriter = field(default_factory=PromptWriter)
    draft: Draft | None = None  # of the answer in the reply that is being written
    foresights: dict[str, Foresight] = field(default_factory=dict)  # side questions that were put early, for that
    format: str = "text"  # of the last reply
    mends_json: bool = True  # whether JSON that a model wrote as text is taken for the value
    scope: Scope | None = None  # for hooks that a program calls on a thread of its own, or outside any run
    # Which of a `Fallback`'s models has the task, how many there are, and the step at which this one took over.
    tier: int = 0
    tiers: int = 1
    first_step: int = 0
    said: str = ""
    summary: str = ""
    stop: tuple[str, str] | None = None
    has_left: bool = False  # it has handed the conversation on, so it is not stuck
    refused_answers: int = 0
    _unreadable_in_a_row: int = 0
    _setbacks_in_a_row: int = 0
    _outcomes: set[int] = field(default_factory=set)
    _repeats: Counter[int] = field(default_factory=Counter)

    def give_up(self, stop_reason: str, why: str) -> None:
        if not self._hand_over():
            self.stop = self.stop or (stop_reason, why)

    def refuse_answer(self, stop_reason: str, why: str) -> None:
        self.refused_answers += 1
        if self.refused_answers >= MAX_BAD_REPLIES:
            self.give_up(stop_reason, why)

    def notice(self, name: str) -> StopNotice:
        notice = StopNotice(name, *(self.stop or ("no_answer", "it gave no answer")), self.summary or self.said)
        notice.summary = self.summary
        return notice

    def review(self, step: Step) -> Step:
        """Count the step towards giving up, and mark it if it is a repeat."""
        tier = self.tier
        self._unreadable_in_a_row = 0 if step.call.name else self._unreadable_in_a_row + 1
        if self._unreadable_in_a_row >= MAX_BAD_REPLIES:
            self.give_up("no_action", f"{MAX_BAD_REPLIES} replies in a row had no usable action")
        elif step.call.name and self._is_repeat(step):
            step = replace(step, repeats=True)
        is_setback = (step.error or step.repeats) and tier == self.tier
        self._setbacks_in_a_row = self._setbacks_in_a_row + 1 if is_setback else 0
        if self._setbacks_in_a_row >= _SETBACKS_BEFORE_A_HANDOVER:
            self._hand_over()
        return step

    def _is_repeat(self, step: Step) -> bool:
        call, result = step.call, step.result
        outcome = hash((call.name, as_text(sorted(call.arguments.items())), as_text(result), images_in(result)))
        if outcome not in self._outcomes:
            self._outcomes.add(outcome)
            if result is not DEF_INNER_ACT_OBS:  # news of any kind is progress, so polling is no loop
                self._repeats.clear()
            return False
        self._repeats[outcome] += 1
        if self._repeats[outcome] + 1 >= MAX_SAME_CALLS:
            self.give_up("repeated_call", f"it kept calling {call.name} and getting the same result")
        return True

    def _hand_over(self) -> bool:
        """Let the next model go on from here, with a clean slate, if there is one."""
        if self.tier + 1 >= self.tiers:
            return False
        self.tier, self.first_step = self.tier + 1, self.taken
        self.refused_answers = self._unreadable_in_a_row = self._setbacks_in_a_row = 0
        self._repeats.clear()
        return True


def attempt_of(task: TaskPackage, agent_id: str) -> Attempt:
    attempts: dict[str, Attempt] = attempts_at(task)
    return attempts.get(agent_id) or attempts.setdefault(agent_id, Attempt())
