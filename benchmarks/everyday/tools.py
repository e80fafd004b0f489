"""A world's methods as plain functions, and as zteam actions with or without declared facts."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any, get_args

import zteam

from .world import MUST_EXIST, World


def as_function(world: World, name: str, seen: Any = None) -> Callable[..., Any]:
    """It notes its results in the world. `seen` takes the place of the benchmark's own mark on a parameter."""
    method = getattr(world, name)

    def tool(**arguments: Any) -> Any:
        try:
            result = method(**arguments)
        except Exception as error:
            world.results.append(str(error))
            raise
        world.results.append(str(result))
        return result

    def hint(written: Any) -> Any:
        if MUST_EXIST not in get_args(written):
            return written
        plain = get_args(written)[0]
        return plain if seen is None else Annotated[plain, seen]

    parameters = inspect.signature(method).parameters.values()
    return _dressed(tool, name, method.__doc__, [each.replace(annotation=hint(each.annotation)) for each in parameters])


def from_action(action: zteam.BaseAction) -> Callable[..., Any]:
    """An action that was made of a typed function, as a plain function with the same description."""

    def tool(**arguments: Any) -> Any:
        return action(**arguments)

    documented = "".join(f"\n    {name}: {text}" for name, text in action.params_doc.items() if text)
    doc = action.action_desc + (documented and f"\n\nArgs:{documented}")
    return _dressed(tool, action.action_name, doc, list(inspect.signature(action, eval_str=True).parameters.values()))


def as_action(world: World, name: str, declared: bool) -> zteam.BaseAction:
    if not declared:
        return zteam.action(as_function(world, name))
    library: Any = zteam  # looked up only now: the first release, which is a baseline, has no declared facts
    mark = library.action(changes=getattr(getattr(world, name), "changes", False))
    made: zteam.BaseAction = mark(as_function(world, name, library.Seen))
    return made


def _dressed(
    tool: Callable[..., Any], name: str, doc: str | None, parameters: list[inspect.Parameter]
) -> Callable[..., Any]:
    tool.__name__, tool.__doc__ = name, doc
    tool.__annotations__ = {each.name: each.annotation for each in parameters}
    vars(tool)["__signature__"] = inspect.Signature(parameters)
    return tool
