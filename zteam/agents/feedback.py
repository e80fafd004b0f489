"""What a model is told about its mistakes: what was wrong, and what is valid."""

from collections.abc import Sequence
from typing import Any

from zteam.actions.base import BaseAction
from zteam.actions.inner import INNER_ACT_KEY, FinishAct, ThinkAct
from zteam.actions.typed_finish import TypedFinish
from zteam.agents.checks import NotSeen
from zteam.commons.errors import Retry
from zteam.commons.keys import error_for_a_model, scrub
from zteam.commons.tasks import AgentAct
from zteam.commons.text import Worded, as_text, clip, has_failed
from zteam.prompts.chains import UNREADABLE
from zteam.prompts.signatures import show_action

REPEAT_WARNING = "You already made this call, with the same result. Do not repeat it: take the next step, or Finish."
PARROTED = Worded(
    "That is the example's answer, and belongs to another task. Put your own full answer in Finish.", failed=True
)
_UNREADABLE = {
    "truncated": "Your reply was cut off before the action ended, so nothing was run. Write a shorter one.",
    "too_large": "Your reply was too long or too deeply nested, so nothing was run. Write a shorter one.",
    "malformed": 'That action could not be read. Write it as Action: Name[{"parameter": value}], with valid JSON.',
}
_NO_ACTION = 'Your reply had no action. To answer, write Action: Finish[{"response": "your answer"}].'


def no_such_action(act: AgentAct, actions: Sequence[BaseAction]) -> str:
    if act.name == UNREADABLE:
        return _unreadable(act.params.get("problem", ""), actions)
    skipped = f" The calls after it were not run: {clip(act.desc, 200)}." if act.desc else ""
    return _failure(f'Error: there is no action "{clip(act.name, 80)}".{skipped} {_choices(actions)}')


def _unreadable(problem: str, actions: Sequence[BaseAction]) -> str:
    typed = next((each for each in actions if isinstance(each, TypedFinish)), None)
    no_action = f"Your reply had no action. To answer, use:\n{show_action(typed)}" if typed else _NO_ACTION
    return _failure(f"{_UNREADABLE.get(problem, no_action)} {_choices(actions)}")


def bad_arguments(action: BaseAction, problem: Exception) -> str:
    return _failure(f"Error: {action.action_name} was not run: {problem}. Call it like this:\n{show_action(action)}")


def empty_finish(act: AgentAct) -> str:
    others = ", ".join(f'"{clip(name, 80)}"' for name in act.params if name != INNER_ACT_KEY)
    problem = f"Finish has no parameter {others}" if others else "Finish had no answer"
    return _failure(f'{problem}. Write your answer in it: Finish[{{"{INNER_ACT_KEY}": "your answer"}}]')


def invalid_output(finish: BaseAction, problem: Exception) -> str:
    return _failure(f"Error: that answer is not valid: {problem}. Correct it:\n{show_action(finish)}")


def refused(name: str, retry: Exception) -> str:
    verdict = "That answer was not accepted" if name == FinishAct.action_name else f"{name} was not run"
    told = f"Error: {verdict}. {clip(scrub(str(retry)), 2000)}"
    return Worded(told, failed=True, refused=not isinstance(retry, NotSeen))


def tool_failed(action: BaseAction, error: Exception) -> str:
    if isinstance(error, Retry):
        return refused(action.action_name, error)
    return _failure(f"Error: {action.action_name} failed with {clip(error_for_a_model(error), 2000)}")


def repeated(observation: Any) -> str:
    return Worded(
        f"{as_text(observation)}\n{REPEAT_WARNING}",
        observation,
        has_failed(observation),
        getattr(observation, "refused", False),
    )


def _failure(text: str) -> Worded:
    return Worded(text, failed=True)


def _choices(actions: Sequence[BaseAction]) -> str:
    return f"Your actions are: {', '.join(each.action_name for each in actions if each is not ThinkAct)}."
