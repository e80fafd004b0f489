"""A stored run, as people see it."""

import json
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from zteam.agents.roster import TYPED_AGENTS
from zteam.commons.changes import Change
from zteam.commons.requests import LAPSE_SECONDS, Request
from zteam.commons.results import Message, Result, Source, Usage, message_as_data, split_by_model
from zteam.commons.text import Typed, as_data
from zteam.recording.format import to_line
from zteam.runtime.members import everyone_in
from zteam.runtime.waits import RequestText, open_request

QUEUED, RUNNING, WAITING = "queued", "running", "waiting"
COMPLETED, STOPPED, FAILED, CANCELLED = "completed", "stopped", "failed", "cancelled"
FINISHED = (COMPLETED, STOPPED, FAILED, CANCELLED)
STATUSES = (QUEUED, RUNNING, WAITING, *FINISHED)


@dataclass(frozen=True)
class Question:
    """Describes what a durable run asks of a person. Answer it with `Runs.approve`.

    Attributes:
        number: Its number within the run, counted from 1.
        agent: The name of the agent that asks.
        action: The names of the tools whose calls need a yes or a no. It is empty if the person answers in their
            own words.
        text: What to show the person.
        kind: "confirmation", "question", "turn" or "approval", as in a `Request`.
        calls: The calls that need a yes or a no, each as a dict with "name" and "arguments".
        asked_at: When it was asked, as a Unix time.
    """

    number: int
    agent: str
    action: str
    text: str
    kind: str = ""
    calls: list[dict[str, Any]] = field(default_factory=list)
    asked_at: float = 0

    @property
    def request(self) -> Request:
        """The same question as a `Request`."""
        return Request.from_data(vars(self))

    @property
    def has_lapsed(self) -> bool:
        """Whether it has expired. A confirmation or a question does after a day, and the other kinds never do."""
        return self.kind in ("confirmation", "question") and time.time() - self.asked_at > LAPSE_SECONDS


def question_in(row: Any) -> Question:
    asked = json.loads(row.asked)
    return Question(**{"number": row.number, "kind": "approval" if asked["action"] else "turn"} | asked)


@dataclass(frozen=True)
class StoredRun:
    """Describes a durable run as it was when `Runs.get` or `Runs.all` read it.

    Attributes:
        id: The run's name.
        target: The name by which workers know its agent, such as "app.py:team". It is empty if the run has none.
        task: What the run was asked to do.
        status: "queued", "running", "waiting", "completed", "stopped", "failed" or "cancelled".
        result: Its result once it has completed or stopped, and otherwise `None`.
        error: Why it failed, or that its question expired. Otherwise it is empty.
        questions: The questions that wait for an answer.
        created: When it was first stored, as a Unix time.
        context: Its context, as JSON data.
        changes: The changes that it has made so far, whatever its status.
    """

    id: str
    target: str
    task: str
    status: str
    result: Result | None
    error: str
    questions: list[Question]
    created: float
    context: Any = None  # as JSON data
    changes: list[Change] = field(default_factory=list)  # so far, whatever its status


def to_json(data: Any) -> str:
    """Without keys, and with half a surrogate pair as its escape."""
    return to_line(data).encode(errors="backslashreplace").decode()


def result_to_json(result: Result) -> str:
    data = {name: getattr(result, name) for name in ("answer", "completed", "stop_reason", "account")}
    data["changes"] = [each.to_data() for each in result.changes]
    data |= {"messages": list(map(message_as_data, result.messages)), "usage": asdict(result.usage)}
    data |= {"by_model": {name: asdict(each) for name, each in result.usage.by_model.items()}}
    data |= {"sources": list(map(asdict, result.sources)), "metadata": as_data(result.metadata)}
    if result.request and (shown := open_request(result.messages)):
        data |= {"request": result.request.to_data(), "wait_id": shown.id, "wait": shown.wait and shown.wait.to_data()}
    typed = result.answer if isinstance(result.answer, Typed) else None
    return to_json(data | {"output_type": typed and typed.kind} | ({"written": typed.written} if typed else {}))


def result_from_json(text: str, member: Any, context_for: Callable[[Any], Any]) -> Result | None:
    if "answer" not in (data := json.loads(text) or {}):
        return None
    messages = [Message(**each | {"usage": Usage(**each["usage"])}) for each in data["messages"]]
    usage = split_by_model(
        Usage(**data["usage"]), {name: Usage(**each) for name, each in data.get("by_model", {}).items()}
    )
    output = data["output_type"] and _output(data, member, context_for)
    sources = [Source(*each.values()) for each in data.get("sources", ())]
    ending = data["answer"], data["completed"], data["stop_reason"]
    changes = list(map(Change.from_data, data.get("changes", ())))
    if request := data.get("request") and Request.from_data(data["request"]):
        messages[-1] = replace(messages[-1], content=RequestText(request.text, id=data["wait_id"]))
    return Result(
        *ending, messages, data["metadata"], usage, output, sources, changes, data.get("account", ""), request
    )


def stored_changes(result: str) -> list[dict[str, Any]]:
    """The changes in a run's `result` column, whether or not the run has ended."""
    return list((json.loads(result) or {}).get("changes", ()))


def _output(data: dict[str, Any], member: Any, context_for: Callable[[Any], Any]) -> Any:
    """A stored answer is JSON, so its type comes from the program. Where that has no such agent, it is plain data."""
    speakers = {each["source"] for each in data["messages"]}
    known = [each for each in reversed(list(TYPED_AGENTS.values())) if each.name in speakers]
    for agent in everyone_in(member) if member else known:
        if (finish := getattr(agent, "_typed_finish", None)) and finish.kind == data["output_type"]:
            with suppress(Exception):  # the program may have changed
                written = json.dumps(data["written"]) if "written" in data else data["answer"]
                return finish.adapter.validate_json(written, context=context_for(member or agent))
    return json.loads(data["answer"])
