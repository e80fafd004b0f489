"""The prompt of an agent that answers in plain text."""

from itertools import groupby
from typing import Any

from zteam.commons.briefing import Briefing, pairs, quote
from zteam.commons.results import TASK_SOURCE
from zteam.llm.prompt import Prompt
from zteam.llm.window import clip_to_tokens, fit
from zteam.prompts.wording import wording_for

_LONGEST_REPEATED_ROLE = 500
_HINTS = {"temperature": 0, "max_tokens": 4096}


def chat_prompt(name: str, role: str, briefing: Briefing, window: int) -> Prompt:
    """The agent's own messages are the assistant's turns; everyone else's are the user's."""
    words = wording_for(briefing.task)
    system = "\n\n".join(filter(None, [role, *briefing.notes])) or words.your_turn.format(name=name)
    messages = [{"role": "system", "content": system}]
    for own, turn in groupby(briefing.messages, lambda message: message.source == name):
        texts = [
            each.content if own or each.source == TASK_SOURCE else clip_to_tokens(quote(each), window // 4)
            for each in turn
        ]
        speaker = "assistant" if own and len(messages) > 1 else "user"
        _say(messages, speaker, "\n\n".join(texts) or "...")
    if briefing.said:
        messages = [{**each, "content": clip_to_tokens(each["content"], window // 2)} for each in messages]
        # By now a small model follows the last speaker and not its role, unless a short role is said again.
        again = f" {role}" if len(role) <= _LONGEST_REPEATED_ROLE else ""
        _say(messages, "user", words.your_turn.format(name=name) + again)
    fitted = fit(messages, window)
    if not any(briefing.task in each["content"] for each in fitted) and fitted is not messages:
        _say(fitted, "user", f"Task: {clip_to_tokens(briefing.task, window // 8)}")

    prompt = Prompt(fitted, lambda: {"role": role, **conversation_basis(briefing)}, window)
    prompt.hints = _HINTS
    return prompt


def conversation_basis(briefing: Briefing) -> dict[str, Any]:
    basis = {"history": pairs(briefing.earlier), "task": briefing.task}
    return basis | ({"said": pairs(briefing.said), "notes": briefing.notes} if briefing.said or briefing.notes else {})


def _say(messages: list[dict[str, str]], role: str, text: str) -> None:
    if messages[-1]["role"] == role:
        messages[-1] = {"role": role, "content": f"{messages[-1]['content']}\n\n{text}"}
    else:
        messages.append({"role": role, "content": text})
