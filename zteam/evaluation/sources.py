"""Finding the user's own source code that a tool or a scorer depends on, without importing any of it."""

import ast
import inspect
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache, partial
from importlib.machinery import PathFinder
from importlib.util import resolve_name
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from zteam.commons.identities import digest
from zteam.evaluation.functions import names_used_by, values_held_by

_LIBRARIES = (Path(__file__).parent.parent, Path(sysconfig.get_path("stdlib")))
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_loaded: dict[Path, tuple[object, bytes]] = {}  # by file: its module's spec, which a reload replaces, and its source


def source_digests(code: Any) -> tuple[list[str], list[str]]:
    """Give digests of the statements that this uses in its own file, and of the user's modules that those import.

    The rest of its own file is left out, since that often holds the tasks and the scorer.
    """
    home = _module_of(code)
    held = values_held_by(code)
    statements: list[ast.stmt] = []
    if tree := _tree_of(home):
        near = [each for each in (code, *held) if _module_of(each) == home]
        statements = _statements_for({name for each in near for name in _names_of(each)}, tree)
    pending, seen, modules = [*map(_module_of, held), *_imports_in(statements, home)], {home}, []
    while pending:
        if (name := pending.pop()) not in seen:
            seen.add(name)
            if tree := _tree_of(name):
                modules.append(_digest_of(tree))
                pending += _imports_in(tree.body, name)
    return [_digest_of(each) for each in statements], sorted(modules)


def _definition_of(value: Any) -> Any:
    """The function or class whose code decides what the value does."""
    while isinstance(value, partial):
        value = value.func
    if inspect.ismethod(value):
        value = value.__self__
    if isinstance(value, FunctionType):
        return inspect.unwrap(value)
    return value if inspect.isclass(value) else type(value)


def _module_of(value: Any) -> str:
    return value.__name__ if isinstance(value, ModuleType) else str(getattr(_definition_of(value), "__module__", ""))


def _names_of(value: Any) -> set[str]:
    definition = _definition_of(value)
    return {getattr(definition, "__qualname__", "").partition(".")[0], *names_used_by(definition)}


def _statements_for(names: set[str], tree: ast.Module) -> list[ast.stmt]:
    """The top-level statements that give these names their values, and those that they need in turn."""
    given = {each: set(_names_set_by(each)) for each in tree.body}
    found: set[ast.stmt] = set()
    while more := {each for each in tree.body if each not in found and given[each] & {*names, "*"}}:
        found |= more
        names = names | {node.id for each in more for node in ast.walk(each) if isinstance(node, ast.Name)}
    return [each for each in tree.body if each in found]


def _names_set_by(node: ast.AST) -> Iterator[str]:
    if isinstance(node, _DEFINITIONS):
        yield node.name
    elif isinstance(node, ast.alias):
        yield node.asname or node.name.partition(".")[0]
    elif isinstance(getattr(node, "ctx", None), ast.Store):
        yield from (each.id for each in ast.walk(node) if isinstance(each, ast.Name))
    elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call) and isinstance(node.value.func, ast.Attribute):
        yield from (each.id for each in ast.walk(node.value.func) if isinstance(each, ast.Name))  # as in STOCK.update()
    else:
        for child in ast.iter_child_nodes(node):
            yield from _names_set_by(child)


def _imports_in(statements: Iterable[ast.stmt], module: str) -> Iterator[str]:
    """Every module that they may import, inside a function too, and the packages above it."""
    names: list[str] = []
    for node in (node for each in statements for node in ast.walk(each)):
        if isinstance(node, ast.Import):
            names += [each.name for each in node.names]
        elif isinstance(node, ast.ImportFrom):
            is_a_package = (file := _file_of(module)) and file.stem == "__init__"
            with suppress(ImportError):
                package = module if is_a_package else module.rpartition(".")[0]
                base = resolve_name("." * node.level + (node.module or ""), package)
                names += [f"{base}.{each.name}" for each in node.names]
    for name in names:
        yield from (name.rsplit(".", cut)[0] for cut in range(name.count(".") + 1))


def _file_of(module: str) -> Path | None:
    """Its source file, unless it is part of Python, of zteam or of an installed package."""
    file = getattr(sys.modules.get(module), "__file__", None)
    if module not in sys.modules:  # a tool may import it only when it is called
        top, *parts = module.split(".")
        places = list(getattr(sys.modules[top], "__path__", ())) if top in sys.modules else sys.path
        for part in parts if top in sys.modules else [top, *parts]:
            if not (spec := PathFinder.find_spec(part, places)):
                return None
            file, places = spec.origin, list(spec.submodule_search_locations or ())
    path = Path(file or "")
    is_installed = {"site-packages", "dist-packages"} & {*path.parts} or any(map(path.is_relative_to, _LIBRARIES))
    return path if path.suffix == ".py" and not is_installed else None


def _tree_of(module: str) -> ast.Module | None:
    if not (file := _file_of(module)):
        return None
    try:
        if module not in sys.modules:
            return _parsed(file.read_bytes())
        # A loaded module runs its old code until it is reloaded, whatever its file now says.
        spec = getattr(sys.modules[module], "__spec__", None)
        if file not in _loaded or _loaded[file][0] is not spec:
            _loaded[file] = spec, file.read_bytes()
        return _parsed(_loaded[file][1])
    except (OSError, SyntaxError, ValueError):
        return None


@lru_cache(maxsize=1024)
def _parsed(source: bytes) -> ast.Module:
    return ast.parse(source)


@lru_cache(maxsize=4096)
def _digest_of(node: ast.AST) -> str:
    """Comments and layout do not change it."""
    return digest(ast.unparse(node))
