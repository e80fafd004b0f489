"""Following a reply as it arrives, for the start of an answer."""

from collections.abc import Callable

from zteam.commons.chat import Draft
from zteam.llm.profile import Profile
from zteam.protocol import strip_reasoning
from zteam.protocol.unfinished import TAG_OPENERS

_READ_AT_EVERY_PIECE = 2000  # characters. Past that, only at each hundredth more, or the time would be quadratic


def following(draft: Draft, answer_in: Callable[[str], str], profile: Profile) -> Callable[[str], None]:
    """A function that takes each piece of one try at a reply."""
    text, read = "", 0

    def take(piece: str) -> None:
        nonlocal text, read
        text += piece
        if len(text) < _READ_AT_EVERY_PIECE or len(text) > read * 1.01:
            read, has_reasoned = len(text), bool(strip_reasoning(text)[1])
            profile.opens_reasoning |= has_reasoned and not text.lstrip().startswith(TAG_OPENERS)
            if has_reasoned or not profile.opens_reasoning:
                draft.offer(answer_in(text))

    return take
