"""Errors in OpenAI's shape."""

import logging
from typing import Any

from zteam.commons.errors import LLMError
from zteam.commons.keys import describe_error
from zteam.commons.results import Result

_log = logging.getLogger("zteam.server")
_TYPES = {401: "authentication_error", 403: "permission_error", 422: "run_stopped", 429: "rate_limit_error"}


class Refusal(Exception):
    def __init__(self, status: int, code: str, message: str, param: str | None = None) -> None:
        super().__init__(message)
        self.status, self.code, self.param = status, code, param

    @property
    def body(self) -> dict[str, Any]:
        kind = "server_error" if self.status >= 500 else _TYPES.get(self.status, "invalid_request_error")
        return {"error": {"message": str(self), "type": kind, "param": self.param, "code": self.code}}

    @property
    def headers(self) -> dict[str, str]:
        if self.status == 429:
            return {"retry-after": "1"}
        # OpenAI's clients would run the whole task again, tools and all.
        return {"www-authenticate": "Bearer"} if self.status == 401 else {"x-should-retry": "false"}


def unanswered(result: Result) -> Refusal:
    return Refusal(422, result.stop_reason, f"The run stopped without an answer ({result.stop_reason}).")


def failed(error: BaseException) -> Refusal:
    """The details may name private addresses and files, so only the log has them."""
    _log.error("A run failed with %r", describe_error(error))
    if isinstance(error, LLMError):
        return Refusal(502, "model_server_failed", "The team's model server failed. See the log of zteam serve.")
    return Refusal(500, "run_failed", f"The run failed with {type(error).__name__}. See the log of zteam serve.")
