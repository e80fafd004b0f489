"""`zteam eval`, `zteam learn` and `zteam export`."""

import argparse
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from zteam.cli.options import add_target
from zteam.cli.output import Commands, show, steps_shown
from zteam.cli.targets import load
from zteam.commons.files import refuse_to_replace
from zteam.commons.results import Budget
from zteam.commons.terminal import tell
from zteam.evaluation import Report, Task, evaluate, export, learn
from zteam.evaluation.learning import tell_if_partial
from zteam.evaluation.scorers import SCORERS
from zteam.evaluation.targets import build_target
from zteam.llm import LLM
from zteam.llm.formats import FORMATS


def register(commands: Commands) -> None:
    scoring = commands.add_parser("eval", help="score an agent on a file of tasks")
    learning = commands.add_parser("learn", help="turn an evaluation's successes into examples")
    for parser in (scoring, learning):
        add_target(parser)
        add_scoring(parser)

    scoring.add_argument(
        "tasks", type=Path, help="JSON Lines or CSV, with the fields task and expected; or what zteam serve recorded"
    )
    scoring.add_argument("-o", "--out", type=Path, help="the folder for results (default: evals/NAME-TASKS)")
    scoring.add_argument("--examples", type=Path, metavar="FILE", help="load these examples first")
    scoring.add_argument("--compare", type=Path, metavar="FOLDER", help="an earlier run to compare with")
    scoring.set_defaults(handle=run_eval)

    learning.add_argument("results", type=Path, help="the folder that zteam eval wrote")
    learning.add_argument("--check", type=Path, required=True, metavar="TASKS", help="separate tasks to try them on")
    learning.add_argument("-o", "--out", type=Path, default=Path("examples.json"), help="default: examples.json")
    learning.add_argument("--tokens", type=int, default=500, help="for each agent's examples (default: 500)")
    learning.add_argument("--tries", type=int, default=0, metavar="N", help="try each failed task again, sampled")
    add_teacher(learning, "makes those tries")
    learning.add_argument("--examples", type=Path, metavar="FILE", help="those that the evaluation loaded")
    learning.set_defaults(handle=run_learn)

    exporting = commands.add_parser("export", help="write an evaluation's right runs as training data")
    add_target(exporting)
    exporting.add_argument("results", type=Path, help="the folder that zteam eval wrote")
    exporting.add_argument("-o", "--out", type=Path, default=Path("train.jsonl"), help="default: train.jsonl")
    exporting.add_argument("--format", choices=list(FORMATS), help="default: the one that the agent ran with")
    exporting.add_argument("--examples", type=Path, metavar="FILE", help="those that the evaluation loaded")
    exporting.set_defaults(handle=run_export)


def add_scoring(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--scorer", help=f"{', '.join(SCORERS)} or FILE.py:NAME (default: contains, for a new evaluation)")
    add("--max-calls", type=int, metavar="N", help="model calls for each task")
    add("--max-seconds", type=float, metavar="N", help="seconds for each task")
    add("--verbose", action="store_true", help="show the agents' steps")


def add_teacher(parser: argparse.ArgumentParser, what: str) -> None:
    parser.add_argument(
        "--teacher", metavar="MODEL", help=f"a large model that {what}: its name, NAME@URL, a URL, or FILE.py:NAME"
    )


def run_eval(options: argparse.Namespace) -> int:
    baseline = Report.load(options.compare) if options.compare else None
    file, _, name = options.target.rpartition(":")
    out = options.out or Path("evals") / f"{Path(file).stem}-{name}-{options.tasks.stem}"
    if options.compare:
        refuse_to_replace([out], [options.compare], "the evaluation to compare with")
    with steps_shown(options.verbose):
        report = evaluate(_with_examples(options), options.tasks, out, **scoring_settings(options))
    show(str(report))
    if baseline:
        tell_if_partial(baseline, options.compare)
        show(str(report.compare(baseline)))
    for error in sorted({each.error for each in report.outcomes if each.error})[:3]:
        tell(error)
    tell(f"Results and cassettes are in {out}")
    return int(any(each.error for each in report.outcomes))


def run_learn(options: argparse.Namespace) -> int:
    with steps_shown(options.verbose):
        target = _with_examples(options)
        settings = {"tokens": options.tokens, "tries": options.tries, "teacher": teacher_named(options.teacher)}
        lesson = learn(target, options.results, options.check, options.out, **settings, **scoring_settings(options))
    if options.tries or options.teacher:
        show(f"Further tries solved {lesson.rescued} of the failed tasks.\n")
    show(f"Without the examples\n{lesson.before}\n\nWith them\n{lesson.after}\n\n{lesson.after.compare(lesson.before)}")
    if lesson.kept:
        counts = ", ".join(f"{count} for {name}" for name, count in lesson.examples.items())
        show(f"Wrote {options.out}: {counts}. Load it with agent.load_examples({str(options.out)!r}).")
    else:
        show(f"The score fell, so {options.out} was not written.")
    return int(not lesson.kept)


def run_export(options: argparse.Namespace) -> int:
    with steps_shown(False):
        count = export(_with_examples(options), options.results, options.out, format=options.format)
    show(f"Wrote {count} conversations to {options.out}.")
    return 0


def _with_examples(options: argparse.Namespace) -> Callable[[Task], Any]:
    target = load(options.target)

    def build(task: Task) -> Any:
        built = build_target(target, task)
        if options.examples:
            built.load_examples(options.examples)
        return built

    return build


def teacher_named(given: str | None) -> Any:
    if given and ".py:" in given:
        return load(given)
    if named := re.fullmatch(r"(.+?)@(https?://.+)", given or ""):
        return LLM(base_url=named[2], model_name=named[1])
    return given and (LLM(base_url=given) if "://" in given else LLM(model_name=given))


def scoring_settings(options: argparse.Namespace) -> dict[str, Any]:
    budget = Budget(model_calls=options.max_calls, seconds=options.max_seconds)
    settings = {"budget": budget, "confirm": not options.yes}
    if options.scorer is None:
        return settings
    return settings | {"scorer": load(options.scorer) if ":" in options.scorer else options.scorer}
