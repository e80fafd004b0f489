"""Writing action chains, an agent's own and its examples, as replies and observations."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from zteam.actions.inner import DEF_INNER_ACT_OBS, INNER_ACT_KEY, FinishAct, ThinkAct
from zteam.commons.keys import scrub
from zteam.commons.tasks import ActObsChainType, AgentAct
from zteam.commons.text import Worded, as_text, basis_of
from zteam.protocol.formatting import format_reply

# The observation of a thought that came in the same reply as the next action.
SAME_REPLY = Worded(DEF_INNER_ACT_OBS)
# The observation of an answer that was sent back, being an example's.
COPIED = Worded("That is the example's answer. Give it again only if it truly answers this task.", failed=True)
# The name of the step that stands for a reply with no readable action; its `desc` is the reply.
UNREADABLE = ""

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

    def basis(self) -> dict[str, Any]:
        steps = [[act.name, act.params, as_text(observation)] for act, observation in self.chain]
        return {"task": self.task, "steps": steps}


def turns(chain: ActObsChainType) -> Iterator[tuple[str, AgentAct, Any]]:
    """Each step's thought, action and observation."""
    thought = ""
    for act, observation in chain:
        if observation is SAME_REPLY:
            thought = _thought(act)
            continue
        yield thought, act, observation
        thought = ""


def chain_basis(chain: ActObsChainType) -> list[Any]:
    return [
        None if act.name == UNREADABLE else [act.name, act.params, _compared(observation)]
        for act, observation in chain
        if observation is not SAME_REPLY
    ]


def _compared(observation: Any) -> Any:
    """A long result is already in the cassette once, so its start and a digest stand for it."""
    basis = basis_of(observation)
    text = as_text(basis)
    if len(text) <= _LONGEST_COMPARED:
        return basis
    digest = hashlib.sha256(scrub(text).encode(errors="replace")).hexdigest()[:16]
    return f"{scrub(text)[:_LONGEST_COMPARED]}... sha256:{digest}"


def _thought(act: AgentAct) -> str:
    return as_text(act.params.get(INNER_ACT_KEY) or " ".join(map(as_text, act.params.values())))
