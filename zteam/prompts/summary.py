"""Asking a model for notes on a conversation's old turns."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from zteam.commons.briefing import quote
from zteam.commons.chat import ChatMessage, Prompt, Settings
from zteam.commons.results import TASK_SOURCE, Message
from zteam.commons.text import estimate_tokens, is_chinese
from zteam.prompts.budget import batch_room

# In English and in Chinese.
_ROLE = (
    "You summarise a conversation, for an assistant who will not see it again.",
    "你负责为一段对话写摘要。读摘要的助手不会再看到这段对话。",
)
_ON_TURNS = (
    "Summarise these turns as a short list, in at most {words} words. First list each fact or wish that the user "
    "stated, with names, numbers, dates and ids exactly as written. Then list what was changed or agreed, and what is "
    "still open. Leave out small talk and general knowledge.",
    "把这几轮对话概括成简短的列表，不超过 {words} 个字。先列出用户说过的每一个事实或要求，"
    "人名、数字、日期和编号要照原样写。再列出做过的更改、约定的事和还没解决的事。不要写寒暄和常识。",
)
_ON_NOTES = (
    "Shorten this summary to a list of at most {words} words. Keep each fact or wish that the user stated, with names, "
    "numbers, dates and ids exactly as written. Where two lines disagree, keep the later. Leave out questions that "
    "were answered.",
    "把这份摘要压缩成不超过 {words} 个字的列表。保留用户说过的每一个事实或要求，人名、数字、日期和编号要照原样写。"
    "前后不一致时保留后面的。已经回答过的问题不要写。",
)
_OVERLAP = 100  # characters, so that no fact is cut in two
_HEADING = "A summary of the conversation's earlier turns:", "更早的对话的摘要："


def notes_prompts(messages: Sequence[Message], tokens: int, window: int) -> Iterator[Prompt]:
    """For notes of about so many tokens. There is more than one only for a turn that is too long to read at once."""
    text = "\n".join(quote(replace(each, source="user") if each.source == TASK_SOURCE else each) for each in messages)
    chinese = is_chinese(" ".join(each.content[:200] for each in messages if each.source == TASK_SOURCE))
    length = -(-len(text) // -(-estimate_tokens(text) // batch_room(window)))
    for start in range(0, len(text), length):
        yield _prompt(text[max(start - _OVERLAP, 0) : start + length], _ON_TURNS, chinese, tokens, window)


def shortening_prompt(summary: str, tokens: int, window: int) -> Prompt:
    return _prompt(summary, _ON_NOTES, is_chinese(summary), tokens, window)


def with_a_heading(summary: str) -> str:
    return f"{_HEADING[is_chinese(summary)]}\n{summary}"


def _prompt(text: str, wish: tuple[str, str], chinese: bool, tokens: int, window: int) -> Prompt:
    asked = f"{text}\n\n{wish[chinese].format(words=tokens // (2 if chinese else 4))}"
    messages = [ChatMessage("system", _ROLE[chinese]), ChatMessage("user", asked)]
    return Prompt(messages, {"aside": "summary", "of": text}, Settings(0, tokens), window=window, is_side_question=True)
