"""How one task of an evaluation went."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any

from zteam.evaluation.histories import read_history
from zteam.evaluation.tasks import Task

PASS_MARK = 0.5


@dataclass(frozen=True)
class Outcome:
    """How one task went.

    Attributes:
        id: The task's id.
        task: What the agent was asked.
        expected: The expected answer, or a list of accepted ones.
        answer: The agent's answer, or `None` if it gave none.
        scorer: The scorer's name. For a function of your own, a digest of its code follows the name.
        score: A number from 0 to 1.
        stop_reason: The run's stop reason, or `server_error` or `crash` if it ended in an exception.
        model_calls: How many model calls the run made.
        tokens: How many tokens those calls read and wrote.
        seconds: How long the run took.
        model: The name of the team's first model.
        error: The exception that ended the run, as text.
        chains: The tasks that each agent solved, by the agent's name, written as in an examples file.
        extra: The task's other fields.
        history: The messages before the task.
        context: The task's context before the run, as data, without its secrets and connections.
        recorded: What a server recorded of the task, as in `Task`.
        settings: A digest of the models, their settings and the tools' code. When it changes, the task runs again.
    """

    id: str
    task: str
    expected: Any
    answer: str | None
    scorer: str
    score: float
    stop_reason: str
    model_calls: int
    tokens: int
    seconds: float
    model: str = ""
    error: str = ""
    chains: dict[str, list[Any]] = field(default_factory=dict)
    extra: dict[str, Any] = field(default_factory=dict)
    history: list[dict[str, Any]] = field(default_factory=list)
    context: Any = None
    recorded: dict[str, Any] = field(default_factory=dict)
    settings: str = ""

    def as_task(self) -> Task:
        """Give the task back, so that it can be evaluated again."""
        history = read_history(self.history, f"Task {self.id}")
        return Task(self.id, self.task, self.expected, self.extra, history, self.context, self.recorded)

    @property
    def passed(self) -> bool:
        """Whether the score is 0.5 or more."""
        return self.score >= PASS_MARK

    @property
    def cause(self) -> str:
        """Why the task failed: `wrong_answer` or the stop reason. It is empty if the task passed."""
        return "" if self.passed else "wrong_answer" if self.answer is not None else self.stop_reason

    def to_line(self) -> str:
        """Write the outcome as one line of JSON, as `results.jsonl` holds it."""
        return json.dumps(asdict(self), ensure_ascii=False)
