"""The two jobs: their training chains, and their unseen tasks."""

from dataclasses import replace
from random import Random

from zteam.prompts.chains import Example
from zteam.prompts.example_files import from_data

from ..everyday.spec import Job
from ..everyday.tuning import calendar, support
from .training.calendar import KINDS as CALENDAR_KINDS
from .training.support import KINDS as SUPPORT_KINDS
from .unseen import calendar_dev, calendar_test, support_dev, support_test

JOBS = {"calendar": calendar.JOB, "support": support.JOB}
_KINDS = {"calendar": CALENDAR_KINDS, "support": SUPPORT_KINDS}
_UNSEEN = {
    "calendar": {"dev": calendar_dev.CASES, "test": calendar_test.CASES},
    "support": {"dev": support_dev.CASES, "test": support_test.CASES},
}


def with_tasks(name: str, split: str) -> Job:
    """The job with its "dev" tasks, which are for choosing, or its "test" tasks, which are only for publishing."""
    return replace(JOBS[name], name=f"{name}-{split}", tasks=_UNSEEN[name][split], training=(), ambiguous=())


def chains_for(name: str, count: int, kinds: int | None = None, thoughts: bool = True) -> list[Example]:
    """So many chains, always the same ones. `kinds` limits their variety."""
    random, pool = Random(0), _KINDS[name]
    if kinds:
        chosen = set(random.sample(list(dict.fromkeys(pool)), kinds))
        pool = [each for each in pool if each in chosen]
    examples = [from_data(random.choice(pool)(random).as_example()) for _ in range(count)]
    return [
        replace(each, chain=[link for link in each.chain if thoughts or link[0].name != "Think"]) for each in examples
    ]
