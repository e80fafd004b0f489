"""The actions that every agent has: Think, Plan and Finish."""

from typing import Any, SupportsIndex

from zteam.actions.base import BaseAction
from zteam.commons.replay_keys import PromptText

INNER_ACT_KEY = "response"
# The observations of Think and Plan, and of Finish.
DEF_INNER_ACT_OBS = PromptText("OK")
TASK_COMPLETED = PromptText("Task Completed.")


class _Inner(BaseAction):
    changes = False

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        """The loop knows ours by identity, so a copy of an agent must have the same ones."""
        return f"{self.action_name}Act" if self in INNER_ACTIONS else super().__reduce_ex__(protocol)


class ThinkAction(_Inner):
    def __init__(self) -> None:
        super().__init__("Think", "Reason about what to do next.", {INNER_ACT_KEY: "your reasoning"})

    def __call__(self, response: Any = "", **ignored: Any) -> str:
        return DEF_INNER_ACT_OBS


class PlanAction(_Inner):
    def __init__(self) -> None:
        super().__init__("Plan", "Split the task into easy steps.", {INNER_ACT_KEY: "the steps, in order"})

    def __call__(self, response: Any = "", **ignored: Any) -> str:
        return DEF_INNER_ACT_OBS


class FinishAction(_Inner):
    def __init__(self) -> None:
        super().__init__("Finish", "Give your answer and end the task.", {INNER_ACT_KEY: "your complete answer"})

    def __call__(self, response: Any) -> Any:
        return response


ThinkAct = ThinkAction()
PlanAct = PlanAction()
FinishAct = FinishAction()
INNER_ACTIONS: list[BaseAction] = [ThinkAct, PlanAct, FinishAct]
INNER_NAMES = frozenset(each.action_name for each in INNER_ACTIONS)
