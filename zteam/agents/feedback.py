"""What a model is told about its mistakes: what was wrong, and what is valid."""

from collections.abc import Sequence

from zteam.actions.base import BaseAction
from zteam.actions.inner import FinishAct, ThinkAct
from zteam.actions.typed_finish import TypedFinish
from zteam.commons.errors import Retry
from zteam.commons.keys import error_for_a_model, scrub
from zteam.commons.replay_keys import PromptText
from zteam.commons.steps import Step
from zteam.commons.text import clip
from zteam.prompts.signatures import show_action

_UNREADABLE = {
    "truncated": "Your reply was cut off before the action ended, so nothing was run. Write a shorter one.",
    "too_large": "Your reply was too long or too deeply nested, so nothing was run. Write a shorter one.",
    "malformed": 'That action could not be read. Write it as Action: Name[{"parameter": value}], with valid JSON.',
}
_NO_ACTION = 'Your reply had no action. To answer, write Action: Finish[{"response": "your answer"}].'


def no_such_action(step: Step, actions: Sequence[BaseAction]) -> str:
    if step.call.name:
        skipped = f" The calls after it were not run: {clip(step.unread, 200)}." if step.unread else ""
        told = f'Error: there is no action "{clip(step.call.name, 80)}".{skipped}'
    else:
        typed = next((each for each in actions if isinstance(each, TypedFinish)), None)
        no_action = f"Your reply had no action. To answer, use:\n{show_action(typed)}" if typed else _NO_ACTION
        told = _UNREADABLE.get(step.call.arguments.get("problem", ""), no_action)
    names = ", ".join(each.action_name for each in actions if each is not ThinkAct)
    return PromptText(f"{told} Your actions are: {names}.")


def bad_arguments(action: BaseAction, problem: Exception) -> str:
    if isinstance(action, TypedFinish):
        return PromptText(f"Error: that answer is not valid: {problem}. Correct it:\n{show_action(action)}")
    return PromptText(f"Error: {action.action_name} was not run: {problem}. Call it like this:\n{show_action(action)}")


def refused(name: str, retry: BaseException) -> str:
    verdict = "That answer was not accepted" if name == FinishAct.action_name else f"{name} was not run"
    return PromptText(f"Error: {verdict}. {clip(scrub(str(retry)), 2000)}")


def tool_failed(name: str, error: BaseException) -> str:
    if isinstance(error, Retry):
        return refused(name, error)
    return PromptText(f"Error: {name} failed with {clip(error_for_a_model(error), 2000)}")
