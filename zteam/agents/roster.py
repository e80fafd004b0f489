"""Everyone in a team, and whether an example suits them."""

from collections.abc import Iterator
from typing import Any
from weakref import WeakValueDictionary

from zteam.actions.inner import INNER_ACTIONS
from zteam.actions.parameters import BadArguments, signature_of
from zteam.prompts.chains import Example

# A stored answer names its agent and its type, and only the program can say what those are.
TYPED_AGENTS: WeakValueDictionary[str, Any] = WeakValueDictionary()


def everyone_in(member: Any) -> Iterator[Any]:
    """The member and all those under it, once each. A leader appears as the manager that its team makes of it."""
    seen, pending = {}, [member]
    while pending:
        each = pending.pop(0)
        if id(each) not in seen:
            seen[id(each)] = each
            yield each
            pending += getattr(each, "_subordinates", list)()


def learners_in(member: Any) -> dict[str, list[Any]]:
    """Those that take examples, by name."""
    learners: dict[str, list[Any]] = {}
    for each in everyone_in(member):
        if hasattr(each, "prompt_gen"):
            learners.setdefault(each.name, []).append(each)
    return learners


def misfit(example: Example, agent: Any) -> str | None:
    """Why the agent could not do what the example shows."""
    actions = {each.action_name: each for each in (*INNER_ACTIONS, *agent._callable_actions())}
    for act, _ in example.chain:
        if act.name not in actions:
            return f"it has no action {act.name}"
        try:
            signature_of(actions[act.name]).bind(act.params)
        except BadArguments as problem:
            return f"{act.name} does not take these arguments: {problem}"
    return None
