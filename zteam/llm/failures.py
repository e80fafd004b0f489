"""Why a request failed, and what can be done about it."""

import re
from typing import Any

from zteam.commons.keys import scrub
from zteam.commons.text import as_text, clip
from zteam.llm import facts
from zteam.llm.facts import Remedy


class Failure(Exception):
    """One failed attempt."""

    status: int | None = None
    window: int | None = None  # which the server named
    field = ""  # which it refused
    limit: int | None = None  # the most that it takes of whatever it refused
    written = ""  # the model's reply, where it refused that

    def __init__(self, message: str, remedy: Remedy = Remedy.NONE, wait: float | None = None) -> None:
        super().__init__(scrub(message))
        self.remedy = remedy
        self.wait = wait


class EmptyReply(Failure):
    """The server answered, but with nothing."""


def from_status(status: int, body: Any, retry_after: str | None, request: dict[str, Any], has_key: bool) -> Failure:
    whole = scrub(as_text(body))[:4000]
    cause, remedy, limit = _diagnose(status, whole, request, has_key)
    field = "" if cause else _refused_field(body, request)
    if field:
        cause, remedy = f"it does not accept {field}", Remedy.DROP_FIELD
    wait = re.fullmatch(r"(\d+(?:\.\d+)?)", retry_after or "") or re.search(facts.STATED_WAIT, whole)
    window = re.search(facts.STATED_WINDOW, whole)
    message = f"{cause or 'it refused the request'}. (HTTP {status}: {server_message(body)})"
    failure = Failure(message, remedy, float(wait[1]) if wait else None)
    failure.status, failure.field, failure.window = status, field, int(window[1]) if window else None
    failure.limit = limit
    failure.written = as_text(body.get(facts.MISWRITTEN_FIELD) or "") if isinstance(body, dict) else ""
    return failure


def raise_if_refused(completion: Any, request: dict[str, Any]) -> None:
    """Raise a refusal that came with status 200, as it must in a stream, if zteam knows what to do about it."""
    error = completion.get("error") if isinstance(completion, dict) else None
    if isinstance(error, dict) and not completion.get("choices"):
        is_refusal = 400 in (error.get("status_code"), error.get("code"))
        failure = from_status(400, error, None, request, has_key=True)
        if failure.remedy is Remedy.TELL_THE_MODEL or (is_refusal and failure.remedy is not Remedy.NONE):
            raise failure


def server_message(body: Any) -> str:
    """Servers nest their message in `error`, `detail` or a list."""
    for _ in range(4):
        if isinstance(body, list) and body:
            body = body[0]
        elif isinstance(body, dict):
            body = body.get("error") or body.get("message") or body.get("detail") or as_text(body)
    return " ".join(clip(scrub(as_text(body)), 300).split())


def _diagnose(status: int, said: str, request: dict[str, Any], has_key: bool) -> tuple[str, Remedy, int | None]:
    if status in (401, 403) and has_key:
        return "it refused the API key. Check OPENAI_API_KEY, or LLM(api_key=...) and any headers=", Remedy.NONE, None
    if status in (401, 403):
        cause = (
            "it wants an API key, and none was sent. A key only goes to the address configured beside it: set "
            "OPENAI_API_KEY and OPENAI_BASE_URL in the same place, or pass LLM(api_key=...)"
        )
        return cause, Remedy.NONE, None
    for fault in facts.FAULTS:
        if status in fault.statuses and fault.when_sent in request and re.search(fault.says, said, re.IGNORECASE):
            limit = re.search(fault.limit, said, re.IGNORECASE) if fault.limit else None
            return fault.cause.format(model=request["model"]), fault.remedy, int(limit[1]) if limit else None
    return "", Remedy.NONE, None


def _refused_field(body: Any, request: dict[str, Any]) -> str:
    optional = [name for name in request if name not in ("model", "messages")]
    if isinstance(body, dict) and body.get("param") in optional:
        return str(body["param"])
    said = as_text(body)[:4000]
    if re.search(facts.REFUSES_FIELD, said, re.IGNORECASE):
        # With an index, as in tools[0], it is one item that is wrong.
        return next((name for name in optional if re.search(rf"\b{re.escape(name)}\b(?!\[|\.\d)", said)), "")
    return ""
