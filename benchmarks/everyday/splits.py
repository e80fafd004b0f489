"""Which jobs and tasks a run takes. The split is by job, so that tuning never sees a held-out tool."""

from .heldout import files, inbox, second_manager, tickets
from .spec import Job
from .tuning import calendar, office, sql, support

SPLITS = {
    "tune": [sql.JOB, calendar.JOB, support.JOB, office.JOB],
    "heldout": [files.JOB, tickets.JOB, inbox.JOB, second_manager.JOB],
}
JOBS = {job.name: job for jobs in SPLITS.values() for job in jobs}
AMBIGUOUS = {name for job in JOBS.values() for name, case in job.cases.items() if case.clarification}

# Jobs take these in turn, which halves the number of each kind of task, and of those in Chinese.
_HALVES = (2, 4, 6, 8, 9), (1, 3, 5, 7, 10)


def tasks_of(split: str, half: bool = False, ambiguous: bool = False) -> list[tuple[Job, str]]:
    """Task ids, job after job, so that a server can reuse its prefix cache."""
    chosen = []
    for place, job in enumerate(SPLITS[split]):
        numbers = _HALVES[place % 2] if half else range(1, len(job.tasks) + 1)
        chosen += [(job, f"{job.name}-{number:02}") for number in numbers]
        chosen += [(job, name) for name in job.cases if ambiguous and name in AMBIGUOUS]
    return chosen
