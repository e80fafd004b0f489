"""What agents can do."""

from zteam.actions.base import BaseAction
from zteam.actions.inner import FinishAct, PlanAct, ThinkAct

__all__ = ["BaseAction", "FinishAct", "PlanAct", "ThinkAct"]
