"""The prompts of a tuned model. It knows its tools, so they hold only the role, the conversation and the steps.

Training and use both write them here. Every tuned folder depends on their wording: see `llm.tuned.VERSION`.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from zteam.actions.inner import INNER_ACTIONS
from zteam.commons.chat import ChatMessage, ShortPrompt
from zteam.commons.replay_keys import replay_key_of
from zteam.commons.steps import Step
from zteam.prompts.budget import share_out
from zteam.prompts.setup import Setup
from zteam.prompts.signatures import action_key
from zteam.prompts.transcript import Transcript


def short_prompt(setup: Setup, steps: Sequence[Step], window: int) -> ShortPrompt:
    """The prompt for the step after these."""
    messages = _ShortTranscript(replace(setup, window=window)).up_to(list(steps))
    return ShortPrompt(setup.name, messages, replace(setup.shape, needs_thought=False), tools_of(setup))


def tools_of(setup: Setup) -> dict[str, Any]:
    """What the user wrote about each tool and member, by name."""
    actions = (
        each for each in setup.shape.actions if each not in INNER_ACTIONS and not getattr(each, "is_implied", False)
    )
    return {each.action_name: replay_key_of(action_key(each)) for each in actions}


class _ShortTranscript(Transcript):
    def _opening(self) -> list[ChatMessage]:
        setup = self.setup
        system = f"{setup.name}: {setup.settings}"
        return [ChatMessage("system", system), *setup.conversation(False, share_out(setup.window, setup.needs(system)))]

    def _told(self, step: Step) -> str:
        return f"Observation: {self._seen(step)}"
