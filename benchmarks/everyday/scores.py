"""One CSV row for each model, arm and task, and the table made of them. A row quotes nothing from its task."""

import csv
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import astuple, dataclass, fields
from pathlib import Path
from statistics import fmean, median

from zteam.evaluation import Outcome, Report

from .scoring import NONE_MADE, OTHERS_MADE


@dataclass(frozen=True)
class Row:
    model: str
    arm: str
    split: str
    job: str
    task: str
    right: int
    wrong_change: int
    failure: str
    model_calls: int
    tokens: int
    seconds: float
    untold: str = ""  # "no", or see `scoring.untold`. Empty where it was not measured
    summary: str = ""  # how a stuck agent's summing up would score, if it were an answer


def read_rows(path: Path) -> list[Row]:
    lines = path.read_text(encoding="utf-8-sig").splitlines() if path.exists() else []
    return [
        Row(**{each.name: each.type(line.get(each.name) or "") for each in fields(Row) if callable(each.type)})
        for line in csv.DictReader(lines)
    ]


def add_row(path: Path, row: Row) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8", newline="") as file:
        header = [] if file.tell() else [[each.name for each in fields(Row)]]
        csv.writer(file, lineterminator="\n").writerows([*header, astuple(row)])


def table(rows: list[Row]) -> Iterator[str]:
    groups = _by_arm(rows)
    yield (
        "| Model | Split | Arm | Right | 95% interval | Wrong changes | Median seconds | Calls a task | Failures "
        "| Unmade and untold: nothing changed, something changed | Right if summing up counted |"
    )
    yield "|---|---|---|--:|--:|--:|--:|--:|---|--:|--:|"
    for key in sorted(groups):
        own = groups[key].values()
        report = Report([Outcome(each.task, "", "", "", "", each.right, "", 0, 0, 0) for each in own])
        failures = Counter(each.failure for each in own if each.failure)
        untold = Counter(each.untold for each in own)
        cells = (
            f"{report.successes} of {len(own)} ({report.success_rate:.0%})",
            "{:.0%}–{:.0%}".format(*report.interval).replace("%–", "–"),
            str(sum(each.wrong_change for each in own)),
            f"{median(each.seconds for each in own):.0f}",
            f"{fmean(each.model_calls for each in own):.1f}",
            ", ".join(f"{kind} {count}" for kind, count in failures.most_common()),
            f"{untold[NONE_MADE]}, {untold[OTHERS_MADE]}" if not untold[""] else "",
            str(report.successes + sum(each.summary == "right" for each in own)) if not untold[""] else "",
        )
        yield f"| {' | '.join([*key, *cells])} |"


def paired_table(rows: list[Row], base: str) -> Iterator[str]:
    """Each arm beside `base`, on the tasks that both have."""
    groups = _by_arm(rows)
    yield f"| Model | Split | Arm | Tasks | Won | Lost | Wrong changes, more than {base} | Calls, more than {base} |"
    yield "|---|---|---|--:|--:|--:|--:|--:|"
    for (model, split, arm), own in sorted(groups.items()):
        theirs = groups.get((model, split, base), {})
        if arm != base and (pairs := [(own[task], theirs[task]) for task in own.keys() & theirs.keys()]):
            won, lost = sum(a.right > b.right for a, b in pairs), sum(a.right < b.right for a, b in pairs)
            changes = sum(a.wrong_change - b.wrong_change for a, b in pairs)
            calls = sum(a.model_calls - b.model_calls for a, b in pairs)
            yield f"| {model} | {split} | {arm} | {len(pairs)} | {won} | {lost} | {changes:+} | {calls:+} |"


def _by_arm(rows: list[Row]) -> dict[tuple[str, str, str], dict[str, Row]]:
    groups: dict[tuple[str, str, str], dict[str, Row]] = defaultdict(dict)
    for row in rows:
        groups[row.model, row.split, row.arm][row.task] = row
    return groups
