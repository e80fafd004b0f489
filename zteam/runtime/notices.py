"""What an agent returns when it has no answer."""

from typing import Self

from zteam.commons.replay_keys import PromptText
from zteam.commons.text import clip


class StopNotice(PromptText):
    """What an agent returns in place of an answer. `said` is whatever it had to say by then."""

    stop_reason: str
    said: str
    error: Exception | None = None
    summary = ""  # what a stuck agent made of its results. Its checks have passed that

    def __new__(cls, name: str, stop_reason: str, why: str, said: str = "", text: str = "") -> Self:
        text = text or f"{name} did not finish the task: {why}."
        if said and " Its last words were: " not in why:  # a team passes on its member's
            text += f" Its last words were: {clip(said, 1000)}"
        notice = super().__new__(cls, text, {"stopped": stop_reason})
        notice.stop_reason, notice.said = stop_reason, said
        return notice
