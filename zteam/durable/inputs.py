"""What a run was given beside its task, as it is stored, so that any process resumes it for the same user."""

import json
import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter
from pydantic_core import to_json as any_to_json

from zteam.commons import history
from zteam.commons.databases import passwords_in
from zteam.commons.earlier_images import carrying, earlier_images_in, readable_images, with_latest_images
from zteam.commons.errors import ConfigError
from zteam.commons.keys import describe_error, scrub
from zteam.commons.results import Message
from zteam.commons.tasks import TaskPackage, add_input, input_of, task_with
from zteam.durable.records import to_json
from zteam.recording.typed_contexts import context_type_of
from zteam.runtime.members import Member
from zteam.runtime.waits import RequestText, Wait
from zteam.sessions import Session

MAX_CONTEXT_BYTES = 2**20
_NONE = "null"


@dataclass(frozen=True)
class Inputs:
    """Each is JSON, but for `served`."""

    served: str = ""
    context: str = _NONE
    session: str = _NONE
    history: str = _NONE
    images: str = _NONE

    @staticmethod
    def of(task: TaskPackage, member: Member | None, db: Path | str, served: str = "", wait: Any = None) -> "Inputs":
        """Without a member, only the worker can tell whether the context fits its type.

        `wait` is the run that the task answers, as data. It is kept after the history, as is what the sender has seen.
        """
        answers = {"wait": wait, "has_seen": input_of(task).has_seen}
        answers |= {"exchanges": sent} if (sent := input_of(task).exchanges) else {}
        earlier = [*map(_as_data, with_latest_images(task.history)), *[answers] * (answers != dict.fromkeys(answers))]
        return Inputs(
            served,
            _context_as_json(input_of(task).context, member),
            to_json(_place_of(session, db) if isinstance(session := input_of(task).session, Session) else None),
            to_json(earlier or None),
            json.dumps([each.url for each in task.images] or None),
        )

    def task_for(self, member: Member, text: str, db: Path | str) -> TaskPackage:
        earlier, context = json.loads(self.history) or [], self.context_for(member)
        answers = earlier.pop() if earlier and "wait" in earlier[-1] else {}
        messages = list(map(_as_message, earlier))
        if answers.get("wait"):  # it was answered in time, however much later this run resumes
            wait = replace(Wait.from_data(answers["wait"], context), created=math.inf)
            messages.append(history.request_message(RequestText(wait.signal.request.text, wait=wait)))
        task = task_with(text, member.name, messages, context, self.session_in(db), json.loads(self.images))
        add_input(task, has_seen=answers.get("has_seen"), exchanges=tuple(map(tuple, answers.get("exchanges", ()))))
        return task

    def session_in(self, db: Path | str) -> Session | None:
        place = json.loads(self.session)
        return Session(place["id"], place["db"] or db, user=place.get("user")) if place else None

    def context_for(self, member: Member | None) -> Any:
        if self.context == _NONE:
            return None
        kind = context_type_of(member) if member else Any
        try:
            return TypeAdapter(kind).validate_json(self.context, by_name=True)
        except Exception as error:
            why = describe_error(error).partition("[type=")[0]
            raise ConfigError(
                f"The run's context cannot be stored and read back as {kind!r}: {' '.join(why.split())}"
            ) from None

    def differences(self, stored: "Inputs", member: Member | None) -> list[str]:
        """What is left out is taken from the stored run."""
        given = [name for name, value in vars(self).items() if value not in ("", _NONE, getattr(stored, name))]
        is_same_user = "context" in given and self.context_for(member) == stored.context_for(member)
        return [name for name in given if not (name == "context" and is_same_user)]


def _as_data(message: Message) -> dict[str, Any]:
    urls = [each.url for each in earlier_images_in([message])]
    return history.to_data(message) | ({"images": urls} if urls else {})


def _as_message(data: dict[str, Any]) -> Message:
    images = readable_images(data.pop("images", ()))
    return history.from_data(data | {"content": carrying(data["content"], images)})


def _context_as_json(context: Any, member: Member | None) -> str:
    try:
        text = any_to_json(context, by_alias=False, round_trip=True).decode()
    except ValueError as error:
        raise ConfigError(
            f"A durable run stores its context as JSON, which this cannot be: {error}. Pass ids, not connections."
        ) from None
    if len(text) > MAX_CONTEXT_BYTES or scrub(text) != text:
        raise ConfigError("A durable run stores its context, so that must be under 1 MB, and hold no API key.")
    if member and Inputs(context=text).context_for(member) != context:
        name = type(context).__name__
        raise ConfigError(
            f"This context would not be the same {name} after a resume. Name its type, as Context[{name}] on a tool or "
            f"context_type={name} on the agent, and keep secrets and excluded fields out of it."
        )
    return text


def _place_of(session: Session, db: Path | str) -> dict[str, Any]:
    if isinstance(session.db, str) and session.db != db and passwords_in(session.db):
        raise ConfigError(
            "A durable run stores where its session is, but never a password. "
            "Keep the session in the runs' own database, or give the password in PGPASSWORD."
        )
    return {"id": session.id, "db": None if session.db == db else str(session.db)} | (
        {"user": session.user} if session.user else {}
    )
