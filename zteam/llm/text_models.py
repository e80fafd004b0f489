"""Finding the typed prompt again behind the plain string that a user's model or hook passes on, changed or not."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from zteam.commons.chat import ChatMessage, Prompt, Reply, plain_prompt
from zteam.commons.replay_keys import replay_key_of
from zteam.runtime.scope import current_scope

_WORD = re.compile(r"\w+|\S", re.ASCII)
_MOST_LINES_MATCHED_EXACTLY = 2000


@dataclass
class Exchange:
    """The typed prompt and reply behind those strings."""

    prompt: Prompt | None = None
    reply: Reply | None = None


@contextmanager
def pending(exchange: Exchange) -> Iterator[Exchange]:
    """Leave the exchange where zteam's own methods find it, while a user's code has the string."""
    scope = current_scope()
    if scope is None:
        yield exchange
        return
    outer, scope.exchange = scope.exchange, exchange
    try:
        yield exchange
    finally:
        scope.exchange = outer


def pending_exchange() -> Exchange:
    scope = current_scope()
    return (scope and scope.exchange) or Exchange()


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
    replay_key = partial(_replay_key, prompt, text)
    return replace(
        prompt,
        messages=messages,
        replay_key=replay_key,
        with_native_calls=None,
        short=None,
        for_window=None,
        edited=True,
    )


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


def _replay_key(prompt: Prompt, text: str) -> dict[str, Any]:
    """Which words came and went, and not where or how often: that would depend on zteam's own wording."""
    before, after = Counter(_WORD.findall(prompt.text)), Counter(_WORD.findall(text))
    replay_key = replay_key_of(prompt)
    replay_key = replay_key if isinstance(replay_key, dict) else {"prompt": replay_key}
    return replay_key | {
        "edits": [*replay_key.get("edits", ()), {"removed": sorted(before - after), "added": sorted(after - before)}]
    }
