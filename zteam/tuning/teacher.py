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

from zteam.actions.inner import INNER_NAMES
from zteam.commons.chat import ChatMessage, Prompt, Settings
from zteam.commons.errors import ConfigError
from zteam.commons.files import write_text
from zteam.commons.requests import Request
from zteam.commons.results import Budget, Result
from zteam.commons.terminal import tell
from zteam.commons.text import as_text, clip
from zteam.evaluation.running import Target, evaluate
from zteam.evaluation.tasks import Task, read_tasks
from zteam.llm.model import Model, ask, trying
from zteam.prompts.signatures import show_action
from zteam.protocol import format_action, strip_reasoning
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

    def write(
        self, count: int, seeds: Sequence[Run], pupils: Pupils, check: TasksToAvoid, dropped: Counter[str]
    ) -> list[str]:
        """Up to `count` new tasks, starting with any that an earlier call wrote."""
        path = self.folder / "tasks.jsonl"
        known, tasks = {wording_of(each.task) for each in seeds}, list[str]()

        def take(offered: Sequence[str]) -> bool:
            before = len(tasks)
            for task in offered:
                if check.has_one_close_to(task):
                    dropped["the teacher's task was close to one of those to check on"] += 1
                elif wording_of(task) in known:
                    dropped["the teacher's task was a duplicate"] += 1
                else:
                    known.add(wording_of(task))
                    tasks.append(task)
            return len(tasks) > before

        take([each.text for each in read_tasks(path)] if path.exists() else [])
        kinds, fruitless, random = cycle(_KINDS), 0, Random(len(tasks))
        while len(tasks) < count and fruitless < _FRUITLESS_IN_A_ROW:
            wanted = min(_MOST_AT_ONCE, count - len(tasks), max(count // len(_KINDS), 1))
            shown = "\n".join(map(_shown, random.sample(list(seeds), min(len(seeds), _SEEDS_SHOWN))))
            text = _WRITE.format(team=_described(pupils), seeds=shown, count=wanted, kind=next(kinds))
            reply = self._reply(text, 0.9)
            fruitless = 0 if take(_listed(reply)) else fruitless + 1
            if fruitless == _FRUITLESS_IN_A_ROW and not tasks:
                raise ConfigError(f"The teacher wrote no new task. Its last reply was: {clip(reply, 300)}")
            if not fruitless:
                write_text(path, "\n".join(json.dumps({"task": each}, ensure_ascii=False) for each in tasks))
                tell(f"The teacher has written {min(len(tasks), count)} of {count} tasks.")
        if len(tasks) < count:
            tell(f"The teacher wrote only {len(tasks)} new tasks of the {count} that were wanted.")
        return tasks[:count]

    def solve(self, target: Target, tasks: Sequence[str], budget: Budget | None) -> Path:
        """Run the tasks, each on a newly built team, and give the evaluation's folder."""
        folder, rows = self.folder / "runs", [{"task": each} for each in tasks]
        with trying(self.model, 0):
            evaluate(target, rows, folder, scorer=_has_an_answer, budget=budget, confirm=self._as_the_user)
        return folder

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


def _shown(run: Run) -> str:
    steps = [step for chain in run.chains for step in chain.steps if step.call.name not in INNER_NAMES]
    calls = (f"\n  {format_action(each.act)} -> {clip(as_text(each.result), 300)}" for each in steps[:4])
    return f"- {clip(run.task, 600)}{''.join(calls)}"


def _listed(reply: str) -> list[str]:
    """The strings of a JSON list, or else the items of a written one."""
    with suppress(ValueError, RecursionError):
        items = json.loads(reply[reply.index("[") : reply.rindex("]") + 1])
        texts = (each.get("task") if isinstance(each, dict) else each for each in items)
        return [each.strip() for each in texts if isinstance(each, str) and each.strip()]
    return [each.strip(' "') for each in re.findall(r"(?m)^\s*(?:[-*]\s|\d+[.)、])\s*(\S.*)$", reply)]
