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
    """Says when a team stops. Get one from a function of this module, such as `text_mention`.

    Join conditions with `|` for "either" and with `&` for "both".

    Args:
        check: zteam's test of the run so far. To stop on a function of your own, use `when`.
        is_finite: Whether it is sure to hold in the end, so that the team needs no other limit on its turns.
    """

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
    """Stop the team, with an answer, when a member says a phrase.

    The phrase does not count in the task, in code or in a program's output.

    Args:
        text: The phrase. Letter case matters, and it does not count inside a longer word, such as DISAPPROVE.
        sources: The name or names of the members who may say it. By default, any member may.
    """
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
    """Stop the team, with an answer, when a certain member has answered.

    Args:
        name: That member's name.
    """
    return _stop_when(lambda progress: any(each.source == name for each in progress.replies), Ending("speaker", True))


def when(function: Callable[[list[Message]], Any]) -> Condition:
    """Stop the team, with an answer, when your function returns true.

    Args:
        function: It takes the list of this run's messages, of which the first is the task. It is not asked until a
            member has answered.
    """
    return _stop_when(
        lambda progress: bool(progress.replies and settled(function(list(progress.messages)))), Ending("when", True)
    )


def max_messages(count: int) -> Condition:
    """Stop the team, without an answer, when the run has a number of messages.

    Args:
        count: The number of messages. The task counts as one, and the history does not count.
    """
    _check_limit("max_messages", count)
    return _stop_when(lambda progress: len(progress.messages) >= count, Ending("max_messages", False), is_finite=True)


def max_tokens(count: int) -> Condition:
    """Stop the team, without an answer, when it has used a number of tokens.

    Args:
        count: The number of tokens, input and output together. The turn that passes it finishes first.
    """
    _check_limit("max_tokens", count)
    return _stop_when(lambda progress: progress.tokens >= count, Ending("max_tokens", False))


def timeout(seconds: float) -> Condition:
    """Stop the team, without an answer, when some time has passed.

    Args:
        seconds: The time since the team started. The member that is speaking finishes first.
    """
    _check_limit("timeout", seconds)
    return _stop_when(lambda progress: progress.seconds() >= seconds, Ending("timeout", False), is_finite=True)


def as_condition(condition: Any) -> Condition:
    """Turn a team's `until` argument into a `Condition`.

    Args:
        condition: A condition, or a function of the run's messages.
    """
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
