"""Short questions that an agent puts to its model apart from the steps of its task."""

import re
from collections.abc import Sequence
from dataclasses import replace

from zteam.actions.inner import INNER_NAMES
from zteam.commons.briefing import Briefing, pairs, quote
from zteam.commons.changes import Change
from zteam.commons.chat import Call, ChatMessage, Prompt, Reply, Settings, ShortPrompt
from zteam.commons.replay_keys import replay_key_of
from zteam.commons.results import Message
from zteam.commons.steps import Step
from zteam.commons.tasks import AgentAct
from zteam.commons.text import as_text, clip, clip_to_tokens, is_chinese
from zteam.prompts.chains import steps_key
from zteam.protocol import format_action, strip_reasoning
from zteam.protocol.shapes import ChoiceShape
from zteam.runtime.ledger import REQUEST

INTENT, QUESTION = "intent", "question"
ONCE, AGAIN = "once", "again"

_INTENT = f"""Label the message by what its writer wants.
{QUESTION}: only to be told something: a fact, a look-up, advice, how to do it, or whether it is possible.
{REQUEST}: to have something done or changed now, however politely."""
# From fields that few agents work in, so that they teach the distinction and nothing else. They are turns because,
# shown a list, a small model starts by copying the message, and a grammar then makes it guess.
_INTENT_EXAMPLES = {
    "Which greenhouse has the most seedlings?": QUESTION,
    "The fern in bay 2 is dry, could you water it?": REQUEST,
    "What would happen if I opened the roof vent?": QUESTION,
    "Find the oldest telescope and tell me who calibrated it.": QUESTION,
    "这盆兰花现在可以换土吗？": QUESTION,
    "能帮我把兰花搬到窗边吗？": REQUEST,
    "把三号灯调暗一点。": REQUEST,
    "See whether the kiln is free, and if so light it.": REQUEST,
    "查一下鱼缸的水换过没有。": QUESTION,
    "天窗怎么打开？": QUESTION,
    "帮我看看窑里现在多少度": QUESTION,
}

_REPEAT = f"""An agent wants to repeat a call. Label it.
{ONCE}: what the task asks of this call is done, or may be done. It must not run again.
{AGAIN}: the task asks for it more often than it was made, or a later call undid it, or it surely had no effect.

Task: Water the fern.
Made: water[fern] -> Watered.
Call: water[fern]
Label: {ONCE}
Task: Ring the bell twice.
Made: ring[bell] -> Rung.
Call: ring[bell]
Label: {AGAIN}
Task: Ring the bell twice.
Made: ring[bell] -> Rung.
Made: ring[bell] -> Rung.
Call: ring[bell]
Label: {ONCE}
Task: 把窑点着。
Made: light[kiln] -> The gas is off.
Made: open[gas] -> Open.
Call: light[kiln]
Label: {AGAIN}
Task: Feed the carp.
Made: feed[carp] -> Error: the feeder did not answer.
Call: feed[carp]
Label: {ONCE}"""
_SUM_UP = (
    "No more steps can be taken. Answer the task briefly, from these results alone. "
    "If they do not hold the answer, or if what it asks for was not done, say so plainly.",
    "不能再做任何步骤了。只根据这些结果，用中文简短地回答任务。如果其中没有答案，或者要求的事没有做成，就如实说明。",
)
_MOST_CHANGES_SHOWN = 10
_LONGEST = 2000


def intent_prompt(message: str, history: Sequence[Message], window: int) -> Prompt:
    recent = history[-2:]  # "Yes, please" is a request only after an offer
    messages = [ChatMessage("system", _INTENT)]
    for example, label in _INTENT_EXAMPLES.items():
        messages += [ChatMessage("user", f"Message: {example}"), ChatMessage("assistant", label)]
    messages.append(ChatMessage("user", f"{_earlier(recent)}Message: {message}", opens_task=True))
    prompt = _choice(
        messages, {"aside": INTENT, "task": message, "history": pairs(recent)}, (QUESTION, REQUEST), window
    )
    short = [ChatMessage("system", f"{QUESTION} or {REQUEST}?"), messages[-1]]
    return replace(prompt, short=lambda _: ShortPrompt(INTENT, short, prompt.shape))


def repeat_prompt(task: str, changes: Sequence[Change], call: Call, window: int) -> Prompt:
    """Whether to make a call again. `changes` start with the first time that it was made."""
    made = "".join(f"Made: {with_result(each)}\n" for each in [*changes[:1], *changes[1:][-_MOST_CHANGES_SHOWN:]])
    text = f"Task: {clip_to_tokens(task, window // 2)}\n{made}Call: {as_written(call)}\nLabel:"
    messages = [ChatMessage("system", _REPEAT), ChatMessage("user", text)]
    return _choice(messages, {"aside": "repeat", "task": task, "call": as_written(call)}, (ONCE, AGAIN), window)


def summing_up_prompt(settings: str, briefing: Briefing, steps: Sequence[Step], window: int) -> Prompt:
    """Each call and result once, and none of the thoughts: a model that is going round in circles is copying those."""
    lines: dict[str, str] = {}
    for step in (each for each in steps if each.call.name not in (*INNER_NAMES, "")):
        call = clip(format_action(step.act), _LONGEST // 4)
        lines.setdefault(f"{call} {as_text(replay_key_of(step.result))}", f"- {call} -> {as_text(step.observation)}")
    found = "\n".join(clip_to_tokens(each, window // 2 // len(lines)) for each in lines.values())
    task = f"{_earlier([*briefing.earlier, *briefing.said][-2:])}Task: {clip(briefing.task, _LONGEST)}"
    text = "\n\n".join([found, task, _SUM_UP[is_chinese(briefing.task)]])
    replay_key = {"aside": "summing up", "task": briefing.task, "steps": steps_key(steps)}
    messages = [ChatMessage("system", settings.strip()), ChatMessage("user", text)]
    return Prompt(messages, replay_key, Settings(0, 1024), window=window, is_side_question=True)


def label_in(reply: Reply, *labels: str) -> str:
    """The first of the labels that the reply gives, or "" if it gives none."""
    found = re.search(f"(?<!not a )(?<!n't a )(?:{'|'.join(labels)})", strip_reasoning(reply.text)[0].lower())
    return found[0] if found else ""


def with_result(change: Change) -> str:
    return f"{as_written(change.call)} -> {clip(as_text(change.result), 200)}"


def as_written(call: Call) -> str:
    return clip(format_action(AgentAct(name=call.name, params=call.arguments)), 200)


def _earlier(messages: Sequence[Message]) -> str:
    return "".join(f"Earlier, {clip(quote(each), _LONGEST // 4)}\n" for each in messages)


def _choice(messages: Sequence[ChatMessage], replay_key: object, labels: Sequence[str], window: int) -> Prompt:
    shape = ChoiceShape(labels, ("\n", " ", "Label: "))
    return Prompt(messages, replay_key, Settings(0, 32), shape, window, is_side_question=True)
