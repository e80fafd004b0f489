"""Where a specification comes from: a file, a URL or a dict."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from zteam.actions.openapi.addresses import origin_of, shown
from zteam.actions.openapi.headers import Secrets, merged
from zteam.commons.errors import ConfigError, ToolError

if TYPE_CHECKING:
    from zteam.actions.openapi.specification import Specification

Spec = str | os.PathLike[str] | Mapping[str, Any]


class Source:
    """Nothing is read until `read`, which a replay never calls. `label` names the specification in messages."""

    def __init__(self, spec: Spec) -> None:
        self.url: str | None = None
        self._given: Path | Mapping[str, Any] = {}
        if isinstance(spec, Mapping):
            self._given, self.label = spec, "The specification"
        elif isinstance(spec, str) and origin_of(spec):
            self.url, self.label = spec, shown(spec)
        elif isinstance(spec, str | os.PathLike) and _is_a_path(os.fspath(spec)):
            self._given, self.label = Path(spec).absolute(), os.fspath(spec)
        else:
            raise ConfigError("An OpenAPI specification is the path of a file, an http(s) URL, or a dict.")

    def read(self, base_url: str | None, headers: Mapping[str, str], seconds: float) -> "Specification":
        """The specification. A URL gets the headers only if it has the origin of `base_url`."""
        from zteam.actions.openapi import document
        from zteam.actions.openapi.specification import Specification

        secrets, data = Secrets(headers), self._given
        if self.url:
            is_the_service = origin_of(self.url) == origin_of(base_url or "")
            content = self._download(self.url, headers if is_the_service else {}, seconds, document.MAX_BYTES)
            data = document.parse(content, self.label)
        elif isinstance(data, Path):
            data = document.parse(document.read_file(data), self.label)
        return Specification(document.as_document(data, self.label, secrets.from_text), self.label)

    def _download(self, url: str, headers: Mapping[str, str], seconds: float, most_bytes: int) -> bytes:
        from zteam.actions.openapi.exchange import Request, exchange

        reply = exchange(Request("GET", url, merged(headers)), seconds, most_bytes, may_leave=True)
        start = f"Cannot get the specification at {self.label}"
        if reply.status is None or reply.status >= 500:
            raise ToolError(f"{start}: {reply.problem or f'the server answered {reply.status}'}.")
        if reply.status in (401, 403) and not headers:
            raise ConfigError(
                f"{start}: the server answered {reply.status}. It is sent only the headers that are text, and only "
                "if base_url has the same origin."
            )
        if reply.status >= 300 or reply.content is None:
            raise ConfigError(f"{start}: {reply.problem or f'the server answered {reply.status}'}.")
        return reply.content


def _is_a_path(text: str) -> bool:
    """Not a specification's own text, nor an address of another kind."""
    return bool(text) and not text.startswith("{") and not any(each in text for each in ("\n", "\0", "://"))
