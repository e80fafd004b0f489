"""The prompt of an agent that answers in plain text."""

from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Any

from zteam.commons.briefing import Briefing, pairs, quote
from zteam.commons.chat import ChatMessage, Prompt, Settings, ShortPrompt
from zteam.commons.earlier_images import earlier_images_in, with_latest_images
from zteam.commons.images import Image
from zteam.commons.results import TASK_SOURCE
from zteam.commons.text import clip_to_tokens
from zteam.llm.window import fit
from zteam.prompts.abridging import abridged, size_of_turn
from zteam.prompts.budget import Needs, result_room, share_out
from zteam.prompts.wording import wording_for

_LONGEST_REPEATED_ROLE = 500
_SETTINGS = Settings(0, 4096)


def chat_prompt(name: str, role: str, briefing: Briefing, window: int) -> Prompt:
    """The agent's own messages are the assistant's turns; everyone else's are the user's."""
    words = wording_for(briefing.task)
    system = "\n\n".join(filter(None, [role, *briefing.notes])) or words.your_turn.format(name=name)
    messages = [ChatMessage("system", system)]
    earlier = with_latest_images(briefing.earlier, window, len(briefing.images))
    fixed = ChatMessage("user", system + briefing.task, images=(*earlier_images_in(earlier), *briefing.images)).size
    shares = share_out(window, Needs(fixed, history=size_of_turn(briefing.earlier)), takes_steps=False)
    shown = replace(briefing, earlier=abridged(earlier, shares.history))
    for own, group in groupby(shown.messages, lambda message: message.source == name):
        turn = list(group)
        texts = [
            each.content if own or each.source == TASK_SOURCE else clip_to_tokens(quote(each), result_room(window))
            for each in turn
        ]
        speaker = "assistant" if own and len(messages) > 1 else "user"
        _say(messages, speaker, "\n\n".join(texts) or "...", earlier_images_in(turn))
    if briefing.said:
        messages = [replace(each, text=clip_to_tokens(each.text, window // 2)) for each in messages]
        # By now a small model follows the last speaker and not its role, unless a short role is said again.
        reminder = f" {role}" if len(role) <= _LONGEST_REPEATED_ROLE else ""
        _say(messages, "user", words.your_turn.format(name=name) + reminder)
    fitted = list(fit(messages, window))
    if fitted != messages and not any(briefing.task in each.text for each in fitted):
        _say(fitted, "user", f"Task: {clip_to_tokens(briefing.task, window // 8)}")
    if briefing.images:
        fitted[-1] = replace(fitted[-1], images=briefing.images, opens_task=True)

    def short(window: int) -> ShortPrompt:
        return ShortPrompt(name, chat_prompt(name, role, briefing, window).messages)

    def replay_key() -> dict[str, Any]:
        return {"role": role, **conversation_key(briefing)}

    again = partial(chat_prompt, name, role, briefing)
    return Prompt(fitted, replay_key, _SETTINGS, window=window, short=short, for_window=again)


def conversation_key(briefing: Briefing) -> dict[str, Any]:
    replay_key: dict[str, Any] = {"history": pairs(briefing.earlier), "task": briefing.task}
    replay_key |= {"images": [each.digest for each in briefing.images]} if briefing.images else {}
    return replay_key | (
        {"said": pairs(briefing.said), "notes": briefing.notes} if briefing.said or briefing.notes else {}
    )


def _say(messages: list[ChatMessage], role: str, text: str, earlier_images: tuple[Image, ...] = ()) -> None:
    if messages[-1].role == role:
        last = messages[-1]
        messages[-1] = replace(
            last, text=f"{last.text}\n\n{text}", earlier_images=(*last.earlier_images, *earlier_images)
        )
    else:
        messages.append(ChatMessage(role, text, earlier_images=earlier_images))
