"""Running an agent over tasks, with a cassette for each, so that the work can stop and resume."""

import os
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from zteam.commons.errors import ConfigError, LLMError
from zteam.commons.files import refuse_to_replace
from zteam.commons.requests import Confirm, check_confirm
from zteam.commons.results import Budget
from zteam.commons.terminal import tell
from zteam.evaluation.folders import CASSETTES, RESULTS, ResultsFile, cassette_path, sole_use_of
from zteam.evaluation.functions import version_of
from zteam.evaluation.outcomes import Outcome
from zteam.evaluation.reports import Report
from zteam.evaluation.scorers import SCORERS
from zteam.evaluation.sources import source_digests
from zteam.evaluation.targets import Target
from zteam.evaluation.tasks import Task, Tasks, read_tasks_and_files
from zteam.evaluation.trials import Scorer, Trial, check_scorer, takes_any_answer

_SERVER_FAILURES_IN_A_ROW = 3


def evaluate(
    target: Target,
    tasks: Tasks,
    out: str | os.PathLike[str],
    *,
    scorer: Scorer | None = None,
    budget: Budget | None = None,
    confirm: Confirm = None,
) -> Report:
    """Run an agent on tasks, score each run, and keep the results in a folder.

    Call it again with the same folder to resume. A task runs again only if it or the agent has changed.

    Args:
        target: An agent or team, or a function that builds one for each task. The function may take the `Task`.
        tasks: A CSV, JSON or JSON Lines file, a cassette from `zteam serve --record`, a folder of such cassettes, or a
            list of dicts or `Task` objects.
        out: The folder for the results and for each task's cassette.
        scorer: `"contains"`, `"exact"`, `"f1"`, `"number"`, or a function of the `Result` and the `Task` that returns
            a bool or a number from 0 to 1. A new folder's default is `"contains"`, and an existing folder keeps its
            scorer. A function has to be given each time.
        budget: The caps on each task's run.
        confirm: `False` lets changes run unattended, and a function answers requests in the user's place. An agent
            that could make a change needs one of the two.

    Returns:
        The report, with one outcome for each task.
    """
    check_confirm(confirm)
    (todo, inputs), folder = read_tasks_and_files(tasks), Path(out)
    written = [folder / RESULTS, folder / CASSETTES, *(cassette_path(folder, each.id) for each in todo)]
    refuse_to_replace(written, inputs, "the source of the tasks")
    scorer = scorer_of(folder) if scorer is None else scorer
    check_scorer(scorer, todo)
    if isinstance(scorer, str) and (count := sum(map(takes_any_answer, todo))):
        tell(f"Any answer passes for the recorded tasks that have no expected one: {count} of {len(todo)}.")
    name = scorer if isinstance(scorer, str) else version_of(scorer, source_digests(scorer)[1])
    trial_of = partial(Trial, target, folder=folder, scorer=scorer, scorer_name=name, budget=budget, confirm=confirm)
    with sole_use_of(folder, is_private=any(each.recorded for each in todo)):
        before = ResultsFile.read(folder) if (folder / RESULTS).exists() else ResultsFile(folder / RESULTS)
        stored = before.stored
        # All are checked before any task runs, so that an interruption leaves no outcome of other settings counted.
        recalled = [trial_of(each).recall(stored[each.id]) for each in todo if each.id in stored]
        results = replace(before, planned=len(todo), current={each.id: each for each in recalled if each})
        results.set_aside = stored
        results.write()
        if results.current:
            tell(
                f"Reusing the stored runs of {len(results.current)} of {len(todo)} tasks in {folder}. "
                "If the data behind your tools has changed, use a new folder."
            )
        try:
            outcomes = _complete(results, todo, trial_of)
        except ConfigError:
            if stored and len(results.current) == sum(map(bool, recalled)):  # a mistaken call changes no score
                before.write()
            raise
        replace(results, current={each.id: each for each in outcomes}).write()
    return Report(outcomes)


def scorer_of(folder: Path) -> str:
    """Give the built-in scorer that the folder was scored with. Raise if that was a function of the user's."""
    results = ResultsFile.read(folder) if (folder / RESULTS).exists() else ResultsFile(folder / RESULTS)
    name = next((each.scorer for each in (results.current or results.set_aside).values()), "contains")
    if name not in SCORERS:
        own = name.partition(":")[0]
        raise ConfigError(
            f"{folder} was scored by your function {own}. Name the scorer to use: --scorer FILE.py:{own} on the "
            "command line, or scorer= in Python."
        )
    return name


def _complete(results: ResultsFile, todo: list[Task], trial_of: Callable[[Task], Trial]) -> list[Outcome]:
    """Run each task that has no outcome yet, and give all the outcomes in the tasks' order."""
    from rich.console import Console
    from rich.progress import track

    outcomes: list[Outcome] = []
    for task in track(todo, "Evaluating", console=Console(file=sys.stderr), disable=not sys.stderr.isatty()):
        if task.id not in results.current:
            results.append(trial_of(task).run())
        outcomes.append(outcome := results.current[task.id])
        if not sys.stderr.isatty():
            print(f"{len(outcomes)}/{len(todo)} {outcome.cause or 'passed'}", file=sys.stderr, flush=True)
        latest = outcomes[-_SERVER_FAILURES_IN_A_ROW:]
        if len(latest) == min(len(todo), _SERVER_FAILURES_IN_A_ROW) and all(
            each.stop_reason == "server_error" for each in latest
        ):
            raise LLMError(f"{outcome.error.removeprefix('LLMError: ')} Run this again to resume.")
    return outcomes
