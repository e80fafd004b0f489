"""Writing the request to confirm changes. Whatever a model or a tool wrote stays inside one line of it."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from zteam.actions.ask_user import AskUser
from zteam.actions.call import AGENT_CALL_ARG_KEY
from zteam.actions.parameters import signature_of
from zteam.actions.seen import leaves, unseen
from zteam.agents.aids.declared import made_up
from zteam.agents.calls import Proposal
from zteam.agents.records import Lookup, record_of
from zteam.agents.turn import AgentTurn
from zteam.commons.changes import MARK, unmarked
from zteam.commons.chat import Call
from zteam.commons.history import calls_of, changes_in
from zteam.commons.keys import scrub
from zteam.commons.results import TASK_SOURCE
from zteam.commons.text import as_text, is_chinese
from zteam.runtime.awaiting import settled
from zteam.runtime.ledger import lines_before
from zteam.runtime.people import current_desk
from zteam.runtime.scope import current_context

# In English and in Chinese.
_WORDS = {
    "one": ("Please confirm this change:", "请确认这项更改："),
    "several": ("Please confirm these {count} changes:", "请确认这 {count} 项更改："),
    "reply": (
        "Reply with just yes to go ahead, or say what you want instead.",
        "同意请只回复“是”，否则请说明您的意思。",
    ),
    "unseen": ("(not in your messages, and not looked up)", "（您没有提到，也不是查到的）"),
    "record": ("On record: ", "记录："),
    "changed": (
        "This is no longer what you were shown, so nothing was done.",
        "内容和刚才给您看的不一样了，所以还没有执行。",
    ),
    "again": ("This has been done once already.", "这项更改已经做过一次。"),
    "true": ("yes", "是"),
    "false": ("no", "否"),
    "empty": ("(empty)", "（空）"),
}
_LONGEST_DESCRIPTION, _LONGEST_RECORD, _LONGEST_LABEL, _MOST_RECORDS = 300, 400, 20, 20
_RECENT = 4  # messages, within which the same change again may well be a second click
_MARKUP = re.compile(r"<(?=[A-Za-z!/?])|(?<=\])\(")  # in a chat window, a tag or a link can hide text
_INVISIBLE = ("Cc", "Cf", "Cs")


def confirmation_text(proposals: Sequence[Proposal], previews: Sequence[str], turn: AgentTurn) -> str:
    words = {name: each[_is_for_chinese(turn)] for name, each in _WORDS.items()}
    lines = [f"{MARK} {words['several' if proposals[1:] else 'one'].format(count=len(proposals))}"]
    made, logbook = _made_so_far(turn), turn.scope.logbook
    if logbook and logbook.has_waited_at(turn.scope.address) and logbook.answer is not None:
        lines.insert(0, f"{MARK} {words['changed']}")
    for number, (each, preview) in enumerate(zip(proposals, previews, strict=True), 1):
        first, *details = [preview] if preview else _described(each, turn, words)
        details += [f"- {words['again']}"] * (each.as_made in made)
        lines += [f"{number}. {first}", *(f"   {detail}" for detail in details)]
    return "\n".join([*lines, "", f"{MARK} {words['reply']}"])


def own_preview(proposal: Proposal) -> str:
    """What the tool's `preview` says, or "". It fails most often on a wrong id, which the usual lines then show."""
    with suppress(Exception):
        if callable(preview := getattr(proposal.action, "preview", None)):
            return _one_line(as_text(settled(preview(proposal.call, current_context())) or ""))
    return ""


def _described(proposal: Proposal, turn: AgentTurn, words: dict[str, str]) -> Iterator[str]:
    """The tool's description, and then each argument, whole."""
    about, name = _short(proposal.action.action_desc or "", _LONGEST_DESCRIPTION), _one_line(proposal.name)
    yield f"{about} ({name})" if about else name
    results, shown = _results_so_far(turn) if current_desk().shows_records else [], list[Any]()
    arguments, in_order = proposal.as_made.arguments, signature_of(proposal.action).parameters
    for key, value in ({key: arguments[key] for key in in_order if key in arguments} | arguments).items():
        if value is None and key not in proposal.written:
            continue
        line = f"- {_label(key, proposal, turn)}: {_one_line(_in_words(value, words))}"
        yield f"{line} {words['unseen']}" if _is_from_nowhere(key, proposal, turn) else line
        for field, each in list(_fields(key, value))[:_MOST_RECORDS] if key in proposal.written else ():
            if (
                record := record_of(field, each, results, key == next(iter(in_order), key))
            ) is not None and record not in shown:
                shown.append(record)
                text = record if isinstance(record, str) else _in_words(record, words)
                yield f"  - {words['record']}{_short(text, _LONGEST_RECORD)}"


