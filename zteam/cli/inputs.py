"""Keeping a command from writing over a file that it reads."""

import argparse
from pathlib import Path

from zteam.commons.errors import ConfigError
from zteam.commons.files import refuse_to_replace

_PROGRAMS = ("target", "scorer", "teacher")  # each may be FILE.py:NAME
_FILES = ("examples", "local_model")


def protect_inputs(options: argparse.Namespace) -> None:
    """Check `-o` against what any command may read. Tasks, cassettes and databases are checked where they are read."""
    given = vars(options)
    if not (out := given.get("out")):
        return
    programs = [Path(spec.rpartition(":")[0]) for name in _PROGRAMS if ".py:" in (spec := given.get(name) or "")]
    files = [Path(given[name]) for name in _FILES if given.get(name)]
    settings = [each / ".env" for each in (Path.cwd(), *Path.cwd().parents)]
    refuse_to_replace([out], [*programs, *files, *settings], "the command's input")
    if (file := out.expanduser().resolve()).suffix == ".py" and file.is_file():
        raise ConfigError(f"{out} is Python code, which the program may import. Name another file.")
