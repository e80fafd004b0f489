"""A request as the body of a chat completion."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from zteam.commons.chat import ChatMessage, ModelRequest, Settings
from zteam.commons.images import Image
from zteam.commons.text import as_text
from zteam.llm import facts
from zteam.llm.aliases import wire_name, with_portable_ids
from zteam.llm.facts import Remedy
from zteam.llm.profile import Profile
from zteam.llm.window import reply_room

FORMAT_FIELDS = ("tools", "grammar", "structured_outputs", "response_format")


def request_body(request: ModelRequest, profile: Profile, window: int) -> dict[str, Any]:
    settings = for_thinking(request.settings) if profile.thinks else request.settings
    cap = None if Remedy.MORE_ROOM in profile.needs else settings.max_tokens
    if cap and profile.server.cap_counts_against_window:
        used = sum(each.size for each in request.messages) + len(as_text(request.tools)) // 3
        cap = min(cap, max(window - used, reply_room(window)))
    body: dict[str, Any] = {
        "messages": list(as_sent(request.messages, profile)),
        "temperature": settings.temperature,
        "max_tokens": cap,
        "stop": settings.stop and [settings.stop],
    }
    first = body["messages"][0]
    if profile.system_switch and first["role"] == "system" and not request.tools:
        first["content"] += f" {profile.system_switch}"
    if request.tools:
        body["tools"] = [
            {
                "type": "function",
                "function": {"name": each.name, "description": each.description, "parameters": each.schema},
            }
            for each in request.tools
        ]
    if isinstance(request.constraint, dict):
        body["response_format"] = {
            "type": "json_schema",
            "json_schema": {"name": "reply", "schema": request.constraint},
        }
    elif request.constraint:
        outer, *inner = profile.server.grammar_field
        body[outer] = {inner[0]: request.constraint} if inner else request.constraint
    return body


def for_thinking(settings: Settings) -> Settings:
    """A stop word or a small cap would act on the reasoning, and leave no reply."""
    if not settings.max_tokens:
        return settings
    return Settings(settings.temperature or facts.THINKING_TEMPERATURE, max(settings.max_tokens, facts.THINKING_TOKENS))


def without_refused(body: dict[str, Any], refused: set[str]) -> dict[str, Any]:
    if "max_tokens" in refused:
        body = {"max_completion_tokens": body.get("max_tokens"), **body}
    return {name: value for name, value in body.items() if value is not None and name not in refused}


def as_sent(messages: Sequence[ChatMessage], profile: Profile) -> Iterator[dict[str, Any]]:
    """In OpenAI's form. Only a user's message may hold images, so those of tools follow their results."""
    if Remedy.NUMBER_CALLS in profile.needs:
        messages = list(with_portable_ids(messages))
    last_role = ""
    for sent in _with_images(messages, profile):
        if (last_role, sent["role"]) == ("tool", "user") and Remedy.ANSWER_TOOLS in profile.needs:
            yield _message(ChatMessage("assistant", facts.BETWEEN_TOOL_AND_USER), profile)
        last_role = sent["role"]
        yield sent


def _with_images(messages: Sequence[ChatMessage], profile: Profile) -> Iterator[dict[str, Any]]:
    waiting: list[Image] = []
    sees = "images" not in profile.refused
    for message, following in pairwise([*messages, None]):
        assert message
        sent = _message(message, profile)
        waiting += message.earlier_images if sees else ()
        waiting += message.images if sees or message.opens_task else ()
        if waiting and message.role != "tool":
            sent["content"], waiting = _parts(message.text, waiting), []
        yield sent
        if waiting and not (following and following.role == "tool"):
            yield {"role": "user", "content": _parts("The images of those results.", waiting)}
            waiting = []


def _parts(text: str, images: Sequence[Image]) -> list[dict[str, Any]]:
    return [*({"type": "image_url", "image_url": {"url": each.url}} for each in images), {"type": "text", "text": text}]


def _message(message: ChatMessage, profile: Profile) -> dict[str, Any]:
    sent: dict[str, Any] = {"role": message.role, "content": message.text, **message.echo}
    if message.call_id:
        sent["tool_call_id"] = message.call_id
    if message.calls:
        filler = facts.NO_SIGNATURE if Remedy.SEND_SIGNATURE in profile.needs else {}
        sent["tool_calls"] = [
            {
                **filler,
                **each.extra,
                "id": each.id,
                "type": "function",
                "function": {"name": wire_name(each.name), "arguments": as_text(each.arguments)},
            }
            for each in message.calls
        ]
        sent["content"] = message.text or None
    if message.role == "assistant" and Remedy.SEND_REASONING in profile.needs:
        sent["reasoning_content"] = sent.get("reasoning_content") or facts.NO_REASONING
    return sent
