"""An evaluation's folder as the data of its page."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from zteam.commons.errors import CassetteError, ConfigError
from zteam.commons.text import as_text
from zteam.evaluation.folders import RESULTS, cassette_path
from zteam.evaluation.outcomes import Outcome
from zteam.evaluation.reports import Report
from zteam.viewer.rows import Row


def describe_evaluation(folder: Path, read_rows: Callable[[Path], list[Row]]) -> dict[str, Any]:
    """Give the score, the number of tasks in all, and each scored task with the rows of its run."""
    if not (folder / RESULTS).is_file():
        raise ConfigError(f"{folder} has no {RESULTS}. Name a cassette, or a folder that zteam eval wrote.")
    report, runs = Report.load(folder), []
    for each in report.outcomes:
        try:
            rows = read_rows(cassette_path(folder, each.id))
        except CassetteError:  # the stored task and answer are still worth showing
            rows = []
        runs.append({"title": each.id, "stored": _describe(each), "rows": rows})
    return {
        "score": str(report) if runs else "No task has been scored yet.",
        "planned": report.planned or len(runs),
        "runs": runs,
    }


def _describe(outcome: Outcome) -> dict[str, Any]:
    return {
        "task": outcome.task,
        "expected": "" if outcome.expected is None else as_text(outcome.expected),
        "answer": outcome.answer,
        "error": outcome.error,
        "cause": outcome.cause.replace("_", " "),
        "passed": outcome.passed,
        "score": outcome.score,
        "steps": outcome.model_calls,
        "tokens": outcome.tokens,
        "seconds": outcome.seconds,
    }
