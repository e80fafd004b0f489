"""Everyday jobs for a small model: eight jobs of ten tasks, scored by code. See `python -m benchmarks.everyday -h`."""

from .bench import Bench
from .splits import JOBS, SPLITS

__all__ = ["JOBS", "SPLITS", "Bench"]
