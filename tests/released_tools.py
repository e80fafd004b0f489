"""Programs with unusual signatures. Their scripted runs were frozen by running this file under release d36bf06."""

import json
import sys
from functools import partial
from typing import Annotated, Literal

from pydantic import BaseModel, Field, RootModel
from released_programs import FOLDER
from support import agent, call, finish

from zteam import Message, action, cassette
from zteam.actions import MCPServer

TASK = "See to it."
MCP_SERVER = """
import json, sys
for request in (each for each in map(json.loads, sys.stdin) if "id" in each):
    results = {
        "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "instructions": "Be brief.",
                       "serverInfo": {"name": "mock", "version": "1"}},
        "tools/list": {"tools": json.loads(sys.argv[1])},
        "tools/call": {"content": [{"type": "text", "text": "Got " + json.dumps(request["params"].get("arguments"))}]}
        if request["method"] == "tools/call" else {},
    }
    unknown = {"error": {"code": -32601, "message": "Method not found"}}
    reply = {"result": results[request["method"]]} if request["method"] in results else unknown
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
"""
PLACE = {"type": "object", "properties": {"wing": {"type": "string", "description": "Its letter"}}}
SCHEMAS = {
    "old_ref": {"properties": {"to": {"$ref": "#/definitions/Place"}}, "definitions": {"Place": PLACE}},
    "new_ref": {"properties": {"to": {"$ref": "#/$defs/Place"}}, "$defs": {"Place": PLACE}},
    "either": {"anyOf": [{"properties": {name: {"type": "string"}}, "required": [name]} for name in ("item", "shelf")]},
    "bare": {},
}


class Courier(BaseModel):
    via: Literal["courier"]
    street: str = Field(description="With its number")


class Locker(BaseModel):
    via: Literal["locker"]
    number: int


def ship(route: Annotated[Courier | Locker, Field(discriminator="via")], back: Courier | None = None) -> str:
    """Ship a parcel."""
    return route.via


def read_note(title: str, owner: str, locker: "Locker | None" = None) -> str:
    """Read a note.

    Args:
        owner: Whose it is.
    """
    return f"{title} of {owner}"


def mcp_server(schemas=SCHEMAS, **options):
    tools = [
        {"name": name, "inputSchema": {"type": "object", **each}, "annotations": {"readOnlyHint": True}}
        for name, each in schemas.items()
    ]
    return MCPServer([sys.executable, "-c", MCP_SERVER, json.dumps(tools)], **options)


LOCKER, DONE = {"via": "locker", "number": 4}, finish("Done.")
HISTORY = [Message("system", "Be kind."), Message("task", "Hello."), Message("worker", "Hi.")]
# Each name's options, and the model's replies.
PROGRAMS = {
    "union": ({"actions": [ship]}, [call("ship", route=json.dumps(LOCKER)), call("ship", route=LOCKER), DONE]),
    "partial": (
        {"actions": [action(partial(read_note, owner="guest"), name="note")]},
        [call("note", title="a"), call("note", title="b", owner="admin"), DONE],
    ),
    "mcp": (
        {"actions": [mcp_server()]},
        [call("old_ref", to={"wing": "A"}), call("either", item="x"), call("bare", item="x"), DONE],
    ),
    "bare_json": ({"output": Locker}, [json.dumps(LOCKER), call("Finish", via="locker", number=5)]),
    "root_model": ({"output": RootModel[list[Locker]]}, [call("Finish", response=[LOCKER])]),
}


def outcome(name):
    options, replies = PROGRAMS[name]
    result = agent(*replies, **options).run(TASK, history=HISTORY)
    return [result.answer, result.usage.steps]


if __name__ == "__main__":
    if (FOLDER / "tools.json").exists():
        sys.exit("The samples are frozen.")
    outcomes = {}
    for name in PROGRAMS:
        with cassette(FOLDER / f"tools_{name}.jsonl", "record"):
            outcomes[name] = outcome(name)
    (FOLDER / "tools.json").write_text(json.dumps(outcomes, indent=1) + "\n", encoding="utf-8")
