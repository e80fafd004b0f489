"""One agent's work on one task, and the signs that it is going nowhere."""

from collections import Counter, deque
from dataclasses import dataclass, field
from typing import Any

from zteam.actions.inner import DEF_INNER_ACT_OBS
from zteam.agents import feedback
from zteam.commons.chat import Call, Reply
from zteam.commons.images import images_in
from zteam.commons.tasks import ActObsChainType, AgentAct, TaskPackage
from zteam.commons.text import as_text, has_failed
from zteam.prompts.chains import UNREADABLE
from zteam.protocol import Reading
from zteam.runtime.members import StopNotice

MAX_BAD_REPLIES = 3
MAX_SAME_CALLS = 5
_SETBACKS_BEFORE_A_HANDOVER = 3


@dataclass
class Attempt:
    chain: ActObsChainType = field(default_factory=list)
    steps: int = 0
    # The rest of the last reply: its thought, and the actions after the first.
    thought: str = ""
    queued: deque[AgentAct] = field(default_factory=deque)
    reply: Reply = field(default_factory=lambda: Reply(""))
    origins: dict[int, tuple[Reply, Call]] = field(default_factory=dict)
    checked: list[str] = field(default_factory=list)  # the calls that the checks have passed in this step
    asked: set[str] = field(default_factory=set)  # a manager's members
    doubted: set[str] = field(default_factory=set)
    is_stuck: bool = False  # its last call was a repeat
    may_change: bool | None = None  # unknown until the first change
    # Which of a `Fallback`'s models has the task, how many there are, and the step at which this one took over.
    tier: int = 0
    tiers: int = 1
    first_step: int = 0
    refused_answers: int = 0
    said: str = ""
    stop: tuple[str, str] | None = None
    _native_acts: list[AgentAct] = field(default_factory=list)
    _unreadable_in_a_row: int = 0
    _setbacks_in_a_row: int = 0
    _outcomes: set[int] = field(default_factory=set)
    _repeats: Counter[int] = field(default_factory=Counter)

    def take_in(self, reading: Reading, steps: list[AgentAct]) -> None:
        self.queued.extend(steps[1:])
        for act, call in zip(steps, self.reply.calls, strict=False):
            self.origins[id(act)] = self.reply, call
            self._native_acts.append(act)  # so that its id is never another's
        if reading.acts or reading.unknown:
            self.thought = reading.thought
            self.said = reading.thought or self.said
        else:
            self.said = reading.prose or self.said

    def give_up(self, stop_reason: str, why: str) -> None:
        if not self.hand_over():
            self.stop = self.stop or (stop_reason, why)

    def hand_over(self) -> bool:
        """Let the next model go on from here, with a clean slate, if there is one."""
        if self.tier + 1 >= self.tiers:
            return False
        self.tier, self.first_step = self.tier + 1, self.steps
        self.refused_answers = self._unreadable_in_a_row = self._setbacks_in_a_row = 0
        self._repeats.clear()
        self.may_change = self.may_change or None
        return True

    def refuse_answer(self, stop_reason: str, why: str) -> bool:
        """Whether that was the last chance."""
        self.refused_answers += 1
        if self.refused_answers >= MAX_BAD_REPLIES:
            self.give_up(stop_reason, why)
        return self.stop is not None

    @property
    def went_in_circles(self) -> bool:
        return self.stop is not None and self.stop[0] in ("max_steps", "repeated_call")

    def notice(self, name: str) -> StopNotice:
        return StopNotice(name, *(self.stop or ("no_answer", "it gave no answer")), self.said)

    def review(self, act: AgentAct, observation: Any) -> Any:
        """The observation to remember: with a warning if it is a repeat."""
        tier, seen = self.tier, self._with_warning(act, observation)
        is_setback = has_failed(seen) or seen is not observation
        self._setbacks_in_a_row = self._setbacks_in_a_row + 1 if is_setback and tier == self.tier else 0
        if self._setbacks_in_a_row >= _SETBACKS_BEFORE_A_HANDOVER:
            self.hand_over()
        return seen

    def _with_warning(self, act: AgentAct, observation: Any) -> Any:
        if act.name == UNREADABLE:
            self._unreadable_in_a_row += 1
            if self._unreadable_in_a_row >= MAX_BAD_REPLIES:
                self.give_up("no_action", f"{MAX_BAD_REPLIES} replies in a row had no usable action")
            return observation
        self._unreadable_in_a_row = 0

        outcome = hash((act.name, as_text(sorted(act.params.items())), as_text(observation), images_in(observation)))
        if outcome not in self._outcomes:
            self._outcomes.add(outcome)
            if observation is not DEF_INNER_ACT_OBS:  # news of any kind is progress, so polling is no loop
                self._repeats.clear()
            return observation
        self._repeats[outcome] += 1
        if self._repeats[outcome] + 1 >= MAX_SAME_CALLS:
            self.give_up("repeated_call", f"it kept calling {act.name} and getting the same result")
        return feedback.repeated(observation)


class ShortTermMemory:
    """Zigent's view of an agent's steps. They are stored on the task, so one agent serves many tasks at once."""

    def __init__(self, agent_id: str) -> None:
        self.agent_id = agent_id

    def add_new_task(self, task: TaskPackage) -> None:
        task._attempts[self.agent_id] = Attempt()

    def get_action_chain(self, task: TaskPackage) -> ActObsChainType:
        return attempt_of(task, self.agent_id).chain

    def add_act_obs(self, task: TaskPackage, action: AgentAct, observation: Any = "") -> None:
        self.get_action_chain(task).append((action, observation))


def steps_of(reading: Reading) -> list[AgentAct]:
    """A reply's actions, then whatever stopped the reading, so that the model hears of it."""
    if reading.unknown:
        return [*reading.acts, reading.unknown]
    if reading.acts and not reading.problem:
        return reading.acts
    unread = "" if reading.acts else reading.prose
    return [*reading.acts, AgentAct(name=UNREADABLE, desc=unread, params={"problem": reading.problem})]


def attempt_of(task: TaskPackage, agent_id: str) -> Attempt:
    attempts: dict[str, Attempt] = task._attempts
    return attempts.get(agent_id) or attempts.setdefault(agent_id, Attempt())
