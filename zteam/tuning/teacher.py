"""Having a large model write varied tasks from the user's, and solve them with the team's own tools."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from random import Random
from typing import Any

from zteam.actions.inner import INNER_NAMES
from zteam.commons.briefing import quote
from zteam.commons.chat import ChatMessage, Prompt, Settings
from zteam.commons.errors import ConfigError
from zteam.commons.files import write_text
from zteam.commons.requests import Request
from zteam.commons.results import Budget, Message, Result
from zteam.commons.terminal import tell
from zteam.commons.text import as_text, clip
from zteam.evaluation.running import evaluate
from zteam.evaluation.targets import Target
from zteam.evaluation.tasks import Task, read_tasks
from zteam.llm.model import Model, ask, trying
from zteam.prompts.signatures import show_action
from zteam.protocol import format_action, strip_reasoning
from zteam.recording.turns import messages_as_data
from zteam.runtime.scope import this_scope
from zteam.tuning.chains import Run
from zteam.tuning.likeness import TasksToAvoid, wording_of
from zteam.tuning.pupils import Pupils

_PLAIN = "Each is an everyday task that the tools can do. Between them, use every tool."
_KINDS = (
    _PLAIN,
    "Each combines two things: two questions, two changes, or a change that depends on what is looked up first.",
    "Each is ambiguous: it fits several records, or lacks a detail that is needed.",
    "Each is impossible: it names what does not exist, breaks one of the rules, or needs a tool that is not there.",
    _PLAIN,
    _PLAIN,
)
_FOLLOW_UP = "Each could be the user's next message in this conversation, and refers to it:\n{conversation}"
_WRITE = """You write the tasks that users give to an assistant.

The assistant:
{team}

Some tasks, with what its tools returned:
{seeds}

Write {count} new tasks. {kind}
Write as real users do, in the languages of those tasks. Vary the wording, the length and the records that are meant.
Reply with only a JSON list of strings."""
_CLARIFY = """You asked an assistant: {task}
It asks back: {question}
Reply as that user, in one short sentence of the same language. If there is a choice, make one."""
_TASKS = "tasks.jsonl"
_LONGEST_CONVERSATION = 3000
_MOST_AT_ONCE = 10
_SEEDS_SHOWN = 5
_FRUITLESS_IN_A_ROW = 4


@dataclass(frozen=True)
class Teacher:
    model: Model
    folder: Path  # its tasks and runs stay here, so that none is paid for twice
    may_change: bool

    def check_harmless(self, pupils: Pupils) -> None:
        if not self.may_change and (names := pupils.tools_that_change()):
            raise _would_change(names)
        if not self.may_change and (names := pupils.tools_that_change(None)):
            raise ConfigError(
                f"The teacher would really call {', '.join(names)}, which may change things. Give each tool that only "
                "reads changes=False, or pass --yes on the command line, or confirm=False in Python."
            )

    def check_seeds(self, seeds: Sequence[Run], pupils: Pupils) -> None:
        if (personal := pupils.needing_a_context) and all(each.context is None for each in seeds):
            raise ConfigError(
                f"The instruction of {personal[0].name} needs a context, which a teacher's tasks take from the data. "
                "Add cassettes from zteam serve --record, or an evaluation whose tasks have one."
            )

    def write(
        self, count: int, seeds: Sequence[Run], pupils: Pupils, check: TasksToAvoid, dropped: Counter[str]
    ) -> list[str]:
        """Up to `count` new tasks, starting with any that an earlier call wrote.

        Each batch is for one user of the seeds, whose context it gets. Some go on from a seed's conversation.
        """
        known, tasks = {wording_of(each.task) for each in seeds}, list[str]()
        rows: list[dict[str, Any]] = []

        def take(offered: Sequence[dict[str, Any]]) -> bool:
            before = len(tasks)
            for row in offered:
                if check.has_one_close_to(task := row["task"]):
                    dropped["the teacher's task was close to one of those to check on"] += 1
                elif wording_of(task) in known:
                    dropped["the teacher's task was a duplicate"] += 1
                else:
                    known.add(wording_of(task))
                    tasks.append(task)
                    rows.append(row)
            return len(tasks) > before

        take(self._written())
        seeds = [each for each in seeds if each.context is not None] or seeds
        chats = [each for each in seeds if _earlier(each)]
        kinds, fruitless, random = cycle([*_KINDS, *[_FOLLOW_UP] * bool(chats)]), 0, Random(len(tasks))
        while len(tasks) < count and fruitless < _FRUITLESS_IN_A_ROW:
            wanted = min(_MOST_AT_ONCE, count - len(tasks), max(count // len(_KINDS), 1))
            goes_on = (kind := next(kinds)) is _FOLLOW_UP
            lead = random.choice(chats if goes_on else seeds)
            own, earlier = [each for each in seeds if each.context == lead.context], _earlier(lead) * goes_on
            shown = "\n".join(map(_shown, random.sample(own, min(len(own), _SEEDS_SHOWN))))
            kind = kind.format(conversation=clip("\n".join(map(quote, earlier)), _LONGEST_CONVERSATION))
            reply = self._reply(_WRITE.format(team=_described(pupils), seeds=shown, count=wanted, kind=kind), 0.9)
            given = _situation(earlier, lead.context)
            fruitless = 0 if take([{"task": each, **given} for each in _listed(reply)]) else fruitless + 1
            if fruitless == _FRUITLESS_IN_A_ROW and not tasks:
                raise ConfigError(f"The teacher wrote no new task. Its last reply was: {clip(reply, 300)}")
            if not fruitless:
                write_text(self.folder / _TASKS, "\n".join(json.dumps(each, ensure_ascii=False) for each in rows))
                tell(f"The teacher has written {min(len(tasks), count)} of {count} tasks.")
        if len(tasks) < count:
            tell(f"The teacher wrote only {len(tasks)} new tasks of the {count} that were wanted.")
        return tasks[:count]

    def solve(self, target: Target, tasks: Sequence[str], budget: Budget | None) -> Path:
        """Run the tasks, each on a newly built team, and give the evaluation's folder."""
        written = {each["task"]: each for each in self._written()}
        folder, rows = self.folder / "runs", [written.get(each, {"task": each}) for each in tasks]
        with trying(self.model, 0):
            evaluate(target, rows, folder, scorer=_has_an_answer, budget=budget, confirm=self._as_the_user)
        return folder

    def _written(self) -> list[dict[str, Any]]:
        tasks = read_tasks(path) if (path := self.folder / _TASKS).exists() else []
        return [{"task": each.text, **_situation(each.history, each.context)} for each in tasks]

    def _as_the_user(self, request: Request) -> bool | str:
        if not request.calls:
            task = next(each.task for each in reversed(this_scope().lineage()) if each.task)
            return self._reply(_CLARIFY.format(task=task.instruction, question=request.text), 0)
        if not self.may_change:
            raise _would_change([each.name for each in request.calls])
        return request.is_for_the_user

    def _reply(self, text: str, temperature: float) -> str:
        prompt = Prompt([ChatMessage("user", text)], text, Settings(temperature, 4096), is_side_question=True)
        return strip_reasoning(ask(self.model, prompt).text)[0].strip()


