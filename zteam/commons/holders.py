"""Who has the conversation, over an API that has only text. A line after an answer says so when that changes."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from zteam.commons.changes import MARK
from zteam.commons.results import Message
from zteam.commons.text import is_chinese

_LABELS = "Now talking with: ", "现在接待您的是："
_LINE = re.compile(rf"^{re.escape(MARK)} (?:{'|'.join(_LABELS)})([^\n]*)$", re.MULTILINE)


def line_for(holder: str, task: str) -> str:
    return f"{MARK} {_LABELS[is_chinese(task)]}{holder}"


def with_holders(history: Sequence[Message], name: str, may_hold: Callable[[str], bool]) -> list[Message]:
    """The history, with each reply from `name` put down to whichever agent wrote it."""
    holder, messages = name, []
    for each in history:
        if each.source == name:
            holder = next(filter(may_hold, map(str.strip, _LINE.findall(each.content))), holder)
            text, lines = _LINE.subn("", each.content)
            each = replace(each, source=holder, content=text.rstrip()) if lines or holder != name else each
        messages.append(each)
    return messages
