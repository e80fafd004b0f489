"""A cassette's entries as the rows of a tree, parents first."""

from dataclasses import dataclass, field
from typing import Any

from zteam.commons.errors import CassetteError
from zteam.commons.text import as_text
from zteam.recording.format import BUDGET, BUDGET_STOP, Entry
from zteam.recording.growth import shared_prefix
from zteam.recording.reader import Recording
from zteam.runtime.effects import MODEL
from zteam.runtime.scope import AGENT
from zteam.viewer.steps import answer_in, consequences, last_action, prompt_of, reply_of

Row = dict[str, Any]

_DEEPEST = 200


@dataclass
class _Node:
    entry: Entry | None = None
    children: "dict[str, _Node]" = field(default_factory=dict)


def rows_of(recording: Recording) -> list[Row]:
    top = _Node()
    for entry in recording.entries.values():
        if entry.at.count("/") > _DEEPEST:
            raise CassetteError(f"{recording.path} is damaged: its calls are nested more than {_DEEPEST} deep.")
        if entry.kind != BUDGET:
            node = top
            for part in entry.at.split("/"):
                node = node.children.setdefault(part, _Node())
            node.entry = node.entry if node.entry and entry.kind == BUDGET_STOP else entry
    table = _Table(recording)
    for label, root in top.children.items():
        table.add(root, -1, label.rpartition("@")[0])
    return table.rows


class _Table:
    def __init__(self, recording: Recording) -> None:
        self.rows: list[Row] = []
        self._recording = recording
        self._numbers = {entry.at: number for number, entry in enumerate(recording.steps(), 1)}
        # By parent: the row of its latest model call, and that call.
        self._latest: dict[int, tuple[int, Entry]] = {}

    def add(self, node: _Node, parent: int, name: str = "") -> None:
        entry = node.entry and self._recording.whole(node.entry)
        callers = (each.entry.agent for each in node.children.values() if each.entry and each.entry.kind != AGENT)
        name = (entry.agent if entry else name) or next(callers, "")
        index = parent
        if entry or name:  # else it is a parallel branch, which the timeline shows
            index = len(self.rows)
            self.rows.append({"parent": parent, "kind": AGENT, "name": name})
            if entry:
                self.rows[index] |= self._describe(entry, index, parent)
        for part in sorted(node.children, key=lambda part: (not part.isdecimal(), len(part) * part.isdecimal(), part)):
            self.add(node.children[part], index)
        if index != parent:
            self._close(index, entry)

    def _describe(self, entry: Entry, index: int, parent: int) -> Row:
        if entry.kind == AGENT:
            ending = entry.result if isinstance(entry.result, dict) else {}
            failed = not ending.get("completed") and ending.get("stop_reason") != "passed"
            said = {"problem" if failed else "answer": as_text(ending.get("text", ""))}
            return {"task": as_text(entry.request.get("task", "")), "failed": failed, **said}
        row: Row = {"kind": entry.kind, "name": entry.name or entry.kind, "tokens": entry.usage[2:]}
        if entry.kind == BUDGET_STOP:
            row["name"] = "budget"
        else:
            row |= {"start": entry.started, "end": entry.started + entry.seconds}
        if problem := _problem(entry):
            row |= {"problem": problem, "failed": True}
        if entry.kind == MODEL:
            return row | self._describe_step(entry, index, parent)
        if isinstance(entry.result, dict) and entry.kind == "code" and entry.result.get("exit_code"):
            row["failed"] = True
        asked = as_text(entry.request) if entry.request else ""
        return row | {"arguments": asked, "result": "" if entry.result is None else as_text(entry.result)}

    def _describe_step(self, entry: Entry, index: int, parent: int) -> Row:
        prompt, notes = prompt_of(entry), entry.result if isinstance(entry.result, dict) else {}
        row: Row = {"step": self._numbers[entry.at], "prompt": prompt, "reply": reply_of(entry)}
        row |= {name: as_text(notes[name]) for name in ("model", "reasoning", "sent_back") if notes.get(name)}
        if parent in self._latest and parent >= 0:
            earlier_index, earlier = self._latest[parent]
            earlier_row, found = self.rows[earlier_index], consequences(earlier, entry)
            earlier_row |= found | {"failed": earlier_row.get("failed") or found.get("failed")}
            # Only what the prompt adds, or the page would grow with the square of the run. JavaScript counts UTF-16.
            kept = shared_prefix(prompt, prompt_of(earlier))
            units = len(prompt[:kept].encode("utf-16-le", "surrogatepass")) // 2
            row |= {"prompt": prompt[kept:], "after": earlier_index, "keep": units}
        self._latest[parent] = index, entry
        return row

    def _close(self, index: int, entry: Entry | None) -> None:
        if index not in self._latest:
            return
        last_index, last = self._latest.pop(index)
        self.rows[last_index] |= last_action(last)
        if entry is None:
            answer = answer_in(last)
            ending = (
                {"problem": "It ended without an answer.", "failed": True} if answer is None else {"answer": answer}
            )
            self.rows[index] |= {"task": as_text(last.request.get("task", "")), **ending}


def _problem(entry: Entry) -> str:
    if entry.error:
        return f"{entry.error[0]}: {entry.error[1]}"
    if entry.spent:
        return f"The budget of {entry.spent[0].replace('_', ' ')} is spent."
    if entry.kind == MODEL and isinstance(entry.result, dict) and entry.result.get("cut_off"):
        return "The reply was cut off at the token limit."
    return entry.halted[1] if entry.halted else ""
