"""What is known about a server, and what its refusals have taught us."""

import re
from dataclasses import dataclass, field
from typing import Any, Self

from zteam.protocol.shapes import Shape

# Ollama does not report its window, and drops the oldest messages without a word. This is its smallest default.
OLLAMA_WINDOW = 4096


@dataclass
class Profile:
    server: str = "unknown"
    window: int | None = None
    models: list[str] = field(default_factory=list)
    thinks: bool = False
    refused_fields: set[str] = field(default_factory=set)

    @classmethod
    def from_listing(cls, listing: Any, model: str | None) -> Self:
        """Read the reply to `GET /models`, whatever it is."""
        rows = listing.get("data") if isinstance(listing, dict) else None
        rows = [row for row in rows if isinstance(row, dict) and "id" in row] if isinstance(rows, list) else []
        profile = cls(models=[str(row["id"]) for row in rows])
        row: dict[str, Any] = next((row for row in rows if row["id"] == model), rows[0] if rows else {})
        match row:
            case {"owned_by": "llamacpp"}:
                profile.server, window = "llama.cpp", (row.get("meta") or {}).get("n_ctx")
            case {"owned_by": "vllm"}:
                profile.server, window = "vllm", row.get("max_model_len")
            case {"owned_by": "library"}:
                profile.server, window = "ollama", OLLAMA_WINDOW
            case {"owned_by": str(owner), "id": str(name)} if re.search(rf"(^|/){re.escape(owner)}/[^/]+:[^/]+$", name):
                profile.server, window = "ollama", OLLAMA_WINDOW  # it gives a model's namespace as its owner
            case _:
                window = None
        profile.window = window if isinstance(window, int) and window > 0 else None
        return profile

    @property
    def is_self_hosted(self) -> bool:
        return self.server != "unknown"

    def constraint(self, shape: Shape) -> dict[str, Any]:
        """The request fields that hold a reply to a shape. Unknown servers get no extras."""
        if self.server == "llama.cpp":
            return {"grammar": shape.grammar()}
        if self.server == "vllm":
            return {"structured_outputs": {"grammar": shape.grammar()}}
        if self.server == "ollama":
            return {
                "response_format": {"type": "json_schema", "json_schema": {"name": "reply", "schema": shape.schema()}}
            }
        return {}

    def without_refused(self, fields: dict[str, Any]) -> dict[str, Any]:
        if "max_tokens" in self.refused_fields and "max_tokens" in fields:
            fields = {**fields, "max_completion_tokens": fields["max_tokens"]}
        return {name: value for name, value in fields.items() if name not in self.refused_fields}
