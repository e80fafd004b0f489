"""Asking a model each prompt only once, so that two arms differ only where their prompts do."""

import hashlib
import json
from pathlib import Path
from threading import Lock
from typing import Any

from zteam import LLM
from zteam.commons.chat import Prompt, Reply
from zteam.commons.results import usage_of_reply
from zteam.llm.model import TypedModel, needs_help
from zteam.runtime.scope import this_scope

_WRITING = Lock()


class Reusing(TypedModel):
    """`path` holds a line for each reply. A reused one costs its tokens again, and no time."""

    def __init__(self, llm: LLM, path: Path) -> None:
        self.llm, self.path = llm, path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        with path.open(encoding="utf-8") as file:
            self._known: dict[str, Any] = dict(map(json.loads, file))

    @property
    def context_window(self) -> int:
        return self.llm.context_window

    @property
    def guide(self) -> bool:
        return needs_help(self.llm)

    def reply_to(self, prompt: Prompt) -> Reply:
        llm, scope = self.llm, this_scope()
        asked = llm.model_name, llm.format, llm.guide, llm.extra_body, prompt.settings.temperature, prompt.text
        key = hashlib.sha256(json.dumps(asked).encode()).hexdigest()
        if key in self._known:
            data, read, written = self._known[key]
            scope.charge(usage_of_reply(str(llm.model_name), read, written))
            return Reply.from_data(data)
        reply = llm.reply_to(prompt)
        with _WRITING, self.path.open("a", encoding="utf-8") as file:
            self._known[key] = reply.to_data(), scope.usage.input_tokens, scope.usage.output_tokens
            file.write(json.dumps([key, self._known[key]]) + "\n")
        return reply
