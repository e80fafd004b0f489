"""`BaseAgent`: a model, its actions and its settings. The loop that works with them is in `loop`."""

import inspect
import warnings
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from zteam.actions.base import BaseAction
from zteam.actions.call import Delegation, Handoff
from zteam.actions.inner import FinishAct
from zteam.actions.toolset import Toolset
from zteam.actions.typed_finish import TypedFinish
from zteam.agents.abstract import ABCAgent
from zteam.agents.aids.declared import as_checks
from zteam.agents.attempt import attempt_of
from zteam.agents.handoffs import as_handoffs
from zteam.agents.hooks import ShortTermMemory, ZigentHooks, loop_for
from zteam.agents.names import check_unique
from zteam.agents.roster import TYPED_AGENTS
from zteam.agents.toolbox import REASONING_TYPES, Actions, unpacked, with_inner_actions
from zteam.commons.chat import Prompt, Reply
from zteam.commons.errors import ConfigError
from zteam.commons.results import COMPLETED, Output
from zteam.commons.steps import Check
from zteam.commons.tasks import AgentAct, TaskPackage, as_task, attempts_at
from zteam.llm.model import Model, check_model
from zteam.logging.base import BaseAgentLogger
from zteam.logging.console import DefaultLogger
from zteam.prompts.generator import BasePromptGen
from zteam.prompts.instructions import Instruction
from zteam.runtime.members import Member, as_member
from zteam.runtime.voice import speaks_unless_replaced

if TYPE_CHECKING:
    from typing_extensions import TypeForm

_PASSED_BY_ZIGENT = {"manager", "constraints"}  # its tutorial passes these, and it ignores them


@speaks_unless_replaced("__call__", "execute", "respond", "__next_act__", "llm_layer", "__action_parser__", "forward")
class BaseAgent(ZigentHooks, ABCAgent[Output]):
    """An agent that does tasks with tools. It holds configuration only, so one object serves many tasks at once.

    Args:
        name: What other agents, the console and recordings call it.
        role: Who it is and what it does. This opens its prompt.
        llm: Its model: an `LLM`, a `Fallback` or an object of your own.
        actions: Its tools: functions, actions, toolkits, an `MCPServer` or an `OpenAPI`.
        constraint: More text for the prompt, after the instruction.
        instruction: More text for the prompt, after the role. It may be a function of the run's context.
        reasoning_type: "react" thinks before each call and "act" does not. "planreact" and "planact" plan first.
        logger: The object that shows or stores its steps. The default prints them.
        description: What a manager or a colleague reads to choose it. The default is the role.
        max_exec_steps: The most steps that it may take for one task.
        output: A type that its answer must fit, such as a pydantic model.
        checks: Functions of a `Call` and a `Turn`, which raise `Retry` to refuse the call.
        context_type: The type of the run's context, for where that is stored and no tool names it.
        handoffs: The agents that it may hand the conversation to.
    """

    _acts_only_through_tools = True
    _typed_finish: TypedFinish | None = None
    context_type: Any = None
    _checks: Sequence[Check] = ()
    handoffs: Sequence[Member] = ()

    def __init__(
        self,
        name: str,
        role: str,
        llm: Model,
        actions: Actions = None,
        constraint: str = "",
        instruction: Instruction = "",
        reasoning_type: str = "react",
        logger: BaseAgentLogger | None = None,
        *,
        description: str | None = None,
        max_exec_steps: int = 20,
        output: "TypeForm[Output | None]" = None,  # noqa: RUF013 (mypy reads a union only in this form)
        checks: Iterable[Check] | None = None,
        context_type: Any = None,
        handoffs: Iterable[Member] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(name, role, description=description)
        check_model(llm)
        if unknown := sorted(kwargs.keys() - _PASSED_BY_ZIGENT):
            known = [
                each for each in inspect.signature(BaseAgent.__init__).parameters if each not in ("self", "kwargs")
            ]
            raise ConfigError(f"{name} takes no {', '.join(unknown)}. An agent's keywords are: {', '.join(known)}.")
        if "constraints" in kwargs:
            warnings.warn(f"{name} ignores constraints=, as Zigent does. Write constraint=.", stacklevel=2)
        if reasoning_type not in REASONING_TYPES:
            raise ConfigError(f"reasoning_type is one of {', '.join(REASONING_TYPES)}, not {reasoning_type!r}.")
        self.llm = llm
        self._checks = as_checks(checks)
        self.context_type = context_type
        self._typed_finish = None if output is None else TypedFinish(output)
        if output is not None:
            TYPED_AGENTS[self.id] = self
        self.actions = with_inner_actions(actions, reasoning_type)
        self.handoffs = as_handoffs(handoffs)
        names = [each.action_name for each in self.actions if not isinstance(each, Toolset)]
        check_unique([*names, *(each.name for each in self.handoffs)], name)
        self.constraint = constraint
        self.instruction = instruction
        self.reasoning_type = reasoning_type
        self.max_exec_steps = max_exec_steps
        self.logger = logger or DefaultLogger
        self.prompt_gen = BasePromptGen(role, constraint, instruction)
        self.short_term_memory = ShortTermMemory(self.id)

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if name in ("role", "constraint", "instruction") and "prompt_gen" in vars(self):
            setattr(self.prompt_gen, "agent_role" if name == "role" else name, value)

    def add_example(
        self, task: str | TaskPackage, action_chain: Iterable[tuple[AgentAct, Any]], example_type: str = "action"
    ) -> None:
        """Show the model one solved task in every prompt.

        Args:
            task: The example's task.
            action_chain: Each step, as a pair of an `AgentAct` and what it gave.
            example_type: The group that it joins. The default prompt shows only "action".
        """
        self.prompt_gen.add_example(task, action_chain, example_type=example_type)

    def __call__(self, task: str | TaskPackage) -> Any:
        """The answer as text, or a notice that says why there is none."""

        def work(task: TaskPackage) -> Any:
            self.logger.receive_task(task=task, agent_name=self.name)
            self.assign(task)
            self.execute(task)
            return self.respond(task)

        return as_member(self, as_task(task), work)

    def assign(self, task: TaskPackage) -> None:
        """Forget any earlier steps on this task, and mark it as active."""
        task.completion, task.answer = "active", ""
        attempts_at(task).pop(self.id, None)
        self.short_term_memory.add_new_task(task)

    def execute(self, task: TaskPackage) -> None:
        """Take steps until the task is completed or a limit is reached."""
        as_member(self, task, lambda task: loop_for(self, task).run())

    def respond(self, task: TaskPackage, **kwargs: Any) -> Any:
        return task.answer if task.completion == COMPLETED else attempt_of(task, self.id).notice(self.name)

    def _own_actions(self) -> list[BaseAction]:
        own = with_inner_actions(self.actions, self.reasoning_type)  # programs assign `actions` at any time
        return [(self._typed_finish or each) if each is FinishAct else each for each in unpacked(own, self.name)]

    def _callable_actions(self) -> list[BaseAction]:
        return [*self._own_actions(), *map(Handoff, as_handoffs(self.handoffs))]

    def _ask_aside(self, prompt: Prompt) -> Reply:
        """Ask the model, through any hook of the program's, apart from any task."""
        return loop_for(self, as_task("")).send(prompt)

    def _delegation(self, name: str) -> Delegation | None:
        return None

    def _members_described(self, task: TaskPackage, has_own_prompt: bool) -> dict[str, str] | None:
        return None
