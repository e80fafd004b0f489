"""Everything that zteam raises on purpose.

ZteamError
    ConfigError           a setting, name or argument that cannot work (also a ValueError)
    LLMError              the model server failed
    Retry                 raised by you, to refuse a call that a model made
    SearchError           a search service failed
    ToolError             an MCP server, an OpenAPI service or one of their tools failed
    DurableError          a stored run or session cannot be found or changed, or its database failed
    CassetteError         a recording cannot be read or written
        CassetteMismatch  the program no longer does what was recorded
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from zteam.commons.changes import Change


class ZteamError(Exception):
    """The base of zteam's errors."""

    @property
    def changes(self) -> "list[Change]":
        """What the run that this error ended had changed by then."""
        return changes_of(self)

    @property
    def account(self) -> str:
        """zteam's own lines on those changes, to show after the error."""
        return account_for(self)


def changes_of(error: BaseException) -> "list[Change]":
    """As `ZteamError.changes`, for whatever else may end a run."""
    return list(vars(error).get("_zteam_changes", ()))


def account_for(error: BaseException) -> str:
    return str(vars(error).get("_zteam_account", ""))


def attach_changes(error: BaseException, changes: "list[Change]", account: str) -> None:
    vars(error).update(_zteam_changes=changes, _zteam_account=account)


class ConfigError(ZteamError, ValueError):
    """A setting, name or argument that cannot work."""


class LLMError(ZteamError):
    """The model server could not be reached, refused the request, or gave no usable reply."""

    status: int | None = None  # the HTTP status, if the server gave one


class Retry(ZteamError):
    """Raised by a check or a tool to refuse a call. The model reads the message, and tries again."""


class SearchError(ZteamError):
    """A search could not be made."""


class ToolError(ZteamError):
    """An MCP server or an OpenAPI service could not be reached, or its tool reported an error."""


class DurableError(ZteamError):
    """A stored run or session cannot be found or changed as asked, or its database failed."""


class AlreadyRunning(DurableError):
    """Another process or thread has the stored run."""


class OthersSession(DurableError):
    """A session belongs to another user than the run's."""


class CassetteError(ZteamError):
    """A cassette cannot be read or written."""


class CassetteMismatch(CassetteError):
    """The program asked for something other than what the cassette holds."""
