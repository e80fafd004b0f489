"""The default logger: who is acting, indented by delegation."""

import sys
import threading
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from zteam.actions.inner import DEF_INNER_ACT_OBS, INNER_ACT_KEY, TASK_COMPLETED, FinishAct, PlanAct, ThinkAct
from zteam.commons.briefing import briefing_of
from zteam.commons.keys import scrub
from zteam.commons.requests import WAITING
from zteam.commons.results import COMPLETED
from zteam.commons.tasks import AgentAct, TaskPackage
from zteam.commons.terminal import printable
from zteam.commons.text import as_text
from zteam.logging.base import BaseAgentLogger
from zteam.prompts.chains import PART_OF_NEXT
from zteam.protocol import format_action
from zteam.runtime.scope import current_scope

_NAME_COLOURS = ("cyan", "magenta", "blue", "yellow")
_STYLES = {"task": "bold", "think": "italic dim", "plan": "italic", "answer": "green", "stopped": "red", "sees": "dim"}
_LONGEST_LINE = 2000
_lock = threading.Lock()
is_answer_shown = ContextVar("zteam_is_answer_shown", default=False)  # the run's own, by whoever started the run


class AgentLogger(BaseAgentLogger):
    """Prints each step of an agent's work, with a member's steps indented under its manager or team.

    Args:
        log_file_name: A file to which the lines are also added. Without it, no file is written.
        FLAG_PRINT: Whether to print. Pass `False` to write only to the file.
        OBS_OFFSET: How many characters of a tool's result to show.
        PROMPT_DEBUG_FLAG: Whether to show each whole prompt and each reply of the model too.
    """

    def __init__(
        self,
        log_file_name: str | None = None,
        FLAG_PRINT: bool = True,
        OBS_OFFSET: int = 100,
        PROMPT_DEBUG_FLAG: bool = False,
    ) -> None:
        super().__init__(log_file_name)
        self.FLAG_PRINT = FLAG_PRINT
        self.OBS_OFFSET = OBS_OFFSET
        self.PROMPT_DEBUG_FLAG = PROMPT_DEBUG_FLAG

    def receive_task(self, task: TaskPackage, agent_name: str) -> None:
        if not briefing_of(task).from_team:  # a team has shown its task and its members' answers
            self._show("task", _shorten(task.instruction, _LONGEST_LINE), agent_name)

    def get_prompt(self, prompt: str) -> None:
        if self.PROMPT_DEBUG_FLAG:
            self._show("prompt", prompt)

    def get_llm_output(self, output: str) -> None:
        if self.PROMPT_DEBUG_FLAG:
            self._show("reply", output)

    def take_action(self, action: AgentAct, agent_name: str, step_idx: int) -> None:
        if action.name in (ThinkAct.action_name, PlanAct.action_name):
            label, text = action.name.lower(), as_text(action.params.get(INNER_ACT_KEY, ""))
        elif not action.name:
            label, text = "says", action.desc or ""
        elif action.name == FinishAct.action_name:
            return  # shown as the answer, once it is accepted
        else:
            label, text = "calls", format_action(action)
        self._show(label, _shorten(text, _LONGEST_LINE), agent_name)

    def get_obs(self, obs: Any) -> None:
        if not any(obs is routine for routine in (PART_OF_NEXT, DEF_INNER_ACT_OBS, TASK_COMPLETED)):
            self._show("sees", _shorten(as_text(obs), self.OBS_OFFSET))

    def end_execute(self, task: TaskPackage, agent_name: str) -> None:
        scope = current_scope()
        if task.completion == COMPLETED:
            fell_back = scope and scope.stop_reason == "fallback"
            self._show(
                "gave no answer, so it falls back on" if fell_back else "answer",
                as_text(task.answer),
                agent_name,
                prints=not (scope and scope.voice and is_answer_shown.get()),
            )
        elif scope and scope.stop_reason == WAITING:
            self._show("waits", "for a person's answer", agent_name)
        else:
            self._show("stopped", (scope and scope.notice) or "no answer", agent_name)

    def __save_log__(self, log_str: str) -> None:
        if self.log_file_name:
            Path(self.log_file_name).parent.mkdir(parents=True, exist_ok=True)
            with Path(self.log_file_name).open("a", encoding="utf-8") as file:
                file.write(log_str + "\n")

    def _show(self, label: str, text: str, name: str = "", prints: bool = True) -> None:
        scope = current_scope()
        if scope and scope.is_catching_up:
            return
        depth = max(scope.depth, 0) if scope else 0
        name = printable(name or (scope.agent if scope else ""), sys.stdout)
        margin = "    " * depth
        # Further lines are indented, so that no text can pass for another agent's line.
        line = f"{margin}{name} {label}: " + printable(text).replace("\n", f"\n{margin}  | ")
        with _lock:
            if self.FLAG_PRINT and prints and sys.stdout.isatty():
                _print_in_colour(depth, name, label, printable(text, sys.stdout))
            elif self.FLAG_PRINT and prints:
                print(printable(line, sys.stdout), flush=True)
            self.__save_log__(line)


def _shorten(text: str, limit: int) -> str:
    text = scrub(text)  # first, or the cut could leave half a key
    return text if len(text) <= limit else f"{text[:limit]}... ({len(text) - limit:,} more characters)"


def _print_in_colour(depth: int, name: str, label: str, text: str) -> None:
    from rich.console import Console
    from rich.padding import Padding
    from rich.table import Table
    from rich.text import Text

    row = Table.grid(padding=(0, 1))
    row.add_column(no_wrap=True)
    row.add_column(overflow="fold")
    who = Text.assemble((name, f"bold {_NAME_COLOURS[depth % len(_NAME_COLOURS)]}"), (f" {label:<6}", "dim"))
    row.add_row(who, Text(text, style=_STYLES.get(label, "")))
    Console().print(Padding.indent(row, 4 * depth))


DefaultLogger = AgentLogger(OBS_OFFSET=200)
