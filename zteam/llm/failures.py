"""Why a request failed, and what the user can do about it."""

import re
from typing import Any

from zteam.commons.keys import scrub
from zteam.commons.text import as_text, clip

_TOO_LONG = re.compile(
    r"exceed_context_size|context.(length|window|size)|maximum context|(prompt|input) is too long|input length", re.I
)
_STATED_WINDOW = re.compile(r"(?:n_ctx\W+|context length is (?:only )?)(\d+)")
_UNKNOWN_MODEL = re.compile(r"model.{0,80}(not.found|not.exist|不存在)|(unknown|invalid|no such).model", re.I)
_UNSUPPORTED = re.compile(r"unsupported|not support|unknown|unrecognized|not permitted|not allowed", re.I)


class Failure(Exception):
    """One failed attempt. `transient` ones are worth repeating."""

    def __init__(self, message: str, *, transient: bool = False, wait: float | None = None) -> None:
        super().__init__(scrub(message))
        self.transient = transient
        self.wait = wait


class EmptyReply(Failure):
    """The server answered, but with no text."""


class PromptTooLong(Failure):
    window: int | None = None


class UnknownModel(Failure):
    pass


class FieldRefused(Failure):
    field: str


def from_status(status: int, body: Any, retry_after: str | None, request: dict[str, Any], has_key: bool) -> Failure:
    whole = scrub(as_text(body))[:4000]
    said = f"HTTP {status}: {server_message(body)}"
    if status in (401, 403):
        if has_key:
            return Failure(f"it refused the API key. Check OPENAI_API_KEY or LLM(api_key=...). ({said})")
        return Failure(
            "it wants an API key, and none was sent. A key only goes to the address configured beside it: set "
            f"OPENAI_API_KEY and OPENAI_BASE_URL in the same place, or pass LLM(api_key=...). ({said})"
        )
    if status == 402 or "insufficient_quota" in whole:
        return Failure(f"the account has no credit left. ({said})")
    if status == 500 and "Context size has been exceeded" in whole:  # llama.cpp's slots share one cache
        return Failure(f"its cache is full. Lower LLM(max_concurrency=...), or raise its -c. ({said})", transient=True)
    if status == 413 or (status != 429 and _TOO_LONG.search(whole)):
        too_long = PromptTooLong(
            "the prompt is too long for the model's context window. Shorten the task, role or examples, "
            f"or start the server with a larger window. ({said})"
        )
        too_long.window = int(stated[1]) if (stated := _STATED_WINDOW.search(whole)) else None
        return too_long
    if status in (408, 409, 429) or status >= 500:
        cause = "it is rate-limiting requests" if status == 429 else "it failed"
        wait = float(retry_after) if retry_after and re.fullmatch(r"\d+(\.\d+)?", retry_after) else None
        return Failure(f"{cause}. ({said})", transient=True, wait=wait)
    if _UNKNOWN_MODEL.search(whole):
        return UnknownModel(f"it has no model {request.get('model')!r}. Check OPENAI_MODEL or model_name. ({said})")
    if status in (404, 405):
        return Failure(f"it has no chat endpoint there. Check OPENAI_BASE_URL, which usually ends in /v1. ({said})")
    if field := _refused_field(body, whole, request):
        refused = FieldRefused(f"it does not accept {field}. ({said})")
        refused.field = field
        return refused
    return Failure(f"it refused the request. ({said})")


def server_message(body: Any) -> str:
    """Servers nest their message in `error`, `detail` or a list."""
    for _ in range(4):
        if isinstance(body, list) and body:
            body = body[0]
        elif isinstance(body, dict):
            body = body.get("error") or body.get("message") or body.get("detail") or as_text(body)
    return " ".join(clip(scrub(as_text(body)), 300).split())


def _refused_field(body: Any, whole: str, request: dict[str, Any]) -> str | None:
    optional = [name for name in request if name not in ("model", "messages")]
    if isinstance(body, dict) and body.get("param") in optional:
        return str(body["param"])
    if _UNSUPPORTED.search(whole):
        return next((name for name in optional if re.search(rf"\b{re.escape(name)}\b", whole)), None)
    return None
