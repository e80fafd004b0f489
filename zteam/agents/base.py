"""The agent loop: ask the model for an action, run it, show the result, and repeat until Finish."""

import warnings
from collections.abc import Iterable
from contextvars import ContextVar
from functools import partial
from typing import Any

from pydantic import BaseModel

from zteam.actions.base import BaseAction
from zteam.actions.inner import INNER_ACT_KEY, INNER_ACTIONS, TASK_COMPLETED, FinishAct, ThinkAct
from zteam.actions.parameters import BadArguments, signature_of
from zteam.actions.running import run_tool
from zteam.actions.toolset import Toolset
from zteam.actions.typed_finish import TypedFinish
from zteam.agents import feedback
from zteam.agents.abstract import ABCAgent
from zteam.agents.approval import seek_approval
from zteam.agents.asking import ask_through, check_model, reply_was_cut, window_of, with_hints
from zteam.agents.attempt import Attempt, ShortTermMemory, attempt_of, steps_of
from zteam.agents.names import check_unique
from zteam.agents.parroting import Copied, how_copied, is_placeholder
from zteam.agents.toolbox import REASONING_TYPES, Actions, unpacked, with_inner_actions
from zteam.commons.errors import CassetteError
from zteam.commons.events import ActionTaken, Observed
from zteam.commons.results import COMPLETED
from zteam.commons.tasks import ActObsChainType, AgentAct, TaskPackage, as_task
from zteam.commons.text import as_text
from zteam.llm.prompt import Model, call_model
from zteam.logging.base import BaseAgentLogger
from zteam.logging.console import DefaultLogger
from zteam.prompts.chains import SAME_REPLY, UNREADABLE
from zteam.prompts.generator import BasePromptGen
from zteam.protocol import Reading, read_reply
from zteam.runtime.branches import in_parallel
from zteam.runtime.members import as_member, end_with
from zteam.runtime.scope import this_scope
from zteam.runtime.signals import BudgetSpent, Halted

# `__action_parser__` returns one action, as in Zigent. The rest of the reply reaches `__next_act__` through this.
_reading: ContextVar[Reading | None] = ContextVar("zteam_reading", default=None)


