"""A cassette's entries as the rows of a tree, parents first."""

from dataclasses import dataclass, field
from typing import Any

from zteam.agents.handoffs import HANDED_BACK
from zteam.commons.errors import CassetteError
from zteam.commons.requests import WAITING
from zteam.commons.text import as_text
from zteam.recording.format import AIDS, BUDGET, BUDGET_STOP, DECISION, IMAGE, INPUT, Entry, entry_key
from zteam.recording.growth import shared_prefix
from zteam.recording.reader import Recording
from zteam.recording.turns import RecordedTurn
from zteam.runtime.effects import MODEL, SESSION
from zteam.runtime.logbook import HUMAN
from zteam.runtime.scope import AGENT
from zteam.viewer.calls import Pictures, describe_call, pictures_of, reply_from
from zteam.viewer.conversation import describe_served_turn
from zteam.viewer.steps import answer_in, consequences, last_action, offers, prompt_of, reply_of

__all__ = ["Pictures", "Row", "rows_of"]

Row = dict[str, Any]

_DEEPEST = 200
_UNFINISHED = "It did not finish: the program crashed, or was interrupted."


@dataclass
class _Node:
    entry: Entry | None = None
    children: "dict[str, _Node]" = field(default_factory=dict)


def rows_of(recording: Recording, pictures: Pictures) -> list[Row]:
    """Give a row for each agent and each call, and add the pictures that they show to `pictures`."""
    top = _Node()
    for entry in recording.entries.values():
        if entry.at.count("/") > _DEEPEST:
            raise CassetteError(f"{recording.path} is damaged: its calls are nested more than {_DEEPEST} deep.")
        if entry.kind not in (AIDS, BUDGET, DECISION, IMAGE, INPUT):
            node = top
            for part in entry.at.split("/"):
                node = node.children.setdefault(part, _Node())
            node.entry = node.entry if node.entry and entry.kind == BUDGET_STOP else entry
    table = _Table(recording, pictures)
    turn = RecordedTurn.of(recording)
    for label, root in top.children.items():
        index = len(table.rows)
        table.add(root, -1, label.rpartition("@")[0])
        if turn and turn.root == label:
            table.rows[index] |= describe_served_turn(turn)
    return table.rows


