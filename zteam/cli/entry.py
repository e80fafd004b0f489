"""Choosing the subcommand, and turning failures into one line."""

import argparse
import sys
from collections.abc import Sequence
from importlib.metadata import version

from zteam.cli import demo, doctor, evaluating, running, serving, viewing
from zteam.cli.output import tell
from zteam.commons.errors import ZteamError

_INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="zteam", description="Teams of LLM agents.")
    parser.add_argument("--version", action="version", version=f"zteam {version('zteam')}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for command in (running, viewing, serving, demo, doctor, evaluating):
        command.register(commands)
    options, rest = parser.parse_known_args(arguments)
    if len(rest) == 1 and not rest[0].startswith("--") and getattr(options, "task", "") is None:
        options.task = rest.pop()  # before Python 3.12, an optional argument cannot follow a flag
    if rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    if "handle" not in options:
        parser.print_help(sys.stderr)
        return 2
    try:
        return int(options.handle(options))
    except ZteamError as error:
        tell(f"zteam: {error}")
        return 1
    except KeyboardInterrupt:
        tell("zteam: interrupted")
        return _INTERRUPTED
