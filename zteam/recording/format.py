"""The lines of a cassette file."""

import json
from typing import Any

from pydantic import BaseModel, ConfigDict, NonNegativeInt

from zteam.commons.keys import scrubbed_json
from zteam.commons.results import Usage, split_by_model
from zteam.runtime.scope import AGENT

FORMAT = "zteam-cassette"
VERSION = 5  # 4 has no confirmations or waits. See `legacy` for 2 and 3. 1 is the same as 2, without `agent` lines
MAX_LINE = 64 * 2**20

AIDS = "aids"
BUDGET = "budget"
BUDGET_STOP = "budget_stop"
DECISION = "decision"  # in stored runs only
IMAGE = "image"
INPUT = "input"  # in a server's cassettes only
NOT_CALLS = (AGENT, AIDS, BUDGET, BUDGET_STOP, DECISION, IMAGE, INPUT)


class Entry(BaseModel):
    """One effect, one agent's aids or ending, one image, one budget or where it ran out, or a run's input."""

    model_config = ConfigDict(defer_build=True, frozen=True)

    at: str
    kind: str
    agent: str = ""
    name: str = ""
    v: int = 0  # of an effect or an ending, since an extended cassette also holds older ones. In 3, of model calls
    # With `after`, `request` and `sent` hold only their growth over the entry at that address.
    after: str | None = None
    request: dict[str, Any] = {}
    sent: dict[str, Any] = {}
    result: Any = None
    error: tuple[str, Any, str] | None = None  # type, message, and the nearest type that a replay can raise
    status: int | None = None  # of an LLMError
    spent: tuple[str, str] | None = None  # the cap that was reached, and the address of its budget
    halted: tuple[str, str] | None = None  # a stop reason and its explanation
    asked: dict[str, Any] | None = None  # the request to a person, as they were shown it
    waits: tuple[str, str] | None = None  # the run stopped here for that request: its place, and its terms
    usage: tuple[NonNegativeInt, NonNegativeInt, NonNegativeInt, NonNegativeInt] = (0, 0, 0, 0)
    by_model: dict[str, tuple[NonNegativeInt, NonNegativeInt, NonNegativeInt]] = {}  # replies, and tokens in and out
    sources: list[tuple[str, str, str]] = []
    lines: list[dict[str, Any]] = []  # of the ledger, from agents that ran inside this effect
    could_change: bool = False  # one of those had a tool with changes=True
    images: list[str] = []  # the digests of those that a model was shown, or a tool returned
    started: float = 0
    seconds: float = 0

    @property
    def key(self) -> str:
        """Unique in a cassette."""
        return entry_key(self.kind, self.at)

    @property
    def cost(self) -> Usage:
        return split_by_model(Usage(*self.usage), {name: Usage(0, *each) for name, each in self.by_model.items()})


def entry_key(kind: str, address: str) -> str:
    return f"{kind} {address}" if kind in NOT_CALLS else address


def to_line(data: Any, sort_keys: bool = False) -> str:
    return scrubbed_json(data, sort_keys=sort_keys)


def as_stored(data: Any) -> Any:
    """JSON data as it will be when read back: no keys, and no subclasses of `str`."""
    return json.loads(to_line(data))


def root_of(address: str) -> str:
    return address.partition("/")[0]
