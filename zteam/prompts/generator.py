"""The default prompt: one system message, the task, then each step as a reply and its observation."""

from collections.abc import Iterable, Sequence
from typing import Any

from zteam.actions.base import BaseAction
from zteam.actions.call import AGENT_CALL_ARG_KEY
from zteam.actions.inner import INNER_ACT_KEY, INNER_ACTIONS, INNER_NAMES, FinishAct, PlanAct, ThinkAct
from zteam.commons.briefing import Briefing, briefing_of, quote
from zteam.commons.errors import ConfigError
from zteam.commons.tasks import ActObsChainType, AgentAct, TaskPackage, as_task
from zteam.commons.text import clip
from zteam.llm.prompt import Prompt
from zteam.llm.window import DEFAULT_WINDOW, clip_to_tokens
from zteam.prompts.chains import Example, chain_basis
from zteam.prompts.chat import conversation_basis
from zteam.prompts.coach import Coach
from zteam.prompts.second_thoughts import SecondThoughts
from zteam.prompts.signatures import action_basis, show_action
from zteam.prompts.transcript import Transcript, continued, is_copy
from zteam.prompts.wording import Wording, wording_for

_LONGEST_REMINDER = 400


class BasePromptGen:
    """Override `action_prompt` to write your own prompt."""

    def __init__(self, agent_role: str | None = None, constraint: str = "", instruction: str = "") -> None:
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
        members, examples, chain = labor_agents_doc or {}, self.examples.get(example_type, []), list(action_chain)
        window, briefing = self.context_window, briefing_of(task)
        # At temperature 0 a model repeats a copied answer for as long as it can see it, so both go.
        answers = [each.answer for each in examples if each.answer]
        has_copied = answers and any(is_copy(act, answers) for act, _ in chain)
        quoted = example or ("" if has_copied else "\n\n".join(each.show() for each in examples))
        words = wording_for(briefing.task)
        system, opening = self._system_message(actions, members, quoted, words), self._task_message(briefing, words)

        def start() -> Transcript:
            restated = clip(briefing.task, _LONGEST_REMINDER)
            if briefing is task.instruction and self.agent_role:  # a whole team's task tempts a member to do all of it
                restated += f"\n{words.own_part}{clip(self.agent_role, _LONGEST_REMINDER)}"
            coach = Coach(briefing, restated, actions, members, examples, window, self._settings())
            return Transcript(system, opening, coach, window)

        transcript = continued((system, opening, window), chain, start)
        transcript.extend(chain, answers, words.copied)

        def basis() -> dict[str, Any]:
            return {
                "role": self.agent_role or "",
                "instruction": self.instruction or "",
                "constraint": self.constraint or "",
                "members": list(members.items()),
                "actions": [each.action_name if each in INNER_ACTIONS else action_basis(each) for each in actions],
                "examples": [example] if example else [each.basis() for each in examples],
                **conversation_basis(briefing),
                "steps": chain_basis(chain),
            }

        prompt = Prompt(transcript.fitted(), basis, window)
        prompt.shape = transcript.coach.shape()
        if _has_tools(actions, members):
            given, on_track = [system.replace(quoted, ""), briefing], transcript.coach.back_on_track(prompt.shape)
            prompt.review = SecondThoughts(
                given, chain, examples, prompt.shape, words, bool(members), on_track, transcript.coach
            )
        return prompt

    def _settings(self) -> str:
        return "\n".join(filter(None, (self.agent_role, self.instruction, self.constraint)))

    def _system_message(
        self, actions: Sequence[BaseAction], members: dict[str, str], examples: str, words: Wording
    ) -> str:
        parts = [self._settings()]
        if members:
            call = f'[{{"{AGENT_CALL_ARG_KEY}": <{words.member_task}>}}]'
            parts.append("\n".join([words.team, *(f"- {name}{call} {about}" for name, about in members.items())]))
        finish = f'{FinishAct.action_name}[{{"{INNER_ACT_KEY}": <{words.answer}>}}]'
        shown = [f"- {finish}" if each is FinishAct else show_action(each) for each in actions if each is not ThinkAct]
        only_finish = not members and shown == [f"- {finish}"]
        if not only_finish:
            parts.append("\n".join([words.actions, *shown]))
        rules = [
            f"{words.two_lines}\nThought: <{words.thought}>" if ThinkAct in actions else words.one_line,
            f"Action: {finish}" if only_finish else f"Action: <{words.any_action}>",
            words.plan_first if PlanAct in actions else "",
            words.with_tools if _has_tools(actions, members) else words.without_tools,
        ]
        parts.append("\n".join(filter(None, rules)))
        if examples:
            parts.append(f"{words.example}\n{examples}\n{words.example_end}")
        return "\n\n".join(filter(None, parts))

    def _task_message(self, briefing: Briefing, words: Wording) -> str:
        parts = [*briefing.notes, f"Task: {briefing.task}"]
        if said := [*briefing.earlier, *briefing.said]:
            history = "\n".join(clip_to_tokens(quote(message), self.context_window // 6) for message in said)
            parts.insert(0, f"{words.history}\n{clip_to_tokens(history, self.context_window // 3)}")
        return "\n\n".join(parts)


def _has_tools(actions: Sequence[BaseAction], members: dict[str, str]) -> bool:
    return bool(members) or any(each.action_name not in INNER_NAMES for each in actions)
