"""Zigent's hooks, which take and give strings, acts and chains, adapted to the typed loop."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any, cast

from zteam.actions.base import BaseAction
from zteam.actions.parameters import BadArguments
from zteam.actions.typed_finish import TypedFinish
from zteam.agents import feedback
from zteam.agents.attempt import Attempt, attempt_of
from zteam.agents.calls import Proposal, line_for, propose
from zteam.agents.loop import Loop
from zteam.agents.reading import read_steps
from zteam.commons.chat import Call, Prompt, Reply
from zteam.commons.errors import Retry
from zteam.commons.steps import Step
from zteam.commons.tasks import ActObsChainType, AgentAct, TaskPackage, attempts_at
from zteam.commons.text import as_text
from zteam.llm.model import ask, recorded, through_text
from zteam.llm.text_models import Exchange, pending, pending_exchange, with_edits
from zteam.prompts.chains import steps_of, thought_in
from zteam.prompts.generator import BasePromptGen, settings_after
from zteam.runtime.effects import decided
from zteam.runtime.ledger import CUT_SHORT, settle
from zteam.runtime.scope import current_scope
from zteam.runtime.signals import Parked, Waiting

if TYPE_CHECKING:
    from zteam.agents.base import BaseAgent

_LAYER = "llm_layer"


class ZigentHooks:
    """The methods that a program may override, each doing what the loop does without it."""

    def __next_act__(self, task: TaskPackage, action_chain: ActObsChainType) -> AgentAct:
        """The next action of the last reply, or else the first of a new one."""
        loop = HookedLoop(cast("BaseAgent[Any]", self), task, action_chain)
        loop.links.proposed = Loop.next_call(loop)
        return loop.links.act_of(loop.links.proposed)

    def llm_layer(self, prompt: str) -> str:
        """The model's reply."""
        exchange = pending_exchange()
        settings = exchange.prompt.settings if exchange.prompt else settings_after([])
        edited = replace(with_edits(exchange.prompt, prompt), settings=settings)
        exchange.reply = ask(cast("BaseAgent[Any]", self).llm, edited)
        return exchange.reply.text

    def __action_parser__(self, raw_action: str) -> AgentAct:
        """The reply's first action."""
        parsing = exchange if isinstance(exchange := pending_exchange(), _Parsing) else _Parsing()
        reply = parsing.reply or Reply("")
        reply = reply if reply.text == raw_action else replace(reply, text=raw_action, calls=())
        parsing.steps = read_steps(reply, cast("BaseAgent[Any]", self)._callable_actions(), parsing.mends_json)
        return parsing.steps[0].act

    def forward(self, task: TaskPackage, agent_act: AgentAct) -> Any:
        """Run one action and return its observation. The model's mistakes are observations too."""
        loop = HookedLoop(cast("BaseAgent[Any]", self), task)
        forwarded, address = loop.links.forwarded, loop.scope.address
        forwarded[address] = loop.links.step_of(agent_act)
        step = forwarded[address] = Loop.carry_out(loop, forwarded[address])
        loop.links.join(agent_act, step)
        return step.result

    def __st_memorize__(self, task: TaskPackage, action: AgentAct, observation: Any = "") -> None:
        """Remember the step."""
        cast("BaseAgent[Any]", self).short_term_memory.add_act_obs(task, action, observation)


class ShortTermMemory:
    """Zigent's view of an agent's steps. They are stored on the task, so one agent serves many tasks at once."""

    def __init__(self, agent_id: str) -> None:
        self.agent_id = agent_id

    def add_new_task(self, task: TaskPackage) -> None:
        attempts_at(task)[self.agent_id] = Attempt()

    def get_action_chain(self, task: TaskPackage) -> ActObsChainType:
        return _links_of(attempt_of(task, self.agent_id)).chain

    def add_act_obs(self, task: TaskPackage, action: AgentAct, observation: Any = "") -> None:
        self.get_action_chain(task).append((action, observation))


def loop_for(agent: "BaseAgent[Any]", task: TaskPackage) -> Loop:
    return HookedLoop(agent, task) if has_hooks(agent) else Loop(agent, task)


def has_own_prompt(agent: "BaseAgent[Any]") -> bool:
    return _is_replaced(agent.prompt_gen, "action_prompt")


