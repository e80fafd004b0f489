"""Running an agent over tasks, with a cassette for each, so that the work can stop and resume."""

import hashlib
import inspect
import json
import os
import re
import sys
import time
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from dataclasses import replace
from pathlib import Path
from types import CodeType
from typing import Any, cast

from zteam.agents.roster import tools_to_confirm
from zteam.commons.errors import CassetteError, ConfigError, LLMError
from zteam.commons.events import AgentFinished, CallFinished, Event
from zteam.commons.files import write_text
from zteam.commons.keys import describe_error, scrub
from zteam.commons.requests import Confirm, Request, check_confirm
from zteam.commons.results import Budget, Result
from zteam.commons.tasks import TaskPackage, input_of, task_with
from zteam.commons.terminal import tell
from zteam.commons.text import as_data
from zteam.evaluation.chains import ChainCollector
from zteam.evaluation.histories import as_said_by
from zteam.evaluation.recorded import RecordedUser
from zteam.evaluation.reports import HEADER, PASS_MARK, RESULTS, Outcome, Report
from zteam.evaluation.scorers import SCORERS, accepted_answers
from zteam.evaluation.tasks import Task, Tasks, read_tasks, situation_of, stored_fields
from zteam.recording.cassettes import cassette, open_player
from zteam.recording.format import root_of
from zteam.recording.typed_contexts import context_from
from zteam.runtime.effects import MODEL, TOOL
from zteam.runtime.members import Member, check_member, everyone_in, member_scope, run_member
from zteam.runtime.run import Listener
from zteam.runtime.scope import AGENT, this_scope

Target = Member | Callable[[], Member] | Callable[[Task], Member]
Scorer = str | Callable[[Result, Task], float]

_SERVER_FAILURES_IN_A_ROW = 3


def evaluate(
    target: Target,
    tasks: Tasks,
    out: str | os.PathLike[str],
    *,
    scorer: Scorer = "contains",
    budget: Budget | None = None,
    confirm: Confirm = None,
) -> Report:
    """Score an agent, or a function that builds one. Tasks already in `out` are kept if their cassettes still match.

    Nobody is there to confirm a change, so an agent that could make one needs `confirm=False`, or a function.
    """
    from rich.console import Console
    from rich.progress import track

    check_confirm(confirm)
    todo, folder = read_tasks(tasks), Path(out)
    check_scorer(scorer, todo)
    if isinstance(scorer, str) and (count := sum(map(_takes_any_answer, todo))):
        tell(f"Any answer passes for the recorded tasks that have no expected one: {count} of {len(todo)}.")
    stored = {each.id: each for each in Report.load(folder).outcomes} if (folder / RESULTS).exists() else {}
    _rewrite(folder, list(stored.values()))

    outcomes: list[Outcome] = []
    for task in track(todo, "Evaluating", console=Console(file=sys.stderr), disable=not sys.stderr.isatty()):
        trial = _Trial(target, task, folder, scorer, budget, confirm)
        outcome = trial.recall(stored.get(task.id)) or trial.run()
        outcomes.append(outcome)
        if outcome != stored.get(task.id):
            with (folder / RESULTS).open("a", encoding="utf-8", errors="backslashreplace") as results:
                results.write(scrub(outcome.to_line()) + "\n")
        if not sys.stderr.isatty():
            print(f"{len(outcomes)}/{len(todo)} {outcome.cause or 'passed'}", file=sys.stderr, flush=True)
        latest = outcomes[-_SERVER_FAILURES_IN_A_ROW:]
        if len(latest) == min(len(todo), _SERVER_FAILURES_IN_A_ROW) and all(
            each.stop_reason == "server_error" for each in latest
        ):
            raise LLMError(f"{outcome.error.removeprefix('LLMError: ')} Run this again to resume.")
    _rewrite(folder, list((stored | {each.id: each for each in outcomes}).values()))
    return Report(outcomes)


def check_scorer(scorer: Scorer, tasks: list[Task]) -> None:
    if isinstance(scorer, str):
        if scorer not in SCORERS:
            raise ConfigError(f"A scorer is a function, or one of {', '.join(SCORERS)}; not {scorer!r}.")
        for task in (each for each in tasks if not _takes_any_answer(each)):
            accepted_answers(task.expected, scorer, task.id)


