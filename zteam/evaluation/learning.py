"""Turning an evaluation's successes into examples, and keeping them only if they do no harm."""

import hashlib
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from zteam.actions.inner import INNER_NAMES
from zteam.agents.roster import learners_in, misfit
from zteam.commons.errors import ConfigError, LLMError
from zteam.commons.requests import Confirm
from zteam.commons.results import Budget
from zteam.commons.text import estimate_tokens
from zteam.evaluation.reports import RESULTS, Outcome, Report
from zteam.evaluation.running import Scorer, Target, build_target, evaluate
from zteam.evaluation.tasks import Task, Tasks, read_tasks, situation_of
from zteam.llm.endpoint import public_url
from zteam.llm.model import Model, check_model, trying
from zteam.prompts.chains import Example
from zteam.prompts.example_files import from_data, write_examples

TRIES = "tries"
_TEMPERATURE = 0.8


@dataclass(frozen=True)
class Lesson:
    """`kept` says whether the file was written. `examples` counts them by agent."""

    kept: bool
    examples: dict[str, int]
    before: Report
    after: Report
    rescued: int = 0  # failed tasks that another try solved


def learn(
    target: Target,
    results: str | os.PathLike[str],
    check: Tasks,
    out: str | os.PathLike[str],
    *,
    tokens: int = 500,
    scorer: Scorer = "contains",
    budget: Budget | None = None,
    tries: int = 0,
    teacher: Model | None = None,
    confirm: Confirm = None,
) -> Lesson:
    """Choose up to `tokens` of examples for each agent from the folder `results`, and try them on `check`.

    Each task that failed is first given `tries` more, sampled, or by the `teacher` model.
    `confirm` is as for `evaluate`.
    """
    check_teacher(teacher)
    if not (isinstance(tries, int) and tries >= 0):
        raise ConfigError(f"tries is a whole number that is not negative, not {tries!r}.")
    report, held_out, folder = Report.load(results), read_tasks(check), Path(results)
    evaluated = {(each.task, situation_of(each.as_task())) for each in report.outcomes}
    if seen := evaluated & {(each.text, situation_of(each)) for each in held_out}:
        raise ConfigError(
            f"The tasks to check on must be separate, but {len(seen)} were evaluated too: {min(seen)[0][:80]!r}."
        )
    learners = learners_in(build_target(target, held_out[0]))
    score = partial(evaluate, scorer=scorer, budget=budget, confirm=confirm)
    rescued = _try_again(partial(score, target), report, folder, max(tries, bool(teacher)), teacher)
    solved = [*rescued, *(each for each in report.outcomes if each.passed)]
    chosen = {name: own for name, agents in learners.items() if (own := _choose(solved, rescued, agents, tokens))}
    if not chosen:
        raise ConfigError(f"{results} has no successful run that fits the current actions and {tokens} tokens.")

    before = score(target, held_out, folder / "check-before")
    with _teaching(target, chosen) as taught:
        after = score(taught, held_out, folder / "check-after")
    if error := next(
        (each.error for each in (*before.outcomes, *after.outcomes) if each.stop_reason == "server_error"), ""
    ):
        raise LLMError(f"The two scores cannot be compared: {error} Run this again to resume.")
    kept = after.score >= before.score and after.successes >= before.successes
    if kept:
        write_examples(out, chosen)
    return Lesson(kept, {name: len(own) for name, own in chosen.items()}, before, after, len(rescued))


def with_its_tries(results: Path) -> list[Path]:
    """An evaluation's folder, and then those of the further tries that `learn` made for it."""
    return [results, *sorted(path.parent for path in results.glob(f"{TRIES}/*/{RESULTS}"))]


def check_teacher(teacher: Model | None) -> None:
    check_model(teacher)
    if hasattr(teacher, "role"):
        raise ConfigError("The teacher is a model, such as an LLM, and not an agent or a team.")


def _try_again(
    score: Callable[[Tasks, Path], Report], report: Report, folder: Path, tries: int, teacher: Model | None
) -> list[Outcome]:
    failed, rescued = [each.as_task() for each in report.outcomes if not each.passed], list[Outcome]()
    who = folder_of(teacher) if teacher else "sampled"
    for number in range(1, tries + 1):
        if failed:
            with trying(teacher, 0 if teacher and number == 1 else _TEMPERATURE):
                again = score(failed, folder / TRIES / f"{who}-{number}")
            rescued += [each for each in again.outcomes if each.passed]
            failed = [each.as_task() for each in again.outcomes if not each.passed]
    return rescued


def folder_of(teacher: Model) -> str:
    """Stored tries are reused, so another teacher needs another folder."""
    name = getattr(teacher, "model_name", None) or type(teacher).__name__
    server = hashlib.sha256(public_url(str(getattr(teacher, "base_url", ""))).encode()).hexdigest()[:6]
    return re.sub(r"[^\w.-]+", "_", f"by-{name}-{server}")


def _choose(solved: list[Outcome], rescued: list[Outcome], agents: list[Any], tokens: int) -> list[Example]:
    """The shortest example of each way of working. Those that the agent could not find by itself teach it most."""
    found = [(each not in rescued, from_data(data)) for each in solved for data in each.chains.get(agents[0].name, ())]
    ways: dict[frozenset[str], Example] = {}
    was_known: dict[frozenset[str], bool] = {}
    for known, example in sorted(found, key=lambda each: (each[0], len(each[1].show()))):
        way = frozenset(act.name for act, _ in example.chain) - INNER_NAMES
        if way not in ways and not any(misfit(example, agent) for agent in agents):
            ways[way], was_known[way] = example, known
    chosen: list[Example] = []
    shown: set[str] = set()
    for way in sorted(ways, key=lambda way: (was_known[way], -len(way))):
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
