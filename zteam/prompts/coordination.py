"""What a team's modes ask of a model: who speaks next, and whether two positions agree."""

import re
from collections.abc import Sequence
from typing import Any

from zteam.commons.briefing import pairs, quote
from zteam.commons.chat import ChatMessage, Prompt, Settings
from zteam.commons.replay_keys import PromptText
from zteam.commons.results import TASK_SOURCE, Message
from zteam.commons.text import clip, clip_to_tokens, is_chinese
from zteam.protocol.choices import LEAD_INS
from zteam.protocol.shapes import ChoiceShape

_SELECTOR = """You choose who speaks next in a team. Its members:
{roles}

The conversation so far:
{history}

Who should speak next, to move the task forward? Reply with one name only, from: {participants}"""

_SUPERVISOR = """You supervise a team. Its members:
{roles}

The conversation so far:
{history}

Reply FINISH if the conversation already holds the answer to the task. Otherwise name the member who should act next. \
Reply with one word only, from: {participants}"""

_AGREEMENT = """Question: {task}

First answer: {first}

Second answer: {second}

Do the two answers reach the same conclusion, whatever their reasons? Reply yes or no."""

_POSITION_NOTES = {  # by language, for the first round and for later ones
    False: (
        "Begin with your conclusion on the task, then give your reason briefly.",
        "Weigh the others' positions, and change yours only if they convince you. "
        "Begin with your conclusion on the task, then give your reason briefly.",
    ),
    True: (
        "先写出你对任务的结论，再简述理由。",
        "权衡其他人的立场，被说服时才改变看法。先写出你对任务的结论，再简述理由。",
    ),
}
_YES_OR_NO = ("yes", "no")
_SETTINGS = Settings(0, 256)


def selector_prompt(
    template: str | None, roles: dict[str, str], messages: Sequence[Message], names: Sequence[str], window: int
) -> Prompt:
    return _choice_prompt(template or _SELECTOR, template or "", roles, messages, names, window)


def supervisor_prompt(roles: dict[str, str], messages: Sequence[Message], names: Sequence[str], window: int) -> Prompt:
    return _choice_prompt(_SUPERVISOR, "", roles, messages, names, window)


def ask_again(prompt: Prompt, reply: str, names: Sequence[str]) -> Prompt:
    retry = [
        ChatMessage("assistant", clip(reply, 300).strip() or "..."),
        ChatMessage("user", f"Reply with exactly one of these, and nothing else: {', '.join(names)}"),
    ]
    return _constrained([*prompt.messages, *retry], prompt.replay_key, names, prompt.window)


def agreement_prompt(task: str, first: str, second: str, window: int) -> Prompt:
    given = {"task": task, "first": first, "second": second}
    text = _fill(_AGREEMENT, {name: clip_to_tokens(value, window // 4) for name, value in given.items()})
    return _constrained([ChatMessage("user", text)], given, _YES_OR_NO, window)


def position_note(task: str, round_number: int) -> str:
    return PromptText(_POSITION_NOTES[is_chinese(task)][round_number > 1], {"round": round_number})


def _choice_prompt(
    template: str, users_own: str, roles: dict[str, str], messages: Sequence[Message], names: Sequence[str], window: int
) -> Prompt:
    history = clip_to_tokens("\n".join(clip_to_tokens(quote(each), window // 8) for each in messages), window // 2)
    task = next(quote(each) for each in reversed(messages) if each.source == TASK_SOURCE)
    if task[:100] not in history:  # clipped out of a long history
        history = f"{clip_to_tokens(task, window // 8)}\n{history}"
    values = {
        "roles": "\n".join(f"{name}: {description}" for name, description in roles.items()),
        "history": history,
        "participants": ", ".join(names),
    }
    replay_key = {
        "selector_prompt": users_own,
        "members": list(roles.items()),
        "said": pairs(messages),
        "choices": names,
    }
    return _constrained([ChatMessage("user", _fill(template, values))], replay_key, names, window)


def _fill(template: str, values: dict[str, str]) -> str:
    """In one pass, and leaving other braces alone: messages are full of them."""
    return re.sub(r"\{(\w+)\}", lambda slot: values.get(slot[1], slot[0]), template)


def _constrained(messages: list[ChatMessage], replay_key: Any, choices: Sequence[str], window: int | None) -> Prompt:
    return Prompt(
        messages, replay_key, _SETTINGS, ChoiceShape(choices, () if choices is _YES_OR_NO else LEAD_INS), window
    )
