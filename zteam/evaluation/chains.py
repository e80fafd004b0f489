"""Collecting each agent's action chain from a run."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from zteam.actions.inner import INNER_NAMES, ThinkAct
from zteam.commons.briefing import Briefing, briefing_of
from zteam.commons.events import AgentFinished, Event
from zteam.commons.results import COMPLETED
from zteam.commons.steps import Step
from zteam.commons.text import as_text, clip
from zteam.prompts.chains import Example, thought_in
from zteam.prompts.example_files import to_data
from zteam.prompts.wording import wording_for
from zteam.runtime.scope import this_scope

_LONGEST_OBSERVATION = 400


class ChainCollector:
    """Keeps the tasks that an agent solved, without its mistakes: a model copies mistakes too."""

    def __init__(self) -> None:
        self.chains: dict[str, list[Any]] = {}

    def __call__(self, event: Event) -> None:
        if isinstance(event, AgentFinished) and event.message.stop_reason == COMPLETED and (scope := this_scope()).task:
            briefing = briefing_of(scope.task)
            task = briefing.task
            links = [
                link
                for each in without_mistakes(task, scope.steps)
                for link in (*thought_in(each), (each.act, each.result))
            ]
            if chain := [(act, str(clip(as_text(seen), _LONGEST_OBSERVATION))) for act, seen in links]:
                # Without the turns before it, an example would show values that come from nowhere.
                shown = str(Briefing(briefing.earlier, task).text) if briefing.earlier else task
                self.chains.setdefault(event.source, []).append(to_data(Example(shown, chain)))


def without_mistakes(task: str, steps: Sequence[Step]) -> list[Step]:
    """Without each mistake and the thoughts around it. Empty if the answer came of a mistake, and not of a call."""
    kept: list[Step] = []
    astray, thinks = False, any(each.thought or each.call.name == ThinkAct.action_name for each in steps)
    for step in steps:
        has_thought = bool(kept) and kept[-1].call.name == ThinkAct.action_name
        if step.error or step.repeats:
            while kept and kept[-1].call.name == ThinkAct.action_name:
                kept.pop()
            astray = True
        elif step.call.name not in INNER_NAMES:
            if thinks and not has_thought and (astray or not step.thought):  # its grammar demands a thought
                step = replace(step, thought=wording_for(task).next_call.format(name=step.call.name))
            kept.append(step)
            astray = False
        elif not astray:
            kept.append(step)
    return [] if astray else kept
