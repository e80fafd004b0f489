"""A chat request, read as a task with its history."""

from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from zteam.commons.results import TASK_SOURCE, Message
from zteam.commons.tasks import TaskPackage
from zteam.server.refusals import Refusal


class _Part(BaseModel):
    type: str
    text: str = ""
    refusal: str = ""


class _Message(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: str | list[_Part] | None = None

    @property
    def text(self) -> str:
        if not isinstance(self.content, list):
            return self.content or ""
        if any(part.type not in ("text", "refusal") for part in self.content):
            raise Refusal(400, "unsupported_content", "Only text content is supported.", "messages")
        return "\n".join(part.text or part.refusal for part in self.content)


class _StreamOptions(BaseModel):
    include_usage: bool | None = None


class ChatRequest(BaseModel):
    """Other fields, such as `temperature` and `tools`, are ignored: the team has its own."""

    model: str | None = None
    messages: list[_Message] = Field(min_length=1)
    stream: bool | None = None
    stream_options: _StreamOptions | None = None
    n: Literal[1] | None = None

    def task_for(self, name: str) -> TaskPackage:
        *earlier, last = self.messages
        if last.role != "user" or not last.text.strip():
            raise Refusal(400, "no_task", "The last message must be the user's, and must have text.", "messages")
        sources = {"user": TASK_SOURCE, "assistant": name, "developer": "system"}
        history = [Message(sources.get(each.role, each.role), each.text) for each in earlier if each.text.strip()]
        return TaskPackage(instruction=last.text, history=history)


def read_request(body: bytes) -> ChatRequest:
    try:
        return ChatRequest.model_validate_json(body.removeprefix(b"\xef\xbb\xbf"))
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        place = ".".join(map(str, first["loc"]))
        raise Refusal(400, "invalid_request", f"{place or 'The body'}: {first['msg']}", place or None) from None
