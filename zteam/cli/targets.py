"""Loading what the command line names as `file.py:name`."""

import importlib.util
import sys
import traceback
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from zteam.commons.errors import ConfigError, ZteamError
from zteam.commons.keys import describe_error


def load(spec: str) -> Any:
    file, _, name = spec.rpartition(":")
    if not (file.endswith(".py") and name.isidentifier()):
        raise ConfigError(f"{spec!r} should be a file and a name in it, such as app.py:agent.")
    if not Path(file).is_file():
        raise ConfigError(f"There is no file {file}.")
    module = _run_file(Path(file).resolve())
    if not hasattr(module, name):
        agents = [key for key, value in vars(module).items() if hasattr(value, "role") and not isinstance(value, type)]
        raise ConfigError(f"{file} has no {name}." + f" Its agents are: {', '.join(agents)}." * bool(agents))
    return getattr(module, name)


@cache
def _run_file(path: Path) -> ModuleType:
    """Once, so that a scorer and an agent from one file share its state."""
    name = path.stem if path.stem not in sys.modules else f"{path.stem}_target"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    sys.path.insert(0, str(path.parent))  # as `python file.py` does
    try:
        spec.loader.exec_module(module)
    except ZteamError:
        raise
    except Exception as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        raise ConfigError(
            f"{path.name}{f', line {lines[-1]},' if lines else ''} failed with {describe_error(error)}"
        ) from None
    return module
