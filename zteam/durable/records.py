"""A stored run, as people see it."""

import json
from dataclasses import asdict, dataclass
from typing import Any

from zteam.commons.results import Message, Result, Usage
from zteam.commons.text import as_data
from zteam.recording.format import to_line

QUEUED, RUNNING, WAITING = "queued", "running", "waiting"
COMPLETED, STOPPED, FAILED, CANCELLED = "completed", "stopped", "failed", "cancelled"
STATUSES = (QUEUED, RUNNING, WAITING, COMPLETED, STOPPED, FAILED, CANCELLED)


@dataclass(frozen=True)
class Question:
    """`action` is the one that needs approval, and is empty for a `Human`."""

    number: int
    agent: str
    action: str
    text: str


@dataclass(frozen=True)
class StoredRun:
    """`result` is there once it has completed or stopped. `questions` are those that wait for an answer."""

    id: str
    target: str
    task: str
    status: str
    result: Result | None
    error: str
    questions: list[Question]
    created: float


def to_json(data: Any) -> str:
    """Without keys, and with half a surrogate pair as its escape."""
    return to_line(data).encode(errors="backslashreplace").decode()


def result_to_json(result: Result) -> str:
    data = {name: getattr(result, name) for name in ("answer", "completed", "stop_reason")}
    data |= {"messages": [asdict(each) for each in result.messages], "usage": asdict(result.usage)}
    output_type = None if result.output is None else type(result.output).__name__
    return to_json({**data, "metadata": as_data(result.metadata), "output_type": output_type})


def result_from_json(text: str) -> Result | None:
    if (data := json.loads(text)) is None:
        return None
    messages = [Message(**each | {"usage": Usage(**each["usage"])}) for each in data["messages"]]
    usage = Usage(**data["usage"])
    return Result(data["answer"], data["completed"], data["stop_reason"], messages, data["metadata"], usage)
