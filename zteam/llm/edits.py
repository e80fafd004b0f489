"""Finding the typed prompt behind a plain string that a user's hook has changed."""

import re
from collections import Counter
from dataclasses import replace
from functools import partial
from typing import Any

from zteam.commons.chat import ChatMessage, Prompt, plain_prompt
from zteam.commons.text import basis_of

_WORD = re.compile(r"\w+|\S", re.ASCII)
_MOST_LINES_MATCHED_EXACTLY = 2000


def with_edits(prompt: Prompt | None, text: str) -> Prompt:
    """The prompt with the text's changes in its messages. A text that is mostly new is one user message."""
    if prompt is None:
        return plain_prompt(text)
    if text == prompt.text:
        return replace(prompt, with_native_calls=None)
    messages = _edited_messages(prompt, text)
    if messages is None:
        images = [image for each in prompt.messages for image in each.images]
        message = ChatMessage("user", text, opens_task=bool(prompt.task_images), images=images)
        return Prompt([message], text, edited=True, tier=prompt.tier)
    return replace(prompt, messages=messages, basis=partial(_basis, prompt, text), with_native_calls=None, edited=True)


def _edited_messages(prompt: Prompt, text: str) -> list[ChatMessage] | None:
    from difflib import SequenceMatcher

    before, after = prompt.text.split("\n"), text.split("\n")
    # The message of each line. The blank line between two counts with the first.
    owners = [index for index, each in enumerate(prompt.messages) for _ in range(each.text.count("\n") + 2)]
    lines: list[list[str]] = [[] for _ in prompt.messages]
    kept = 0
    matcher = SequenceMatcher(None, before, after, autojunk=len(after) > _MOST_LINES_MATCHED_EXACTLY)
    for change, start, end, new_start, new_end in matcher.get_opcodes():
        kept += sum(map(bool, before[start:end])) * (change == "equal")
        for offset, line in enumerate(after[new_start:new_end]):
            lines[owners[max(min(start + offset, end - 1), 0)]].append(line)
    texts = ["\n".join(each).removesuffix("\n") for each in lines]
    if kept * 2 < sum(map(bool, before)) or not all(map(str.strip, texts)):
        return None
    return [replace(message, text=each) for message, each in zip(prompt.messages, texts, strict=True)]


def _basis(prompt: Prompt, text: str) -> dict[str, Any]:
    """Which words came and went, and not where or how often: that would depend on zteam's own wording."""
    before, after = Counter(_WORD.findall(prompt.text)), Counter(_WORD.findall(text))
    basis = basis_of(prompt)
    basis = basis if isinstance(basis, dict) else {"prompt": basis}
    return basis | {
        "edits": [*basis.get("edits", ()), {"removed": sorted(before - after), "added": sorted(after - before)}]
    }
