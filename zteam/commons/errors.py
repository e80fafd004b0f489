"""Everything that zteam raises on purpose.

ZteamError
    ConfigError           a setting, name or argument that cannot work (also a ValueError)
    LLMError              the model server failed
    Retry                 raised by you, to refuse a call that a model made
    SearchError           a search service failed
    ToolError             an MCP server or one of its tools failed
    DurableError          a stored run or session cannot be found or changed, or its database failed
    CassetteError         a recording cannot be read or written
        CassetteMismatch  the program no longer does what was recorded
"""


class ZteamError(Exception):
    """The base of zteam's errors."""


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
    """An MCP server could not be reached, or its tool reported an error."""


class DurableError(ZteamError):
    """A stored run or session cannot be found or changed as asked, or its database failed."""


class CassetteError(ZteamError):
    """A cassette cannot be read or written."""


class CassetteMismatch(CassetteError):
    """The program asked for something other than what the cassette holds."""
