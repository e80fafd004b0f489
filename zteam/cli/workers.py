"""`zteam worker` and `zteam submit`."""

import argparse
import inspect
import logging
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from zteam.agents import ABCAgent
from zteam.agents.roster import tools_to_confirm
from zteam.cli.options import add_budget, add_database, add_target, budget_of
from zteam.cli.output import Commands, show, steps_shown
from zteam.cli.running import read_task
from zteam.cli.targets import as_one_line, is_member, load, load_member, names_in
from zteam.commons.errors import ConfigError
from zteam.commons.terminal import tell
from zteam.evaluation.targets import nobody_to_confirm
from zteam.evaluation.tasks import read_tasks
from zteam.runtime.members import Member


def register(commands: Commands) -> None:
    submitting = commands.add_parser("submit", help="queue durable runs for workers")
    add_target(submitting)
    submitting.add_argument("task", nargs="?", help="default: standard input")
    submitting.add_argument("--file", type=Path, help="JSON Lines or CSV, with the field task and perhaps id")
    submitting.add_argument("--id", help="the run's id; with --file, a prefix for each id")
    add_budget(submitting)
    add_database(submitting)
    submitting.set_defaults(handle=run_submit)

    working = commands.add_parser("worker", help="take durable runs from the queue")
    working.add_argument("targets", nargs="+", metavar="FILE.py[:NAME]", help="the only targets that it will run")
    working.add_argument("--slots", type=int, default=4, metavar="N", help="runs at once here (default: 4)")
    working.add_argument("--limit", type=int, metavar="N", help="a target's runs at once over all workers; 0 for none")
    working.add_argument(
        "--lease", type=float, default=30, metavar="SECONDS", help="silent this long, it counts as dead"
    )
    working.add_argument("--drain", type=float, default=20, metavar="SECONDS", help="for runs to finish after SIGTERM")
    working.add_argument("--verbose", action="store_true", help="show the agents' steps")
    add_database(working)
    working.set_defaults(handle=run_worker)


def run_submit(options: argparse.Namespace) -> int:
    from zteam.durable import Runs

    if options.file and options.task:
        raise ConfigError("Give a task or --file, not both.")
    with steps_shown(True):
        load(options.target)  # a misspelt target would wait in the queue for ever
        _check_unattended(partial(_build, options.target), options)
    settings: dict[str, Any] = {"budget": budget_of(options), "confirm": not options.yes}
    with Runs(options.db) as runs:
        if options.file:
            tasks = {f"{options.id or ''}{each.id}": each.text for each in read_tasks(options.file)}
            runs.submit_all(options.target, tasks, **settings)
            show("\n".join(tasks))
        else:
            show(runs.submit(options.target, read_task(options.task), id=options.id, **settings))
    return 0


def run_worker(options: argparse.Namespace) -> int:
    from zteam.durable.database import Database, log
    from zteam.durable.worker import Worker

    if options.slots < 1 or not 1 <= options.lease <= 86_400 or min(options.limit or 0, options.drain) < 0:
        raise ConfigError("--slots and --lease must be at least 1, and --limit and --drain must not be negative.")
    log.setLevel(logging.INFO)
    log.addHandler(_Told())
    log.propagate = False
    with steps_shown(options.verbose):
        targets = _targets(options.targets)
        for build in targets.values():
            _check_unattended(build, options)
        worker = Worker(Database(options.db, options.lease), targets, options.slots, not options.yes)
        patience = threading.Timer(options.drain, worker.leaving.set)
        patience.daemon = True

        def drain(*_: Any) -> None:
            if worker.stop.is_set():
                worker.leaving.set()
            else:
                patience.start()
                worker.stop.set()
                tell(f"Draining. After {options.drain:g} s, or another signal, unfinished runs go back to the queue.")

        for each in (signal.SIGTERM, signal.SIGINT):
            signal.signal(each, drain)
        worker.serve(options.limit)
    return 0


def _check_unattended(build: Callable[[], Member], options: argparse.Namespace) -> None:
    names: list[str] = []
    if not options.yes:
        with suppress(Exception):  # it may need a worker's settings, and a run will report that
            names = tools_to_confirm(build())
    if names:
        raise nobody_to_confirm(names)


class _Told(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(record.getMessage())


def _targets(specs: list[str]) -> dict[str, Callable[[], Member]]:
    from zteam.durable.runs import target_name

    found: dict[str, str] = {}
    for spec in (each for given in specs for each in (_targets_in(given) if given.endswith(".py") else [given])):
        load(spec)
        if found.setdefault(target_name(spec), spec) != spec:
            raise ConfigError(f"{spec} and {found[target_name(spec)]} have the same name. Rename one of the files.")
    return {name: partial(_build, spec) for name, spec in found.items()}


def _targets_in(file: str) -> list[str]:
    names = [name for name, value in names_in(file).items() if is_member(value) or _is_builder(name, value)]
    if not names:
        raise ConfigError(f"{file} has no agent or team. Name the function that builds one: {file}:NAME")
    return [f"{file}:{name}" for name in names if not name.startswith("_")]


def _is_builder(name: str, value: Any) -> bool:
    """Not just any function: whoever can write to the queue must not be able to call the rest."""
    if not inspect.isfunction(value):
        return False
    returns = value.__annotations__.get("return")
    returns = value.__globals__.get(returns) if isinstance(returns, str) else returns
    return name.startswith("build") or (isinstance(returns, type) and issubclass(returns, ABCAgent))


def _build(spec: str) -> Member:
    with as_one_line(spec):
        return load_member(spec)
