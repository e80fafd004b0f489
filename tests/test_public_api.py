"""What is promised for good. After adding to it, run this file to write public_api.txt again; never remove a line."""

import importlib
import inspect
from pathlib import Path

from zteam.cli.entry import build_parser
from zteam.teams import Conversation

PINNED = Path(__file__).with_name("public_api.txt")
MODULES = ["", ".actions", ".durable", ".evaluation", ".logging", ".prompts", ".server", ".testing", ".tuning"]
HOOKS = ("__call__", "__next_act__", "__action_parser__", "__st_memorize__")


def signature(function):
    """Without annotations, whose text varies with Python's version."""
    whole = inspect.signature(function)
    plain = (type(None), bool, int, float, str, tuple)
    parameters = [
        each.replace(
            annotation=each.empty,
            default=each.default if isinstance(each.default, plain) or each.default is each.empty else ...,
        )
        for each in whole.parameters.values()
    ]
    return str(inspect.Signature(parameters))


def is_ours(value):
    return (getattr(value, "__module__", None) or "").startswith("zteam")


def describe(path, value):
    if inspect.ismodule(value):
        own = [name for name, each in vars(value).items() if getattr(each, "__module__", "") == value.__name__]
        for name in getattr(value, "__all__", [name for name in own if not name.startswith("_")]):
            yield from describe(f"{path}.{name}", getattr(value, name))
    elif inspect.isclass(value):
        yield f"{path}{signature(value.__init__) if is_ours(value.__init__) else ''}"
        yield from (f"{path}.{name}" for name in getattr(value, "model_fields", ()))
        for name in {name for base in value.__mro__ if is_ours(base) for name in vars(base)}:
            member = getattr(value, name, None) if name in HOOKS or not name.startswith("_") else None
            if isinstance(member, property):
                yield f"{path}.{name}"
            elif inspect.isroutine(member) and is_ours(member):
                yield f"{path}.{name}{signature(member)}"
    else:
        yield f"{path}{signature(value) if inspect.isfunction(value) else ''}"


def surface():
    lines = [line for name in MODULES for line in describe(f"zteam{name}", importlib.import_module(f"zteam{name}"))]
    lines += describe("zteam.teams.Conversation", Conversation)
    for name, parser in build_parser()[1].choices.items():
        lines += [f"zteam {name} {flag}" for each in parser._actions[1:] for flag in each.option_strings or [each.dest]]
    return sorted(set(lines))


def test_the_public_names_signatures_and_flags_are_as_pinned():
    assert surface() == PINNED.read_text(encoding="utf-8").splitlines()


if __name__ == "__main__":
    PINNED.write_text("\n".join(surface()) + "\n", encoding="utf-8")
