"""What a run changed, and the lines that tell a person so. They come from what ran, never from a model."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

from zteam.commons.chat import Call
from zteam.commons.keys import scrub
from zteam.commons.text import as_data, as_text, is_chinese

MARK = "[zteam]"
BREAK = " …\n\n"  # after the start of an answer that the model did not go on with
_MARKED = re.compile(re.escape(MARK), re.IGNORECASE)
_MARKED_OR_ABOUT_TO_BE = re.compile(rf"{re.escape(MARK)}|\[[a-z]{{0,5}}\Z", re.IGNORECASE)
_LONGEST_VALUE = 100
_LONGEST_RESULT = 200
# In English and in Chinese.
_LINES = {
    "done": ("Changed: {call}", "已更改：{call}"),
    "failed": ("Failed: {call}", "失败：{call}"),
    "unknown": ("May or may not have happened: {call}", "不确定是否已生效：{call}"),
    "refused": ("Not allowed, so not done: {call}", "未获允许，没有执行：{call}"),
    "undone": ("Undone: {call}", "已撤销：{call}"),
    "not undone": ("Not undone: {call}", "未能撤销：{call}"),
    "nothing": ("Nothing was changed.", "没有做任何更改。"),
    "none seen": (
        "No change was recorded, but other tools or code ran.",
        "没有记录到任何更改，但执行过其他工具或代码。",
    ),
}

Status = Literal["done", "failed", "unknown", "refused"]


@dataclass(frozen=True, slots=True)
class Change:
    """Records one call of a tool with `changes=True`, and how it ended. A run lists them in `result.changes`.

    Attributes:
        call: The tool's `name`, and the `arguments` of the call.
        result: What the tool returned. If the status is not "done", it says why not.
        status: "done" if the tool returned, "failed" if it raised `Retry`, "unknown" if it raised anything else or
            was interrupted, and "refused" if a check or a person stopped the call.
    """

    call: Call
    result: Any
    status: Status

    @property
    def may_have_acted(self) -> bool:
        """Whether the change happened or may have happened: its status is "done" or "unknown"."""
        return self.status in ("done", "unknown")

    def to_data(self) -> dict[str, Any]:
        call = {"name": self.call.name, "arguments": self.call.arguments}
        return {"call": call, "result": as_data(self.result), "status": self.status}

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Self:
        return cls(Call(**data["call"]), data["result"], data["status"])


class NotUndone(list[Change]):
    """The changes that still stand after an undo. `account` has zteam's lines on what was undone, and what was not."""

    account = ""


def account_of(changes: Sequence[Change], task: str, ending: str = "") -> str:
    """A line for each change, in the task's language. It shows no result, which may not be meant for the reader."""
    made = [each.call for each in changes if each.status == "done"]
    lines: list[str] = []
    for each in changes:
        line = line_about(each, each.status, task)
        if each.may_have_acted or not (each.call in made or line in lines):
            lines.append(line)
    if ending:
        lines.append(f"{MARK} {_LINES[ending][is_chinese(task)]}")
    return "\n".join(lines)


def line_about(change: Change, verdict: str, task: str) -> str:
    return f"{MARK} {_LINES[verdict][is_chinese(task)].format(call=_shown(change.call))}"


def unmarked(text: str) -> str:
    """The text, with nothing that could pass for zteam's mark."""
    return _MARKED.sub("(zteam)", text)


def with_account(answer: str, account: str) -> str:
    """The answer and then zteam's lines. Any that the model wrote in their likeness are left out."""
    answer = unmarked(split_account(answer)[0] or answer)
    return f"{answer}\n\n{account}" if account else answer


class Relay:
    """Passes on a streamed answer, so that it adds up to the text that `with_account` gives in the end."""

    def __init__(self) -> None:
        self._sent, self._held = list[str](), ""

    def piece(self, text: str) -> str:
        """What may be shown now."""
        self._held += text
        doubtful = _MARKED_OR_ABOUT_TO_BE.search(self._held)
        shown = self._held[: doubtful.start() if doubtful else None].rstrip()
        self._sent.append(shown)
        self._held = self._held[len(shown) :]
        return shown

    def rest(self, whole: str) -> str:
        sent = "".join(self._sent)
        return whole[len(sent) :] if whole.startswith(sent) else BREAK + whole

    @property
    def has_begun(self) -> bool:
        return any(self._sent)


def split_account(text: str) -> tuple[str, str]:
    """The answer and zteam's lines, from a text that has both."""
    theirs: list[str] = []
    ours: list[str] = []
    for line in text.split("\n"):
        (ours if _MARKED.match(line.lstrip()) else theirs).append(line)
    return ("\n".join(theirs).rstrip(), "\n".join(ours)) if ours else (text, "")


def changes_for_a_model(changes: Sequence[Change]) -> str:
    """For a later turn, which must not make them again for not knowing of them."""
    told = (
        f"{_shown(each.call)} [{each.status}] -> {_short(as_text(each.result), _LONGEST_RESULT)}" for each in changes
    )
    return "\n".join(["These calls were made in that turn:", *told])


def _shown(call: Call) -> str:
    arguments = (f"{name}={as_text([value])[1:-1]}" for name, value in call.arguments.items() if value is not None)
    return f"{call.name}({', '.join(_short(each, _LONGEST_VALUE) for each in arguments)})"


def _short(text: str, most: int) -> str:
    """On one line, so that no value can pass for a line of its own."""
    line = " ".join(scrub(text).split())
    return line if len(line) <= most else f"{line[:most]}…"
