"""Writing a conversation's earlier turns: the agent's own as real turns, and everyone else's as quotations."""

from collections.abc import Iterator, Sequence

from zteam.actions.inner import INNER_ACT_KEY, FinishAct
from zteam.actions.typed_finish import TypedFinish
from zteam.commons.briefing import quote
from zteam.commons.chat import Call, ChatMessage
from zteam.commons.earlier_images import earlier_images_in
from zteam.commons.history import SYSTEM_SOURCE, calls_of, changes_told
from zteam.commons.results import TASK_SOURCE, Message
from zteam.commons.tasks import AgentAct
from zteam.commons.text import clip_to_tokens
from zteam.prompts.budget import quotation_room, result_room
from zteam.prompts.wording import Wording
from zteam.protocol.formatting import format_reply
from zteam.protocol.shapes import ActionShape


def earlier_turns(
    history: Sequence[Message], name: str, window: int, native: bool, shape: ActionShape, words: Wording
) -> tuple[list[ChatMessage], list[Message]]:
    """Those turns, and the messages that are left to quote beside the present task."""
    written: list[ChatMessage] = []
    heard: list[Message] = []
    for message in (each for each in history if each.source != SYSTEM_SOURCE):
        task = next((each for each in reversed(heard) if each.source == TASK_SOURCE), None)
        if message.source != name or not task:
            heard.append(message)
            continue
        text = task_text(task.content, [each for each in heard if each is not task], (), window, window, words)
        written.append(ChatMessage("user", text, opens_task=True, earlier_images=earlier_images_in(heard)))
        written += _calls(message, len(written), window, native)
        written.append(ChatMessage("assistant", message.content or "..." if native else _finish(message, shape)))
        heard = changes_told(message)
    return written, [*(each for each in history if each.source == SYSTEM_SOURCE), *heard]


def task_text(task: str, said: Sequence[Message], notes: Sequence[str], window: int, room: int, words: Wording) -> str:
    parts = [*notes, f"Task: {task}"]
    if said:
        history = "\n".join(clip_to_tokens(quote(message), quotation_room(window)) for message in said)
        parts.insert(0, f"{words.history}\n{clip_to_tokens(history, room)}")
    return "\n\n".join(parts)


def _calls(message: Message, place: int, window: int, native: bool) -> Iterator[ChatMessage]:
    for number, each in enumerate(calls_of(message), place):
        result = clip_to_tokens(each.result, result_room(window)) or "(empty)"
        if native:
            call = Call(each.name, each.arguments, f"past{number:05d}")
            yield ChatMessage("assistant", each.thought, (call,))
            yield ChatMessage("tool", result, call_id=call.id, is_result=True)
        else:
            yield ChatMessage(
                "assistant", format_reply(each.thought, [AgentAct(name=each.name, params=each.arguments)])
            )
            yield ChatMessage("user", f"Observation: {result}", is_result=True)


def _finish(message: Message, shape: ActionShape) -> str:
    typed = (each.params_in(message.content) for each in shape.actions if isinstance(each, TypedFinish))
    params = next(typed, None) or {INNER_ACT_KEY: message.content}
    return format_reply("", [AgentAct(name=FinishAct.action_name, params=params)])
