"""Reading a model's reply: what may run, what it was thinking, and what went wrong."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from zteam.commons import chat
from zteam.commons.tasks import AgentAct
from zteam.protocol.limits import MAX_ACTIONS, MAX_CHARACTERS, Effort, Problem, TooLarge, Unreadable
from zteam.protocol.literals import Cursor
from zteam.protocol.reasoning import split_reasoning
from zteam.protocol.scanner import Scanner
from zteam.protocol.syntax import COLON, END_OF_TURN, INVISIBLE, THOUGHT, lazy, lazy_scan
from zteam.protocol.vocabulary import FINISH, UnknownAction, Vocabulary, WrittenCall, tidy

_WITHOUT_EFFECT = ("Think", "Plan")
_SHORT_REPLY = 20_000  # a longer one gains nothing from the shortcut, and would be decoded twice if it failed
_LABEL_WINDOW = 2000  # a `Thought:` further in is part of the prose

_taught_form = lazy_scan(r"\s*+(?:Thought:(?P<thought>[^\n\[{<◁:：]*+)\n++)?(?:Action: ?)?(?P<name>\w[\w.-]*+)\[(?=\{)")
_end_tokens = lazy_scan(END_OF_TURN)
_thought_label = lazy(rf"^[*#> ]{{0,6}}+{THOUGHT}{COLON}")


@dataclass(frozen=True)
class Reading:
    """What a reply asks for."""

    acts: list[AgentAct] = field(default_factory=list)
    # The `Thought:` text, or the prose, before the first action. Never the <think> block.
    thought: str = ""
    # The reply without think blocks and end tokens.
    prose: str = ""
    # The call of a name that does not exist, when that is what stopped the reading.
    unknown: AgentAct | None = None
    # Why the reading found nothing or stopped early.
    problem: Problem = ""


def parse_actions(text: str, actions: Iterable[Any]) -> list[AgentAct]:
    """Read a model's reply, and return the calls in it that may run, in order.

    It runs nothing and does not validate the arguments. A call that is unfinished, or only talked about, is left out.

    Args:
        text: The model's reply.
        actions: The tools and team members that the model may call. Think, Plan and Finish need not be listed.
    """
    return read_reply(text, actions).acts


def read_reply(text: str, actions: Iterable[Any], *, cut_off: bool = False) -> Reading:
    """Read a reply. With `cut_off`, the server ran out of tokens, so only calls that were closed count."""
    if len(text) > MAX_CHARACTERS:
        return Reading(problem="too_large")
    text, vocabulary = text.replace("\r\n", "\n"), Vocabulary(actions)
    try:
        return _read_taught_form(text, vocabulary) or _read(text, vocabulary, cut_off)
    except TooLarge:
        return Reading(problem="too_large")


def read_calls(calls: Sequence[chat.Call], thought: str, actions: Iterable[Any]) -> Reading:
    """Native calls, under the same rules as written ones."""
    acts: list[AgentAct] = []
    try:
        _collect(acts, map(Vocabulary(actions).resolve, (WrittenCall(each.name, each.arguments) for each in calls)))
    except UnknownAction as error:
        error.act.desc = ", ".join(each.name for each in calls[len(acts) + 1 :])  # which do not run
        return Reading(acts, thought, thought, error.act, "unknown")
    except TooLarge:
        return Reading(problem="too_large")
    return Reading(acts, thought, thought)


def _read_taught_form(text: str, vocabulary: Vocabulary) -> Reading | None:
    """A shortcut for nearly every step: a plain thought, one call as the prompt teaches it, and nothing else."""
    head = _taught_form().match(text) if len(text) <= _SHORT_REPLY else None
    if not head or not vocabulary.find(head["name"]):
        return None
    cursor = Cursor(text, Effort(text), head.end())
    params = cursor.valid_json()
    if params is None or text[cursor.at :].rstrip() != "]":
        return None
    return Reading(
        [vocabulary.resolve(WrittenCall(head["name"], params))], (head["thought"] or "").strip(), text.strip()
    )


def _read(text: str, vocabulary: Vocabulary, cut_off: bool) -> Reading:
    effort = Effort(text)
    visible = split_reasoning(text, effort)[0].strip().lstrip(INVISIBLE)
    scanner = Scanner(visible, vocabulary, effort, cut_off)
    acts: list[AgentAct] = []
    unknown = None
    problem: Problem = ""
    try:
        _collect(acts, map(vocabulary.resolve, scanner))
    except UnknownAction as error:
        unknown, problem = error.act, "unknown"
    except Unreadable as error:
        problem = error.problem
        if problem == "malformed" and error.name and vocabulary.is_unknown(error.name):
            unknown, problem = AgentAct(name=tidy(error.name)), "unknown"

    prose = _prose(visible, scanner.think_blocks)
    if not acts and not problem:
        problem = "truncated" if cut_off else "prose" if prose else "empty"
    start = scanner.first_request
    thought = _thought(prose if start is None else _prose(visible[:start], scanner.think_blocks))
    return Reading(acts, thought, prose, unknown, problem)


def _collect(acts: list[AgentAct], requested: Iterable[AgentAct]) -> None:
    for act in requested:
        if act.name == FINISH:
            # After a real action, the answer was written without seeing the result.
            if all(earlier.name in _WITHOUT_EFFECT for earlier in acts):
                acts.append(act)
            return
        acts.append(act)
        if len(acts) > MAX_ACTIONS:
            raise TooLarge


def _prose(text: str, think_blocks: list[tuple[int, int]]) -> str:
    if think_blocks:
        edges = [0, *(edge for block in think_blocks for edge in block), len(text)]
        text = "".join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    if "<" in text or "[EOS]" in text:
        text = _end_tokens().sub("", text)
    return text.strip()


def _thought(before_action: str) -> str:
    label = _thought_label().search(before_action, 0, _LABEL_WINDOW)
    thought = before_action[label.end() :] if label else before_action
    earlier, _, last_line = thought.rpartition("\n")
    opens_fence = last_line.startswith("```") and thought.count("```") % 2
    return (earlier if opens_fence else thought).strip()
