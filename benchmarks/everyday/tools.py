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

    signature = inspect.signature(method)
    parameters = [each.replace(annotation=hint(each.annotation)) for each in signature.parameters.values()]
    tool.__name__, tool.__doc__ = name, method.__doc__
    tool.__annotations__ = {each.name: each.annotation for each in parameters}
    vars(tool)["__signature__"] = signature.replace(parameters=parameters)
    return tool


def as_action(world: World, name: str, declared: bool) -> zteam.BaseAction:
    if not declared:
        return zteam.action(as_function(world, name))
    library: Any = zteam  # looked up only now: the first release, which is a baseline, has no declared facts
    mark = library.action(changes=getattr(getattr(world, name), "changes", False))
    made: zteam.BaseAction = mark(as_function(world, name, library.Seen))
    return made
