"""The default prompt: one system message, the task, then each step as a reply and its observation."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from zteam.actions.base import BaseAction
from zteam.actions.parameters import signature_of
from zteam.commons.briefing import briefing_of
from zteam.commons.chat import Prompt, Settings
from zteam.commons.errors import ConfigError
from zteam.commons.steps import Step
from zteam.commons.tasks import ActObsChainType, AgentAct, TaskPackage, as_task
from zteam.llm.text_models import pending_exchange
from zteam.llm.window import DEFAULT_WINDOW
from zteam.prompts.chains import Example, steps_key, steps_of
from zteam.prompts.instructions import Instruction, instruction_text
from zteam.prompts.setup import Setup
from zteam.prompts.short import short_prompt
from zteam.prompts.tool_choice import found_in
from zteam.prompts.transcript import NativeTranscript, Transcript
from zteam.protocol.shapes import ActionShape
from zteam.runtime.scope import current_scope

_USUAL = Settings(0, 1024, "\nObservation:")
_ROOMY = Settings(0, 4096)


class BasePromptGen:
    """Writes an agent's prompts. Override `action_prompt` to write your own.

    Args:
        agent_role: The role.
        constraint: More text for the prompt, after the instruction.
        instruction: More text for the prompt, after the role.
    """

    asks_everyone = False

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
        steps = [step for _, step in steps_of(action_chain)]
        prompt = PromptWriter().write(self, task, actions, steps, labor_agents_doc, example_type, example)
        pending_exchange().prompt = prompt
        return prompt.text


class PromptWriter:
    """Writes the prompts of one task. It keeps what it has written, so that a step only adds to it."""

    _inputs: Any = None
    _setup: Setup
    _transcripts: dict[int, tuple[Transcript, NativeTranscript]]  # by window
    _last: ActionShape | None = None

    def write(
        self,
        generator: BasePromptGen,
        task: TaskPackage,
        actions: Sequence[BaseAction],
        steps: list[Step],
        members: dict[str, str] | None,
        example_type: str = "action",
        example: str | None = None,
    ) -> Prompt:
        setup = Setup(
            scope.agent if (scope := current_scope()) else "",
            generator.agent_role or "",
            instruction_text(generator.instruction),
            generator.constraint or "",
            list(actions),
            dict(members or {}),
            [example] if example else list(generator.examples.get(example_type, ())),
            briefing_of(task),
            generator.context_window,
            generator.asks_everyone,
        )
        # A program may change an action in place.
        inputs = setup, [(each.action_name, each.action_desc, signature_of(each)) for each in actions]
        if inputs != self._inputs:
            self._inputs, self._setup, self._transcripts = inputs, setup, {}
        return self._prompt(steps, setup.window)

    @property
    def setup_size(self) -> int:
        return self._setup.own_size if self._inputs else 0

    def offered(self, native: bool) -> Sequence[BaseAction]:
        """The actions that the last prompt showed."""
        return self._last.shown(native) if self._last else ()

    def _prompt(self, steps: list[Step], window: int) -> Prompt:
        if window not in self._transcripts:
            setup = self._setup if window == self._setup.window else replace(self._setup, window=window)
            self._transcripts[window] = Transcript(setup), NativeTranscript(setup)
        as_text, natively = self._transcripts[window]
        setup = as_text.setup
        self._last = setup.shape_with(found_in(steps))
        return Prompt(
            as_text.up_to(steps),
            lambda: setup.replay_key | {"steps": steps_key(steps)},
            settings_after(steps),
            self._last,
            window,
            partial(natively.up_to, steps),
            short=partial(short_prompt, setup, steps),
            for_window=partial(self._prompt, steps),
        )


def settings_after(steps: Sequence[Step]) -> Settings:
    """The next reply's settings. After an unreadable one, the cap or the stop word may be what cut it."""
    return _ROOMY if steps and not steps[-1].call.name else _USUAL


def with_room(settings: Settings) -> Settings:
    return replace(settings, max_tokens=_ROOMY.max_tokens)
