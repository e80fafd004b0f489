"""Write api.md from the docstrings of the public names. A test fails while that page is out of date."""

import importlib
import inspect
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from docstring_parser import DocstringStyle, parse

PAGE = Path(__file__).with_name("api.md")
MODULES = ["", "actions", "modes", "until", "events", "teams", "durable", "evaluation", "tuning", "server", "testing"]
MODULES += ["logging", "prompts"]
_OPENING = """# API reference

This page lists every public name, with its arguments. The other pages explain how to use them.
It is made from the docstrings, by `python docs/make_api.py`."""
_PLAIN = (type(None), bool, int, float, str, tuple)


def page() -> str:
    parts, done = [_OPENING], set[int]()
    for name in MODULES:
        parts.append(f"## {'.'.join(filter(None, ['zteam', name]))}")
        for own_name, value in _public_in(name):
            if id(value) not in done and not inspect.ismodule(value):
                done.add(id(value))
                parts += _entry(own_name, value)
    return "\n\n".join(parts) + "\n"


def _public_in(name: str) -> Iterator[tuple[str, Any]]:
    package = importlib.import_module("zteam")
    module = getattr(package, name) if name in package.__all__ else importlib.import_module(f"zteam.{name}".strip("."))
    own = [each for each, value in vars(module).items() if getattr(value, "__module__", "") == module.__name__]
    return ((each, getattr(module, each)) for each in getattr(module, "__all__", own) if not each.startswith("_"))


def _entry(name: str, value: Any) -> Iterator[str]:
    if not (inspect.isclass(value) or inspect.isfunction(value)):
        return
    yield f"### {name}"
    yield from _described(name, value)
    for member_name, member in vars(value).items() if inspect.isclass(value) else ():
        is_documented = (inspect.isroutine(member) or isinstance(member, property)) and member.__doc__
        if is_documented and not member_name.startswith("_"):
            yield f"#### {name}.{member_name}"
            yield from _described(member_name, getattr(value, member_name))


def _described(name: str, value: Any) -> Iterator[str]:
    function = value.__init__ if inspect.isclass(value) else value
    docstring = parse(inspect.cleandoc(value.__doc__ or ""), DocstringStyle.GOOGLE)
    attributes = [each for each in docstring.params if each.args[0] == "attribute"]
    arguments = [each for each in docstring.params if each not in attributes]
    is_given_out = attributes and not arguments
    if not is_given_out and (getattr(function, "__module__", None) or "").startswith("zteam"):
        yield f"```text\n{name}{_signature_of(function)}\n```"
    yield from filter(None, [docstring.short_description, docstring.long_description])
    for heading, listed in (("Arguments:", arguments), ("Attributes:", attributes)):
        if listed:
            yield heading
            yield "\n".join(f"- `{each.arg_name}`: {' '.join((each.description or '').split())}" for each in listed)


def _signature_of(function: Any) -> str:
    """Without annotations, whose text varies with Python's version."""
    parameters = [
        each.replace(annotation=each.empty, default=each.default if _is_plain(each.default) else ...)
        for each in inspect.signature(function).parameters.values()
        if each.name != "self"
    ]
    return str(inspect.Signature(parameters)).replace("=Ellipsis", "=...")


def _is_plain(default: Any) -> bool:
    return isinstance(default, _PLAIN) or default is inspect.Parameter.empty


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