def has_hooks(agent: "BaseAgent[Any]") -> bool:
    has_own_memory = type(agent.short_term_memory) is not ShortTermMemory
    return has_own_memory or has_own_prompt(agent) or any(_is_replaced(agent, name) for name in _HOOKS)


class HookedLoop(Loop):
    """The loop, going through whichever hooks the program has replaced."""

    def __init__(self, agent: "BaseAgent[Any]", task: TaskPackage, chain: ActObsChainType | None = None) -> None:
        super().__init__(agent, task)
        self.links, self._given_chain = _links_of(self.attempt), chain

    @property
    def chain(self) -> ActObsChainType:
        given = self._given_chain
        return self.agent.short_term_memory.get_action_chain(self.task) if given is None else given

    @property
    def steps(self) -> list[Step]:
        return self.links.steps_in(self.chain)

    def next_call(self) -> Step:
        self.links.proposed = None
        act = self.agent.__next_act__(self.task, self.chain)
        return self.links.step_of(act, self.links.proposed)

    def prompt(self, steps: list[Step] | None = None) -> Prompt:
        generator = self.agent.prompt_gen
        if not has_own_prompt(self.agent):
            prompt = super().prompt(steps)
            return replace(prompt, with_native_calls=None) if _is_replaced(self.agent, "__action_parser__") else prompt
        chain = self.chain if steps is None else [link for each in steps for link in self.links.links_of(each)]
        given: dict[str, Any] = {"task": self.task, "actions": self.actions, "action_chain": chain}
        given |= {} if (members := self.members(has_own_prompt=True)) is None else {"labor_agents_doc": members}
        generator.context_window = self.window
        with pending(Exchange()) as exchange:
            text = as_text(generator.action_prompt(**given))
        return replace(with_edits(exchange.prompt, text), settings=settings_after(self.steps))

    def send(self, prompt: Prompt) -> Reply:
        """Ask through the program's `llm_layer`. Side questions go there too, in case it hides data from the server."""
        if not _is_replaced(self.agent, _LAYER):
            return super().send(prompt)
        layer, scope = partial(through_text, self.agent.llm_layer), current_scope()
        if scope is None:
            return layer(prompt)
        # A layer that goes to a model by its own means is recorded and counted as a whole.
        address = scope.next_address
        kept = scope.logbook and scope.logbook.ahead(scope)
        if kept[1] == _LAYER if kept else scope.interceptor and scope.interceptor.expects(address, _LAYER):
            return recorded(prompt, layer, _LAYER)
        reply = layer(prompt)
        return recorded(prompt, lambda _: reply, _LAYER) if scope.next_address == address else reply

    def read(self, reply: Reply) -> list[Step]:
        with pending(parsing := _Parsing(reply=reply, mends_json=self.attempt.mends_json)):
            act = self.agent.__action_parser__(reply.text)
        # The parser returns one action, as in Zigent, and a reply may hold more.
        first, *rest = parsing.steps or [Step(Call(act.name, act.params))]
        return [self.links.step_of(act, first), *rest]

    def carry_out(self, step: Step) -> Step:
        if not _is_replaced(self.agent, "forward"):
            return super().carry_out(step)
        # The program's own may run the call without ours, so what the user declared is checked first.
        act, proposal = self.links.act_of(step), None
        action = self.action_for(act.name)
        if action and not isinstance(action, TypedFinish):
            try:
                proposal = replace(propose(action, act.params), is_early=True)
            except (BadArguments, Retry) as problem:  # theirs may mend that, but must get no call that no check saw
                if self.checks or isinstance(problem, Retry):
                    return replace(step, result=feedback.bad_arguments(action, problem), outcome="invalid")
        elif act.name and not action:
            proposal = Proposal(BaseAction(act.name, ""), act.params, act.params, is_early=True)
        if proposal and (stopped := self.stop_for(step, proposal)):
            return stopped
        scope, result = self.scope, CUT_SHORT
        self.links.forwarded.pop(scope.address, None)
        try:
            result = self._forward_once(act)
        except (Waiting, Parked):
            proposal = None  # it has not run
            raise
        finally:
            ours = self.links.forwarded.get(scope.address)
            if not ours and proposal and proposal.changes:
                settle(scope, line_for(proposal, scope, result, "unknown"))
            scope.ran_own_code |= not ours and bool(proposal and proposal.changes is None)
        if not ours or (not ours.error and proposal and proposal.is_tool):
            self.scope.findings.append(result)
        return replace(self.links.step_of(act, step), result=result, outcome=ours.outcome if ours else "done")

    def _forward_once(self, act: AgentAct) -> Any:
        """Call the program's own `forward`. Where that handled the call itself, a run that goes on skips it."""
        scope, returned = self.scope, []
        before = scope.children

        def work() -> list[Any] | None:
            returned.append(self.agent.forward(self.task, act))
            is_its_own = scope.address not in self.links.forwarded and self.task.completion == "active"
            return [returned[0], scope.children - before] if is_its_own else None

        kept = decided(as_text([act.name, act.params]), work, skips_effects=False)
        if returned or not kept:
            return returned[0] if returned else self.agent.forward(self.task, act)
        scope.children = before + kept[1]
        return kept[0]

    def announce(self, step: Step) -> None:
        super().announce(step)
        for link in thought_in(step):
            self.agent.__st_memorize__(self.task, *link)

    def remember(self, step: Step) -> None:
        self.agent.__st_memorize__(self.task, *self.links.links_of(step)[-1])


