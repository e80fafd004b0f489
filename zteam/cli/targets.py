"""Loading what the command line names as `file.py:name`."""

import importlib.util
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, cast

from zteam.commons.errors import ConfigError, ZteamError
from zteam.commons.keys import describe_error
from zteam.runtime.members import Member, check_member


def load(spec: str) -> Any:
    file, _, name = spec.rpartition(":")
    if not (file.endswith(".py") and name.isidentifier()):
        raise ConfigError(f"{spec!r} should be a file and a name in it, such as app.py:agent.")
    if not Path(file).is_file():
        raise ConfigError(f"There is no file {file}.")
    module = _run_file(Path(file).resolve())
    if not hasattr(module, name):
        agents = [key for key, value in vars(module).items() if is_member(value)]
        raise ConfigError(f"{file} has no {name}." + f" Its agents are: {', '.join(agents)}." * bool(agents))
    return getattr(module, name)


def load_member(spec: str) -> Member:
    found = load(spec)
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
        path = Path(spec.rpartition(":")[0]).resolve()
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        place = f"{path.name}, line {lines[-1]}," if lines else path.name
        raise ConfigError(f"{place} failed with {' '.join(describe_error(error).split())}") from None


@cache
def _run_file(path: Path) -> ModuleType:
    """Once, so that a scorer and an agent from one file share its state."""
    name = path.stem if path.stem not in sys.modules else f"{path.stem}_target"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    sys.path.insert(0, str(path.parent))  # as `python file.py` does
    with as_one_line(f"{path}:"):
        spec.loader.exec_module(module)
    return module
