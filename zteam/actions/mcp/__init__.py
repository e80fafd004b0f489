"""The tools of a Model Context Protocol server, as actions."""

from zteam.actions.mcp.server import MCPServer

__all__ = ["MCPServer"]
