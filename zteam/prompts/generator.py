"""The default prompt: one system message, the task, then each step as a reply and its observation."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from zteam.actions.base import BaseAction
from zteam.actions.parameters import signature_of
from zteam.commons.briefing import briefing_of
from zteam.commons.chat import Prompt, Settings
from zteam.commons.errors import ConfigError
from zteam.commons.tasks import ActObsChainType, AgentAct, TaskPackage, as_task
from zteam.llm.model import pending_exchange
from zteam.llm.window import DEFAULT_WINDOW
from zteam.prompts.chains import COPIED, UNREADABLE, Example, chain_basis
from zteam.prompts.instructions import Instruction, instruction_text
from zteam.prompts.setup import Setup
from zteam.prompts.transcript import NativeTranscript, Origins, Transcript
from zteam.runtime.scope import current_scope

_USUAL = Settings(0, 1024, "\nObservation:")
_ROOMY = Settings(0, 4096)


class BasePromptGen:
    """Override `action_prompt` to write your own prompt."""

    _asks_everyone = False

    def __init__(self, agent_role: str | None = None, constraint: str = "", instruction: Instruction = "") -> None:
        self.agent_role = agent_role
        self.constraint = constraint
        self.instruction = instruction
        self.examples: dict[str, list[Example]] = {}
        self.context_window = DEFAULT_WINDOW

    def add_example(
        self, task: str | TaskPackage, action_chain: Iterable[tuple[AgentAct, Any]], example_type: str = "action"
    ) -> None:
        """Show the model one solved task: each action, with the observation that it gave."""
        chain = list(action_chain)
        for step in chain:
            if not (isinstance(step, tuple | list) and len(step) == 2 and isinstance(step[0], AgentAct)):
                raise ConfigError(f"Each step of an example is a pair (AgentAct, observation), not {step!r}.")
        copied = [(act.model_copy(deep=True), observation) for act, observation in chain]
        self.examples.setdefault(example_type, []).append(Example(as_task(task).instruction, copied))

    def action_prompt(
        self,
        task: TaskPackage,
        actions: Sequence[BaseAction],
        action_chain: ActObsChainType,
        labor_agents_doc: dict[str, str] | None = None,
        example_type: str = "action",
        example: str | None = None,
        **kwargs: Any,
    ) -> str:
        """The prompt for the next step. `labor_agents_doc` describes each member by name."""
        prompt = self._write(task, actions, action_chain, labor_agents_doc, {}, example_type, example)
        pending_exchange().prompt = prompt
        return prompt.text

    def _write(
        self,
        task: TaskPackage,
        actions: Sequence[BaseAction],
        action_chain: ActObsChainType,
        members: dict[str, str] | None,
        origins: Origins,
        example_type: str = "action",
        example: str | None = None,
    ) -> Prompt:
        chain = list(action_chain)
        setup = Setup(
            scope.agent if (scope := current_scope()) else "",
            self.agent_role or "",
            instruction_text(self.instruction),
            self.constraint or "",
            list(actions),
            dict(members or {}),
            [example] if example else list(self.examples.get(example_type, ())),
            briefing_of(task),
            self.context_window,
            self._asks_everyone,
            hides_examples=any(seen is COPIED for _, seen in chain),
        )
        # A program may change an action in place.
        inputs = setup, [(each.action_name, each.action_desc, signature_of(each)) for each in actions]
        kept = task._transcripts
        if id(self) not in kept or kept[id(self)][0] != inputs:
            kept[id(self)] = inputs, Transcript(setup), NativeTranscript(setup)
        (setup, _), as_text, natively = kept[id(self)]
        return Prompt(
            as_text.up_to(chain, origins),
            lambda: setup.basis | {"steps": chain_basis(chain)},
            settings_after(chain),
            setup.shape,
            setup.window,
            partial(natively.up_to, chain, origins),
        )


def settings_after(chain: ActObsChainType) -> Settings:
    """After an unreadable reply, the cap or the stop word may be what cut it."""
    return _ROOMY if chain and chain[-1][0].name == UNREADABLE else _USUAL
