"""The names that may be called, and the step from a call as written to an `AgentAct`."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from zteam.actions.inner import INNER_ACT_KEY, INNER_ACTIONS
from zteam.actions.parameters import Parameter, signature_of
from zteam.actions.typed_finish import TypedFinish
from zteam.commons.tasks import AgentAct
from zteam.protocol.limits import Unreadable
from zteam.protocol.syntax import INVISIBLE

FINISH = "Finish"
TASK = "Task"

_IMPLIED = {action.action_name: action for action in INNER_ACTIONS}
_MEMBER_PARAMETERS = {TASK: Parameter(TASK)}
_NOISE = dict.fromkeys(map(ord, INVISIBLE + "\\"))
_DELEGATION = "call"
_NAMESPACES = ("functions", "tools", "default_api")
_ANSWER_NAMES = ("final answer", "final_answer", "finalanswer", "最终答案")


@dataclass
class WrittenCall:
    """A call as it was written. The further its `form` is from an object, the more it could be code or prose."""

    name: str
    named: dict[str, Any] = field(default_factory=dict)
    positional: list[Any] = field(default_factory=list)
    form: Literal["object", "literals", "text"] = "object"


class UnknownAction(Exception):
    def __init__(self, act: AgentAct) -> None:
        self.act = act


class Vocabulary:
    """Built for every reply, so it reads names only. Signatures are read for the actions that are called."""

    def __init__(self, actions: Iterable[Any]) -> None:
        self._actions = {getattr(action, "action_name", None) or action.name: action for action in actions}
        for name, action in _IMPLIED.items():
            self._actions.setdefault(name, action)
        self._folded: dict[str, str] = {}

    def find(self, written: str) -> str | None:
        """The name that was meant."""
        if written in self._actions:
            return written
        name = tidy(written)
        namespace, _, rest = name.partition(".")
        for spelling in (name, name.strip("_"), rest if namespace in _NAMESPACES else name):
            if found := spelling if spelling in self._actions else self._find_in_any_case(spelling):
                return found
        return FINISH if name.casefold() in _ANSWER_NAMES else None

    def is_unknown(self, written: str) -> bool:
        return self.find(written) is None and tidy(written).casefold() != _DELEGATION

    def parameters(self, name: str | None) -> dict[str, Parameter]:
        if name is None:
            return {}
        action = self._actions[name]
        return signature_of(action).parameters if hasattr(action, "action_name") else _MEMBER_PARAMETERS

    def resolve(self, call: WrittenCall) -> AgentAct:
        name = self.find(call.name)
        if name is None:
            return self._resolve_delegation(call)
        match self._actions[name], call.positional:
            case TypedFinish(), [str(text)] if text.startswith("{") and not call.named:  # the whole object, as text
                return AgentAct(name=name, params={INNER_ACT_KEY: text})
        parameters = self.parameters(name)
        params = _match_keys(call.named, parameters)
        if call.positional:
            params = _name_positional(call, parameters) | params
        return AgentAct(name=name, params=params)

    def _resolve_delegation(self, call: WrittenCall) -> AgentAct:
        """`Call[{"agent": "Socrates", "Task": …}]` means `Socrates[{"Task": …}]`."""
        params = _match_keys(call.named, ("agent", TASK))
        agent = params.pop("agent", None)
        if tidy(call.name).casefold() == _DELEGATION and isinstance(agent, str):
            member = self.find(agent)
            if member is None:
                raise UnknownAction(AgentAct(name=agent, params=params))
            if list(self.parameters(member)) == [TASK]:
                return AgentAct(name=member, params=params)
        raise UnknownAction(AgentAct(name=tidy(call.name), params=call.named))

    def _find_in_any_case(self, name: str) -> str | None:
        if not self._folded:
            self._folded = {known.casefold(): known for known in reversed(self._actions)}
        return self._folded.get(name.casefold())


def tidy(name: str) -> str:
    """The name without Markdown's backslashes and invisible characters."""
    return name.translate(_NOISE).strip()


def _match_keys(given: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
    missing = {name.casefold(): name for name in names if name not in given}
    if not missing:
        return dict(given)
    return {
        key if key in names else missing.pop(key.strip(INVISIBLE).casefold(), key): value
        for key, value in given.items()
    }


def _name_positional(call: WrittenCall, parameters: dict[str, Parameter]) -> dict[str, Any]:
    names = list(parameters)
    if not names and call.positional in ([None], [""], ["None"], ["none"], ["null"], ["N/A"], ["无"]):
        return {}
    if call.form == "text":  # one piece of text cannot be shared out
        required = [name for name in names if parameters[name].required]
        names = [] if len(required) > 1 else required or names
    taken = {key.casefold() for key in call.named}
    if len(call.positional) > len(names) or any(name.casefold() in taken for name in names[: len(call.positional)]):
        raise Unreadable("malformed")
    return dict(zip(names, call.positional, strict=False))
