"""Finding out who agrees with whom."""

from dataclasses import dataclass
from typing import Any, cast

from zteam.commons.replay_keys import PromptText
from zteam.commons.results import Message
from zteam.commons.tasks import as_task
from zteam.llm.model import Model, ask, window_of
from zteam.prompts.coordination import agreement_prompt
from zteam.protocol import strip_reasoning
from zteam.protocol.choices import read_verdict
from zteam.runtime.members import Member, consult
from zteam.runtime.scope import BRANCH, this_scope

Judge = Model | Member


@dataclass(frozen=True)
class Vote:
    sides: list[list[Message]]  # the largest first
    failed: list[str]

    @property
    def agreed(self) -> bool:
        return len(self.sides) == 1 and not self.failed

    def summary(self) -> dict[str, Any]:
        tie = len(self.sides) > 1 and len(self.sides[0]) == len(self.sides[1])
        return {
            "agreed": self.agreed,
            "votes": {each.source: side[0].content for side in self.sides for each in side},
            "dissent": [each.source for side in self.sides[0 if tie else 1 :] for each in side],
            "tie": tie,
            "failed": self.failed,
        }


def hold_vote(judge: Judge, task: str, positions: list[Message]) -> Vote:
    """The judge compares two positions at a time, which a small model can do. Anything but a clear yes is a no."""
    sides: list[list[Message]] = []
    for position in (each for each in positions if each.completed):
        side = next((side for side in sides if _plain(position) in map(_plain, side)), None)
        side = side or next((side for side in sides if _agree(judge, task, side[0], position)), None)
        if side:
            side.append(position)
        else:
            sides.append([position])
    return Vote(sorted(sides, key=len, reverse=True), [each.source for each in positions if not each.completed])


def _plain(position: Message) -> str:
    return " ".join(position.content.casefold().rstrip(".。!！").split())


def _agree(judge: Judge, task: str, first: Message, second: Message) -> bool:
    prompt = agreement_prompt(task, first.content, second.content, window_of(getattr(judge, "llm", judge)))
    if not hasattr(judge, "role"):
        return read_verdict(strip_reasoning(ask(judge, prompt).text)[0])
    with this_scope().child(BRANCH):  # which keeps verdicts out of the team's messages
        verdict = consult(cast(Member, judge), as_task(PromptText(prompt.text, prompt.replay_key)))
    if error := getattr(verdict.content, "error", None):
        raise error
    return verdict.completed and read_verdict(verdict.content)
