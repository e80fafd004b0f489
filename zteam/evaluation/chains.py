"""Collecting each agent's action chain from a run's events."""

from typing import Any

from zteam.actions.inner import DEF_INNER_ACT_OBS, INNER_NAMES, TASK_COMPLETED
from zteam.commons.briefing import Briefing
from zteam.commons.events import ActionTaken, AgentFinished, AgentStarted, Event, Observed
from zteam.commons.results import COMPLETED
from zteam.commons.tasks import AgentAct
from zteam.commons.text import Worded, clip
from zteam.prompts.chains import Example
from zteam.prompts.example_files import to_data

_LONGEST_OBSERVATION = 400


class ChainCollector:
    """Keeps the tasks that an agent solved with no mistake on the way: a model copies mistakes too."""

    def __init__(self) -> None:
        self.chains: dict[str, list[Any]] = {}
        self._open: dict[str, tuple[Example, list[AgentAct]]] = {}

    def __call__(self, event: Event) -> None:
        if isinstance(event, AgentStarted):
            task = event.task.task if isinstance(event.task, Briefing) else event.task
            self._open[event.address] = Example(task, []), []
        if event.address not in self._open:
            return
        example, running = self._open[event.address]
        if isinstance(event, ActionTaken):
            running.append(AgentAct(name=event.name, params=event.params))
        elif isinstance(event, Observed):
            example.chain.append((running.pop(0), clip(event.observation, _LONGEST_OBSERVATION)))
            if _is_complaint(event):
                del self._open[event.address]
        elif isinstance(event, AgentFinished):
            del self._open[event.address]
            if example.chain and event.message.stop_reason == COMPLETED:
                self.chains.setdefault(event.source, []).append(to_data(example))


def _is_complaint(event: Observed) -> bool:
    routine = event.name in INNER_NAMES and event.observation in (DEF_INNER_ACT_OBS, TASK_COMPLETED)
    return isinstance(event.observation, Worded) and not routine
