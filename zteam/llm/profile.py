"""What one server turned out to be, and what its refusals have taught."""

import re
from dataclasses import dataclass, field
from typing import Any

from zteam.llm import facts
from zteam.llm.facts import CallSyntax, Remedy, Server


@dataclass
class Profile:
    is_hosted: bool = False
    server: Server = facts.UNKNOWN
    window: int | None = None
    models: list[str] = field(default_factory=list)
    written_calls: CallSyntax | None = None  # where the chat template would drop them from the history
    system_switch: str = ""
    thinks: bool = False
    opens_reasoning: bool | None = None  # its template does, so a reply begins with reasoning that has no tag
    highest_cap: int | None = None  # on the tokens of a reply
    longest_description: int | None = None  # of a tool, in characters
    refused: set[str] = field(default_factory=set)  # fields and formats
    needs: set[Remedy] = field(default_factory=set)

    def read_listing(self, listing: Any, model: str | None) -> None:
        """The reply to `GET /models`, whatever it is."""
        rows = _at(listing, "data")
        rows = [row for row in rows if isinstance(row, dict) and "id" in row] if isinstance(rows, list) else []
        if not rows:
            return
        row = next((row for row in rows if row["id"] == model), rows[0])
        owner = str(row.get("owned_by"))
        # Ollama gives a model's namespace as its owner.
        is_ollamas = re.search(rf"(^|/){re.escape(owner)}/[^/]+:[^/]+$", str(row["id"]))
        self.server = facts.SERVER_BY_OWNER.get(owner, facts.OLLAMA if is_ollamas else facts.UNKNOWN)
        window = _at(row, *self.server.window_field)
        self.window = window if isinstance(window, int) and window > 0 else self.server.assumed_window
        self.models = [str(row["id"]) for row in rows]

    def read_template(self, properties: Any, model: str | None) -> None:
        """The reply to llama.cpp's `GET /props`. Without one, the model's name is all there is to go by."""
        takes_tools, shows_calls = (
            _at(properties, "chat_template_caps", name) for name in ("supports_tools", "supports_tool_calls")
        )
        if takes_tools is False:
            self.refused.add("native")
        template = _at(properties, "chat_template")
        if self.server is facts.OLLAMA:  # which has templates of its own
            return
        for name, switch in facts.SYSTEM_SWITCH_BY_MODEL.items():
            if switch in template if isinstance(template, str) else name in str(model).lower():
                self.system_switch = switch
        known = (each for each in facts.CALL_SYNTAXES if re.search(each.known_by, f"{model} {template}", re.IGNORECASE))
        shows_calls = False if self.server is facts.SERVER_BY_OWNER[facts.LOCAL_OWNER] else shows_calls
        if not shows_calls:
            self.written_calls = next(known, facts.USUAL_CALLS if shows_calls is False else None)


def _at(data: Any, *path: str) -> Any:
    for name in path:
        data = data.get(name) if isinstance(data, dict) else None
    return data
