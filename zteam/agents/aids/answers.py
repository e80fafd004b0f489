"""Sending back an answer that is blank, copied, or given before any look."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from zteam.actions.ask_user import AskUser
from zteam.actions.inner import INNER_ACT_KEY, INNER_NAMES, FinishAct
from zteam.agents.aids.seam import Aid, SentBack
from zteam.agents.calls import Proposal
from zteam.agents.turn import AgentTurn
from zteam.commons.chat import ChatMessage, Prompt
from zteam.commons.replay_keys import PromptText
from zteam.commons.steps import Step
from zteam.commons.text import as_text, clip
from zteam.prompts.chains import Example, steps_of
from zteam.prompts.wording import CHINESE, ENGLISH, wording_for

_WORD = r"[\u4e00-\u9fff]{1,2}|[^\W\u4e00-\u9fff]+"
_MOST_NAMED = 20
_FEWEST_WORDS = 4  # labels and figures are meant to recur
_SLOTS = ("", "...", "…", "your answer", ENGLISH.answer, CHINESE.answer)  # as zteam's own words show Finish


class BlankAnswer(Aid):
    """An answer may not be empty, or the slot that the prompt showed for it."""

    def before_call(self, proposal: Proposal, turn: AgentTurn) -> None:
        if proposal.action is FinishAct and is_blank(proposal.answer or ""):
            turn.attempt.said = " ".join(map(as_text, proposal.written.values())).strip() or turn.attempt.said
            turn.attempt.refuse_answer("empty_answer", "its answer was empty")
            others = ", ".join(f'"{clip(name, 80)}"' for name in proposal.written if name != INNER_ACT_KEY)
            problem = f"Finish has no parameter {others}" if others else "Finish had no answer"
            raise SentBack(f'{problem}. Write your answer in it: Finish[{{"{INNER_ACT_KEY}": "your answer"}}]')

    def may_refuse(self, start: str, turn: AgentTurn) -> bool:
        return any(each.startswith(start.strip()) for slot in _SLOTS for each in (slot, f"<{slot}>"))


class CopiedAnswer(Aid):
    """An example's answer is sent back once. The examples are then hidden, so the same again is the model's own."""

    _TOLD = "That is the example's answer. Give it again only if it truly answers this task."
    _has_acted = False

    def before_call(self, proposal: Proposal, turn: AgentTurn) -> None:
        may_doubt = proposal.action is FinishAct and not (self._has_acted or turn.attempt.refused_answers)
        if may_doubt and any(_copies(proposal.answer or "", each, turn) for each in turn.examples):
            self._has_acted = True
            turn.attempt.refuse_answer("empty_answer", "it only repeated its example")
            raise SentBack(self._TOLD)

    def may_refuse(self, start: str, turn: AgentTurn) -> bool:
        examples = () if self._has_acted or turn.attempt.refused_answers else turn.examples
        return any("".join(_words(each.answer)).startswith("".join(_words(start))) for each in examples)

    def before_model(self, prompt: Prompt, turn: AgentTurn) -> Prompt:
        if not self._has_acted:
            return prompt
        native, again = prompt.with_native_calls, prompt.for_window
        return replace(
            prompt,
            messages=self._hidden(prompt.messages, turn),
            with_native_calls=native and (lambda: self._hidden(native(), turn)),
            for_window=again and (lambda window: self.before_model(again(window), turn)),
        )

    def _hidden(self, messages: Sequence[ChatMessage], turn: AgentTurn) -> list[ChatMessage]:
        """Without the examples and the copy: at temperature 0 a model repeats it for as long as it can see it."""
        words, (first, *rest) = wording_for(turn.briefing.task), messages
        examples = f"(?s)\n\n{re.escape(words.example)}\n.*\n{re.escape(words.example_end)}[^\n]*"
        hidden = [replace(first, text=re.sub(examples, "", first.text))]
        for message in rest:
            if self._TOLD in message.text and hidden[-1].role == "assistant":
                hidden[-1] = replace(
                    hidden[-1], text=turn.in_its_language("(The answer of an example.)", "（示例里的答案。）")
                )
            hidden.append(message)
        return hidden


class LookFirst(Aid):
    """An agent that could look things up, and answers before it has, is sent back once."""

    _has_acted = False

    def before_call(self, proposal: Proposal, turn: AgentTurn) -> None:
        if proposal.answer is not None and not self._has_acted and (readers := readers_never_tried(turn)):
            self._has_acted = True
            raise SentBack(
                f"You have not looked anything up. If the task needs facts, get them first, with: {readers}.",
                f"你还没有查过任何东西。如果任务需要事实，先用这些动作去查：{readers}。",
            )

    def may_refuse(self, start: str, turn: AgentTurn) -> bool:
        return not self._has_acted and bool(readers_never_tried(turn))


def readers_never_tried(turn: AgentTurn) -> str:
    """The names of the agent's readers, if it has tried nothing yet; and else ""."""
    # A greeting needs no web search.
    names = [each.action_name for each in turn.readers if not hasattr(each, "_may_go_unused")]
    readers = ", ".join(names[:_MOST_NAMED])
    return readers if readers and has_tried_nothing(turn) else ""


def has_tried_nothing(turn: AgentTurn) -> bool:
    """Whether it has no history, and has called no tool or member. A question that was sent back is no try."""
    so_far = turn.for_a_check()
    called = (
        each for each in so_far.steps if not (each.error and isinstance(turn.action_for(each.call.name), AskUser))
    )
    return not so_far.history and all(each.call.name in INNER_NAMES for each in called)


def is_blank(answer: str) -> bool:
    answer = answer.strip()
    return (answer[1:-1] if len(answer) > 2 and answer[0] + answer[-1] == "<>" else answer) in _SLOTS


def _copies(answer: str, example: Example, turn: AgentTurn) -> bool:
    if len(answer) > 2 * len(example.answer):
        return False
    words, task = _words(answer), turn.task.instruction
    if len(words) < _FEWEST_WORDS or words != _words(example.answer) or _words(task) == _words(example.task):
        return False
    found = _findings(turn.steps)
    known = _words(" ".join([task, turn.agent.role, *found]))
    if "".join(words) in "".join(known):
        return False
    shown = [example.task, *_findings(step for _, step in steps_of(example.chain))]
    only_there = set(words) & set(_words(" ".join(shown))) - set(known)
    # "The email has been sent" is earned by sending it, unless it names what only the example had.
    return not found or any(len(word) > 3 or not word.isascii() or word.isdigit() for word in only_there)


def _words(text: str) -> list[str]:
    return re.findall(_WORD, text.casefold())


def _findings(steps: Iterable[Step]) -> list[str]:
    results = (each.result for each in steps if each.call.name not in INNER_NAMES)
    return [as_text(each) for each in results if not isinstance(each, PromptText)]
