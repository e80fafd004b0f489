"""Who has the conversation, over an API that has only text. A line after an answer says so when that changes."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from zteam.commons.changes import MARK
from zteam.commons.results import Message
from zteam.commons.text import is_chinese

_LABELS = "Now talking with: ", "现在接待您的是："
_LINE = re.compile(rf"^{re.escape(MARK)} (?:{'|'.join(_LABELS)})([^\n]*)$", re.MULTILINE)


def line_for(holder: str, task: str) -> str:
    return f"{MARK} {_LABELS[is_chinese(task)]}{holder}"


def with_holders(history: Sequence[Message], name: str, names: Collection[str]) -> list[Message]:
    """The history, with each reply from `name` put down to whichever of these agents wrote it."""
    holder, messages = name, []
    for each in history:
        if each.source == name:
            holder = next((found.strip() for found in _LINE.findall(each.content) if found.strip() in names), holder)
            text, lines = _LINE.subn("", each.content)
            each = replace(each, source=holder, content=text.rstrip() if lines else text)
        messages.append(each)
    return messages
