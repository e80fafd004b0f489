"""Following a reply as it arrives, for the start of an answer."""

import re
from collections.abc import Callable

from zteam.actions.inner import FinishAct
from zteam.commons.chat import Draft
from zteam.llm.facts import OPENS_REASONING
from zteam.llm.profile import Profile
from zteam.protocol import strip_reasoning
from zteam.protocol.unfinished import TAG_OPENERS, finish_so_far

_READ_AT_EVERY_PIECE = 2000  # characters. Past that, only at each hundredth more, or the time would be quadratic


class Follower:
    """Takes each piece of one try at a reply. `answer_in` finds the answer in the text so far."""

    def __init__(self, draft: Draft, answer_in: Callable[[str], str], profile: Profile, model: str) -> None:
        self._draft, self._answer_in, self._text, self._read = draft, answer_in, "", 0
        is_known = profile.opens_reasoning is not None
        self._may_be_reasoning = profile.opens_reasoning if is_known else re.search(OPENS_REASONING, model.lower())

    def text(self, piece: str) -> None:
        self._text += piece
        if len(self._text) < _READ_AT_EVERY_PIECE or len(self._text) > self._read * 1.01:
            self._read = len(self._text)
            if not self._may_be_reasoning or strip_reasoning(self._text)[1]:
                self._draft.offer(self._answer_in(self._text))

    def call(self, name: str, arguments: str) -> None:
        """The reply's first native call, so far."""
        if name == FinishAct.action_name and len(arguments) > self._read * 1.01:
            self._read = len(arguments) * (len(arguments) >= _READ_AT_EVERY_PIECE)
            self._draft.offer(finish_so_far(f"{name}[{arguments.lstrip()}"))

    def reasoning(self) -> None:
        """The server sends that apart, so the text has none."""
        self._may_be_reasoning = False


def opens_with_untagged_reasoning(content: str) -> bool:
    return bool(strip_reasoning(content)[1]) and not content.lstrip().startswith(TAG_OPENERS)
