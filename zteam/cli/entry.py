"""Choosing the subcommand, and turning failures into one line."""

import argparse
import logging
import sys
from collections.abc import Sequence
from importlib.metadata import version

from zteam.cli import (
    chatting,
    demo,
    doctor,
    evaluating,
    running,
    serving,
    sessions,
    stored_runs,
    tuning,
    viewing,
    workers,
)
from zteam.cli.inputs import protect_inputs
from zteam.cli.options import add_local, add_yes, local_model
from zteam.cli.output import Commands, tell_failure
from zteam.commons.errors import ZteamError

_INTERRUPTED = 130


def build_parser() -> tuple[argparse.ArgumentParser, Commands]:
    parser = argparse.ArgumentParser(prog="zteam", description="Teams of LLM agents.")
    parser.add_argument("--version", action="version", version=f"zteam {version('zteam')}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    everyday = running, chatting, viewing, serving, demo, doctor
    for command in (*everyday, evaluating, tuning, workers, stored_runs, sessions):
        command.register(commands)
    for name in ("demo", "run", "chat", "eval", "learn", "serve", "doctor", "worker"):
        add_local(commands.choices[name])
    for name in ("run", "chat", "eval", "learn", "tune", "serve", "submit", "worker"):
        add_yes(commands.choices[name])
    return parser, commands


def main(arguments: Sequence[str] | None = None) -> int:
    parser, commands = build_parser()
    words = list(sys.argv[1:] if arguments is None else arguments)
    chosen = commands.choices.get(words[0]) if words else None
    # Intermixed, so that an optional argument may follow a flag.
    options = chosen.parse_intermixed_args(words[1:]) if chosen else parser.parse_args(words)
    if "handle" not in options:
        parser.print_help(sys.stderr)
        return 2
    logging.getLogger("zteam.waits").setLevel(logging.ERROR)  # each command says how to go on in its own terms
    try:
        protect_inputs(options)
        with local_model(options):
            return int(options.handle(options))
    except ZteamError as error:
        tell_failure(error, str(error))
        return 1
    except KeyboardInterrupt as error:
        tell_failure(error, "interrupted")
        return _INTERRUPTED
