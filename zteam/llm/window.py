"""Fitting a conversation into a context window. Some servers would silently drop the task instead."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from zteam.commons.chat import ChatMessage
from zteam.commons.text import clip_to_tokens

DEFAULT_WINDOW = 32_768
_DROPPED = "\n\n[Earlier steps were dropped here to save space.]"


def reply_room(window: int) -> int:
    return min(1024, window // 4)


def size_of(messages: Sequence[ChatMessage]) -> int:
    return sum([each.size for each in messages])


def fit(messages: Sequence[ChatMessage], window: int, reserved: int = 0) -> Sequence[ChatMessage]:
    """Keep the instructions, the task and the latest steps. The oldest whole turns go first, then the oldest steps."""
    room = window - reply_room(window) - reserved
    excess = size_of(messages) - room
    if excess <= 0 or len(messages) <= 2:
        return messages

    at = max((index for index, each in enumerate(messages) if each.opens_task), default=1)
    system, earlier, task, steps = messages[0], messages[1:at], messages[at], messages[at + 1 :]
    room -= system.size + task.size
    # Drop half a window at a time, so that the prefix, and the server's cache of it, holds for many steps.
    stride = max(room // 2, 1)
    to_drop = -(-excess // stride) * stride
    recent = _without_oldest(earlier, to_drop, lambda each: each.opens_task, [])
    if size_of(recent) + size_of(steps) > room:
        to_drop -= size_of(earlier)
        latest = max((index for index, each in enumerate(steps) if each.role == "assistant"), default=0)
        kept = _without_oldest(steps, to_drop, lambda each: each.role == "assistant", steps[latest:])
        if len(kept) < len(steps) and not task.text.endswith(_DROPPED):
            task = replace(task, text=task.text + _DROPPED)
        steps = kept
    if size_of(steps) > room:
        share = max(room // max(len(steps), 2), 100)
        steps = [replace(each, text=clip_to_tokens(each.text, share)) for each in steps]
    return [system, *recent, task, *steps]


def _without_oldest(
    messages: Sequence[ChatMessage], tokens: int, may_start: Callable[[ChatMessage], bool], least: Sequence[ChatMessage]
) -> Sequence[ChatMessage]:
    for index, message in enumerate(messages):
        if tokens <= 0 and may_start(message):
            return messages[index:]
        tokens -= message.size
    return least
