"""The default prompt: one system message, the task, then each step as a reply and its observation."""

from collections.abc import Iterable, Sequence
from typing import Any

from zteam.actions.base import BaseAction
from zteam.actions.call import AGENT_CALL_ARG_KEY, call_shape
from zteam.actions.inner import INNER_ACT_KEY, INNER_ACTIONS, INNER_NAMES, FinishAct, PlanAct, ThinkAct
from zteam.commons.errors import ConfigError
from zteam.commons.tasks import ActObsChainType, AgentAct, TaskPackage, as_task
from zteam.commons.text import as_text, clip
from zteam.llm.prompt import Prompt
from zteam.llm.window import DEFAULT_WINDOW, clip_to_tokens, fit
from zteam.prompts.chains import Example, chain_basis, turns
from zteam.prompts.signatures import action_basis, show_action
from zteam.prompts.wording import Wording, is_chinese, wording_for
from zteam.protocol.grammar import reply_grammar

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
        window = self.context_window
        quoted = example or "\n\n".join(each.show() for each in examples)
        words = wording_for(task.instruction)
        messages = [
            {"role": "system", "content": self._system_message(actions, members, quoted, words)},
            {"role": "user", "content": self._task_message(task, words)},
        ]
        # After a few observations a small model has lost the question, so each one repeats it.
        reminder = f"\n\n{words.reminder}{clip(task.instruction, _LONGEST_REMINDER)}"
        # Shown a poll of the whole team, a small model still finishes after the first answer, unless it is led.
        polling = bool(examples) and all(each.polls(members) for each in examples)
        unasked = list(members) if polling else []
        for name, reply, observation in turns(chain):
            unasked = [each for each in unasked if each != name]
            lead = words.unasked if unasked else words.all_asked
            pending = f"\n{lead}{', '.join(unasked or members)}" if polling else ""
            seen = clip_to_tokens(as_text(observation), window // 4) or "(empty)"
            messages.append({"role": "assistant", "content": reply})
            messages.append({"role": "user", "content": f"Observation: {seen}{reminder}{pending}"})

        def basis() -> dict[str, Any]:
            return {
                "role": self.agent_role or "",
                "instruction": self.instruction or "",
                "constraint": self.constraint or "",
                "members": list(members.items()),
                "actions": [each.action_name if each in INNER_ACTIONS else action_basis(each) for each in actions],
                "examples": [example] if example else [each.basis() for each in examples],
                "history": [(message.source, message.content) for message in task.history],
                "task": task.instruction,
                "steps": chain_basis(chain),
            }

        def grammar() -> str:
            allowed = [each for each in actions if not (unasked and each is FinishAct)]
            return reply_grammar([*map(call_shape, unasked or members), *allowed], chinese=is_chinese(task.instruction))

        prompt = Prompt(fit(messages, window), basis, window)
        prompt.grammar = grammar
        return prompt

    def _system_message(
        self, actions: Sequence[BaseAction], members: dict[str, str], examples: str, words: Wording
    ) -> str:
        parts = ["\n".join(filter(None, (self.agent_role, self.instruction, self.constraint)))]
        if members:
            call = f'[{{"{AGENT_CALL_ARG_KEY}": <{words.member_task}>}}]'
            parts.append("\n".join([words.team, *(f"- {name}{call} {about}" for name, about in members.items())]))
        finish = f'{FinishAct.action_name}[{{"{INNER_ACT_KEY}": <{words.answer}>}}]'
        shown = [f"- {finish}" if each is FinishAct else show_action(each) for each in actions if each is not ThinkAct]
        only_finish = not members and shown == [f"- {finish}"]
        if not only_finish:
            parts.append("\n".join([words.actions, *shown]))
        has_tools = members or any(each.action_name not in INNER_NAMES for each in actions)
        rules = [
            f"{words.two_lines}\nThought: <{words.thought}>" if ThinkAct in actions else words.one_line,
            f"Action: {finish}" if only_finish else f"Action: <{words.any_action}>",
            words.plan_first if PlanAct in actions else "",
            words.with_tools if has_tools else words.without_tools,
        ]
        parts.append("\n".join(filter(None, rules)))
        if examples:
            parts.append(f"{words.example}\n{examples}\n{words.example_end}")
        return "\n\n".join(filter(None, parts))

    def _task_message(self, task: TaskPackage, words: Wording) -> str:
        if not task.history:
            return f"Task: {task.instruction}"
        history = "\n".join(f"{message.source}: {message.content}" for message in task.history)
        return f"{words.history}\n{clip_to_tokens(history, self.context_window // 3)}\n\nTask: {task.instruction}"