def _takes_any_answer(task: Task) -> bool:
    """A recorded conversation can be run again before anyone has said what its answer should be."""
    return bool(task.recorded) and task.expected is None


def build_target(target: Target, task: Task) -> Any:
    built: Any = target
    if callable(built) and not (hasattr(built, "role") and not isinstance(built, type)):
        named = (each for each in inspect.signature(built).parameters.values() if each.kind is not each.VAR_KEYWORD)
        needed = [each for each in named if each.default is each.empty]
        built = built(task) if needed else built()
    check_member(built)
    return built


def nobody_to_confirm(names: list[str]) -> ConfigError:
    return ConfigError(
        f"Nobody is there to confirm what {', '.join(names)} would change. To let changes run unattended, pass --yes "
        "on the command line, or confirm=False in Python."
    )


def _without_a_user(request: Request) -> None:
    """Have the run wait, for a question. Only now is it known whether an MCP server's tool is a change."""
    if request.calls:
        raise nobody_to_confirm([each.name for each in request.calls])


def cassette_path(folder: Path, task_id: str) -> Path:
    """An id is the user's text: keep it readable, but never a path, and distinct whatever the letter case."""
    digest = hashlib.sha256(task_id.encode(errors="replace")).hexdigest()[:6]
    return folder / "cassettes" / f"{re.sub(r'[^0-9A-Za-z_-]+', '_', task_id)[:60]}-{digest}.jsonl"


def package_for(agent: Member, task: Task, confirm: Confirm = None) -> TaskPackage:
    """The task as the agent is given it."""
    history, context = as_said_by(agent.name, task.history), context_from(task.context, agent, f"Task {task.id}")
    return task_with(task.text, agent.name, history, context, None, task.recorded.get("images"), confirm)


def replayed(
    agent: Member,
    task: TaskPackage,
    path: Path,
    *listeners: Listener,
    budget: Budget | None = None,
    is_from_results: bool = False,
) -> Result:
    """The result of a replay. A task that `is_from_results` lacks its context's secrets, so any context matches."""
    with open_player(path, "replay") as player, open(os.devnull, "w") as sink, redirect_stdout(sink):  # noqa: PTH123
        scope = member_scope(agent, task)
        endings = [each.at for each in player.recording.entries.values() if each.kind == AGENT]
        if is_from_results and scope.context is not None and endings:
            scope.address = root_of(endings[-1])
        scope.run.listeners = listeners
        return run_member(agent, task, budget, scope)


class _Outages(list[str]):
    """A manager only reads of a member's failed server, so that outage would pass for a wrong answer."""

    _of_a_model: BaseException | None = None  # a model of the user's own raises what it likes

    def __call__(self, event: Event) -> None:
        error = getattr(event.message.content, "error", None) if isinstance(event, AgentFinished) else None
        if isinstance(event, CallFinished) and event.kind == MODEL and event.error:
            self._of_a_model = this_scope().error
        elif error is not None and (isinstance(error, LLMError) or error is self._of_a_model):
            self.append(describe_error(cast(BaseException, error)))
        elif isinstance(event, CallFinished) and (event.kind, event.error) == (TOOL, LLMError.__name__):
            self.append(f"LLMError: The model server that {event.name} uses gave no answer.")


def _rewrite(folder: Path, outcomes: list[Outcome]) -> None:
    write_text(folder / RESULTS, "\n".join([json.dumps(HEADER), *(each.to_line() for each in outcomes)]))


