"""Asking a model for notes on a conversation's old turns.

Each side is summarised apart. Shown both, a small model sums up the topics, and leaves out what the user said.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from zteam.commons.briefing import quote
from zteam.commons.chat import ChatMessage, Prompt, Settings
from zteam.commons.results import TASK_SOURCE, Message
from zteam.commons.text import estimate_tokens, is_chinese
from zteam.prompts.budget import batch_room

_OVERLAP = 100  # characters, so that no fact is cut in two
_SENTENCE_END = re.compile(r"(?<=[.!?]\s)|(?<=[。！？\n])")
_PLAIN_QUESTION = re.compile(r"[^\d?？]*+[?？]\s*")


class _Wording(NamedTuple):
    role: str
    on_the_user: str
    on_the_agents: str
    shorter: str
    headings: tuple[str, str]


_ENGLISH = _Wording(
    "You summarise a conversation, for an assistant who will not see it again.",
    "Those are the user's messages. Which personal facts in them must the assistant remember? List at most {count}, "
    "the most important first, with names and numbers exactly as written. Leave out passing remarks.",
    "Those are questions, and the assistant's replies. In at most {words} words, list what it looked up, changed or "
    "promised, with numbers and ids exactly as written. Only name any other topics.",
    "Shorten this summary to a list of at most {words} words. Keep names, numbers, dates and ids exactly as written. "
    "Where two lines disagree, keep the later.",
    ("What the user said in earlier turns:", "A summary of the replies in those turns:"),
)
_CHINESE = _Wording(
    "你负责为一段对话写摘要。读摘要的助手不会再看到这段对话。",
    "以上是用户的消息。其中哪些关于用户的事实是助手必须记住的？最多列出 {count} 条，最重要的写在前面，"
    "人名和数字要照原样写。随口说的话不要写。",
    "以上是提问和助手的回复。用不超过 {words} 个字，列出助手查到、更改或承诺了什么，数字和编号要照原样写。"
    "其他话题只写名称。",
    "把这份摘要压缩成不超过 {words} 个字的列表。人名、数字、日期和编号要照原样写。前后不一致时保留后面的。",
    ("用户在更早的对话里说过：", "那几轮回复的摘要："),
)


def prompts_on_the_user(messages: Sequence[Message], tokens: int, window: int) -> Iterator[Prompt]:
    """For notes of at most so many tokens. There is more than one only for a turn that is too long to read at once."""
    words, stated = _wording_for(messages), (_sentences(each, asks=False) for each in messages)
    for part in _parts("\n".join(f"user: {each}" for each in stated if each), window):
        yield _prompt(part, words.on_the_user, words, tokens, window)


def prompts_on_the_agents(messages: Sequence[Message], tokens: int, window: int) -> Iterator[Prompt]:
    def shown(message: Message) -> str:
        asked = _sentences(message, asks=True)
        return quote(message) if message.source != TASK_SOURCE else asked and f"user: {asked}"

    words = _wording_for(messages)
    for part in _parts("\n".join(filter(None, map(shown, messages))), window):
        yield _prompt(part, words.on_the_agents, words, tokens, window)


def shortening_prompt(notes: str, tokens: int, window: int) -> Prompt:
    words = _CHINESE if is_chinese(notes) else _ENGLISH
    return _prompt(notes, words.shorter, words, tokens, window)


def with_headings(of_the_user: str, of_the_agents: str) -> str:
    words = _CHINESE if is_chinese(of_the_user + of_the_agents) else _ENGLISH
    parts = zip(words.headings, (of_the_user, of_the_agents), strict=True)
    return "\n".join(f"{heading}\n{notes}" for heading, notes in parts if notes)


def _wording_for(messages: Sequence[Message]) -> _Wording:
    said = " ".join(each.content[:200] for each in messages if each.source == TASK_SOURCE)
    return _CHINESE if is_chinese(said) else _ENGLISH


def _parts(text: str, window: int) -> Iterator[str]:
    length = max(-(-len(text) // -(-estimate_tokens(text) // batch_room(window))), 1)
    return (text[max(start - _OVERLAP, 0) : start + length] for start in range(0, len(text), length))


def _sentences(message: Message, asks: bool) -> str:
    """A user's plain questions, or else all the rest. One with a figure in it may well state something too."""
    sentences = _SENTENCE_END.split(message.content) if message.source == TASK_SOURCE else ()
    return "".join(each for each in sentences if bool(_PLAIN_QUESTION.fullmatch(each)) is asks).strip()


def _prompt(text: str, wish: str, words: _Wording, tokens: int, window: int) -> Prompt:
    """It has no example, since a small model would put that one's facts into its notes."""
    wish = wish.format(words=tokens // (2 if words is _CHINESE else 4), count=max(tokens // 40, 3))
    messages = [ChatMessage("system", words.role), ChatMessage("user", f"{text}\n\n{wish}")]
    return Prompt(messages, {"aside": "summary", "of": text}, Settings(0, tokens), window=window, is_side_question=True)
