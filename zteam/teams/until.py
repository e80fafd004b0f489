"""When a team stops. Conditions keep no state, and join with `|` and `&`."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from zteam.commons.errors import ConfigError
from zteam.commons.results import Message
from zteam.runtime.awaiting import settled

__all__ = ["Condition", "max_messages", "max_tokens", "speaker", "text_mention", "timeout", "when"]


@dataclass(frozen=True)
class Progress:
    messages: Sequence[Message]  # this run's: the task, then each reply
    replies: Sequence[Message]  # those that may end it: no failures, and none that was overruled
    words: Sequence[Message]  # the same, without code or its output
    tokens: int
    seconds: Callable[[], float]


@dataclass(frozen=True)
class Ending:
    stop_reason: str
    reached_goal: bool  # as opposed to a limit
    phrases: tuple[str, ...] = ()


class Condition:
    def __init__(self, check: Callable[[Progress], Ending | None], is_finite: bool = False) -> None:
        self._check = check
        self._is_finite = is_finite

    def __or__(self, other: "Condition | Callable[[list[Message]], Any]") -> "Condition":
        other = as_condition(other)

        def either(progress: Progress) -> Ending | None:
            endings = [ending for each in (self, other) if (ending := each._check(progress))]
            return max(endings, key=lambda ending: ending.reached_goal, default=None)

        return Condition(either, self._is_finite or other._is_finite)

    def __and__(self, other: "Condition | Callable[[list[Message]], Any]") -> "Condition":
        other = as_condition(other)

        def both(progress: Progress) -> Ending | None:
            if (first := self._check(progress)) and (second := other._check(progress)):
                reason = f"{first.stop_reason} & {second.stop_reason}"
                return Ending(reason, first.reached_goal or second.reached_goal, first.phrases + second.phrases)
            return None

        return Condition(both, self._is_finite and other._is_finite)

    __ror__ = __or__
    __rand__ = __and__

    def __bool__(self) -> bool:
        raise ConfigError("Join conditions with | and &, not with `or` and `and`.")


def text_mention(text: str, sources: str | Iterable[str] | None = None) -> Condition:
    """A member says `text`. The task and a program's output do not count."""
    if not text.strip():
        raise ConfigError("text_mention needs some text.")
    names = {sources} if isinstance(sources, str) else set(sources or ())
    # DISAPPROVE is not APPROVE; Chinese has no spaces to go by.
    edge = "[A-Za-z0-9]"
    before, after = (re.fullmatch(edge, end) for end in (text[0], text[-1]))
    mention = re.compile(f"{f'(?<!{edge})' if before else ''}{re.escape(text)}{f'(?!{edge})' if after else ''}")

    def said(progress: Progress) -> bool:
        return any(mention.search(each.content) for each in progress.words if not names or each.source in names)

    return _stop_when(said, Ending("text_mention", True, (text,)))


def speaker(name: str) -> Condition:
    """The member of this name has answered."""
    return _stop_when(lambda progress: any(each.source == name for each in progress.replies), Ending("speaker", True))


def when(function: Callable[[list[Message]], Any]) -> Condition:
    """`function` is true of the run's messages, of which the first is the task."""
    return _stop_when(
        lambda progress: bool(progress.replies and settled(function(list(progress.messages)))), Ending("when", True)
    )


def max_messages(count: int) -> Condition:
    """The run has this many messages, the task included."""
    _check_limit("max_messages", count)
    return _stop_when(lambda progress: len(progress.messages) >= count, Ending("max_messages", False), is_finite=True)


def max_tokens(count: int) -> Condition:
    """The team has used this many tokens."""
    _check_limit("max_tokens", count)
    return _stop_when(lambda progress: progress.tokens >= count, Ending("max_tokens", False))


def timeout(seconds: float) -> Condition:
    """This much time has passed. The member that is speaking finishes first."""
    _check_limit("timeout", seconds)
    return _stop_when(lambda progress: progress.seconds() >= seconds, Ending("timeout", False), is_finite=True)


def as_condition(condition: Any) -> Condition:
    if isinstance(condition, Condition):
        return condition
    if not callable(condition):
        raise ConfigError(f"{condition!r} is not a condition. Try until.text_mention(...) or until.max_messages(...).")
    return when(condition)


def _stop_when(holds: Callable[[Progress], bool], ending: Ending, is_finite: bool = False) -> Condition:
    return Condition(lambda progress: ending if holds(progress) else None, is_finite)


def _check_limit(name: str, limit: float) -> None:
    if not (isinstance(limit, int | float) and 0 < limit < float("inf")):
        raise ConfigError(f"{name} needs a positive number, not {limit!r}.")
