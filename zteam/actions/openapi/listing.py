"""A specification's operations, as the plain data that actions are built from and cassettes hold."""

import warnings
from collections.abc import Callable, Collection, Iterator
from difflib import get_close_matches
from typing import Any, NamedTuple

from zteam.actions.openapi.encoding import SAFE_METHODS, VARIABLE
from zteam.actions.openapi.inputs import Inputs
from zteam.actions.openapi.names import METHODS, as_name, operation_names
from zteam.actions.openapi.outlines import LONGEST_DESCRIPTION, brief
from zteam.actions.openapi.schemas import Schemas
from zteam.actions.openapi.specification import Specification, Unusable, at, part
from zteam.commons.errors import ConfigError

MAX_OPERATIONS = 20_000
_MOST_NAMED = 20
_MOST_PROBLEMS = 3


class _Operation(NamedTuple):
    method: str
    path: str
    shared: dict[str, Any]  # what its path says for every method
    written: Any

    @property
    def place(self) -> str:
        return f"{self.method.upper()} {self.path}"

    @property
    def id(self) -> str:
        return str(self.written.get("operationId") or "") if isinstance(self.written, dict) else ""


class Listing:
    """The operations of a specification. Their names do not depend on which of them are chosen."""

    def __init__(self, specification: Specification, prefix: str, is_reserved: Callable[[str, str], bool]) -> None:
        self._specification, self._prefix, self._problems = specification, prefix, list[str]()
        keys = set(_declared_keys(specification.document))
        self._inputs = Inputs(
            Schemas(specification), lambda place, name: (place, name.lower()) in keys or is_reserved(place, name)
        )
        found = list(self._find())
        if len(found) > MAX_OPERATIONS:
            raise ConfigError(f"{specification.label} has more than {MAX_OPERATIONS:,} operations.")
        names = operation_names([(each.method, each.path, each.id) for each in found])
        self._operations = dict(zip(names, found, strict=True))

    @property
    def routes(self) -> list[tuple[str, str]]:
        """The method and path of every operation, chosen or not."""
        return [(each.method.upper(), each.path) for each in self._operations.values()]

    def listed(self, only: Collection[str] | None, read_only: Collection[str]) -> list[dict[str, Any]]:
        """Those that `only` names, which must all be usable. Without it, an unusable one is left out with a warning."""
        label, readers = self._specification.label, self._meant_by(read_only)
        chosen = self._operations if only is None else self._meant_by(only)
        listed, problems = [], list(self._problems) if only is None else []
        for name, operation in self._operations.items():
            try:
                if name in chosen:
                    with at(operation.place):
                        listed.append(self._entry(name, operation, name in readers))
            except Unusable as problem:
                problems.append(str(problem))
        if problems and (only is not None or not listed):
            raise ConfigError(f"{label} cannot be used at {problems[0]}.")
        if only is None and not listed:
            raise ConfigError(f'{label} has no operations under "paths".')
        if problems:
            first = "".join(f"\n- {each}." for each in problems[:_MOST_PROBLEMS])
            warnings.warn(f"{label} has operations that are left out, {len(problems)} in all:{first}", stacklevel=2)
        return listed

    def _find(self) -> Iterator[_Operation]:
        paths = self._specification.document.get("paths") or {}
        if not isinstance(paths, dict):
            raise ConfigError(f'{self._specification.label} cannot be used: "paths" must be a mapping.')
        for path in (each for each in paths if not each.startswith("x-")):
            try:
                item = self._specification.resolved(paths[path] or {})
            except Unusable as problem:
                self._problems.append(f"{path}: {problem}")
            else:
                yield from (_Operation(method, path, item, item[method]) for method in item if method in METHODS)

    def _meant_by(self, given: Collection[str]) -> set[str]:
        """The operations that the user means, by name, by operationId or by method and path."""
        meanings: dict[str, list[str]] = {}
        for name, operation in self._operations.items():
            meanings.setdefault(operation.id or name, []).append(name)
        for name, operation in self._operations.items():
            meanings |= {each: [name] for each in (operation.place, self._prefix + name, name)}
        for each in given:
            if len(found := meanings.get(each, [])) > 1:
                raise ConfigError(f"Several operations have the id {each}. Name one of them: {', '.join(found)}.")
            if not found:
                near = get_close_matches(each, self._operations, _MOST_NAMED, 0)
                has = "The nearest are" if len(self._operations) > _MOST_NAMED else "It has"
                broken = "".join(f" It cannot be read at {problem}." for problem in self._problems[:1])
                raise ConfigError(
                    f"{self._specification.label} has no operation {each}. {has}: {', '.join(near) or 'none'}.{broken}"
                )
        return {meanings[each][0] for each in given}

    def _entry(self, name: str, operation: _Operation, only_reads: bool) -> dict[str, Any]:
        written, method = self._specification.resolved(operation.written), operation.method.upper()
        path = operation.path.partition("#")[0]  # some use a fragment to list one path twice
        if not (path.startswith("/") and path.isprintable()) or {".", ".."} & set(path.split("/")):
            raise Unusable('a path starts with "/", is one line, and has no "." or ".." between slashes')
        if "{" in path.partition("?")[2]:
            raise Unusable('a path has no variable after "?". Declare it as a parameter in the query')
        return {
            "name": name,
            "description": _description(name, written) or operation.place,
            "changes": method not in SAFE_METHODS and not only_reads,
            "method": method,
            "server": _server(written, operation.shared, self._specification.document),
            "path": path,
            **self._inputs.of(path, operation.shared, written),
        }


def _description(name: str, operation: dict[str, Any]) -> str:
    summary, more = (brief(str(operation.get(key) or ""), LONGEST_DESCRIPTION) for key in ("summary", "description"))
    repeats = as_name(summary).lower() == name.lower() or more.startswith(summary)  # FastAPI's is the name again
    joined = (more or summary) if repeats or not more else f"{summary.rstrip('.。')}. {more}"
    return brief("Deprecated. " * (operation.get("deprecated") is True) + joined, LONGEST_DESCRIPTION)


def _server(*owners: dict[str, Any]) -> str:
    """The first server of the nearest owner that has one, with its variables' defaults. It may be relative."""
    match next((each["servers"] for each in owners if each.get("servers")), None):
        case [{"url": str(url)} as server, *_]:
            with at("servers"):
                variables = part(server, "variables", dict)
                return VARIABLE.sub(lambda found: str(part(variables, found[1], dict).get("default", found[0])), url)
    return "/"


def _declared_keys(document: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """The place and name of each parameter that the specification says is a key."""
    match document:
        case {"components": {"securitySchemes": dict(schemes)}}:
            for scheme in schemes.values():
                match scheme:
                    case {"type": "apiKey", "in": "header" | "cookie" | "query" as place, "name": str(name)}:
                        yield place, name.lower()
