"""What decides a run's result but is not in its cassette: the models, their settings and the tools' code."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from zteam.agents.roster import tools_to_confirm
from zteam.commons.identities import digest
from zteam.commons.requests import Confirm
from zteam.commons.text import as_data
from zteam.evaluation.functions import code_digest
from zteam.evaluation.sources import source_digests
from zteam.llm import LLM, Fallback
from zteam.llm.endpoint import public_url
from zteam.llm.model import learn_window
from zteam.runtime.interceptor import new_scope
from zteam.runtime.members import Member, everyone_in
from zteam.runtime.scope import AGENT

# An LLM's `context_window` changes with what its server reports, so the one that was given is read.
_OPTIONS = ("temperature", "max_tokens", "top_p", "seed", "extra_body", "format", "guide", "_context_window")


def model_of(agent: Member) -> str:
    """The name of the first model in the team that has one."""
    return next(filter(None, (_name_of(model) for each in _agents_in(agent) for model in _models_of(each))), "")


def settings_of(agent: Member, confirm: Confirm, assumed_model: str) -> str:
    """A digest of the whole team's settings. `assumed_model` stands in for a name that no server can be asked for."""
    team = {
        each.name: [[_described(model, assumed_model) for model in _models_of(each)], _code_of_tools(each)]
        for each in _agents_in(agent)
    }
    user = code_digest(confirm) if callable(confirm) else confirm is False and bool(tools_to_confirm(agent))
    return digest([team, user])[:16]


def _agents_in(member: Any, above: tuple[int, ...] = ()) -> Iterator[Any]:
    """Everyone in the team, and the agents that they call as tools."""
    for agent in (each for each in everyone_in(member) if id(each) not in above):
        yield agent
        for tool in (each for each in getattr(agent, "actions", ()) if hasattr(each, "member")):
            yield from _agents_in(tool.member, (*above, id(agent)))


def _models_of(agent: Any) -> list[Any]:
    model = getattr(agent, "llm", None)
    return model.models if isinstance(model, Fallback) else [model] * (model is not None)


def _name_of(model: Any) -> str:
    if isinstance(model, LLM) and not model.model_name:  # it takes whichever model its server has loaded now
        with new_scope(AGENT, "evaluation", None, False):
            learn_window(model)
    return name if isinstance(name := getattr(model, "model_name", None), str) else ""


def _described(model: Any, assumed_name: str) -> list[Any]:
    name, url = _name_of(model), getattr(model, "base_url", None)
    options = (getattr(model, each, None) for each in _OPTIONS)
    return [
        name or assumed_name * isinstance(model, LLM),
        public_url(url) if isinstance(url, str) else _weights_at(name),
        [as_data(each) if isinstance(each, str | int | float | dict) else None for each in options],
    ]


def _weights_at(name: str) -> list[float]:
    """When a local model's files were written, since tuning it again keeps its name."""
    path = Path(name).expanduser()
    if not (name and os.path.exists(path)):  # noqa: PTH110, since a name may be too long for a path
        return []
    return [each.stat().st_mtime for each in (sorted(path.glob("*.safetensors")) if path.is_dir() else [path])]


def _code_of_tools(agent: Any) -> list[Any]:
    """Only the user's own, so that upgrading zteam runs nothing again."""
    functions = (getattr(each, "__wrapped__", each) for each in getattr(agent, "actions", ()))
    own = (each for each in functions if not str(getattr(each, "__module__", "")).startswith("zteam."))
    return [[code_digest(each), *source_digests(each)] for each in own]
