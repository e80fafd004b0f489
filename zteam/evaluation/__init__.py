"""Scoring an agent on tasks, and learning examples from its successes."""

from zteam.evaluation.exporting import export
from zteam.evaluation.learning import Lesson, learn
from zteam.evaluation.outcomes import Outcome
from zteam.evaluation.reports import Comparison, Report
from zteam.evaluation.running import evaluate
from zteam.evaluation.tasks import Task

__all__ = ["Comparison", "Lesson", "Outcome", "Report", "Task", "evaluate", "export", "learn"]
