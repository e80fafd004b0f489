"""`zteam eval` and `zteam learn`."""

import argparse
from pathlib import Path
from typing import Any

from zteam.cli.options import add_target
from zteam.cli.output import Commands, show, steps_shown, tell
from zteam.cli.targets import load
from zteam.commons.results import Budget
from zteam.evaluation import Report, Task, evaluate, learn
from zteam.evaluation.running import build_target
from zteam.evaluation.scorers import SCORERS


def register(commands: Commands) -> None:
    scoring = commands.add_parser("eval", help="score an agent on a file of tasks")
    learning = commands.add_parser("learn", help="turn an evaluation's successes into examples")
    for parser in (scoring, learning):
        add_target(parser)
        parser.add_argument(
            "--scorer", default="contains", help=f"{', '.join(SCORERS)} or FILE.py:NAME (default: contains)"
        )
        parser.add_argument("--max-calls", type=int, metavar="N", help="model calls for each task")
        parser.add_argument("--max-seconds", type=float, metavar="N", help="seconds for each task")
        parser.add_argument("--verbose", action="store_true", help="show the agents' steps")

    scoring.add_argument("tasks", type=Path, help="JSON Lines or CSV, with the fields task and expected")
    scoring.add_argument("-o", "--out", type=Path, help="the folder for results (default: evals/NAME-TASKS)")
    scoring.add_argument("--examples", type=Path, metavar="FILE", help="load these examples first")
    scoring.add_argument("--compare", type=Path, metavar="FOLDER", help="an earlier run to compare with")
    scoring.set_defaults(handle=run_eval)

    learning.add_argument("results", type=Path, help="the folder that zteam eval wrote")
    learning.add_argument("--check", type=Path, required=True, metavar="TASKS", help="separate tasks to try them on")
    learning.add_argument("-o", "--out", type=Path, default=Path("examples.json"), help="default: examples.json")
    learning.add_argument("--tokens", type=int, default=500, help="for each agent's examples (default: 500)")
    learning.set_defaults(handle=run_learn)


def run_eval(options: argparse.Namespace) -> int:
    baseline = Report.load(options.compare) if options.compare else None
    file, _, name = options.target.rpartition(":")
    out = options.out or Path("evals") / f"{Path(file).stem}-{name}-{options.tasks.stem}"
    with steps_shown(options.verbose):
        target = load(options.target)

        def build(task: Task) -> Any:
            built = build_target(target, task)
            if options.examples:
                built.load_examples(options.examples)
            return built

        report = evaluate(build, options.tasks, out, **_settings(options))
    show(str(report))
    if baseline:
        show(str(report.compare(baseline)))
    for error in sorted({each.error for each in report.outcomes if each.error})[:3]:
        tell(error)
    tell(f"Results and cassettes are in {out}")
    return int(any(each.error for each in report.outcomes))


def run_learn(options: argparse.Namespace) -> int:
    with steps_shown(options.verbose):
        target = load(options.target)
        lesson = learn(target, options.results, options.check, options.out, tokens=options.tokens, **_settings(options))
    show(f"Without the examples\n{lesson.before}\n\nWith them\n{lesson.after}\n\n{lesson.after.compare(lesson.before)}")
    if lesson.kept:
        counts = ", ".join(f"{count} for {name}" for name, count in lesson.examples.items())
        show(f"Wrote {options.out}: {counts}. Load it with agent.load_examples({str(options.out)!r}).")
    else:
        show(f"The score fell, so {options.out} was not written.")
    return int(not lesson.kept)


def _settings(options: argparse.Namespace) -> dict[str, Any]:
    scorer = load(options.scorer) if ":" in options.scorer else options.scorer
    return {"scorer": scorer, "budget": Budget(model_calls=options.max_calls, seconds=options.max_seconds)}
