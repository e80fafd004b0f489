"""Telling other agents what the user said to one of them."""

from collections.abc import Sequence

from zteam.commons.replay_keys import PromptText
from zteam.prompts.side_questions import as_written
from zteam.prompts.wording import Wording
from zteam.runtime.people import Heard


def notes_on(heard: Sequence[Heard], words: Wording) -> list[str]:
    """A note on each answer to a question, and on each refusal. Without them, another agent would only ask again."""
    notes: list[str] = []
    for each in (each for each in heard if not each.is_yes):
        asked = each.question or "; ".join(map(as_written, each.calls))
        wording = words.user_answered if each.question else words.user_refused
        notes.append(PromptText(wording.format(asked, each.answer), each.answer))
    return notes
