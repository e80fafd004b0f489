"""The agent loop: ask the model for an action, run it, show the result, and repeat until Finish."""

import warnings
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from zteam.actions.base import BaseAction
from zteam.actions.inner import INNER_ACT_KEY, INNER_ACTIONS, TASK_COMPLETED, FinishAct, ThinkAct
from zteam.actions.parameters import BadArguments, signature_of
from zteam.actions.running import context_arguments, run_tool
from zteam.actions.seen import marked_values
from zteam.actions.toolset import Toolset
from zteam.actions.typed_finish import TypedFinish
from zteam.agents import feedback
from zteam.agents.abstract import ABCAgent
from zteam.agents.answers import answer_in, answer_in_summing_up, fault_in
from zteam.agents.approval import seek_approval
from zteam.agents.attempt import Attempt, ShortTermMemory, attempt_of, steps_of
from zteam.agents.checks import Gate, as_checks
from zteam.agents.doubts import Doubts, as_made, may_have_acted
from zteam.agents.hooks import is_replaced, through_generator, through_layer
from zteam.agents.names import check_unique
from zteam.agents.roster import TYPED_AGENTS
from zteam.agents.toolbox import REASONING_TYPES, Actions, unpacked, with_inner_actions
from zteam.commons.briefing import briefing_of
from zteam.commons.chat import Call, Exchange, Prompt, Reply
from zteam.commons.errors import CassetteError, LLMError, Retry
from zteam.commons.events import ActionTaken, Observed
from zteam.commons.results import COMPLETED, Output
from zteam.commons.tasks import ActObsChainType, AgentAct, TaskPackage, as_task
from zteam.commons.text import as_text, has_failed
from zteam.commons.turns import Check
from zteam.llm.edits import with_edits
from zteam.llm.fallback import Fallback
from zteam.llm.model import Model, ask, check_model, pending, pending_exchange, window_of
from zteam.logging.base import BaseAgentLogger
from zteam.logging.console import DefaultLogger
from zteam.prompts.asides import summing_up_prompt
from zteam.prompts.chains import SAME_REPLY, UNREADABLE, Example
from zteam.prompts.generator import BasePromptGen, settings_after
from zteam.prompts.instructions import Instruction, instruction_text
from zteam.protocol import Reading, read_calls, read_reply
from zteam.runtime.branches import in_parallel
from zteam.runtime.members import as_member, end_with, report
from zteam.runtime.scope import Change, current_scope, this_scope
from zteam.runtime.signals import BudgetSpent, Halted

if TYPE_CHECKING:
    from typing_extensions import TypeForm

_TEMPERATURE_WHEN_STUCK = 0.7


