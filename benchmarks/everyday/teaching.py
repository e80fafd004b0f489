"""Learning a job's examples from its training tasks, as `zteam learn` would. The scored tasks play no part."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from zteam import Budget, ConfigError
from zteam.evaluation import evaluate, learn

from .bench import MAX_TOKENS, Bench
from .spec import Job


def teach(job: Job, llm: Any, teacher: Any, tries: int, folder: Path) -> str:
    """Writes JOB.json, if the examples do no harm to the last training task, and says how it went."""
    bench = Bench(job, llm, declared=True)
    *train, check = bench.training
    settings: dict[str, Any] = {"scorer": bench.score, "budget": Budget(tokens=MAX_TOKENS), **bench.attendance}
    with TemporaryDirectory() as runs:  # a stored result would be replayed, which leaves no state to score
        said = f"{job.name}: {evaluate(bench.agent, train, runs, **settings).successes} of {len(train)} right"
        try:
            lesson = learn(
                bench.agent, runs, [check], folder / f"{job.name}.json", tries=tries, teacher=teacher, **settings
            )
        except ConfigError as error:
            return f"{said}. {error}"
    return f"{said}, {lesson.rescued} rescued; examples {'kept' if lesson.kept else 'not kept'}: {lesson.examples}"
