"""A chat request, read as a task with its history."""

import re
from collections.abc import Collection
from typing import Literal

from pydantic import BaseModel, Field
from starlette.requests import Request

from zteam.commons.earlier_images import carrying, readable_images
from zteam.commons.errors import ConfigError
from zteam.commons.history import IMAGE_NOTE, request_message, with_account_apart
from zteam.commons.holders import with_holders
from zteam.commons.images import Image, as_images
from zteam.commons.results import TASK_SOURCE, Message
from zteam.commons.tasks import Exchange, TaskPackage
from zteam.server import gate
from zteam.server.refusals import Refusal, parsed
from zteam.server.waits import split_reference
from zteam.sessions.taking_back import exchange_of
from zteam.sessions.turns import MOST_TURNS_READ

MAX_TEXT_BYTES, MAX_BODY_BYTES = 2**20, 64 * 2**20
_IMAGE_DATA = re.compile(rb";base64,[\w+/=\\]*")


class _Address(BaseModel):
    url: str


class _Part(BaseModel):
    image_url: _Address | str | None = None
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
        if any(part.type not in ("text", "refusal", "image_url") for part in self.content):
            raise Refusal(400, "unsupported_content", "Only text and images are supported.", "messages")
        return "\n".join(part.text or part.refusal for part in self.content if part.type != "image_url")

    @property
    def as_instruction(self) -> str:
        return self.text if self.text.strip() else "(An image, with no text.)"

    @property
    def as_history(self) -> str:
        return carrying(self.text + f"\n{IMAGE_NOTE}" * len(self.image_urls), readable_images(self.image_urls))

    @property
    def image_urls(self) -> list[str]:
        given = (
            (part.image_url or "" for part in self.content if part.type == "image_url")
            if isinstance(self.content, list)
            else ()
        )
        return [each if isinstance(each, str) else each.url for each in given]


class _StreamOptions(BaseModel):
    include_usage: bool | None = None


class ChatRequest(BaseModel):
    """Other fields, such as `temperature` and `tools`, are ignored: the team has its own."""

    model: str | None = None
    messages: list[_Message] = Field(min_length=1)
    stream: bool | None = None
    stream_options: _StreamOptions | None = None
    n: Literal[1] | None = None

    @property
    def has_seen(self) -> str | None:
        """The reference in the last reply that the client sent back: "" if that has none, `None` if it sent none."""
        replies = (each for each in reversed(self.messages) if each.role == "assistant" and each.text.strip())
        return next((split_reference(each.text)[1] for each in replies), None)

    @property
    def exchanges(self) -> tuple[Exchange, ...]:
        """The user's latest messages before the last, each with the reply that the client has for it."""
        pairs: list[tuple[str, str]] = []
        for each in self.messages[:-1]:
            if each.role == "user":
                pairs.append((each.as_instruction, ""))
            elif each.role == "assistant" and pairs:
                pairs[-1] = pairs[-1][0], each.text
        return tuple(exchange_of(*each) for each in pairs[-MOST_TURNS_READ:])

    def task_for(self, name: str, holders: Collection[str]) -> TaskPackage:
        """`holders` are those who may have the conversation: the agent with this name, and its handoffs."""
        *earlier, last = self.messages
        if last.role != "user" or not (last.text.strip() or last.image_urls):
            raise Refusal(400, "no_task", "The last message must be the user's, and must have text.", "messages")
        sources = {"user": TASK_SOURCE, "assistant": name, "developer": "system"}
        texts = (each.as_history for each in earlier)
        history = [
            Message(sources.get(each.role, each.role), text)
            for each, text in zip(earlier, texts, strict=True)
            if text.strip()
        ]
        history = with_holders(history, name, holders.__contains__)
        history = [part for each in history for part in (_as_replied(each) if each.source in holders else [each])]
        try:
            images = as_images(map(Image.from_url, last.image_urls))  # never a path on this machine
        except ConfigError as error:
            raise Refusal(400, "unsupported_content", str(error), "messages") from None
        return TaskPackage(instruction=last.as_instruction, history=history, images=images)


def _as_replied(message: Message) -> list[Message]:
    text, reference = split_reference(message.content)
    return [request_message(text)] if reference else with_account_apart(message)


async def read_request(request: Request, limit: int | None) -> ChatRequest:
    """With no limit of the user's, images have a larger one than the rest."""
    body = await gate.read_body(request, limit or MAX_BODY_BYTES)
    is_large = limit is None and len(body) > MAX_TEXT_BYTES
    if is_large and len(body) - sum(each.end() - each.start() for each in _IMAGE_DATA.finditer(body)) > MAX_TEXT_BYTES:
        raise gate.too_large(MAX_TEXT_BYTES)
    chat = parsed(ChatRequest, body)
    if is_large and sum(len(each.text) for each in chat.messages) > MAX_TEXT_BYTES:
        raise gate.too_large(MAX_TEXT_BYTES)
    return chat
