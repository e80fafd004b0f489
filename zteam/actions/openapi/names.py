"""Short names for operations and parameters, which a model can write and tell apart."""

import re
import zlib
from collections import Counter
from collections.abc import Container, Sequence

from zteam.actions.inner import INNER_NAMES

METHODS = ("get", "head", "post", "put", "patch", "delete", "options", "trace")
_LONGEST = 64  # that providers take


def as_name(text: str) -> str:
    return re.sub(r"\W+", "_", text).strip("_")


def unused(name: str, taken: Container[str]) -> str:
    """The name, with a number after it if it is taken."""
    found, number = name, 1
    while found in taken:
        number += 1
        found = f"{name}_{number}"
    return found


def operation_names(operations: Sequence[tuple[str, str, str]]) -> list[str]:
    """A name for each method, path and operationId. Those that would share one are named by method and path."""
    wanted = [_from_id(operation_id, path) for _, path, operation_id in operations]
    counts = Counter([*wanted, *INNER_NAMES])
    own = {name for name in wanted if name and counts[name] == 1}
    taken, names, uses = {*map(_shortened, own)}, [], Counter[str]()
    for name, (method, path, _) in zip(wanted, operations, strict=True):
        if name in own:
            names.append(_shortened(name))
            continue
        plain = _shortened(as_name(f"{method} {path.replace('{', ' by ')}"))
        uses[plain] += 1
        names.append(unused(plain if uses[plain] == 1 else f"{plain}_{uses[plain]}", taken))
        taken.add(names[-1])
    return names


def _from_id(operation_id: str, path: str) -> str:
    """Without the path and method that FastAPI appends to a function's name."""
    start, _, method = operation_id.rpartition("_")
    appended = re.sub(r"\W", "_", path)
    return as_name(start.removesuffix(appended) if method in METHODS and start.endswith(appended) else operation_id)


def _shortened(name: str) -> str:
    if len(name) <= _LONGEST:
        return name
    return f"{name[:27]}_{name[-27:]}_{zlib.crc32(name.encode()):08x}"
