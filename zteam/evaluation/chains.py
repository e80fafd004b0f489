"""Collecting each agent's action chain from a run's events."""

from typing import Any

from zteam.actions.inner import INNER_ACT_KEY, INNER_NAMES, ThinkAct
from zteam.agents.feedback import REPEAT_WARNING
from zteam.commons.briefing import briefing_of
from zteam.commons.events import ActionTaken, AgentFinished, AgentStarted, Event, Observed
from zteam.commons.results import COMPLETED
from zteam.commons.tasks import ActObsChainType, AgentAct
from zteam.commons.text import Worded, clip, has_failed
from zteam.prompts.chains import SAME_REPLY, Example
from zteam.prompts.example_files import to_data
from zteam.prompts.wording import wording_for
from zteam.runtime.scope import this_scope

_LONGEST_OBSERVATION = 400


class ChainCollector:
    """Keeps the tasks that an agent solved, without its mistakes: a model copies mistakes too."""

    def __init__(self) -> None:
        self.chains: dict[str, list[Any]] = {}
        self._open: dict[str, tuple[Example, list[AgentAct]]] = {}

    def __call__(self, event: Event) -> None:
        if isinstance(event, AgentStarted):
            task = this_scope().task
            self._open[event.address] = Example(briefing_of(task).task if task else event.task, []), []
        if event.address not in self._open:
            return
        example, running = self._open[event.address]
        if isinstance(event, ActionTaken):
            running.append(AgentAct(name=event.name, params=event.params))
        elif isinstance(event, Observed):
            example.chain.append((running.pop(0), event.observation))
        elif isinstance(event, AgentFinished):
            del self._open[event.address]
            if event.message.stop_reason == COMPLETED and (chain := without_mistakes(example.task, example.chain)):
                chain = [(act, str(clip(seen, _LONGEST_OBSERVATION))) for act, seen in chain]
                self.chains.setdefault(event.source, []).append(to_data(Example(example.task, chain)))


def without_mistakes(task: str, steps: ActObsChainType) -> ActObsChainType:
    """Without each mistake and the thoughts around it. Empty if the answer came of a mistake, and not of a call."""
    chain: ActObsChainType = []
    astray, thinks = False, any(act.name == ThinkAct.action_name for act, _ in steps)
    for act, seen in steps:
        if has_failed(seen) or (isinstance(seen, Worded) and REPEAT_WARNING in seen):
            while chain and chain[-1][0].name == ThinkAct.action_name:
                chain.pop()
            astray = True
        elif act.name in INNER_NAMES:
            if not astray:
                chain.append((act, seen))
        else:
            if thinks and not (chain and chain[-1][0].name == ThinkAct.action_name):  # its grammar demands a thought
                thought = {INNER_ACT_KEY: wording_for(task).next_call.format(name=act.name)}
                chain.append((AgentAct(name=ThinkAct.action_name, params=thought), SAME_REPLY))
            chain.append((act, seen))
            astray = False
    return [] if astray else chain