def _would_change(names: list[str]) -> ConfigError:
    return ConfigError(
        f"The teacher would make real changes with {', '.join(names)}. Have your builder give those tools a fresh "
        "copy of your data, and then pass --yes on the command line, or confirm=False in Python."
    )


def _has_an_answer(result: Result, task: Task) -> bool:
    return result.completed


def _described(pupils: Pupils) -> str:
    lines = []
    for agent in pupils:
        tools = (each for each in pupils.actions[agent.name] if each.action_name not in INNER_NAMES)
        lines += [f"{agent.name}: {agent.role}", *map(show_action, tools)]
    return "\n".join(lines)


def _earlier(run: Run) -> list[Message]:
    """The turns before the run's task, as the agent that was given that task saw them."""
    return next((list(each.briefing.earlier) for each in reversed(run.chains) if each.briefing.task == run.task), [])


def _situation(earlier: Sequence[Message], context: Any) -> dict[str, Any]:
    fields = {"history": messages_as_data(earlier) or None, "context": context}
    return {name: each for name, each in fields.items() if each is not None}


def _shown(run: Run) -> str:
    steps = [step for chain in run.chains for step in chain.steps if step.call.name not in INNER_NAMES]
    calls = (f"\n  {format_action(each.act)} -> {clip(as_text(each.result), 300)}" for each in steps[:4])
    after = "".join(f" (after: {clip(each.content, 200)})" for each in _earlier(run)[-1:])
    return f"- {clip(run.task, 600)}{after}{''.join(calls)}"


def _listed(reply: str) -> list[str]:
    """The strings of a JSON list, or else the items of a written one."""
    with suppress(ValueError, RecursionError):
        items = json.loads(reply[reply.index("[") : reply.rindex("]") + 1])
        texts = (each.get("task") if isinstance(each, dict) else each for each in items)
        return [each.strip() for each in texts if isinstance(each, str) and each.strip()]
    return [each.strip(' "') for each in re.findall(r"(?m)^\s*(?:[-*]\s|\d+[.)、])\s*(\S.*)$", reply)]
