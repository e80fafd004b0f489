"""`MCPServer`: what to connect to, and which of its tools an agent gets."""

import os
import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

from zteam.actions.base import BaseAction
from zteam.actions.parameters import share_signature, signature_from_schema
from zteam.actions.toolset import Toolset
from zteam.commons.errors import ConfigError
from zteam.commons.extras import needs_extra
from zteam.commons.keys import remember_keys_in
from zteam.commons.text import as_text, clip

if TYPE_CHECKING:
    from zteam.actions.mcp.connection import Connection

_LONGEST_INSTRUCTIONS = 4000


class MCPServer(Toolset):
    """Gives an agent the tools of an MCP server. Put it in the agent's `actions`. It needs the extra `mcp`.

    It connects when a task first needs it. Each tool counts as a change, and so waits for the user's yes, unless the
    server says that it only reads or `read_only` names it.

    Args:
        server: A command as a list, for a server that speaks over stdio, or the URL of one that speaks HTTP.
        only: The names of the tools to offer. The default is all of them.
        prefix: Text to put before each tool's name, for when two servers use the same name.
        approve: The names of the tools that need an approval, or `True` for all. A function makes them all need
            one, and is called with each question to give the answer.
        read_only: The names of the tools that change nothing, where the server does not say so.
        confirm: `False` lets this server's changes run without asking the user.
        env: Environment variables for the command, which inherits only a few, such as `PATH` and `HOME`.
        headers: HTTP headers for the URL, such as `Authorization`.
        timeout: The seconds allowed for connecting, and for each call.
        resources: `True` adds the tool `read_resource`, which reads the server's resources.
    """

    def __init__(
        self,
        server: str | Sequence[str | os.PathLike[str]],
        *,
        only: Collection[str] | None = None,
        prefix: str = "",
        approve: bool | Callable[[str], Any] | Collection[str] = False,
        read_only: Collection[str] = (),
        confirm: bool = True,
        env: Mapping[str, str] | None = None,
        headers: Mapping[str, str] | None = None,
        timeout: float = 60,
        resources: bool = False,
    ) -> None:
        if not server or (isinstance(server, str) and not server.lower().startswith(("http://", "https://"))):
            raise ConfigError('An MCP server is a URL, or a command as a list, such as ["uvx", "mcp-server-time"].')
        if not (isinstance(confirm, bool) and isinstance(read_only, Collection)):
            raise ConfigError("An MCP server's confirm is True or False, and read_only is a list of its tools' names.")
        super().__init__(f"{prefix}mcp", "")
        self.confirm, self._read_only = confirm, {read_only} if isinstance(read_only, str) else set(read_only)
        self._gated = (
            {approve} if isinstance(approve, str) else set(approve) if isinstance(approve, Collection) else None
        )
        self.needs_approval = approve if callable(approve) else bool(approve)
        self._resources = resources
        self._server = server if isinstance(server, str) else [os.fspath(part) for part in server]
        self._only = [only] if isinstance(only, str) else only
        self._prefix, self._timeout = prefix, timeout
        self._env, self._headers = dict(env or {}), dict(headers or {})
        remember_keys_in({**self._env, **self._headers})
        self._connection: Connection | None = None
        self._lock = threading.Lock()

    def close(self) -> None:
        """Disconnect, and stop a command. This also happens when Python exits."""
        with self._lock:
            connection, self._connection = self._connection, None
        if connection:
            connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self  # copies of an agent share its connections

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_connection": None, "_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.Lock())
        remember_keys_in({**self._env, **self._headers})

    def _connected(self) -> "Connection":
        with needs_extra("mcp"):
            from zteam.actions.mcp.connection import Connection
        with self._lock:
            if self._connection is None or self._connection.is_broken:
                self._connection = Connection(self._server, self._env, self._headers, self._timeout)
            return self._connection

    def _selection(self) -> dict[str, Any]:
        return ({} if self._only is None else {"only": sorted(self._only)}) | (
            {"resources": True} if self._resources else {}
        )

    def _list(self) -> list[dict[str, Any]]:
        connection = self._connected()
        offered = [each["name"] for each in connection.tools]
        # A misspelt name would leave a tool ungated.
        declared = [*(self._gated or ()), *self._read_only]
        named = [
            *(self._only or ()),
            *(each if each in offered else each.removeprefix(self._prefix) for each in declared),
        ]
        if missing := [name for name in named if name not in offered]:
            raise ConfigError(f"The MCP server has no tool {', '.join(missing)}. It has: {', '.join(offered)}.")
        listed = [each for each in connection.tools if self._only is None or each["name"] in self._only]
        if self._resources:
            about = f"Read one of these by its address: {'; '.join(connection.resources()) or 'none are listed'}"
            schema = {"properties": {"uri": {"type": "string"}}, "required": ["uri"]}
            listed.append(
                {"name": "read_resource", "description": about, "schema": schema, "changes": False, "reads": True}
            )
        return listed

    def _build(self, listed: dict[str, Any]) -> BaseAction:
        return _Tool(self, listed)


class _Tool(BaseAction):
    def __init__(self, server: MCPServer, listed: dict[str, Any]) -> None:
        super().__init__(server._prefix + listed["name"], " ".join(listed["description"].split()))
        names = self.action_name, listed["name"]
        is_gated = server._gated is None or not server._gated.isdisjoint(names)
        self.needs_approval, self.confirm = is_gated and server.needs_approval, server.confirm
        self.changes = listed.get("changes") if server._read_only.isdisjoint(names) else False
        self._server, self._name, self._reads = server, listed["name"], listed.get("reads")
        self._instructions = clip(listed.get("instructions", ""), _LONGEST_INSTRUCTIONS)
        parameters = share_signature(self, signature_from_schema(listed.get("takes") or listed["schema"])).parameters
        self._nullable = {
            name for name, each in parameters.items() if each.required or '"null"' in as_text(each.schema)
        }

    def __call__(self, /, **arguments: Any) -> Any:
        if self._reads:
            return self._server._connected().read(arguments["uri"])
        # Models write null for "not given", which most servers refuse.
        given = {name: value for name, value in arguments.items() if value is not None or name in self._nullable}
        return self._server._connected().call(self._name, given)
