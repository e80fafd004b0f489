"""Collecting each agent's action chain from a run's events."""

from typing import Any

from zteam.actions.inner import DEF_INNER_ACT_OBS, INNER_ACT_KEY, INNER_NAMES, ThinkAct
from zteam.agents.feedback import REPEAT_WARNING
from zteam.commons.briefing import briefing_of
from zteam.commons.events import ActionTaken, AgentFinished, AgentStarted, Event, Observed
from zteam.commons.results import COMPLETED
from zteam.commons.tasks import ActObsChainType, AgentAct
from zteam.commons.text import clip, has_failed
from zteam.prompts.chains import Example
from zteam.prompts.example_files import to_data
from zteam.prompts.wording import wording_for
from zteam.runtime.scope import this_scope

_LONGEST_OBSERVATION = 400
_MISTAKE = object()  # in place of the observation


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
            seen: Any = _MISTAKE if _is_complaint(event) else clip(event.observation, _LONGEST_OBSERVATION)
            example.chain.append((running.pop(0), seen))
        elif isinstance(event, AgentFinished):
            del self._open[event.address]
            if event.message.stop_reason == COMPLETED and (chain := _mended(example)):
                self.chains.setdefault(event.source, []).append(to_data(Example(example.task, chain)))


def _is_complaint(event: Observed) -> bool:
    return has_failed(event.observation) or event.observation.endswith(REPEAT_WARNING)


def _mended(example: Example) -> ActObsChainType:
    """Without each mistake and the thoughts around it. Empty if the answer came of a mistake, and not of a call."""
    chain: ActObsChainType = []
    astray = had_thought = False
    for act, seen in example.chain:
        if seen is _MISTAKE:
            while chain and chain[-1][0].name == ThinkAct.action_name:
                chain.pop()
            astray = True
        elif not astray:
            chain.append((act, seen))
        elif act.name in INNER_NAMES:
            had_thought = True
        else:
            thought = {INNER_ACT_KEY: wording_for(example.task).next_call.format(name=act.name)}
            chain += [(AgentAct(name=ThinkAct.action_name, params=thought), DEF_INNER_ACT_OBS)] * had_thought
            chain.append((act, seen))
            astray = had_thought = False
    return [] if astray else chain
