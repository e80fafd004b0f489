"""Errors in OpenAI's shape."""

import logging
import traceback
from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from zteam.commons.changes import with_account
from zteam.commons.errors import ConfigError, LLMError, OthersSession, account_for, attach_changes, changes_of
from zteam.commons.keys import describe_error, without_secrets
from zteam.commons.results import Result
from zteam.commons.terminal import printable

Body = TypeVar("Body", bound=BaseModel)

log = logging.getLogger("zteam.server")
_TYPES = {401: "authentication_error", 403: "permission_error", 422: "run_stopped", 429: "rate_limit_error"}


class Refusal(Exception):
    def __init__(
        self, status: int, code: str, message: str, param: str | None = None, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(message)
        self.status, self.code, self.param = status, code, param
        self._headers = headers
        self.about_run: dict[str, Any] = {}

    @property
    def body(self) -> dict[str, Any]:
        kind = "server_error" if self.status >= 500 else _TYPES.get(self.status, "invalid_request_error")
        message = with_account(str(self), self.about_run.get("account", ""))  # most clients show only this
        error = {"message": message, "type": kind, "param": self.param, "code": self.code}
        return {"error": error} | ({"zteam": self.about_run} if self.about_run else {})

    @property
    def headers(self) -> dict[str, str]:
        if self._headers:
            return dict(self._headers)
        if self.status == 429:
            return {"retry-after": "1"}
        # OpenAI's clients would run the whole task again, tools and all.
        return {"www-authenticate": "Bearer"} if self.status == 401 else {"x-should-retry": "false"}


def unanswered(result: Result) -> Refusal:
    summary = f" What it had found by then: {result.metadata['summary']}" if result.metadata.get("summary") else ""
    return Refusal(422, result.stop_reason, f"The run stopped without an answer ({result.stop_reason}).{summary}")


def failed(error: BaseException) -> Refusal:
    """The details may name private addresses and files, so only the log has them."""
    log_failure("A run", error)
    attach_changes(refusal := _refusal_for(error), changes_of(error), account_for(error))
    return refusal


def _refusal_for(error: BaseException) -> Refusal:
    if isinstance(error, OthersSession):
        return Refusal(403, "not_your_session", "This conversation belongs to another user.")
    if isinstance(error, LLMError | ConfigError) and "cannot see" in str(error):
        return Refusal(400, "unsupported_content", "This team's model cannot see images.", "messages")
    if isinstance(error, LLMError):
        return Refusal(502, "model_server_failed", "The team's model server failed. See the log of zteam serve.")
    return Refusal(500, "run_failed", f"The run failed with {type(error).__name__}. See the log of zteam serve.")


def log_failure(what: str, error: BaseException) -> None:
    """The traceback is indented, so that no text in it can pass for another entry."""
    trace = "" if isinstance(error, LLMError) else without_secrets("".join(traceback.format_exception(error)))
    log.error(
        "%s failed with %r%s",
        what,
        describe_error(error),
        "".join(f"\n  | {each}" for each in printable(trace).splitlines()),
    )


def parsed(shape: type[Body], body: bytes) -> Body:
    try:
        return shape.model_validate_json(body.removeprefix(b"\xef\xbb\xbf"))
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        place = ".".join(map(str, first["loc"]))
        raise Refusal(400, "invalid_request", f"{place or 'The body'}: {first['msg']}", place or None) from None
