"""What a model is tuned on: each agent's part in a run that went right."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from zteam.actions.inner import INNER_NAMES, ThinkAct
from zteam.commons.briefing import Briefing
from zteam.commons.steps import Step
from zteam.commons.text import as_text
from zteam.prompts.chains import PART_OF_NEXT, Example, steps_of
from zteam.protocol.grammar import LONGEST_THOUGHT


class Unusable(Exception):
    """Why a chain or a run is dropped, as the end of a sentence that starts with "because"."""


@dataclass(frozen=True)
class Chain:
    """One agent's work on one task. A step with an `error` is shown to the model, and is not learned."""

    agent: str
    briefing: Briefing
    steps: Sequence[Step]
    answer: str
    instruction: str | None = None  # as it was recorded, since a function may have written it

    @classmethod
    def of_example(cls, agent: str, example: Example) -> Self:
        links = [(act, PART_OF_NEXT if act.name == ThinkAct.action_name else seen) for act, seen in example.chain]
        return cls(agent, Briefing([], example.task), [step for _, step in steps_of(links)], example.answer)

    @property
    def identity(self) -> str:
        """Two chains are duplicates if this is the same. Their thoughts may differ."""
        calls = (each for each in self.steps if each.call.name not in INNER_NAMES)
        steps = [[each.call.name, each.call.arguments, as_text(each.result)] for each in calls]
        return as_text([self.agent, self.briefing.text, steps, self.answer])

    def within_the_grammar(self, thinks: bool) -> Self:
        """The chain with each thought as the grammar lets the model write it: one short line, with no bracket."""

        def written(thought: str) -> str:
            line = re.sub(r"\s+", " ", thought).strip().translate(str.maketrans("[]", "()"))
            return line if thinks and len(line) <= LONGEST_THOUGHT else ""

        return replace(self, steps=[replace(each, thought=written(each.thought)) for each in self.steps])


@dataclass(frozen=True)
class Run:
    """The chains of one task. They are learned or held back together."""

    task: str
    chains: Sequence[Chain]
    context: Any = None  # as data, where its cassette or its evaluation has it
