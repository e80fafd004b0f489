"""Help for a model, and guards against its mistakes: one small class for each kind."""

from zteam.agents.aids.answers import BlankAnswer, CopiedAnswer, LookFirst
from zteam.agents.aids.declared import Checks, EveryoneIsAsked, SeenValues
from zteam.agents.aids.intent import ChangeIsMade, UnmadeChangeIsTold
from zteam.agents.aids.questions import AskedOnce, LookBeforeAsking
from zteam.agents.aids.repeats import MadeOnce, RepeatIsMeant
from zteam.agents.aids.seam import Aid, SentBack
from zteam.agents.aids.stuck import MembersAnswers, RepeatWarning, SummingUp, UntriedReaders
from zteam.agents.turn import AgentTurn
from zteam.llm.model import is_tuned, needs_help

__all__ = ["AIDS", "Aid", "SentBack", "choose_aids", "make_aids"]

# In the order that they act, by the name that a recording keeps.
AIDS: dict[str, type[Aid]] = {
    "blank-answer": BlankAnswer,
    "copied-answer": CopiedAnswer,
    "look-first": LookFirst,
    "look-before-asking": LookBeforeAsking,
    "asked-once": AskedOnce,
    "seen": SeenValues,
    "ask-everyone": EveryoneIsAsked,
    "change-is-made": ChangeIsMade,
    "unmade-change-is-told": UnmadeChangeIsTold,
    "checks": Checks,
    "repeat-is-meant": RepeatIsMeant,
    "made-once": MadeOnce,
    "repeat-warning": RepeatWarning,
    "untried-readers": UntriedReaders,
    "members-answers": MembersAnswers,
    "summing-up": SummingUp,
}
_FOR_SMALL_MODELS = LookFirst, LookBeforeAsking, UntriedReaders, SummingUp


def choose_aids(turn: AgentTurn) -> list[Aid]:
    """The aids for one task. A recording keeps the choice, since a replay has no model to go by."""
    is_small, scope = needs_help(turn.agent.llm), turn.scope
    unfit = ChangeIsMade if is_tuned(turn.agent.llm) else UnmadeChangeIsTold
    names = [name for name, kind in AIDS.items() if kind is not unfit and (is_small or kind not in _FOR_SMALL_MODELS)]
    stored = scope.interceptor and scope.interceptor.aids_for(scope, names)
    return stored or make_aids(names)


def make_aids(names: list[str], kinds: dict[str, type[Aid]] = AIDS) -> list[Aid]:
    return [kinds[name]() for name in names if name in kinds]