class BaseAgent(ABCAgent[Output]):
    """An agent that uses actions. It holds configuration only, so one object serves many tasks at once."""

    _typed_finish: TypedFinish | None = None
    context_type: Any = None
    _checks: Sequence[Check] = ()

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
        **kwargs: Any,
    ) -> None:
        super().__init__(name, role, description=description)
        check_model(llm)
        if ignored := sorted(kwargs.keys() - {"manager"}):
            warnings.warn(f"{name} ignores the unknown arguments: {', '.join(ignored)}.", stacklevel=2)
        if reasoning_type not in REASONING_TYPES:
            warnings.warn(f"reasoning_type is one of {', '.join(REASONING_TYPES)}; {name} uses react.", stacklevel=2)
        self.llm = llm
        self._checks = as_checks(checks)
        self.context_type = context_type
        self._typed_finish = None if output is None else TypedFinish(output)
        if output is not None:
            TYPED_AGENTS[self.id] = self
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
        attempt.tiers = len(self.llm.models) if isinstance(self.llm, Fallback) else 1
        end_with(COMPLETED)
        self.logger.execute_task(task=task, agent_name=self.name)
        try:
            while task.completion == "active" and not attempt.stop:
                if self._steps_left(attempt) <= 0:
                    attempt.give_up("max_steps", f"it ran out of steps after {attempt.steps}")
                else:
                    self._step(task, attempt)
            if task.completion != COMPLETED and attempt.went_in_circles and attempt.reply.guided:
                self._sum_up(task, attempt)
        except (BudgetSpent, Halted) as signal:
            attempt.stop = attempt.stop or (signal.stop_reason, signal.why)
            raise
        finally:
            if task.completion != COMPLETED:
                notice = attempt.notice(self.name)
                end_with(notice.stop_reason, notice)
                this_scope().complaint = (
                    attempt.chain[-1][1] if attempt.stop and attempt.chain and has_failed(attempt.chain[-1][1]) else ""
                )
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
        while len(acts) < self._steps_left(attempt) and self._goes_with(act, attempt):
            this_scope().take_step()
            acts.append(attempt.queued.popleft())
        for each in acts:
            self._announce(each, attempt.steps)
            attempt.steps += 1
        forward = self._checked_forward if is_replaced(self.forward, _FORWARD) else self.forward
        observations = in_parallel([partial(forward, task, each) for each in acts])
        attempt.checked.clear()
        for each, observation in zip(acts, observations, strict=True):
            seen = attempt.review(each, observation)
            attempt.is_stuck = attempt.reply.guided and seen is not observation
            needs_a_way = attempt.is_stuck or (attempt.reply.guided and has_failed(seen) and not seen.refused)
            self._remember(task, each, self._doubts(task).with_ways_out(seen) if needs_a_way else seen)
        if attempt.reply.guided and not attempt.queued:
            if not has_failed(observation):
                attempt.queued += self._doubts(task).widened(acts[-1], observation)
            elif not observation.refused:
                most = self._steps_left(attempt) // 2  # the rest are for a second try
                attempt.queued += self._doubts(task).looks_around()[:most]

    def _steps_left(self, attempt: Attempt) -> int:
        return self.max_exec_steps - (attempt.steps - attempt.first_step)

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
        prompt = self._prompt(task, action_chain, attempt)
        prompt = replace(prompt, tier=attempt.tier) if attempt.tier else prompt
        if attempt.is_stuck:  # at temperature 0 it would write the same again
            prompt = replace(prompt, settings=replace(prompt.settings, temperature=_TEMPERATURE_WHEN_STUCK))
        self.logger.get_prompt(prompt.text)
        reply = attempt.reply = self._ask(prompt)
        attempt.tier = max(attempt.tier, reply.tier)
        self.logger.get_llm_output(reply.text)
        with pending(Exchange(reply=reply)) as exchange:
            act = self.__action_parser__(reply.text)
        if exchange.reading:  # the parser returns one action, as in Zigent, and a reply may hold more
            attempt.take_in(exchange.reading, [act, *steps_of(exchange.reading)[1:]])
        return act

    def _ask(self, prompt: Prompt) -> Reply:
        """Asides too, since a user's layer may keep something from the server."""
        has_own_layer = is_replaced(self.llm_layer, _LLM_LAYER)
        return through_layer(self.llm_layer, prompt) if has_own_layer else ask(self.llm, prompt)

    def llm_layer(self, prompt: str) -> str:
        exchange = pending_exchange()
        settings = exchange.prompt.settings if exchange.prompt else settings_after([])
        exchange.reply = ask(self.llm, replace(with_edits(exchange.prompt, prompt), settings=settings))
        return exchange.reply.text

    def __action_parser__(self, raw_action: str) -> AgentAct:
        exchange, actions = pending_exchange(), self._callable_actions()
        reply = exchange.reply
        if reply and reply.calls and reply.text == raw_action:
            exchange.reading = read_calls(reply.calls, reply.thought, actions)
        else:
            exchange.reading = read_reply(raw_action, actions, cut_off=bool(reply and reply.cut_off))
        if not (reply and reply.ruling):  # an old recording is read as it was then
            exchange.reading = self._mended(exchange.reading, actions)
        return steps_of(exchange.reading)[0]

    def _mended(self, reading: Reading, actions: list[BaseAction]) -> Reading:
        """Models write JSON as text: in an argument, or as the whole of a typed answer."""
        is_bare = self._typed_finish and not reading.acts and reading.problem != "truncated"
        if is_bare and self._typed_finish and (params := self._typed_finish.params_in(reading.prose)) is not None:
            return Reading([AgentAct(name=FinishAct.action_name, params=params)])
        for act in reading.acts:
            for action in (each for each in actions if each.action_name == act.name):
                act.params.update(signature_of(action).decoded(act.params))
        return reading

    def forward(self, task: TaskPackage, agent_act: AgentAct) -> Any:
        """Run one action and return its observation. The model's mistakes are observations too."""
        action = self._action_for(agent_act)
        if action is None:
            return feedback.no_such_action(agent_act, self._callable_actions())
        try:
            if action is FinishAct:
                return self._finish(task, agent_act)
            if isinstance(action, TypedFinish):
                return self._finish_typed(task, action, agent_act)
            arguments = self._gate(task).admit(action, agent_act)
        except BadArguments as problem:
            return feedback.bad_arguments(action, problem)
        except Retry as retry:
            return feedback.refused(agent_act.name, retry)
        return action(**arguments) if action in INNER_ACTIONS else self._use(task, action, agent_act, arguments)

    def _use(self, task: TaskPackage, action: BaseAction, act: AgentAct, arguments: dict[str, Any]) -> Any:
        context, scope = context_arguments(action), current_scope()
        if refusal := self._doubts(task).about_call(action, act, arguments) or seek_approval(action, act, arguments):
            return refusal
        call = as_made(action, arguments) if getattr(action, "changes", None) is True else None
        try:
            observation = run_tool(action, act.params, arguments | context)
        except CassetteError:
            raise
        except Exception as error:
            if scope and scope.run.failure:
                raise scope.run.failure from None
            told = feedback.tool_failed(action, error)
            if call and scope and may_have_acted(error):
                scope.changes.append(Change(call, told))
            return told
        if call and scope:
            scope.changes.append(Change(call, observation))
        if act.name == FinishAct.action_name:  # the user's own Finish
            task.completion, task.answer = COMPLETED, observation
        return observation

    def _checked_forward(self, task: TaskPackage, act: AgentAct) -> Any:
        """A user's own `forward` may run the call without ours."""
        action, gate = self._action_for(act), replace(self._gate(task), is_early=True)
        try:
            if action is FinishAct:
                gate.check(Call(act.name, {INNER_ACT_KEY: answer_in(act)}))
            elif action is None and act.name != UNREADABLE:
                gate.check(Call(act.name, act.params))
            elif action and action is not self._typed_finish:
                gate.admit(action, act)
        except Retry as retry:
            return feedback.refused(act.name, retry)
        except BadArguments as problem:  # theirs may mend that, but it must not get a call that no check has seen
            if self._checks and action:
                return feedback.bad_arguments(action, problem)
        return self.forward(task, act)

    def _gate(self, task: TaskPackage) -> Gate:
        return Gate(
            self._checks, task, self.short_term_memory.get_action_chain(task), attempt_of(task, self.id).checked
        )

    def _doubts(self, task: TaskPackage) -> Doubts:
        settings = f"{self.role}\n{instruction_text(self.instruction)}\n{self.constraint}"
        attempt = attempt_of(task, self.id)
        return Doubts(self.llm, self._ask, attempt, self._gate(task), self._own_actions(), self._examples(), settings)

    def _examples(self) -> Sequence[Example]:
        return getattr(self.prompt_gen, "examples", {}).get("action") or ()

    def _finish(self, task: TaskPackage, act: AgentAct) -> str:
        attempt = attempt_of(task, self.id)
        if fault := fault_in(act, attempt, self._examples(), task.instruction, self.role):
            if attempt.refuse_answer(fault.stop_reason, fault.why):
                self._fall_back(task)
            return fault.told
        if doubt := self._doubts(task).about_answer():
            return doubt
        self._gate(task).check(Call(act.name, {INNER_ACT_KEY: answer_in(act)}))
        task.completion, task.answer = COMPLETED, answer_in(act)
        return TASK_COMPLETED

    def _finish_typed(self, task: TaskPackage, finish: TypedFinish, act: AgentAct) -> str:
        try:
            with marked_values() as must_be_seen:
                answer = finish(**act.params)
        except BadArguments as problem:
            attempt = attempt_of(task, self.id)
            attempt.said = as_text(act.params[INNER_ACT_KEY] if act.params.keys() == {INNER_ACT_KEY} else act.params)
            if attempt.refuse_answer("invalid_output", f"its answer was not valid ({problem})") and current_scope():
                report(last_answer=attempt.said, error=str(problem))
            return feedback.invalid_output(finish, problem)
        if doubt := self._doubts(task).about_answer():
            return doubt
        self._gate(task).check(Call(act.name, finish.arguments_of(answer.output)), must_be_seen)
        task.answer, task.completion = answer, COMPLETED
        return TASK_COMPLETED

    def _fall_back(self, task: TaskPackage) -> None:
        """A last chance to complete a task whose model will not write an answer."""

    def _sum_up(self, task: TaskPackage, attempt: Attempt) -> None:
        """A small model often holds the answer, and cannot stop looking. Asked afresh, it gives it."""
        if not (self._has_declared() and FinishAct in self._own_actions()) or is_replaced(self.forward, _FORWARD):
            return
        prompt = summing_up_prompt(self._doubts(task).settings, briefing_of(task), attempt.chain, window_of(self.llm))
        with suppress(LLMError):  # it has a stop reason already, which says more
            reply = self._ask(replace(prompt, tier=attempt.tier))
            self._settle_for(task, answer_in_summing_up(reply, self._callable_actions()))

    def _has_declared(self) -> bool:
        return any(getattr(each, "changes", None) is not None for each in self._own_actions())

    def _settle_for(self, task: TaskPackage, answer: str) -> None:
        with suppress(Retry):
            if answer:
                self._gate(task).check(Call(FinishAct.action_name, {INNER_ACT_KEY: answer}))
                task.completion, task.answer = COMPLETED, answer
                end_with("fallback")
                report(fallback=True)

    def _prompt(self, task: TaskPackage, chain: ActObsChainType, attempt: Attempt) -> Prompt:
        generator, actions = self.prompt_gen, self._own_actions()
        has_own_prompt = is_replaced(generator.action_prompt, _ACTION_PROMPT)
        members = self._members_described(task, has_own_prompt)
        generator.context_window = window_of(self.llm)
        if has_own_prompt:
            given = {"task": task, "actions": actions, "action_chain": chain}
            given |= {} if members is None else {"labor_agents_doc": members}
            return replace(through_generator(generator.action_prompt, **given), settings=settings_after(chain))
        prompt = generator._write(task, actions, chain, members, attempt.origins)
        return replace(prompt, with_native_calls=None) if is_replaced(self.__action_parser__, _PARSER) else prompt

    def _members_described(self, task: TaskPackage, has_own_prompt: bool) -> dict[str, str] | None:
        return None

    def _action_for(self, act: AgentAct) -> BaseAction | None:
        return next((each for each in (*self._own_actions(), *INNER_ACTIONS) if each.action_name == act.name), None)

    def _own_actions(self) -> list[BaseAction]:
        own = with_inner_actions(self.actions, self.reasoning_type)  # programs assign `actions` at any time
        return [(self._typed_finish or each) if each is FinishAct else each for each in unpacked(own, self.name)]

    def _callable_actions(self) -> list[BaseAction]:
        return self._own_actions()


# As zteam wrote them: a program may replace a hook on the class itself.
_FORWARD, _LLM_LAYER, _PARSER = BaseAgent.forward, BaseAgent.llm_layer, BaseAgent.__action_parser__
_ACTION_PROMPT = BasePromptGen.action_prompt
