"""What a tuned model's folder says of it: whose work it has learned, with which tools, and when it is unsure."""

import json
import os
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from zteam.commons.chat import Prompt
from zteam.commons.errors import ConfigError
from zteam.commons.files import read_text, write_text

TUNING_FILE = "zteam.json"
FORMAT = "zteam-tuned"
VERSION = 1  # of this file, and of the wording of short prompts, which the model knows token for token
TUNED_WINDOW = 8192  # in tokens. Long results are clipped to a share of it, in training and in use


class OutOfDate(ConfigError):
    """An agent's tools are no longer those that its model was tuned for."""


class Tool(BaseModel):
    model_config = ConfigDict(defer_build=True)
    description: str | None
    parameters: dict[str, tuple[str, bool, str | None]]  # the type, whether it is required, and the description

    @property
    def form(self) -> dict[str, Any]:
        return {name: each[:2] for name, each in self.parameters.items()}


class Tuning(BaseModel):
    model_config = ConfigDict(defer_build=True)
    agents: dict[str, dict[str, Tool]]  # each one's tools and members, by name
    side_questions: list[str] = []
    threshold: float = Field(default=0, ge=0, le=1)  # a reply with a less likely token than this is unsure

    @classmethod
    def read(cls, folder: str | os.PathLike[str]) -> Self:
        path = Path(folder).expanduser() / TUNING_FILE
        try:
            data = json.loads(read_text(path))
            if not isinstance(data, dict) or (data.get("format"), data.get("version")) != (FORMAT, VERSION):
                raise ConfigError(f"{path} is not version {VERSION} of {FORMAT}, which is what this zteam reads.")
            return cls.model_validate(data)
        except (ValidationError, json.JSONDecodeError, RecursionError):
            raise ConfigError(f"{path} is damaged. Restore it, or tune the model again.") from None

    @classmethod
    def found_in(cls, folder: str | os.PathLike[str]) -> Self | None:
        return cls.read(folder) if os.path.isfile(Path(folder).expanduser() / TUNING_FILE) else None  # noqa: PTH113

    def write(self, folder: Path) -> None:
        data = {"format": FORMAT, "version": VERSION, **self.model_dump()}
        write_text(folder / TUNING_FILE, json.dumps(data, ensure_ascii=False, indent=2))

    def doubts(self, sureness: float) -> bool:
        return sureness < self.threshold or self.threshold == 1

    def as_learned(self, prompt: Prompt, window: int) -> Prompt | None:
        """The prompt in the form that the model was trained on, or `None` if it was trained on none of its kind."""
        short = prompt.short(window) if prompt.short else None
        if not short or short.subject not in (self.side_questions if prompt.is_side_question else self.agents):
            return None
        if not prompt.is_side_question:
            self._check_tools(short.subject, {name: Tool(**each) for name, each in short.tools.items()})
        return replace(prompt, messages=short.messages, shape=short.shape, with_native_calls=None, for_window=None)

    def _check_tools(self, agent: str, now: dict[str, Tool]) -> None:
        then = self.agents[agent]
        both = [name for name in now if name in then]
        changes = [
            *(f"{name} is new" for name in now if name not in then),
            *(f"{name} is gone" for name in then if name not in now),
            *(f"{name} has other parameters" for name in both if now[name].form != then[name].form),
        ]
        if changes:
            raise OutOfDate(f"The model was tuned for other tools of {agent}: {'; '.join(changes)}. Tune it again.")
        if reworded := [name for name in both if now[name] != then[name]]:
            warnings.warn(
                f"The description of {', '.join(reworded)} has changed since the model was tuned, and the model does "
                "not read it. If the meaning has changed too, tune it again.",
                stacklevel=2,
            )
