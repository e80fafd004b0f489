"""Everyday jobs for a small model: eight jobs of ten tasks, scored by code. See `python -m benchmarks.everyday -h`.

Each job has two more tasks, which are ambiguous, for runs with a scripted user.
"""

from .bench import Bench
from .splits import JOBS, SPLITS

__all__ = ["JOBS", "SPLITS", "Bench"]