class _Trial:
    def __init__(
        self, target: Target, task: Task, folder: Path, scorer: Scorer, budget: Budget | None, confirm: Confirm
    ) -> None:
        self.target, self.task, self.scorer, self.budget, self.confirm = target, task, scorer, budget, confirm
        self.scorer_name = scorer if isinstance(scorer, str) else _version_of(scorer)
        self.path = cassette_path(folder, task.id)
        self.kept = stored_fields(task)  # before any tool changes the context

    def recall(self, stored: Outcome | None) -> Outcome | None:
        if stored is None or stored.error or situation_of(stored.as_task()) != situation_of(self.task):
            return None
        agent = build_target(self.target, self.task)
        if (model := _model_of(agent)) and stored.model and model != stored.model:
            raise ConfigError(
                f"{self.path.parent.parent} holds a run of {stored.model}, not {model}. Use another folder."
            )
        with suppress(CassetteError):
            collector, outages = ChainCollector(), _Outages()
            task = package_for(agent, self.task)
            result = replayed(agent, task, self.path, collector, outages, budget=self.budget)
            if (result.answer, result.stop_reason) != (stored.answer, stored.stop_reason):
                return None
            if outages and not stored.passed:
                return None
            stored, expected = replace(stored, chains=collector.chains, **self.kept), as_data(self.task.expected)
            # A scorer may look at what the tools did, which a replay does not do again.
            if (self.scorer_name, expected) == (stored.scorer, stored.expected):
                return stored
            return replace(stored, expected=expected, scorer=self.scorer_name, score=self._score(result, task))
        return None

    def run(self) -> Outcome:
        agent, collector, confirm = build_target(self.target, self.task), ChainCollector(), self.confirm
        if confirm in (None, True):
            if names := tools_to_confirm(agent):
                raise nobody_to_confirm(names)
            confirm = _without_a_user
        if replies := self.task.recorded.get("replies"):
            confirm = RecordedUser(replies, confirm)
        task = package_for(agent, self.task, confirm)
        started, result, stop_reason, error = time.monotonic(), None, "", ""
        self.path.unlink(missing_ok=True)  # its outcome is being replaced, whether or not this run is better
        with cassette(self.path, "record"):
            scope = member_scope(agent, task)
            scope.run.listeners = (collector, outages := _Outages())
            try:
                result = run_member(agent, task, self.budget, scope)
            except (ConfigError, CassetteError):
                raise
            except Exception as raised:
                stop_reason, error = "server_error" if isinstance(raised, LLMError) else "crash", describe_error(raised)
        seconds, score = round(time.monotonic() - started, 2), self._score(result, task) if result else 0.0
        if result and outages and score < PASS_MARK:
            result, score, stop_reason, error = None, 0.0, "server_error", outages[0]
        return Outcome(
            id=self.task.id,
            task=self.task.text,
            expected=as_data(self.task.expected),
            answer=result.answer if result else None,
            scorer=self.scorer_name,
            seconds=seconds,
            score=score,
            stop_reason=result.stop_reason if result else stop_reason,
            model_calls=scope.usage.model_calls,
            tokens=scope.usage.tokens,
            model=_model_of(agent),
            error=error,
            chains=collector.chains,
            **self.kept,
        )

    def _score(self, result: Result, given: TaskPackage) -> float:
        if result.answer is None:
            return 0.0
        if isinstance(self.scorer, str):
            if _takes_any_answer(self.task):
                return 1.0
            accepted = accepted_answers(self.task.expected, self.scorer, self.task.id)
            return max(SCORERS[self.scorer](result.answer, each) for each in accepted)
        try:
            score = self.scorer(result, replace(self.task, context=input_of(given).context))
        except Exception as error:
            raise ConfigError(f"The scorer failed on task {self.task.id} with {describe_error(error)}") from error
        if not (isinstance(score, int | float) and 0 <= score <= 1):
            raise ConfigError(
                f"A scorer returns a bool, or a number from 0 to 1; {self.scorer_name} returned {score!r}."
            )
        return float(score)


def _version_of(scorer: Callable[..., Any]) -> str:
    """Its name, and a digest that changes when it is edited."""
    digest = hashlib.sha256(ascii(_substance(getattr(scorer, "__code__", None))).encode()).hexdigest()[:8]
    return f"{getattr(scorer, '__name__', 'own')}:{digest}"


def _substance(part: Any) -> Any:
    """Compiled code without its place in a file, the same in every process."""
    if isinstance(part, CodeType):
        return part.co_code, part.co_names, [_substance(each) for each in part.co_consts]
    return sorted(map(ascii, part)) if isinstance(part, frozenset) else part


def _model_of(agent: Any) -> str:
    names = (getattr(getattr(each, "llm", None), "model_name", None) for each in everyone_in(agent))
    return next((name for name in names if isinstance(name, str)), "")
