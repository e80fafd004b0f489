"""Examples for several agents, in one readable file."""

import json
import os
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from zteam.commons.errors import ConfigError
from zteam.commons.files import read_text, write_text
from zteam.commons.tasks import AgentAct
from zteam.commons.text import as_data
from zteam.prompts.chains import Example

FORMAT = "zteam-examples"
VERSION = 1


class _Step(BaseModel):
    model_config = ConfigDict(defer_build=True, extra="forbid")
    action: str
    params: dict[str, Any] = {}
    observation: Any = ""


class _Example(BaseModel):
    model_config = ConfigDict(defer_build=True, extra="forbid")
    task: str
    steps: list[_Step]


class _File(BaseModel):
    model_config = ConfigDict(defer_build=True)
    agents: dict[str, list[_Example]]


def to_data(example: Example) -> dict[str, Any]:
    steps = [{"action": act.name, "params": act.params, "observation": as_data(seen)} for act, seen in example.chain]
    return {"task": example.task, "steps": steps}


def from_data(data: Any) -> Example:
    example = _Example.model_validate(data)
    return Example(example.task, [(AgentAct(name=s.action, params=s.params), s.observation) for s in example.steps])


def write_examples(path: str | os.PathLike[str], examples: dict[str, list[Example]]) -> None:
    agents = {name: [to_data(each) for each in own] for name, own in examples.items()}
    write_text(
        Path(path), json.dumps({"format": FORMAT, "version": VERSION, "agents": agents}, ensure_ascii=False, indent=2)
    )


def read_examples(path: str | os.PathLike[str]) -> dict[str, list[Example]]:
    try:
        data = json.loads(read_text(Path(path)))
    except json.JSONDecodeError as error:
        raise ConfigError(f"{path}, line {error.lineno}, is not valid JSON: {error.msg}.") from None
    except RecursionError:
        raise ConfigError(f"{path} is nested too deeply.") from None
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise ConfigError(f'{path} is not an examples file: it has no "format": "{FORMAT}".')
    if data.get("version") != VERSION:
        raise ConfigError(f"{path} has format version {data.get('version')!r}; this zteam reads version {VERSION}.")
    try:
        return {name: [from_data(each) for each in own] for name, own in _File.model_validate(data).agents.items()}
    except ValidationError as error:
        first = error.errors()[0]
        raise ConfigError(f"{path}: {'.'.join(map(str, first['loc']))}: {first['msg']}.") from None