def _label(key: str, proposal: Proposal, turn: AgentTurn) -> str:
    """A parameter's name or, since that is seldom Chinese, its short Chinese description for a Chinese task."""
    parameter = signature_of(proposal.action).parameters.get(key)
    about = parameter.description.strip("。. ") if parameter else ""
    is_better = len(about) <= _LONGEST_LABEL and is_chinese(about) and _is_for_chinese(turn)
    return _one_line(about if is_better else key.replace("_", " "))


def _is_from_nowhere(key: str, proposal: Proposal, turn: AgentTurn) -> bool:
    value, parameter = proposal.written.get(key), signature_of(proposal.action).parameters.get(key)
    if parameter and (value == parameter.default or is_listed(parameter.shape)):
        return False
    return bool(unseen(made_up([each for each in leaves(value) if each != ""], turn), [turn.settings]))


def is_listed(shape: dict[str, Any]) -> bool:
    """Whether the schema itself offers the values."""
    inner = [*shape.get("anyOf", ()), *filter(None, [shape.get("items")])]
    return "enum" in shape or "const" in shape or any(map(is_listed, inner))


def _results_so_far(turn: AgentTurn) -> list[Lookup]:
    """What tools have returned, in this turn and in earlier ones. What a member or the user said is no record."""
    earlier = (call for each in turn.users_briefing.earlier for call in calls_of(each))
    now = (each for scope in reversed(turn.scope.lineage()) for each in scope.lookups)
    found = [Lookup(each.arguments, each.result) for each in earlier if each.name != AskUser.__name__]
    found += [Lookup(each.call.arguments, each.result) for each in now]
    return [each for each in found if each.arguments.keys() != {AGENT_CALL_ARG_KEY}]


def _made_so_far(turn: AgentTurn) -> list[Call]:
    earlier = (change for each in turn.users_briefing.earlier[-_RECENT:] for change in changes_in(each))
    return [
        each.call for each in (*earlier, *(line.change for line in lines_before(turn.scope))) if each.may_have_acted
    ]


def _is_for_chinese(turn: AgentTurn) -> bool:
    """A task of one word, such as an id, is in the language of the one before it."""
    briefing = turn.users_briefing
    tasks = [each.content for each in briefing.earlier if each.source == TASK_SOURCE]
    return is_chinese(briefing.task) or (len(briefing.task.split()) == 1 and any(map(is_chinese, tasks[-1:])))


def _fields(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict | list):
        for key, each in value.items() if isinstance(value, dict) else ((name, item) for item in value):
            yield from _fields(key, each)
    else:
        yield name, value


def _in_words(value: Any, words: dict[str, str], is_inner: bool = False) -> str:
    if isinstance(value, dict) and value:
        text = ", ".join(f"{key.replace('_', ' ')}: {_in_words(each, words, True)}" for key, each in value.items())
    elif isinstance(value, list) and value:
        text = ", ".join(_in_words(each, words, True) for each in value)
    elif isinstance(value, bool):
        return words["true" if value else "false"]
    elif isinstance(value, float) and value.is_integer():
        return str(int(value))
    elif value in (None, "", [], {}):
        return words["empty"]
    else:
        text = re.sub("^ | $|(?<= ) ", "␣", str(value))  # a path may differ by a space
        return f'"{text}"' if is_inner and "," in text else text
    return f"({text})" if is_inner else text


def _short(text: str, most: int) -> str:
    line = _one_line(" ".join(scrub(text).split()))
    return line if len(line) <= most else f"{line[:most]}…"


def _one_line(text: str) -> str:
    text = " ".join(" ↵ ".join(scrub(text).strip().splitlines()).split())
    text = "".join(ascii(each)[1:-1] if unicodedata.category(each) in _INVISIBLE else each for each in text)
    return _MARKUP.sub(lambda found: f"\\{found[0]}", unmarked(text))
