"""One task of an evaluation: running it, or recalling its stored outcome, and scoring it."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import cast

from zteam.agents.roster import tools_to_confirm
from zteam.commons.errors import CassetteError, ConfigError, LLMError
from zteam.commons.events import AgentFinished, CallFinished, Event
from zteam.commons.keys import describe_error
from zteam.commons.requests import Confirm, Request
from zteam.commons.results import Budget, Result
from zteam.commons.tasks import TaskPackage, input_of
from zteam.commons.terminal import tell
from zteam.commons.text import as_data
from zteam.evaluation.chains import ChainCollector
from zteam.evaluation.folders import cassette_path
from zteam.evaluation.functions import reads_only_the_run
from zteam.evaluation.outcomes import PASS_MARK, Outcome
from zteam.evaluation.recorded import RecordedUser
from zteam.evaluation.scorers import SCORERS, accepted_answers
from zteam.evaluation.settings import model_of, settings_of
from zteam.evaluation.targets import Target, build_target, nobody_to_confirm, package_for, replayed
from zteam.evaluation.tasks import Task, situation_of, stored_fields
from zteam.recording.cassettes import cassette
from zteam.recording.reader import Recording
from zteam.runtime.effects import CODE, MODEL, TOOL
from zteam.runtime.members import Member, member_scope, run_member
from zteam.runtime.scope import this_scope

Scorer = str | Callable[[Result, Task], float]


def check_scorer(scorer: Scorer, tasks: list[Task]) -> None:
    if isinstance(scorer, str):
        if scorer not in SCORERS:
            raise ConfigError(f"A scorer is a function, or one of {', '.join(SCORERS)}; not {scorer!r}.")
        for task in (each for each in tasks if not takes_any_answer(each)):
            accepted_answers(task.expected, scorer, task.id)


def takes_any_answer(task: Task) -> bool:
    """A recorded conversation can be run again before anyone has said what its answer should be."""
    return bool(task.recorded) and task.expected is None


def _without_a_user(request: Request) -> None:
    """Have the run wait, for a question. Only now is it known whether an MCP server's tool is a change."""
    if request.calls:
        raise nobody_to_confirm([each.name for each in request.calls])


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


class Trial:
    def __init__(
        self,
        target: Target,
        task: Task,
        folder: Path,
        scorer: Scorer,
        scorer_name: str,
        budget: Budget | None,
        confirm: Confirm,
    ) -> None:
        self.target, self.task, self.folder, self.budget, self.confirm = target, task, folder, budget, confirm
        self.scorer, self.scorer_name = scorer, scorer_name
        self.path = cassette_path(folder, task.id)
        self.kept = stored_fields(task)  # before any tool changes the context

    def recall(self, stored: Outcome) -> Outcome | None:
        """The stored outcome with its present score, or `None` if the task has to run again."""
        if stored.error or situation_of(stored.as_task()) != situation_of(self.task):
            return None
        agent = build_target(self.target, self.task)
        if (model := model_of(agent)) and stored.model and model != stored.model:
            raise ConfigError(f"{self.folder} holds a run of {stored.model}, not {model}. Use another folder.")
        settings = settings_of(agent, self.confirm, stored.model)
        if stored.settings not in ("", settings) or self._took_too_long(stored):
            return None
        collector, outages, task = ChainCollector(), _Outages(), package_for(agent, self.task)
        try:
            result = replayed(agent, task, self.path, collector, outages, budget=self.budget)
        except CassetteError:
            return None
        if (result.answer, result.stop_reason) != (stored.answer, stored.stop_reason) or (
            outages and not stored.passed
        ):
            return None
        expected = as_data(self.task.expected)
        now = replace(stored, chains=collector.chains, settings=settings, expected=expected, scorer=self.scorer_name)
        now = replace(now, **self.kept)
        if isinstance(self.scorer, str):
            return replace(now, score=self._score(result, task))
        if (now.scorer, now.expected, now.extra) == (stored.scorer, stored.expected, stored.extra):
            return now
        if result.answer is None or reads_only_the_run(self.scorer) or not self._used_tools():
            return replace(now, score=self._score(result, task))
        return replace(now, score=self._score_on_the_final_state(stored, agent, result, task))

    def _took_too_long(self, stored: Outcome) -> bool:
        """Whether it would not have answered within this budget's seconds, which a replay cannot show."""
        cap = self.budget.seconds if self.budget else None
        return cap is not None and stored.answer is not None and stored.seconds > cap

    def _used_tools(self) -> bool:
        recording = Recording(self.path)
        recording.load()
        return any(each.kind in (TOOL, CODE) for each in recording.entries.values())

    def _score_on_the_final_state(self, stored: Outcome, agent: Member, result: Result, task: TaskPackage) -> float:
        """Score a stored run by a function that may look at what the tools did, which a replay does not do again."""
        again = build_target(self.target, self.task)
        if again is agent and input_of(task).context is self.task.context:  # so the first run's work may still stand
            with suppress(ConfigError):
                if (score := self._score(result, task)) >= max(stored.score, PASS_MARK):
                    return score
        self._check_attended(again)
        tell(f"Running the tools of task {self.task.id} again, since the scorer may look at what they did.")
        task = package_for(again, self.task)
        try:
            result = replayed(again, task, self.path, budget=self.budget, real_tools=True)
        except CassetteError:
            raise ConfigError(
                f"Task {self.task.id} cannot be scored again: the scorer may look at what the tools did, and they no "
                f"longer give the same results. The scores in {self.folder} are unchanged. Use another folder."
            ) from None
        return self._score(result, task)

    def _check_attended(self, agent: Member) -> None:
        if self.confirm in (None, True) and (names := tools_to_confirm(agent)):
            raise nobody_to_confirm(names)

    def run(self) -> Outcome:
        """Run the task live, and record it."""
        agent, collector, confirm = build_target(self.target, self.task), ChainCollector(), self.confirm
        self._check_attended(agent)
        if confirm in (None, True):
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
            model=(model := model_of(agent)),
            settings=settings_of(agent, self.confirm, model),
            error=error,
            chains=collector.chains,
            **self.kept,
        )

    def _score(self, result: Result, given: TaskPackage) -> float:
        if result.answer is None:
            return 0.0
        if isinstance(self.scorer, str):
            if takes_any_answer(self.task):
                return 1.0
            accepted = accepted_answers(self.task.expected, self.scorer, self.task.id)
            return max(SCORERS[self.scorer](result.answer, each, self.task.text) for each in accepted)
        try:
            score = self.scorer(result, replace(self.task, context=input_of(given).context))
        except Exception as error:
            raise ConfigError(f"The scorer failed on task {self.task.id} with {describe_error(error)}") from error
        if not (isinstance(score, int | float) and 0 <= score <= 1):
            raise ConfigError(
                f"A scorer returns a bool, or a number from 0 to 1; {self.scorer_name} returned {score!r}."
            )
        return float(score)
