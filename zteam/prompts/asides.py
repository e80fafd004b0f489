"""Short questions that an agent puts to its model apart from the steps of its task."""

from collections.abc import Sequence

from zteam.actions.inner import INNER_NAMES
from zteam.commons.briefing import Briefing, pairs, quote
from zteam.commons.chat import ChatMessage, Prompt, Settings
from zteam.commons.results import Message
from zteam.commons.tasks import ActObsChainType
from zteam.commons.text import as_text, basis_of, clip, clip_to_tokens
from zteam.prompts.chains import UNREADABLE, chain_basis
from zteam.prompts.wording import wording_for
from zteam.protocol.formatting import format_action
from zteam.protocol.shapes import ChoiceShape

QUESTION, REQUEST = "question", "request"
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
_MOST_CHANGES_SHOWN = 10
_LONGEST = 2000


def intent_prompt(task: str, history: Sequence[Message], window: int) -> Prompt:
    recent = history[-2:]  # "Yes, please" is a request only after an offer
    basis = {"aside": "intent", "task": task, "history": pairs(recent)}
    messages = [ChatMessage("system", _INTENT)]
    for message, label in _INTENT_EXAMPLES.items():
        messages += [ChatMessage("user", f"Message: {message}"), ChatMessage("assistant", label)]
    messages.append(ChatMessage("user", f"{_earlier(recent)}Message: {clip(task, _LONGEST)}", opens_task=True))
    return _aside(messages, basis, (QUESTION, REQUEST), window)


def repeat_prompt(task: str, changes: Sequence[str], call: str, window: int) -> Prompt:
    """`changes` start with the first time that `call` was made."""
    made = "".join(f"Made: {each}\n" for each in [*changes[:1], *changes[1:][-_MOST_CHANGES_SHOWN:]])
    text = f"Task: {clip(task, _LONGEST)}\n{made}Call: {call}\nLabel:"
    messages = [ChatMessage("system", _REPEAT), ChatMessage("user", text)]
    return _aside(messages, {"aside": "repeat", "task": task, "call": call}, (ONCE, AGAIN), window)


def summing_up_prompt(settings: str, briefing: Briefing, chain: ActObsChainType, window: int) -> Prompt:
    """Each call and result once, and none of the thoughts: a model that is going round in circles is copying those."""
    lines: dict[str, str] = {}
    for act, seen in chain:
        if act.name not in (*INNER_NAMES, UNREADABLE):
            call = clip(format_action(act), _LONGEST // 4)
            lines.setdefault(f"{call} {as_text(basis_of(seen))}", f"- {call} -> {as_text(seen)}")
    found = "\n".join(clip_to_tokens(each, window // 2 // len(lines)) for each in lines.values())
    task = f"{_earlier([*briefing.earlier, *briefing.said][-2:])}Task: {clip(briefing.task, _LONGEST)}"
    text = "\n\n".join([found, task, wording_for(briefing.task).sum_up])
    basis = {"aside": "summing up", "task": briefing.task, "steps": chain_basis(chain)}
    messages = [ChatMessage("system", settings.strip()), ChatMessage("user", text)]
    return Prompt(messages, basis, Settings(0, 1024), window=window, is_aside=True)


def _earlier(messages: Sequence[Message]) -> str:
    return "".join(f"Earlier, {clip(quote(each), _LONGEST // 4)}\n" for each in messages)


def _aside(messages: Sequence[ChatMessage], basis: object, choices: Sequence[str], window: int) -> Prompt:
    return Prompt(messages, basis, Settings(0, 32), ChoiceShape(choices, ("\n", " ", "Label: ")), window, is_aside=True)
