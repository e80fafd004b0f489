"""Everyone in a team, and whether an example suits them."""

from collections.abc import Iterator
from typing import Any
from weakref import WeakValueDictionary

from zteam.actions.base import BaseAction
from zteam.actions.call import CallAct
from zteam.actions.inner import INNER_ACTIONS, INNER_NAMES
from zteam.actions.parameters import BadArguments, signature_of
from zteam.agents.toolbox import with_inner_actions
from zteam.prompts.chains import Example
from zteam.runtime.members import everyone_in
from zteam.runtime.scope import current_scope

# A stored answer names its agent and its type, and only the program can say what those are.
TYPED_AGENTS: WeakValueDictionary[str, Any] = WeakValueDictionary()


def known_tools_of(member: Any) -> list[BaseAction]:
    """A member's actions, or none where they are not known. One with a team can do more than its own say."""
    is_plain = hasattr(member, "_own_actions") and not (hasattr(member, "_subordinates") or member.handoffs)
    return member._own_actions() if is_plain else []


def actions_of(member: Any) -> list[BaseAction]:
    """All that a member's model may call, its own members included."""
    return member._callable_actions() if hasattr(member, "_callable_actions") else []


def declares_all(member: Any) -> bool:
    """Whether each of its tools says if it changes anything."""
    tools = [each for each in known_tools_of(member) if each.action_name not in INNER_NAMES]
    return bool(tools) and all(isinstance(getattr(each, "changes", None), bool) for each in tools)


def changers_in(member: Any) -> Iterator[Any]:
    """The agents, here and below, that have a tool with `changes=True`. No toolset is asked for its list for this."""
    return (agent for agent, _ in _changing_tools(member, frozenset()))


def tools_to_confirm(member: Any) -> list[str]:
    """The names of the tools, here and below, that would have a run wait for its user's yes."""
    tools = (tool for _, own in _changing_tools(member, frozenset()) for tool in own)
    unapproved = (
        each for each in tools if getattr(each, "approve_if", None) or not getattr(each, "needs_approval", False)
    )
    return list(dict.fromkeys(each.action_name for each in unapproved if getattr(each, "confirm", True)))


def _changing_tools(member: Any, seen: frozenset[int]) -> Iterator[tuple[Any, list[BaseAction]]]:
    scope = current_scope()
    listed = {key: tools for each in (scope.lineage() if scope else ()) for key, tools in each.toolsets.items()}
    for agent in (each for each in everyone_in(member) if hasattr(each, "prompt_gen") and id(each) not in seen):
        actions = [tool for each in with_inner_actions(agent.actions, "act") for tool in listed.get(id(each), [each])]
        if changing := [each for each in actions if getattr(each, "changes", None) is True]:
            yield agent, changing
        for each in (each for each in actions if isinstance(each, CallAct)):
            yield from _changing_tools(each.member, seen | {id(agent)})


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
