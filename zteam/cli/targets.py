"""Loading what the command line names as `file.py:name`."""

import importlib.util
import os
import sys
import sysconfig
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, cast

from zteam.commons.errors import ConfigError, ZteamError, account_for, attach_changes, changes_of
from zteam.commons.keys import describe_error
from zteam.runtime.members import Member, check_member

_NOT_THE_USERS = ("<", str(Path(__file__).parent.parent), *map(sysconfig.get_path, ("stdlib", "purelib")))


def load(spec: str) -> Any:
    file, _, name = spec.rpartition(":")
    if not (file.endswith(".py") and name.isidentifier()):
        raise ConfigError(f"{spec!r} should be a file and a name in it, such as app.py:agent.")
    names = names_in(file)
    if name not in names:
        agents = [key for key, value in names.items() if is_member(value)]
        raise ConfigError(f"{file} has no {name}." + f" Its agents are: {', '.join(agents)}." * bool(agents))
    return names[name]


def names_in(file: str) -> dict[str, Any]:
    if not Path(file).is_file():
        raise ConfigError(f"There is no file {file}.")
    return vars(_run_file(Path(file).resolve()))


def load_member(spec: str) -> Member:
    return as_member(load(spec), spec)


def as_member(found: Any, spec: str) -> Member:
    if callable(found) and not is_member(found):
        found = found()
    if not is_member(found):
        raise ConfigError(f"{spec} should be an agent or team, or return one, but it gives a {type(found).__name__}.")
    check_member(found)
    return cast(Member, found)


def is_member(value: Any) -> bool:
    return hasattr(value, "role") and callable(value) and not isinstance(value, type)


@contextmanager
def as_one_line(spec: str) -> Iterator[None]:
    """A failure in the user's own code names its line, in place of a traceback."""
    try:
        yield
    except ZteamError:
        raise
    except Exception as error:
        if os.environ.get("ZTEAM_TRACEBACK"):
            raise
        frames = traceback.extract_tb(error.__traceback__)
        own = [each for each in frames if not each.filename.startswith(_NOT_THE_USERS)]
        place = f"{Path(own[-1].filename).name}, line {own[-1].lineno}," if own else Path(spec.rpartition(":")[0]).name
        told = ConfigError(f"{place} failed with {' '.join(describe_error(error).split())}")
        attach_changes(told, changes_of(error), account_for(error))
        raise told from None


@cache
def _run_file(path: Path) -> ModuleType:
    """Once, so that a scorer and an agent from one file share its state."""
    name = path.stem if path.stem not in sys.modules else f"{path.stem}_target"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    sys.path.insert(0, str(path.parent))  # as `python file.py` does
    sys.path.append(str(Path.cwd()))  # for a file inside a package
    with as_one_line(f"{path}:"):
        spec.loader.exec_module(module)
    return module
