"""An agent's conversation so far, which each step extends and does not write again."""

from collections.abc import Sequence
from dataclasses import replace

from zteam.actions.inner import INNER_ACT_KEY, FinishAct, ThinkAct
from zteam.commons.chat import ChatMessage
from zteam.commons.images import images_in
from zteam.commons.steps import Step
from zteam.commons.text import as_text, clip, clip_to_tokens
from zteam.llm.window import fit
from zteam.prompts.budget import result_room
from zteam.prompts.setup import Setup
from zteam.protocol.formatting import format_reply


class Transcript:
    """With calls as text."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self._written: list[Step] = []
        self._messages: list[ChatMessage] = []

    def up_to(self, steps: list[Step]) -> Sequence[ChatMessage]:
        if not (self._messages and self._leads_to(steps)):
            self._written, self._messages = [], self._opening()
        self._extend(steps[len(self._written) :])
        self._written, self._messages = steps, list(fit(self._messages, self.setup.window))
        return tuple(self._messages)

    def _opening(self) -> list[ChatMessage]:
        return self.setup.opening(native=isinstance(self, NativeTranscript))

    def _extend(self, steps: list[Step]) -> None:
        for step in steps:
            said = format_reply(step.thought, [step.act]) if step.call.name else _unread(step)
            told = ChatMessage("user", self._told(step), is_result=True, images=images_in(step.result))
            self._messages += [ChatMessage("assistant", said), told]

    def _told(self, step: Step) -> str:
        return f"Observation: {self._seen(step)}\n\n{self.setup.reminder}"

    def _seen(self, step: Step) -> str:
        return clip_to_tokens(as_text(step.observation), result_room(self.setup.window)) or "(empty)"

    def _leads_to(self, steps: list[Step]) -> bool:
        """Whether these go on from what was written. A program may rewrite its agent's memory."""
        try:
            return steps[: len(self._written)] == self._written
        except ValueError:  # two arrays
            return False


class NativeTranscript(Transcript):
    """With each reply's calls in one message, and then a message for each result."""

    def _extend(self, steps: list[Step]) -> None:
        messages, opened_by, opened_at = self._messages, None, 0
        for number, step in enumerate(steps, len(self._written)):
            reply, call = step.origin, step.call
            echo, tier = (reply.echo, reply.tier) if reply else ({}, 0)
            if said := self._as_words(step):
                messages += [
                    ChatMessage("assistant", said, echo=echo, tier=tier),
                    ChatMessage("user", self._seen(step)),
                ]
                opened_by = None
                continue
            if reply is None or reply is not opened_by:
                opened_by, opened_at = reply, len(messages)
                messages.append(ChatMessage("assistant", step.thought, echo=echo, tier=tier))
            earlier = messages[opened_at].calls
            if not call.id or any(call.id == each.id for each in earlier):
                call = replace(call, id=f"call{number:05d}")  # Mistral takes only nine letters and digits
            messages[opened_at] = replace(messages[opened_at], calls=(*earlier, call))
            seen, images = self._seen(step), images_in(step.result)
            messages.append(ChatMessage("tool", seen, call_id=call.id, is_result=True, images=images))

    def _as_words(self, step: Step) -> str:
        name = step.call.name
        if name == ThinkAct.action_name or (name == FinishAct.action_name and FinishAct in self.setup.actions):
            return as_text(step.call.arguments.get(INNER_ACT_KEY) or "").strip() or "..."
        return "" if name else _unread(step)


def _unread(step: Step) -> str:
    return clip(step.unread or "...", 600)
