"""Runs that survive a kill, wait for people, and spread over workers."""

from zteam.commons.extras import needs_extra

with needs_extra("durable"):
    from zteam.durable.records import Question, StoredRun
    from zteam.durable.runs import Runs, run

__all__ = ["Question", "Runs", "StoredRun", "run"]
