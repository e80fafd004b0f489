"""Keeping a conversation that grows within its context window. Some servers would silently drop the task instead."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from zteam.commons.chat import ChatMessage, ModelRequest, Prompt
from zteam.commons.errors import LLMError
from zteam.commons.text import as_text, clip_to_tokens

DEFAULT_WINDOW = 32_768
OLD_RESULT_TOKENS = 80
_FEW_MESSAGES = 8  # so few steps are dropped only when they must be
_SHORTEST_REPLY = 32
_DROPPED = "\n\n[Earlier steps were dropped here to save space.]"


def reply_room(window: int) -> int:
    return min(1024, window // 4)


def size_of(messages: Sequence[ChatMessage]) -> int:
    return sum([each.size for each in messages])


def rounded_up(tokens: int, stride: int) -> int:
    return -(-tokens // stride) * stride


def fit(messages: Sequence[ChatMessage], window: int, reserved: int = 0) -> Sequence[ChatMessage]:
    """Keep the instructions, the task and the latest step. Old results shrink before old steps or turns go."""
    room = window - reply_room(window) - reserved
    excess = size_of(messages) - room
    if excess <= 0 or len(messages) <= 2:
        return messages
    at = max((index for index, each in enumerate(messages) if each.opens_task), default=1)
    system, earlier, task, steps = messages[0], messages[1:at], messages[at], messages[at + 1 :]
    latest = max((index for index, each in enumerate(steps) if each.role == "assistant"), default=0)
    room -= system.size + task.size + len(_DROPPED) // 3

    # Much is saved at a time, so that the prefix, and the server's cache of it, holds for many steps.
    stride = max((room - min(size_of(earlier), room // 2)) // 2, 1)
    old = _with_results_shrunk([*earlier, *steps[:latest]], rounded_up(excess, stride))
    earlier, steps = old[: len(earlier)], [*old[len(earlier) :], *steps[latest:]]
    for_steps = min(size_of(steps), room // 3)
    earlier = _without_oldest(earlier, size_of(earlier) + for_steps - room, lambda each: each.opens_task, [])
    room -= size_of(earlier)
    if (excess := size_of(steps) - room) > -stride // 2 and latest > (0 if excess > 0 else _FEW_MESSAGES):
        steps = _without_oldest(steps, max(rounded_up(excess, stride), stride), _opens_a_step, steps[latest:])
        task = replace(task, text=task.text.removesuffix(_DROPPED) + _DROPPED)
    return [system, *earlier, task, *_clipped_to(steps, room)]


def within(prompt: Prompt, window: int) -> Prompt:
    """The prompt for a smaller window than it was written for."""
    if not prompt.window or prompt.window <= window:
        return prompt
    if not prompt.for_window:
        return replace(prompt, messages=fit(prompt.messages, window), window=window)
    again = prompt.for_window(window)
    native = prompt.with_native_calls and again.with_native_calls
    shape = prompt.shape and again.shape
    return replace(prompt, messages=again.messages, shape=shape, window=window, with_native_calls=native)


def refuse_too_long(request: ModelRequest, window: int) -> None:
    """Raise if the request cannot fit, even by a count that errs on the low side."""
    if size_of(request.messages) < window // 2 and not request.tools:
        return
    first, *rest = (_fewest_tokens(each.text + as_text(each.calls or "")) for each in request.messages)
    tools = _fewest_tokens(as_text(request.tools or ""))
    if (total := first + sum(rest) + tools) > window - _SHORTEST_REPLY:
        parts = (
            f" The role, tools and descriptions of other agents take {first + tools:,}, and the task {sum(rest):,}."
            * bool(rest)
        )
        raise LLMError(
            f"The prompt is too long, and was not sent: it takes about {total:,} tokens, and the model's context "
            f"window holds {window:,}.{parts} Shorten it or, if the window is larger, pass LLM(context_window=...)."
        )


def _fewest_tokens(text: str) -> int:
    plain = len(text.encode("ascii", errors="ignore"))
    return plain // 4 + (len(text.encode(errors="replace")) - plain) // 3 + 4


def _with_results_shrunk(messages: list[ChatMessage], tokens: int) -> list[ChatMessage]:
    for at, each in enumerate(messages):
        if tokens > 0 and each.is_result and each.size > 2 * OLD_RESULT_TOKENS:
            messages[at] = replace(each, text=clip_to_tokens(each.text, OLD_RESULT_TOKENS), images=())
            tokens -= each.size - messages[at].size
    return messages


def _opens_a_step(message: ChatMessage) -> bool:
    return message.role == "assistant"


def _without_oldest(
    messages: Sequence[ChatMessage], tokens: int, may_start: Callable[[ChatMessage], bool], least: Sequence[ChatMessage]
) -> Sequence[ChatMessage]:
    for index, message in enumerate(messages):
        if tokens <= 0 and (may_start(message) or not index):
            return messages[index:]
        tokens -= message.size
    return least


def _clipped_to(steps: Sequence[ChatMessage], room: int) -> Sequence[ChatMessage]:
    longest, clipped = room, steps
    while size_of(clipped) > room and longest != OLD_RESULT_TOKENS:
        longest = max(longest * 7 // 8, OLD_RESULT_TOKENS)
        clipped = [_clipped(each, longest) for each in steps]
    return clipped


def _clipped(message: ChatMessage, tokens: int) -> ChatMessage:
    def shorter(value: object) -> object:
        return clip_to_tokens(value, tokens) if isinstance(value, str) else value

    calls = (replace(each, arguments={k: shorter(v) for k, v in each.arguments.items()}) for each in message.calls)
    return replace(message, text=clip_to_tokens(message.text, tokens), calls=tuple(calls))