class _Table:
    def __init__(self, recording: Recording, pictures: Pictures) -> None:
        self.rows: list[Row] = []
        self._recording, self._pictures = recording, pictures
        self._numbers = {entry.at: number for number, entry in enumerate(recording.steps(), 1)}
        # By parent: the row of its latest step, and that step.
        self._latest: dict[int, tuple[int, Entry]] = {}
        self._latest_entry: Entry | None = None

    def add(self, node: _Node, parent: int, name: str = "") -> None:
        entry = node.entry and self._recording.whole(node.entry)
        callers = (each.entry.agent for each in node.children.values() if each.entry and each.entry.kind != AGENT)
        name = (entry.agent if entry else name) or next(callers, "")
        is_branch = not entry and parent >= 0 and name in ("", self._agent_at(parent))  # which the timeline shows
        index = parent
        if not is_branch:
            index = len(self.rows)
            self.rows.append({"parent": parent, "kind": AGENT, "name": name})
            if entry:
                self.rows[index] |= self._describe(entry, index, parent)
                self._latest_entry = entry
        for part in sorted(node.children, key=lambda part: (not part.isdecimal(), len(part) * part.isdecimal(), part)):
            self.add(node.children[part], index)
        if index != parent:
            self._close(index, entry)

    def _agent_at(self, index: int) -> str:
        return str(self.rows[index].get("agent", self.rows[index]["name"]))

    def _describe(self, entry: Entry, index: int, parent: int) -> Row:
        if entry.kind == AGENT:
            task = as_text(entry.request.get("task", ""))
            account = entry.result.get("account") if isinstance(entry.result, dict) else None
            told = {"account": as_text(account)} if account else {}
            return {"task": task, **_ending_of(entry), **told, **self._handoff_to(entry, task, parent)}
        row: Row = {
            "kind": entry.kind,
            "name": entry.name or entry.kind,
            "tokens": entry.usage[2:],
            "agent": entry.agent,
        }
        if entry.kind == BUDGET_STOP:
            row |= {"name": "the budget", "agent": self._agent_at(parent) if parent >= 0 else ""}
        else:
            row |= {"start": entry.started, "end": entry.started + entry.seconds}
        if problem := _problem(entry):
            row |= {"problem": problem, "failed": True}
        if entry.waits:
            row["state"] = WAITING
        row["pictures"] = pictures_of(entry, self._recording, self._pictures)
        return row | (self._describe_step(entry, index, parent) if entry.kind == MODEL else describe_call(entry))

    def _handoff_to(self, entry: Entry, task: str, parent: int) -> Row:
        """Say so if the agent above handed this one the conversation, and did not ask it as a member."""
        has_a_loop = entry_key(AIDS, entry.at.rpartition("/")[0]) in self._recording.entries  # a team has none
        if parent < 0 or self.rows[parent]["kind"] != AGENT or not has_a_loop:
            return {}
        giver, taker = self.rows[parent]["name"], entry.agent
        if parent in self._latest:
            is_handoff = offers(self._latest[parent][1], taker)
            return {"handoff": f"{giver} handed the conversation to {taker}."} if is_handoff else {}
        if task != self.rows[parent].get("task"):
            return {}
        return {"handoff": f"{taker} already had the conversation, so {giver} passed the message straight on."}

    def _describe_step(self, entry: Entry, index: int, parent: int) -> Row:
        prompt, notes = prompt_of(entry), entry.result if isinstance(entry.result, dict) else {}
        row: Row = {"step": self._numbers[entry.at], "prompt": prompt, "reply": reply_of(entry), "name": entry.agent}
        row |= {name: as_text(notes[name]) for name in ("model", "format", "reasoning", "sent_back") if notes.get(name)}
        if notes.get("format") == "native" and notes.get("calls"):
            row["calls"] = "\n".join(map(as_text, notes["calls"] if isinstance(notes["calls"], list) else ()))
        if "aside" in entry.request:
            return row | {"aside": as_text(entry.request["aside"])}
        if parent in self._latest and parent >= 0:
            earlier_index, earlier = self._latest[parent]
            self._note_outcome(earlier_index, index, consequences(earlier, entry))
            # Only what the prompt adds, or the page would grow with the square of the run. JavaScript counts UTF-16.
            kept = shared_prefix(prompt, prompt_of(earlier))
            units = len(prompt[:kept].encode("utf-16-le", "surrogatepass")) // 2
            row |= {"prompt": prompt[kept:], "after": earlier_index, "keep": units}
            before = self.rows[earlier_index].get("model")
            if before and row.get("model", before) != before:
                row["handover"] = f"{row['model']} takes over from {before}."
        elif notes.get("tier"):
            row["handover"] = f"{row.get('model', 'The next model')} answers, since the one before it was down."
        self._latest[parent] = index, entry
        return row

    def _note_outcome(self, step: int, end: int, found: Row) -> None:
        """A call that failed has a row of its own, so its step is not a second failure."""
        row = self.rows[step]
        has_own_row = any(each.get("failed") for each in self.rows[step + 1 : end] if each["parent"] == row["parent"])
        row |= found | {"failed": row.get("failed") or (found.get("failed") and not has_own_row)}

    def _close(self, index: int, entry: Entry | None) -> None:
        row, (last_index, last) = self.rows[index], self._latest.pop(index, (0, None))
        if last:
            complaint = entry and isinstance(entry.result, dict) and not last.error and entry.result.get("complaint")
            told = {"observation": as_text(complaint), "failed": True} if complaint else {}
            self._note_outcome(last_index, len(self.rows), last_action(last) | told)
        if entry is None:
            row["task"] = as_text(last.request.get("task", "")) if last else ""
            if self._is_waiting(row):
                row |= {"state": WAITING, "waits": "It is waiting."}
            elif self._recording.version > 1:
                row |= {"problem": _UNFINISHED, "failed": True, "ending": "unfinished"}
            else:  # that version does not say how an agent ended
                row["task"] = row["task"] or next((each["task"] for each in self.rows[index:] if each.get("task")), "")
                answer = self._answer_in_version_1(index, last)
                row |= (
                    {"problem": "It ended without an answer.", "failed": True} if answer is None else {"answer": answer}
                )
        inside = [each for each in self.rows[index + 1 :] if each["kind"] != SESSION or each.get("failed")]
        if row["kind"] == AGENT:
            row |= _open_request(row, inside) | _task_before_the_wait(row, inside, last)
        if row.get("failed") and row["kind"] == AGENT and inside:
            # An agent that only passes on the failure that ended it is not another.
            last_call = next((each for each in reversed(inside) if each["parent"] == index), {})
            row["echo"] = bool(last_call.get("failed") and row.get("ending") != "max_steps")

    def _is_waiting(self, row: Row) -> bool:
        return row.get("ending") == WAITING or (row["parent"] >= 0 and self._is_waiting(self.rows[row["parent"]]))

    def _answer_in_version_1(self, index: int, last: Entry | None) -> str | None:
        """A team's own calls only choose or judge, so its answer is a member's: the last, or the first who voted."""
        members = [each for each in self.rows[index + 1 :] if each["parent"] == index and "answer" in each]
        if last and ("steps" in last.request or not members):
            return answer_in(last)
        if not members:  # it called no model
            return reply_from(self._latest_entry) if self._latest_entry else ""
        voters = len({each["name"] for each in members})
        return str(members[-voters if last and "first" in last.request else -1]["answer"])


def _ending_of(entry: Entry) -> Row:
    """Say how an agent ended. To wait, to pass and to hand the conversation back are not failures."""
    ending = entry.result if isinstance(entry.result, dict) else {}
    reason, text = ending.get("stop_reason"), as_text(ending.get("text", ""))
    if reason == WAITING:
        return {"ending": reason, "state": WAITING, "waits": text}
    if reason == HANDED_BACK:
        return {"ending": reason, "answer": "It handed the conversation back."}
    failed = not ending.get("completed") and reason != "passed"
    return {"ending": reason, "failed": failed, "problem" if failed else "answer": text}


def _open_request(agent: Row, inside: list[Row]) -> Row:
    """Give the request that an agent waits on, in place of the notice that zteam wrote for its programmer."""
    requests = (each["request"] for each in inside if each["kind"] == HUMAN and each.get("state") == WAITING)
    return {"waits": request} if "waits" in agent and (request := next(requests, "")) else {}


def _task_before_the_wait(agent: Row, inside: list[Row], last_step: Entry | None) -> Row:
    """Give the task that a run goes on with, where its own message is only the answer to a request."""
    first_call = next((each for each in inside if each["kind"] != AGENT), {})
    if agent["parent"] >= 0 or not last_step or first_call.get("said") != agent["task"].strip():
        return {}
    return {"resumed": as_text(last_step.request.get("task", ""))}


def _problem(entry: Entry) -> str:
    if entry.error:
        return f"{entry.error[0]}: {entry.error[1]}"
    if entry.spent:
        return f"The budget of {entry.spent[0].replace('_', ' ')} is spent."
    if entry.kind == MODEL and isinstance(entry.result, dict) and entry.result.get("cut_off"):
        return "The reply was cut off at the token limit."
    return entry.halted[1] if entry.halted else ""
