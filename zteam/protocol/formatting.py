"""Writing an action in the form that prompts teach."""

import json
from collections.abc import Iterable

from zteam.commons.tasks import AgentAct
from zteam.commons.text import as_data


def format_action(act: AgentAct) -> str:
    """`Name[{"key": "value"}]`, on one line, with Chinese unescaped."""
    try:
        params = json.dumps(act.params, ensure_ascii=False, default=as_data)
    except (TypeError, ValueError):  # a key that JSON cannot hold, or a value that contains itself
        params = json.dumps({str(key): as_data(value) for key, value in act.params.items()}, ensure_ascii=False)
    return f"{act.name}[{params}]"


def format_reply(thought: str, acts: Iterable[AgentAct]) -> str:
    return "\n".join([f"Thought: {thought}"] * bool(thought) + [f"Action: {format_action(act)}" for act in acts])
