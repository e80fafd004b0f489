"""A member that runs the fenced code of the last message."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

from zteam.actions.code.fences import find_blocks
from zteam.agents.single_turn import SingleTurnAgent
from zteam.commons.briefing import briefing_of
from zteam.commons.errors import ConfigError
from zteam.commons.keys import has_strangers
from zteam.commons.replay_keys import PromptText
from zteam.commons.requests import approves
from zteam.commons.results import Message
from zteam.commons.tasks import TaskPackage
from zteam.logging.base import BaseAgentLogger
from zteam.runtime.clock import today
from zteam.runtime.members import report
from zteam.runtime.notices import StopNotice
from zteam.runtime.people import Ask, Asking, hear
from zteam.runtime.scope import this_scope
from zteam.runtime.waits import owner_of_a_wait

if TYPE_CHECKING:
    from zteam.actions.code.workspace import Workspace

REVIEWER = "reviewer"
_ROLE = PromptText("Runs the ```python or ```sh blocks that it is given, and replies with their output.", "runs code")


class CodeReport(PromptText):
    exit_code: int

    def __new__(cls, exit_code: int, output: str, files: list[str]) -> Self:
        text = f"Exit code {exit_code} ({'failed' if exit_code else 'succeeded'})\n"
        text += f"Output:\n{output}" if output else "It printed nothing."
        text += f"\nFiles made: {', '.join(files)}" if files else ""
        made = super().__new__(cls, text, {"exit_code": exit_code, "output": output, "files": files})
        made.exit_code = exit_code
        return made


class CodeRunner(SingleTurnAgent):
    """Runs the `python` and `sh` code blocks of the last message, as a member of a team.

    It runs them in order, and stops at the first that fails. It replies with the exit code, the output and the names of
    the files that were made.

    Args:
        name: The name that other members, the log and `result.messages` use for it.
        work_dir: The folder in which the code runs. The code can read, overwrite and delete the files there, so give it
            a folder of its own.
        timeout: The seconds that each block may take. Then its processes are killed.
        sandbox: Where the code runs: `"bubblewrap"`, a command of your own as a list of strings, or `None` to run it
            with all your own rights. In a command, `{work_dir}` stands for the work folder.
        network: Whether code in bubblewrap may use this machine's network, including its local servers.
        allow_packages: The requirements that may be installed when the code needs them, or a dict from import name to
            requirement.
        review: When a person is asked. With `"end"`, they must accept the team's answer. With `"always"`, they are also
            asked before any code runs.
        ask: The function that asks that person. It takes the question and returns the reply. The default uses the
            terminal.
        memory_mb: The memory that all the processes of a block may use together.
        max_processes: How many processes a block may have.
        max_output: How many characters of output are kept.
        description: What a manager or a selector reads to choose this member. The default says that it runs code.
        logger: What shows its work. The default prints to the console, and `BaseAgentLogger()` is silent.
    """

    def __init__(
        self,
        name: str = "runner",
        work_dir: str | os.PathLike[str] = "work",
        timeout: float = 60,
        *,
        sandbox: Literal["bubblewrap"] | Sequence[str] | None = "bubblewrap",
        network: bool = False,
        allow_packages: Iterable[str] | Mapping[str, str] = (),
        review: Literal["never", "end", "always"] = "never",
        ask: Ask = input,
        memory_mb: int = 2048,
        max_processes: int = 64,
        max_output: int = 4000,
        description: str | None = None,
        logger: BaseAgentLogger | None = None,
    ) -> None:
        # These need psutil, which programs that run no code should not wait for.
        from zteam.actions.code.packages import Packages
        from zteam.actions.code.processes import Limits
        from zteam.actions.code.sandboxes import BUBBLEWRAP, Sandbox
        from zteam.actions.code.workspace import Workspace

        super().__init__(name, _ROLE, description, logger)
        if not (sandbox in (BUBBLEWRAP, None) or (isinstance(sandbox, list | tuple) and sandbox)):
            raise ConfigError(f'sandbox is "bubblewrap", a command as a list of strings, or None; not {sandbox!r}.')
        if review not in ("never", "end", "always"):
            raise ConfigError(f'review is "never", "end" or "always", not {review!r}.')
        if min(timeout, memory_mb, max_processes, max_output) <= 0:
            raise ConfigError("timeout, memory_mb, max_processes and max_output must be positive.")
        self.work_dir = Path(work_dir).expanduser().resolve()
        self.review = review
        self.ask = ask
        self._offline = sandbox == BUBBLEWRAP and not network
        limits = Limits(timeout, memory_mb, max_processes, max_output)
        self._workspace = Workspace(
            Sandbox(sandbox, self.work_dir, bool(network), limits), Packages(allow_packages, self.work_dir)
        )

    def _reply(self, task: TaskPackage) -> str:
        *before, last = briefing_of(task).messages
        if before and approves(last.content):  # someone approved the code
            last = before[-1]
        blocks = find_blocks(last.content) if has_code(last) else []
        if not blocks:
            text = "There was no new code to run. If the task is done, end it as your instructions say."
            return StopNotice(self.name, "no_code", "", text=text)
        if self.review == "always":
            code = "\n".join(block.code for block in blocks)
            answer = self._review(code, "Run this? (Enter to run, exit to stop, or feedback): ")
            if answer and not approves(answer):
                return StopNotice(self.name, "refused", f"a person chose not to run the code, and said: {answer}")
        this_scope().ran_own_code = True
        outcome = self._workspace_of_the_user().run(blocks)
        report(exit_code=outcome.exit_code, files=outcome.files)
        return CodeReport(outcome.exit_code, outcome.output, outcome.files)

    def _workspace_of_the_user(self) -> "Workspace":
        """A server's users must not read each other's files."""
        context = this_scope().context
        return (
            self._workspace.for_user(owner_of_a_wait(context)) if has_strangers.get() and context else self._workspace
        )

    def _introduction(self) -> str:
        """What its team is told, so that the coder need not guess."""
        date = today()
        text = f"Today is {date}. {self.name} runs the ```python and ```sh blocks in a message, each as a new script"
        return PromptText(f"{text}{', with no network' * self._offline}, and replies with what they print.", date)

    def _objection_to(self, answer: str) -> Message | None:
        if self.review == "never":
            return None
        said = self._review(answer, "\nAccept this? (Enter to accept, exit to stop, or feedback): ")
        return Message(REVIEWER, said) if said and not approves(said) else None

    def _review(self, text: str, cue: str) -> str:
        return hear(Asking("approval", text, lambda: text, cue=cue, ask=self.ask))


def has_code(message: Message) -> bool:
    """What a program printed is data, whatever it looks like."""
    return message.completed and not isinstance(message.content, CodeReport) and bool(find_blocks(message.content))


def code_did_not_work(reply: Message) -> bool:
    return reply.stop_reason == "refused" or (isinstance(reply.content, CodeReport) and reply.content.exit_code != 0)
