"""Fitting a conversation's earlier turns into their share. Results shrink first, and the user's words go last."""

from collections.abc import Sequence
from dataclasses import replace

from zteam.commons.history import SYSTEM_SOURCE, Worked, calls_of, changes_told, is_summary
from zteam.commons.results import TASK_SOURCE, Message
from zteam.commons.text import as_text, clip_to_tokens, estimate_tokens
from zteam.llm.window import OLD_RESULT_TOKENS, rounded_up

_OLD_ANSWER_TOKENS = 200
_WRAPPING = 8  # tokens that a prompt puts around a message or a call

Turn = list[Message]


def abridged(messages: Sequence[Message], tokens: int) -> list[Message]:
    """As much of the conversation as fits. System messages, a summary and the last turn always stay."""
    if size_of_turn(messages) <= tokens:
        return list(messages)
    pinned = [each for each in messages if _is_pinned(each)]
    *old, last = _turns_in(messages) or [[]]
    tokens = max(tokens - size_of_turn(pinned), tokens // 3)
    room = tokens - room_for_the_last(last, tokens)

    # A quarter is saved at a time, so that a server's cache of the prefix lasts for several turns.
    stride = max(tokens // 4, 1)
    to_save = rounded_up(sum(map(size_of_turn, old)) + size_of_turn(last) - tokens, stride)
    for at, turn in enumerate(old):
        if to_save > 0:
            old[at] = as_old(turn)
            to_save -= size_of_turn(turn) - size_of_turn(old[at])
    to_save, first = rounded_up(sum(map(size_of_turn, old)) - room, stride), 0
    while to_save > 0 and first < len(old):
        to_save, first = to_save - size_of_turn(old[first]), first + 1
    kept = [each for turn in old[first:] for each in turn]
    return [*pinned, *kept, *_within(last, tokens - size_of_turn(kept))]


def room_for_the_last(turn: Turn, tokens: int) -> int:
    """The next task may well be about the last turn's results, so they keep some room even if older turns must go."""
    return min(size_of_turn(turn), max(size_of_turn(as_old(turn)), tokens // 3), tokens)


def as_old(turn: Turn) -> Turn:
    """With only the start and the end of each long result or answer."""
    return [_clipped(each, OLD_RESULT_TOKENS, _OLD_ANSWER_TOKENS) for each in turn]


def with_short_results(turn: Turn) -> Turn:
    return [_clipped(each, OLD_RESULT_TOKENS, estimate_tokens(each.content)) for each in turn]


def size_of_turn(messages: Sequence[Message]) -> int:
    texts = [each.source + each.content for message in messages for each in (message, *changes_told(message))]
    calls = (each for message in messages for each in calls_of(message))
    texts += (f"{each.thought}{each.name}{as_text(each.arguments)}{each.result}" for each in calls)
    return sum(map(estimate_tokens, texts)) + _WRAPPING * len(texts)


def _turns_in(messages: Sequence[Message]) -> list[Turn]:
    turns: list[Turn] = []
    for each in (each for each in messages if not _is_pinned(each)):
        goes_on = turns and turns[-1][0].source == TASK_SOURCE and each.source != TASK_SOURCE
        turns[-1].append(each) if goes_on else turns.append([each])
    return turns


def _within(turn: Turn, tokens: int) -> Turn:
    longest, shortened = tokens, turn
    while size_of_turn(shortened) > tokens and longest > OLD_RESULT_TOKENS:
        longest = max(longest * 3 // 4, OLD_RESULT_TOKENS)
        shortened = [_clipped(each, longest, max(longest, _OLD_ANSWER_TOKENS)) for each in turn]
    if size_of_turn(shortened) <= tokens:
        return shortened
    shortened = [replace(each, calls=each.calls[-1:]) if isinstance(each, Worked) else each for each in shortened]
    if size_of_turn(shortened) <= tokens:
        return shortened
    longest, whole = tokens, shortened
    while size_of_turn(shortened) > tokens and longest > _WRAPPING:
        longest = longest * 7 // 8
        shortened = [replace(each, content=clip_to_tokens(each.content, longest)) for each in whole]
    return shortened


def _clipped(message: Message, result: int, answer: int) -> Message:
    if message.source == TASK_SOURCE:
        return message
    message = replace(message, content=clip_to_tokens(message.content, answer))
    if not isinstance(message, Worked):
        return message
    calls = [replace(each, result=clip_to_tokens(each.result, result)) for each in message.calls]
    changes = [replace(each, result=clip_to_tokens(as_text(each.result), result)) for each in message.changes]
    return replace(message, calls=calls, changes=changes)


def _is_pinned(message: Message) -> bool:
    return message.source == SYSTEM_SOURCE or is_summary(message)
