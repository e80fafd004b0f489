"""Turning an evaluation's successes into examples, and keeping them only if they do no harm."""

import hashlib
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from zteam.actions.inner import INNER_NAMES
from zteam.agents.roster import learners_in, misfit
from zteam.commons.errors import ConfigError, LLMError
from zteam.commons.files import refuse_another_kind, refuse_to_replace
from zteam.commons.requests import Confirm
from zteam.commons.results import Budget
from zteam.commons.terminal import tell
from zteam.commons.text import estimate_tokens
from zteam.evaluation.folders import RESULTS, files_of_evaluation
from zteam.evaluation.outcomes import Outcome
from zteam.evaluation.reports import Report
from zteam.evaluation.running import evaluate, scorer_of
from zteam.evaluation.targets import Target, build_target
from zteam.evaluation.tasks import Task, Tasks, read_tasks_and_files, situation_of
from zteam.evaluation.trials import Scorer, check_scorer
from zteam.llm.endpoint import public_url
from zteam.llm.model import Model, check_model, trying
from zteam.prompts.chains import Example
from zteam.prompts.example_files import FORMAT, from_data, read_examples, write_examples

TRIES = "tries"
_TEMPERATURE = 0.8


@dataclass(frozen=True)
class Lesson:
    """What `learn` found.

    Attributes:
        kept: Whether the examples did no harm, so that their file was written.
        examples: How many examples were chosen for each agent, by its name.
        before: The report on the check tasks without the examples.
        after: The report on the check tasks with them.
        rescued: How many failed tasks a further try solved.
    """

    kept: bool
    examples: dict[str, int]
    before: Report
    after: Report
    rescued: int = 0


def learn(
    target: Target,
    results: str | os.PathLike[str],
    check: Tasks,
    out: str | os.PathLike[str],
    *,
    tokens: int = 500,
    scorer: Scorer | None = None,
    budget: Budget | None = None,
    tries: int = 0,
    teacher: Model | None = None,
    confirm: Confirm = None,
) -> Lesson:
    """Turn the successes of an evaluation into examples, and write them to a file unless they lower the score.

    Args:
        target: The agent or team that was evaluated, or the function that builds it.
        results: The folder that `evaluate` wrote.
        check: Other tasks, which are scored without the examples and with them. Any form that `evaluate` takes.
        out: The file for the examples, which `load_examples` reads.
        tokens: The most tokens that one agent's examples may take.
        scorer: How the check tasks and the further tries are scored. By default it is the evaluation's scorer. If that
            was a function, give it again.
        budget: The caps on each run.
        tries: How many more times to run each task that failed, with sampling.
        teacher: A model that makes those tries in place of the agents' own. It makes at least one.
        confirm: Who confirms changes, as for `evaluate`.

    Returns:
        The two reports, and whether the file was written.
    """
    check_teacher(teacher)
    if not (isinstance(tries, int) and tries >= 0):
        raise ConfigError(f"tries is a whole number that is not negative, not {tries!r}.")
    (held_out, check_files), folder = read_tasks_and_files(check), Path(results)
    report, folders = Report.load(folder), [folder / "check-before", folder / "check-after"]
    own_files = [*files_of_evaluation(folder), *(each / RESULTS for each in folders)]
    refuse_to_replace([Path(out)], own_files, "part of the evaluation")
    refuse_to_replace([Path(out)], check_files, "the source of the tasks")
    refuse_another_kind(Path(out), rf'"format"\s*:\s*"{FORMAT}"', "an examples file")
    scorer = scorer_of(folder) if scorer is None else scorer
    check_scorer(scorer, held_out)
    tell_if_partial(report, folder)
    evaluated = {(each.task, situation_of(each.as_task())) for each in report.outcomes}
    if seen := evaluated & {(each.text, situation_of(each)) for each in held_out}:
        raise ConfigError(
            f"The tasks to check on must be separate, but {len(seen)} were evaluated too: {min(seen)[0][:80]!r}."
        )
    learners = learners_in(build_target(target, held_out[0]))
    _refuse_to_replace_loaded_examples(Path(out), learners)
    score = partial(evaluate, scorer=scorer, budget=budget, confirm=confirm)
    rescued = _try_again(partial(score, target), report, folder, max(tries, bool(teacher)), teacher)
    solved = [*rescued, *(each for each in report.outcomes if each.passed)]
    chosen = {name: own for name, agents in learners.items() if (own := _choose(solved, rescued, agents, tokens))}
    if not chosen:
        raise ConfigError(f"{results} has no successful run that fits the current actions and {tokens} tokens.")

    before = score(target, held_out, folders[0])
    with _teaching(target, chosen) as taught:
        after = score(taught, held_out, folders[1])
    if error := next(
        (each.error for each in (*before.outcomes, *after.outcomes) if each.stop_reason == "server_error"), ""
    ):
        raise LLMError(f"The two scores cannot be compared: {error} Run this again to resume.")
    kept = after.score >= before.score and after.successes >= before.successes
    if kept:
        write_examples(out, chosen)
    return Lesson(kept, {name: len(own) for name, own in chosen.items()}, before, after, len(rescued))


def outcomes_with_tries(results: Path) -> Iterator[tuple[Path, Outcome]]:
    """An evaluation's outcomes, and then the tries that `learn` made of its current tasks, each after its folder."""
    report = Report.load(results)
    tell_if_partial(report, results)
    yield from ((results, each) for each in report.outcomes)
    current = {each.id: _as_asked(each) for each in report.outcomes}
    for folder in sorted(path.parent for path in results.glob(f"{TRIES}/*/{RESULTS}")):
        yield from ((folder, each) for each in Report.load(folder).outcomes if current.get(each.id) == _as_asked(each))


def tell_if_partial(report: Report, folder: Path) -> None:
    if len(report.outcomes) < report.planned:
        tell(f"The evaluation in {folder} is partial: only {len(report.outcomes)} of {report.planned} tasks have run.")


def _as_asked(outcome: Outcome) -> tuple[str, Any, str]:
    return outcome.task, outcome.expected, situation_of(outcome.as_task())


def _refuse_to_replace_loaded_examples(out: Path, learners: dict[str, list[Any]]) -> None:
    """The new examples are scored on top of those that the agents have, so a file of those is an input too."""
    in_file: set[str] = set()
    with suppress(ConfigError):  # it is not there, or holds something else
        in_file = {each.show() for own in read_examples(out.expanduser().resolve()).values() for each in own}
    stores = (agent.prompt_gen.examples for agents in learners.values() for agent in agents) if in_file else ()
    if any(isinstance(each, Example) and each.show() in in_file for own in stores for each in own.get("action", ())):
        raise ConfigError(f"{out} holds examples that the agent has loaded, and they would be lost. Name another file.")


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
