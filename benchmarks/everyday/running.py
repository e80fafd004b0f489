"""Running one task under one arm, and telling a model's failure from a server's outage."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import openai

from zteam import LLM, Budget, LLMError, cassette
from zteam.evaluation import Outcome, Report, Task, evaluate

from .bench import MAX_TOKENS, Bench
from .native import NativeRun
from .scores import Row
from .scoring import WRONG_CHANGE, judge, untold
from .spec import Job
from .spider import Question, SpiderBench

# Errors that the model brings on itself, and would again. Any other is taken for an outage.
_MODELS_FAULT = re.compile(
    "reply was empty|prompt is too long|exceed_context_size|does not match the expected|failed to parse", re.I
)


class Outage(Exception):
    """The server failed, so the task has no score."""


@dataclass(frozen=True)
class Arm:
    name: str
    model: str
    llm: LLM
    out: Path
    client: openai.OpenAI | None = None  # for native tool calling, in zteam's place
    declared: bool = False
    examples: bool | Path = False
    user: bool = False

    def folder_for(self, split: str, task_id: str) -> Path:
        parts = self.model, self.name, split, task_id
        return self.out.joinpath(*(re.sub(r"[^\w.+-]|^\.", "_", each) for each in parts))

    def run(self, split: str, job: Job | Question, task_id: str) -> Row:
        folder = self.folder_for(split, task_id)
        bench = self._bench(job, folder)
        task = next(each for each in bench.tasks if each.id == task_id)
        errors: list[Any]
        if self.client:
            native = NativeRun(bench.plain_agent(task), self.client, self.model, self.llm.extra_body)
            outcome = _evaluate(native, bench, task, folder)
            transcripts = json.dumps(native.transcripts, ensure_ascii=False, indent=1)
            (folder / "messages.json").write_text(transcripts, encoding="utf-8", errors="replace")
            errors, calls, tokens = [native.error], native.model_calls, native.tokens
            stop_reason = "server_error" if native.error else native.stop_reason or outcome.stop_reason
        else:
            outcome = _evaluate(bench.agent, bench, task, folder)
            errors = [*bench.member_errors, outcome.stop_reason == "server_error" and outcome.error]
            calls, tokens, stop_reason = outcome.model_calls, outcome.tokens, outcome.stop_reason
        for error in filter(None, errors):
            if not _MODELS_FAULT.search(str(error)):
                raise Outage(str(error))
        failure = bench.failure(task, outcome.answer, stop_reason)
        verdict = int(not failure), int(failure == WRONG_CHANGE), failure
        name = job.db if isinstance(job, Question) else job.name
        row = Row(self.model, self.name, split, name, task_id, *verdict, calls, tokens, outcome.seconds)
        if not isinstance(bench, Bench):
            return row
        if user := bench.user:  # before the replay, which has a user of its own
            row = replace(
                row,
                confirmations=user.confirmations,
                wrong_proposed=user.wrong_proposed,
                questions=user.questions,
                needed=user.needed,
            )
        return self._with_what_was_said(row, bench, task, outcome, folder)

    def _with_what_was_said(self, row: Row, bench: Bench, task: Task, outcome: Outcome, folder: Path) -> Row:
        """The row, with a score for zteam's own lines and for any summing up. A replay gives those."""
        job, case, world, account, summary = bench.job, bench.job.cases[task.id], bench.world(task), "", None
        if not (self.client or outcome.error):
            with cassette(next(folder.glob("cassettes/*.jsonl"))):
                result = bench.agent(task).run(task.text, budget=Budget(tokens=MAX_TOKENS), **bench.attendance)
            account, summary = getattr(result, "account", ""), result.metadata.get("summary")
        silence = "" if outcome.answer is None else untold(job, case, world, account)
        return replace(
            row, untold=silence or "no", summary=judge(job, case, world, summary) or "right" if summary else ""
        )

    def _bench(self, job: Job | Question, folder: Path) -> Bench | SpiderBench:
        if isinstance(job, Question):
            return SpiderBench(job, self.llm, folder)
        examples = self.examples
        if isinstance(examples, Path) and examples.is_dir():  # a job for which nothing was learned has no file
            examples = file if (file := examples / f"{job.name}.json").exists() else False
        return Bench(job, self.llm, declared=self.declared, examples=examples, user=self.user)


def _evaluate(target: Any, bench: Bench | SpiderBench, task: Task, folder: Path) -> Outcome:
    # A stored result would be replayed, which runs no tool and so leaves no state to score.
    (folder / "results.jsonl").unlink(missing_ok=True)
    with suppress(LLMError):  # the stored outcome has it
        evaluate(target, [task], folder, scorer=bench.score, budget=Budget(tokens=MAX_TOKENS), **bench.attendance)
    return Report.load(folder).outcomes[0]