class _Links:
    """Holds an attempt's steps once a program has seen them as a chain. It may edit that, so that is then the truth."""

    def __init__(self) -> None:
        self.chain: ActObsChainType = []
        self.proposed: Step | None = None
        self.forwarded: dict[str, Step] = {}  # by the address of the scope
        self._acts: dict[int, AgentAct] = {}  # by the id of a step's call
        self._steps: dict[int, tuple[Step, Any]] = {}  # by the id of an act, with the observation that was given out
        self._kept: list[tuple[AgentAct, Call]] = []

    def __iter__(self) -> Iterator[Step]:
        return iter(self.steps_in(self.chain))

    def append(self, step: Step) -> None:
        self.chain += self.links_of(step)

    def join(self, act: AgentAct, step: Step) -> Any:
        self._acts[id(step.call)], self._steps[id(act)] = act, (step, observation := step.observation)
        self._kept.append((act, step.call))  # so that their ids are never another's
        return observation

    def act_of(self, step: Step) -> AgentAct:
        if id(step.call) not in self._acts:
            self.join(step.act, step)
        return self._acts[id(step.call)]

    def links_of(self, step: Step) -> ActObsChainType:
        return [*thought_in(step), (act := self.act_of(step), self.join(act, step))]

    def step_of(self, act: AgentAct, like: Step | None = None) -> Step:
        """The step for an act as it is now, which a program may have edited or made."""
        like = self._steps[id(act)][0] if id(act) in self._steps else like
        step = like or Step(Call(act.name, act.params), author="program")
        if step.call != Call(act.name, act.params):
            step = replace(step, call=replace(step.call, name=act.name, arguments=act.params), author="program")
        self.join(act, step := replace(step, unread=act.desc))
        return step

    def steps_in(self, chain: ActObsChainType) -> list[Step]:
        """How each step went is remembered here, so that no edit of its text can turn a failure into a success."""
        steps = []
        for act, step in steps_of(chain):
            known, given = self._steps.get(id(act), (None, None))
            if known and known.outcome != "proposed":
                edits = {} if step.result is given else {"result": step.result, "note": ""}
                call = replace(known.call, name=act.name, arguments=act.params)
                step = replace(known, call=call, thought=step.thought, **edits)
            steps.append(step)
        return steps


@dataclass
class _Parsing(Exchange):
    mends_json: bool = True
    steps: list[Step] = field(default_factory=list)


def _links_of(attempt: Attempt) -> _Links:
    if not isinstance(links := attempt.steps, _Links):
        steps, links = links, _Links()
        attempt.steps = links
        for each in steps:
            links.append(each)
    return links


def _is_replaced(owner: Any, name: str) -> bool:
    return getattr(getattr(owner, name), "__func__", None) is not _AS_WRITTEN[name]


# As zteam wrote them: a program may replace a hook on the class itself.
_HOOKS = {name: each for name, each in vars(ZigentHooks).items() if callable(each)}
_AS_WRITTEN = _HOOKS | {"action_prompt": BasePromptGen.action_prompt}
