"""The agents of a team that a model can be tuned for, and the prompts that they would give it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from zteam.actions.base import BaseAction
from zteam.actions.call import CallAct
from zteam.actions.inner import INNER_ACTIONS, INNER_NAMES, ThinkAct
from zteam.actions.parameters import BadArguments, signature_of
from zteam.agents import BaseAgent, ChatAgent
from zteam.agents.hooks import has_own_prompt
from zteam.agents.loop import Loop
from zteam.agents.roster import actions_of
from zteam.commons.chat import Prompt, ShortPrompt
from zteam.commons.errors import ConfigError
from zteam.evaluation.tasks import Task
from zteam.llm.tuned import TUNED_WINDOW
from zteam.prompts.chat import chat_prompt
from zteam.prompts.instructions import needs_context
from zteam.protocol.formatting import format_reply
from zteam.runtime.members import everyone_in, member_scope
from zteam.tuning.chains import Chain, Unusable

Pupil = BaseAgent[Any] | ChatAgent


@dataclass(frozen=True)
class Exchange:
    """One model call, with the reply to learn."""

    prompt: Prompt
    reply: str

    @property
    def short(self) -> ShortPrompt:
        assert self.prompt.short
        return self.prompt.short(TUNED_WINDOW)


class Pupils:
    def __init__(self, team: Any) -> None:
        self.outermost: str = team.name
        self.actions: dict[str, Sequence[BaseAction]] = {}
        self._agents: dict[str, Pupil] = {}
        self._add(team)
        if not self._agents:
            raise ConfigError(f"{team.name} has no agent that a model could be tuned for.")

    def __contains__(self, name: str) -> bool:
        return name in self._agents

    def __iter__(self) -> Iterator[Pupil]:
        return iter(self._agents.values())

    def named(self, name: str) -> Pupil:
        if name not in self._agents:
            raise Unusable(f"the team has no agent named {name}, only {', '.join(self._agents)}")
        return self._agents[name]

    @property
    def needing_a_context(self) -> list[Pupil]:
        return [each for each in self if needs_context(getattr(each, "instruction", ""))]

    def check_contexts(self, tasks: Sequence[Task]) -> None:
        """Raise if an instruction needs a context, and one of these tasks has none."""
        bare = next((each for each in tasks if each.context is None), None)
        if bare and (personal := self.needing_a_context):
            raise ConfigError(
                f"The instruction of {personal[0].name} needs a context, and the task {bare.text[:60]!r} has none. "
                'Give each task to check on a "context".'
            )

    def tools_that_change(self, declared: bool | None = True) -> list[str]:
        """The names of the tools that declare a change or, given `None`, of those that declare nothing."""
        tools = (each for own in self.actions.values() for each in own if not isinstance(each, CallAct))
        names = (each.action_name for each in tools if getattr(each, "changes", None) is declared)
        return list(dict.fromkeys(each for each in names if declared or each not in INNER_NAMES))

    def fitted(self, chain: Chain) -> Chain:
        """The chain as its agent would write it today. It raises `Unusable` if the agent could not."""
        agent = self.named(chain.agent)
        if isinstance(agent, BaseAgent) and has_own_prompt(agent):
            raise Unusable(f"{agent.name} writes its own prompts, with action_prompt")
        if chain.instruction is None and agent in self.needing_a_context:
            raise Unusable(f"the instruction of {agent.name} needs a context, which only a cassette has")
        if not (chain.answer if isinstance(agent, ChatAgent) else any(not each.error for each in chain.steps)):
            raise Unusable("they have no step to learn")
        actions = {each.action_name: each for each in (*INNER_ACTIONS, *self.actions[chain.agent])}
        for call in (each.call for each in chain.steps if not each.error):
            if call.name not in actions:
                raise Unusable(f"{agent.name} has no action {call.name}")
            try:
                signature_of(actions[call.name]).bind(call.arguments)
            except BadArguments:
                raise Unusable(f"{call.name} does not take their arguments") from None
        return chain.within_the_grammar(thinks=ThinkAct in self.actions[chain.agent])

    def exchanges(self, chain: Chain) -> list[Exchange]:
        """The chain's model calls. Their prompts are written by the code that writes them in a run."""
        agent, task, steps = self.named(chain.agent), chain.briefing.as_task(), list(chain.steps)
        if isinstance(agent, ChatAgent):
            return [Exchange(chat_prompt(agent.name, agent.role, chain.briefing, TUNED_WINDOW), chain.answer)]
        with member_scope(agent, task) as scope:
            scope.instruction = chain.instruction
            loop = Loop(agent, task)
            return [
                Exchange(loop.prompt(steps[:number]), format_reply(step.thought, [step.act]))
                for number, step in enumerate(steps)
                if not step.error
            ]

    def _add(self, team: Any) -> None:
        for agent in (each for each in everyone_in(team) if isinstance(each, BaseAgent | ChatAgent)):
            if agent.name not in self._agents:
                self._agents[agent.name] = agent
                self.actions[agent.name] = actions_of(agent)
                for call in (each for each in self.actions[agent.name] if isinstance(each, CallAct)):
                    self._add(call.member)
