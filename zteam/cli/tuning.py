"""`zteam tune`."""

import argparse
from pathlib import Path

from zteam.cli.evaluating import add_scoring, add_teacher, scoring_settings, teacher_named
from zteam.cli.options import add_target
from zteam.cli.output import Commands, show, steps_shown
from zteam.cli.targets import as_one_line, load
from zteam.commons.errors import ConfigError
from zteam.tuning.tuner import DEFAULT_BASE, TEACHERS_TASKS, tune


def register(commands: Commands) -> None:
    parser = commands.add_parser("tune", help="train a small model on a team's chains")
    add_target(parser)
    add = parser.add_argument
    add("data", nargs="+", type=Path, metavar="DATA", help="examples files, cassettes, evaluations, or folders of them")
    add("-o", "--out", type=Path, required=True, metavar="FOLDER", help="for the tuned model")
    add("--base", default=DEFAULT_BASE, metavar="MODEL", help=f"a hub id or a folder (default: {DEFAULT_BASE})")
    add("--check", type=Path, metavar="TASKS", help="score it on these (default: on a tenth of DATA, held back)")
    add_teacher(parser, "writes more tasks, and solves them")
    add("--tasks", type=int, metavar="N", help=f"how many the teacher writes (default: {TEACHERS_TASKS})")
    add("--minutes", type=float, metavar="M", help="the longest that the training may take")
    add("--passes", type=int, metavar="N", help="over the data (default: 2, and more over little data)")
    add_scoring(parser)
    parser.set_defaults(handle=run_tune)


def run_tune(options: argparse.Namespace) -> int:
    if options.tasks is not None and not options.teacher:
        raise ConfigError("--tasks says how many tasks a teacher writes, so it needs --teacher.")
    if options.scorer not in (None, "contains") and not options.check:
        raise ConfigError("--scorer scores the tasks of --check, so it needs that too.")
    names = "base", "check", "tasks", "minutes", "passes"
    given = {name: value for name in names if (value := getattr(options, name)) is not None}
    with steps_shown(options.verbose), as_one_line(options.target):
        given |= {"teacher": teacher_named(options.teacher), **scoring_settings(options)}
        card = tune(load(options.target), options.data, options.out, **given)
    show(str(card))
    if card.folder != options.out.expanduser().resolve():
        show(f"The model in {options.out} was kept. The new one is in {card.folder}.")
    elif not card.is_worse and (not card.after or any(each.is_right for each in card.after)):
        show(f"Talk to it with: zteam chat {options.target} --local-model {options.out}")
    return int(card.is_worse)
