"""Reading a specification's JSON or YAML into plain data, within limits."""

import json
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, ClassVar

import yaml

from zteam.commons.errors import ConfigError

MAX_BYTES = 32 * 2**20
MAX_VALUES = 2_000_000
MAX_DEPTH = 100
_CHARACTERS_AS_ONE_VALUE = 64  # so that a long text counts for more each time that an alias repeats it
_TOO_DEEP = f"is nested more than {MAX_DEPTH} levels deep, or contains itself"
_TOO_MANY = f"has more than {MAX_VALUES:,} values, counting each time that an alias repeats one"

_SafeLoader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class _Loader(_SafeLoader):  # type: ignore[misc]
    """Reads scalars as YAML 1.2 does, which OpenAPI asks for. In 1.1, NO is false and 12:30 is a number."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}


for _tag, _pattern, _first in (
    ("null", "~|null|Null|NULL|", [*"~nN", ""]),
    ("bool", "true|True|TRUE|false|False|FALSE", "tTfF"),
    ("int", "[-+]?(0|[1-9][0-9]*)", "-+0123456789"),
    ("float", r"[-+]?(\.[0-9]+|(0|[1-9][0-9]*)(\.[0-9]*)?)([eE][-+]?[0-9]+)?", "-+.0123456789"),
    ("merge", "<<", "<"),
):
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"(?:{_pattern})$"), list(_first))


def read_file(path: Path) -> bytes:
    """Its content, or enough of it to tell that it is too large."""
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}.") from None


def parse(content: bytes, label: str) -> Any:
    """The data in JSON or YAML text. `label` names the text in errors."""
    if len(content) > MAX_BYTES:
        raise ConfigError(f"{label} is larger than {MAX_BYTES // 2**20} MB.")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise ConfigError(f"{label} is not UTF-8 text. Save it again as UTF-8.") from None
    start = text.lstrip()[:1]
    if start == "<":
        raise ConfigError(f"{label} is a web page or XML. Give the JSON or YAML itself, such as /openapi.json.")
    try:
        if start == "{" and not label.endswith((".yaml", ".yml")):
            return json.loads(text)
        _check_yaml_limits(text, label)
        return yaml.load(text, _Loader)
    except json.JSONDecodeError as error:
        problem = f"is not valid JSON, at line {error.lineno}, column {error.colno}: {error.msg}"
    except yaml.MarkedYAMLError as error:
        at = f", at line {mark.line + 1}, column {mark.column + 1}" if (mark := error.problem_mark) else ""
        problem = f"is not valid YAML{at}: {error.problem}"
    except RecursionError:
        problem = _TOO_DEEP
    except ConfigError:
        raise
    except (yaml.YAMLError, ValueError, LookupError, AttributeError) as error:  # a value that its tag does not fit
        problem = f"cannot be read: {' '.join(str(error).split())[:200]}"
    raise ConfigError(f"{label} {problem}.")


def _check_yaml_limits(text: str, label: str) -> None:
    """Measure it before it is built, since building follows aliases and recurses in C."""
    total, sizes, opened = 0, dict[str | None, int](), list[tuple[str | None, int]]()
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, total))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = total - before
        total += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if total > MAX_VALUES or len(opened) > MAX_DEPTH:
            problem, mark = _TOO_MANY if total > MAX_VALUES else _TOO_DEEP, event.start_mark
            raise ConfigError(f"{label} {problem}{f', at line {mark.line + 1}' if mark else ''}.")


def as_document(data: Any, label: str, hide: Callable[[str], str]) -> dict[str, Any]:
    """A copy that holds only JSON's types, if it is OpenAPI 3. Its descriptions have been through `hide`."""
    if isinstance(data, Mapping) and "swagger" in data and "openapi" not in data:
        raise ConfigError(
            f"{label} is Swagger 2.0, and zteam reads OpenAPI 3. Convert it first, for example with swagger2openapi."
        )
    if not (isinstance(data, Mapping) and str(data.get("openapi")).startswith("3")):
        raise ConfigError(f'{label} is not an OpenAPI 3 specification: it needs a top-level "openapi", such as 3.1.0.')
    total = 0

    def copy(value: Any, key: str, depth: int) -> Any:
        nonlocal total
        total += 1 + (len(key) + (len(value) if isinstance(value, str) else 0)) // _CHARACTERS_AS_ONE_VALUE
        if total > MAX_VALUES or depth > MAX_DEPTH:
            raise ConfigError(f'{label} {_TOO_MANY if total > MAX_VALUES else _TOO_DEEP}, at "{key[:80]}".')
        if isinstance(value, str):
            return hide(value) if key in ("description", "summary") else value
        if isinstance(value, list | tuple):
            return [copy(each, key, depth + 1) for each in value]
        if isinstance(value, dict | Mapping):
            return {str(name): copy(each, str(name), depth + 1) for name, each in value.items()}
        return value if value is None or isinstance(value, int | float) else str(value)

    return dict(copy(data, "", 0))
