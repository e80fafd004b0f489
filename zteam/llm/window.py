"""Fitting a conversation into a context window. Some servers would silently drop the task instead."""

from zteam.commons.text import clip
from zteam.llm.prompt import ChatMessage

DEFAULT_WINDOW = 32_768
_HEAD = 2  # the system message and the task
_DROPPED = "\n\n[Earlier steps were dropped here to save space.]"


def estimate_tokens(text: str) -> int:
    """Errs on the high side: three bytes a token, which is one token for a Chinese character."""
    return (len(text) if text.isascii() else len(text.encode(errors="replace"))) // 3 + 4


def clip_to_tokens(text: str, tokens: int) -> str:
    estimate = estimate_tokens(text)
    return text if estimate <= tokens else clip(text, len(text) * tokens // estimate)


def reply_room(window: int) -> int:
    return min(1024, window // 4)


def fit(messages: list[ChatMessage], window: int, sizes: list[int] | None = None) -> list[ChatMessage]:
    """Keep the instructions, the task and the latest steps."""
    sizes = sizes or [estimate_tokens(message["content"]) for message in messages]
    room = window - reply_room(window) - sum(sizes[:_HEAD])
    remaining = sum(sizes[_HEAD:])
    if remaining <= room or len(messages) <= _HEAD:
        return messages

    # Drop half a window at a time, so that the prefix, and the server's cache of it, holds for many steps.
    stride = max(room // 2, 1)
    to_drop = -(-(remaining - room) // stride) * stride
    start = _HEAD
    while to_drop > 0 and start < len(messages) - 2:
        to_drop -= sizes[start] + sizes[start + 1]
        start += 2

    system, task = messages[:_HEAD]
    kept = messages[start:]
    if sum(sizes[start:]) > room:
        kept = [{**each, "content": clip_to_tokens(each["content"], max(room // 2, 100))} for each in kept]
    if start > _HEAD and not task["content"].endswith(_DROPPED):
        task = {**task, "content": task["content"] + _DROPPED}
    return [system, task, *kept]
