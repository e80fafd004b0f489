"""What a reply means: a result, a `Retry` if nothing happened, or a `ToolError` if something may have."""

import json
from contextlib import suppress
from http.client import responses
from typing import Any

from zteam.actions.openapi.addresses import shown
from zteam.actions.openapi.encoding import FORM, is_json
from zteam.actions.openapi.exchange import SAME_REQUEST_ELSEWHERE, Reply
from zteam.actions.openapi.headers import Secrets
from zteam.commons.errors import Retry, ToolError
from zteam.commons.keys import has_strangers
from zteam.commons.text import as_text, clip

MAX_REPLY_BYTES = 4 * 2**20
_LONGEST_COMPLAINT = 1000
_SEE_OTHER = 303


def is_text(media_type: str) -> bool:
    is_data = media_type.endswith(("json", "jsonl", "/xml", "+xml", "yaml", "/javascript"))
    return is_data or media_type.startswith("text/") or media_type in ("", FORM)


def result_of(reply: Reply, changes: bool, secrets: Secrets) -> Any:
    """The reply as data or text, without the secrets. Its status alone says whether a change was made."""
    problem = secrets.from_text(reply.problem)
    if not reply.was_sent:
        raise Retry(f"Nothing was sent to the service, as {problem}.")
    if reply.status is None:
        raise ToolError(f"The service gave no answer: {problem}.")
    status = f"The service answered {reply.status} {responses.get(reply.status, '')}".rstrip()
    location = clip(shown(secrets.from_text(reply.location)), _LONGEST_COMPLAINT)
    if reply.status >= 400:
        is_refusal = reply.status < 500
        # A server's own failure may quote its code, which a model could repeat to a stranger.
        said = _content_of(reply, secrets) if is_refusal or not has_strangers.get() else None
        complaint = f"{status}." if said is None else f"{status}: {clip(as_text(said), _LONGEST_COMPLAINT)}"
        raise Retry(complaint) if is_refusal else ToolError(complaint)
    if reply.status >= 300 and location and not (changes and reply.status == _SEE_OTHER):
        complaint = f"{status}, and its redirect to {location} was not followed."
        raise Retry(complaint) if reply.status in SAME_REQUEST_ELSEWHERE else ToolError(complaint)
    if reply.status >= 300 and changes and reply.status != _SEE_OTHER:
        raise ToolError(f"{status}.")
    if problem and not changes:
        raise ToolError(f"{status}, but {problem}. Ask for less.")
    if problem:
        return f"{status}. The rest was not read, as {problem}."
    content = _content_of(reply, secrets)
    return content if content is not None else f"{status}: {location}" if location else f"{status}."


def _content_of(reply: Reply, secrets: Secrets) -> Any:
    """Its JSON data, its text, or a note on what is neither. `None` if it has nothing."""
    if reply.problem or reply.content == b"" or reply.length == "0":
        return None
    text = None if reply.content is None else _decoded(reply.content, reply.charset)
    if text is None or "\0" in text:
        size = f", {reply.length} bytes" if reply.length.isdigit() else ""
        return secrets.from_text(f"[{reply.media_type or 'binary data'}{size}, not shown]")
    if is_json(reply.media_type) or text.startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return secrets.from_data(json.loads(text))
    return secrets.from_text(text)


def _decoded(content: bytes, charset: str | None) -> str:
    try:
        return content.decode(charset or "utf-8", errors="replace").removeprefix("\ufeff")
    except (LookupError, ValueError):
        return content.decode(errors="replace")
