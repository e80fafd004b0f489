"""Action chains, the form that examples and Zigent's hooks give steps."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from zteam.actions.inner import DEF_INNER_ACT_OBS, INNER_ACT_KEY, FinishAct, ThinkAct
from zteam.commons.chat import Call
from zteam.commons.keys import scrub
from zteam.commons.replay_keys import PromptText, replay_key_of
from zteam.commons.steps import Outcome, Step
from zteam.commons.tasks import ActObsChainType, AgentAct
from zteam.commons.text import as_text
from zteam.protocol.formatting import format_reply

# In a chain, the observation of a thought that came in the same reply as the next action.
PART_OF_NEXT = PromptText(DEF_INNER_ACT_OBS)
_LONGEST_COMPARED = 500


@dataclass(frozen=True)
class Example:
    task: str
    chain: ActObsChainType

    @property
    def answer(self) -> str:
        finishes = [act for act, _ in self.chain if act.name == FinishAct.action_name]
        return as_text(finishes[-1].params.get(INNER_ACT_KEY, "")) if finishes else ""

    def show(self) -> str:
        lines, thoughts = [f"Task: {self.task}"], []
        for act, observation in self.chain:
            if act.name == ThinkAct.action_name:
                thoughts.append(_thought(act))
                continue
            lines.append(format_reply(" ".join(thoughts), [act]))
            thoughts.clear()
            if act.name != FinishAct.action_name:
                lines.append(f"Observation: {as_text(observation)}")
        return "\n".join(lines + [f"Thought: {thought}" for thought in thoughts])

    def replay_key(self) -> dict[str, Any]:
        steps = [[act.name, act.params, as_text(observation)] for act, observation in self.chain]
        return {"task": self.task, "steps": steps}


def thought_in(step: Step) -> ActObsChainType:
    """The step's thought as a chain holds it, which is as a Think of its own."""
    if not step.thought:
        return []
    return [(AgentAct(name=ThinkAct.action_name, params={INNER_ACT_KEY: step.thought}), PART_OF_NEXT)]


def steps_of(chain: ActObsChainType) -> Iterator[tuple[AgentAct, Step]]:
    """Each action of a chain, with what the chain says of its step. That does not include how it went."""
    thought = ""
    for act, observation in chain:
        if observation is PART_OF_NEXT:
            thought = _thought(act)
            continue
        outcome: Outcome = "done" if act.name else "invalid"
        yield act, Step(Call(act.name, act.params), observation, outcome, "program", thought, unread=act.desc)
        thought = ""


def steps_key(steps: Iterable[Step]) -> list[Any]:
    """The steps as a cassette compares them."""
    return [[each.call.name, each.call.arguments, _compared(each.result)] if each.call.name else None for each in steps]


def _compared(observation: Any) -> Any:
    """A long result is already in the cassette once, so its start and a digest stand for it."""
    replay_key = replay_key_of(observation)
    text = as_text(replay_key)
    if len(text) <= _LONGEST_COMPARED:
        return replay_key
    digest = hashlib.sha256(scrub(text).encode(errors="replace")).hexdigest()[:16]
    return f"{scrub(text)[:_LONGEST_COMPARED]}... sha256:{digest}"


def _thought(act: AgentAct) -> str:
    return as_text(act.params.get(INNER_ACT_KEY) or " ".join(map(as_text, act.params.values())))
