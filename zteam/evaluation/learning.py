"""Turning an evaluation's successes into examples, and keeping them only if they do no harm."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from zteam.actions.inner import INNER_NAMES
from zteam.agents.roster import learners_in, misfit
from zteam.commons.errors import ConfigError, LLMError
from zteam.commons.results import Budget
from zteam.commons.text import estimate_tokens
from zteam.evaluation.reports import Report
from zteam.evaluation.running import Scorer, Target, build_target, evaluate
from zteam.evaluation.tasks import Task, Tasks, read_tasks
from zteam.prompts.chains import Example
from zteam.prompts.example_files import from_data, write_examples


@dataclass(frozen=True)
class Lesson:
    """`kept` says whether the file was written. `examples` counts them by agent."""

    kept: bool
    examples: dict[str, int]
    before: Report
    after: Report


def learn(
    target: Target,
    results: str | os.PathLike[str],
    check: Tasks,
    out: str | os.PathLike[str],
    *,
    tokens: int = 500,
    scorer: Scorer = "contains",
    budget: Budget | None = None,
) -> Lesson:
    """Choose up to `tokens` of examples for each agent from the folder `results`, and try them on `check`."""
    report, held_out, folder = Report.load(results), read_tasks(check), Path(results)
    if seen := {each.task for each in report.outcomes} & {each.text for each in held_out}:
        raise ConfigError(
            f"The tasks to check on must be separate, but {len(seen)} were evaluated too: {min(seen)[:80]!r}."
        )
    learners = learners_in(build_target(target, held_out[0]))
    chosen = {name: own for name, agents in learners.items() if (own := _choose(report, agents, tokens))}
    if not chosen:
        raise ConfigError(f"{results} has no successful run that fits the current actions and {tokens} tokens.")

    before = evaluate(target, held_out, folder / "check-before", scorer=scorer, budget=budget)
    with _teaching(target, chosen) as taught:
        after = evaluate(taught, held_out, folder / "check-after", scorer=scorer, budget=budget)
    if error := next(
        (each.error for each in (*before.outcomes, *after.outcomes) if each.stop_reason == "server_error"), ""
    ):
        raise LLMError(f"The two scores cannot be compared: {error} Run this again to resume.")
    kept = after.score >= before.score and after.successes >= before.successes
    if kept:
        write_examples(out, chosen)
    return Lesson(kept, {name: len(own) for name, own in chosen.items()}, before, after)


def _choose(report: Report, agents: list[Any], tokens: int) -> list[Example]:
    """The shortest example of each way of working, beginning with those that show the most actions."""
    solved = [
        from_data(data) for each in report.outcomes if each.passed for data in each.chains.get(agents[0].name, ())
    ]
    ways: dict[frozenset[str], Example] = {}
    for example in sorted(solved, key=lambda each: len(each.show())):
        if not any(misfit(example, agent) for agent in agents):
            ways.setdefault(frozenset(act.name for act, _ in example.chain) - INNER_NAMES, example)
    chosen: list[Example] = []
    shown: set[str] = set()
    for way in sorted(ways, key=len, reverse=True):
        cost = estimate_tokens(ways[way].show())
        if cost <= tokens and (way - shown or not chosen):
            chosen.append(ways[way])
            shown |= way
            tokens -= cost
    return chosen


@contextmanager
def _teaching(target: Target, examples: dict[str, list[Example]]) -> Iterator[Target]:
    """A builder of the target with the examples added. Agents that it shares with the user lose them afterwards."""
    originals: dict[int, tuple[dict[str, list[Example]], list[Example]]] = {}

    def taught(task: Task) -> Any:
        built = build_target(target, task)
        for name, agents in learners_in(built).items():
            for store in (agent.prompt_gen.examples for agent in agents):
                _, own = originals.setdefault(id(store), (store, store.get("action", [])))
                store["action"] = [*own, *examples.get(name, ())]
        return built

    try:
        yield taught
    finally:
        for store, own in originals.values():
            store["action"] = own
