"""An MCP server for tests: over stdio, or over HTTP on the port that is given."""

import os
import sys

from mcp.server import MCPServer
from mcp.server.mcpserver import Context, Image
from mcp.types import CallToolResult, TextContent

server = MCPServer("mock", log_level="CRITICAL")


@server.tool()
def repeat(text: str, times: int = 2) -> str:
    """Repeat a text."""
    return text * times


@server.tool()
def picture() -> Image:
    return Image(data=b"x" * 1000, format="png")


@server.tool()
def photo() -> Image:
    return Image(data=b"\x89PNG\r\n", format="png")


@server.tool()
def summary() -> CallToolResult:
    return CallToolResult(
        content=[TextContent(type="text", text="2 rooms.")], structured_content={"rooms": ["Juniper", "Larch"]}
    )


@server.tool()
def rooms(count: int) -> list[dict[str, int]]:
    return [{"number": number} for number in range(count)]


@server.tool()
def outcome() -> dict[str, int]:
    return {"result": 7}


@server.resource("notes://hours")
def hours() -> str:
    return "Nine to five."


@server.tool()
def who(context: Context) -> str:
    return context.request_context.request.headers.get("authorization", "nobody")


@server.tool()
def crash() -> str:
    os._exit(1)


server.run(*(["streamable-http"] if sys.argv[1:] else []), **({"port": int(sys.argv[1])} if sys.argv[1:] else {}))