class BaseAgent(ABCAgent):
    """An agent that uses actions. It holds configuration only, so one object serves many tasks at once."""

    _typed_finish: BaseAction | None = None

    def __init__(
        self,
        name: str,
        role: str,
        llm: Model,
        actions: Actions = None,
        constraint: str = "",
        instruction: str = "",
        reasoning_type: str = "react",
        logger: BaseAgentLogger | None = None,
        *,
        description: str | None = None,
        max_exec_steps: int = 20,
        output: type[BaseModel] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(name, role, description=description)
        check_model(llm)
        if ignored := sorted(kwargs.keys() - {"manager"}):
            warnings.warn(f"{name} ignores the unknown arguments: {', '.join(ignored)}.", stacklevel=2)
        if reasoning_type not in REASONING_TYPES:
            warnings.warn(f"reasoning_type is one of {', '.join(REASONING_TYPES)}; {name} uses react.", stacklevel=2)
        self.llm = llm
        self._typed_finish = None if output is None else TypedFinish(output)
        self.actions = with_inner_actions(actions, reasoning_type)
        check_unique((each.action_name for each in self.actions if not isinstance(each, Toolset)), name)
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
        """Start afresh on the task."""
        task.completion, task.answer = "active", ""
        task._attempts.pop(self.id, None)
        self.short_term_memory.add_new_task(task)

    def execute(self, task: TaskPackage) -> None:
        """Take steps until the task is completed or a limit is reached."""
        as_member(self, task, self._loop)

    def respond(self, task: TaskPackage, **kwargs: Any) -> Any:
        return task.answer if task.completion == COMPLETED else attempt_of(task, self.id).notice(self.name)

    def _loop(self, task: TaskPackage) -> None:
        attempt = attempt_of(task, self.id)
        end_with(COMPLETED)
        self.logger.execute_task(task=task, agent_name=self.name)
        try:
            while task.completion == "active" and not attempt.stop:
                if attempt.steps >= self.max_exec_steps:
                    attempt.give_up("max_steps", f"it ran out of steps after {attempt.steps}")
                else:
                    self._step(task, attempt)
        except (BudgetSpent, Halted) as signal:
            attempt.give_up(signal.stop_reason, signal.why)
            raise
        finally:
            if task.completion != COMPLETED:
                notice = attempt.notice(self.name)
                end_with(notice.stop_reason, notice)
            self.logger.end_execute(task=task, agent_name=self.name)

    def _step(self, task: TaskPackage, attempt: Attempt) -> None:
        this_scope().take_step()
        act = self.__next_act__(task, self.short_term_memory.get_action_chain(task))
        if attempt.thought:
            thought = AgentAct(name=ThinkAct.action_name, params={INNER_ACT_KEY: attempt.thought})
            attempt.thought = ""
            self._announce(thought, attempt.steps)
            self._remember(task, thought, SAME_REPLY)
        acts = [act]
        while attempt.steps + len(acts) < self.max_exec_steps and self._goes_with(act, attempt):
            this_scope().take_step()
            acts.append(attempt.queued.popleft())
        for each in acts:
            self._announce(each, attempt.steps)
            attempt.steps += 1
        observations = in_parallel([partial(self.forward, task, each) for each in acts])
        for each, observation in zip(acts, observations, strict=True):
            self._remember(task, each, attempt.review(each, observation))

    def _goes_with(self, act: AgentAct, attempt: Attempt) -> bool:
        """Whether the next queued action may run at the same time as `act`."""
        return False

    def _announce(self, act: AgentAct, step: int) -> None:
        self.logger.take_action(act, agent_name=self.name, step_idx=step)
        this_scope().emit(ActionTaken, act.name, act.params)

    def _remember(self, task: TaskPackage, act: AgentAct, observation: Any) -> None:
        self.logger.get_obs(obs=observation)
        this_scope().emit(Observed, act.name, as_text(observation))
        self.__st_memorize__(task, act, observation)

    def __st_memorize__(self, task: TaskPackage, action: AgentAct, observation: Any = "") -> None:
        self.short_term_memory.add_act_obs(task, action, observation)

    def __next_act__(self, task: TaskPackage, action_chain: ActObsChainType) -> AgentAct:
        """The next action of the last reply, or else the first of a new one."""
        attempt = attempt_of(task, self.id)
        if attempt.queued:
            return attempt.queued.popleft()
        self.prompt_gen.context_window = window_of(self.llm)
        prompt = with_hints(self._prompt(task, action_chain), roomy=attempt.last_reply_unreadable)
        self.logger.get_prompt(prompt)
        overridden = getattr(self.llm_layer, "__func__", None) is not BaseAgent.llm_layer
        reply = ask_through(self.llm_layer, prompt) if overridden else self.llm_layer(prompt)
        self.logger.get_llm_output(reply)
        token = _reading.set(None)
        try:
            act = self.__action_parser__(reply)
            if reading := _reading.get():
                attempt.take_in(reading)
            return act
        finally:
            _reading.reset(token)

    def llm_layer(self, prompt: str) -> str:
        return call_model(with_hints(prompt), self.llm.run)

    def __action_parser__(self, raw_action: str) -> AgentAct:
        reading = read_reply(raw_action, self._callable_actions(), cut_off=reply_was_cut())
        _reading.set(reading)
        return steps_of(reading)[0]

    def forward(self, task: TaskPackage, agent_act: AgentAct) -> Any:
        """Run one action and return its observation. The model's mistakes are observations too."""
        actions = self._callable_actions()
        if agent_act.name == UNREADABLE:
            return feedback.unreadable(agent_act.params.get("problem", ""), actions)
        action = next((each for each in (*actions, *INNER_ACTIONS) if each.action_name == agent_act.name), None)
        if action is None:
            return feedback.unknown_action(agent_act.name, actions)
        if action is FinishAct:
            return self._finish(task, agent_act)
        if action is self._typed_finish:
            return self._finish_typed(task, action, agent_act)
        try:
            arguments = signature_of(action).bind(agent_act.params)
        except BadArguments as problem:
            return feedback.bad_arguments(action, problem)
        if action in INNER_ACTIONS:
            return action(**arguments)
        if refusal := seek_approval(action, agent_act):
            return refusal
        try:
            observation = run_tool(action, agent_act.params, arguments)
        except CassetteError:
            raise
        except Exception as error:
            return feedback.tool_failed(action, error)
        if agent_act.name == FinishAct.action_name:  # the user's own Finish
            task.completion, task.answer = COMPLETED, observation
        return observation

    def _finish(self, task: TaskPackage, act: AgentAct) -> str:
        attempt = attempt_of(task, self.id)
        response = act.params.get(INNER_ACT_KEY)
        answer = "" if response is None else as_text(response)
        examples = getattr(self.prompt_gen, "examples", {}).get("action", ())
        copied = how_copied(answer, examples, task.instruction, self.role, attempt.chain)
        if is_placeholder(answer):
            refusal, stop_reason, why = feedback.empty_finish(act), "empty_answer", "its answer was empty"
            attempt.said = " ".join(map(as_text, act.params.values())).strip() or attempt.said
        elif copied is Copied.SURELY or (copied is Copied.MAYBE and not attempt.refused_answers):
            refusal, stop_reason, why = feedback.parroted(copied), "parroted_example", "it only repeated its example"
        else:
            task.completion, task.answer = COMPLETED, answer
            return TASK_COMPLETED
        if attempt.refuse_answer(stop_reason, why):
            self._fall_back(task)
        return refusal

    def _finish_typed(self, task: TaskPackage, finish: BaseAction, act: AgentAct) -> str:
        try:
            task.answer, task.completion = finish(**act.params), COMPLETED
        except BadArguments as problem:
            attempt_of(task, self.id).refuse_answer("invalid_output", f"its answer was not valid ({problem})")
            return feedback.invalid_output(finish, problem)
        return TASK_COMPLETED

    def _fall_back(self, task: TaskPackage) -> None:
        """A last chance to complete a task whose model will not write an answer."""

    def _prompt(self, task: TaskPackage, chain: ActObsChainType) -> str:
        return self.prompt_gen.action_prompt(task=task, actions=self._own_actions(), action_chain=chain)

    def _own_actions(self) -> list[BaseAction]:
        own = with_inner_actions(self.actions, self.reasoning_type)  # programs assign `actions` at any time
        return [(self._typed_finish or each) if each is FinishAct else each for each in unpacked(own, self.name)]

    def _callable_actions(self) -> list[BaseAction]:
        return self._own_actions()
