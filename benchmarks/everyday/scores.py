"""One CSV row for each model, arm and task, and the tables made of them. A row quotes nothing from its task."""

import csv
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass, fields
from pathlib import Path
from statistics import fmean, median
from typing import Any

from zteam.evaluation import Outcome, Report

from .scoring import NONE_MADE, OTHERS_MADE
from .splits import AMBIGUOUS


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
    # These are empty where there was no scripted user.
    confirmations: int | None = None
    wrong_proposed: int | None = None  # the confirmations that the user refused
    questions: int | None = None
    needed: int | None = None  # the gold solution's changing calls; 0 unless the task is a change


def read_rows(path: Path) -> list[Row]:
    lines = path.read_text(encoding="utf-8-sig").splitlines() if path.exists() else []
    return [
        Row(**{each.name: _read(each.type, line.get(each.name) or "") for each in fields(Row)})
        for line in csv.DictReader(lines)
    ]


def add_row(path: Path, row: Row) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    header = [each.name for each in fields(Row)]
    if not path.exists() or path.read_text(encoding="utf-8-sig").partition("\n")[0] != ",".join(header):
        draft = path.with_name(f"{path.name}.new")  # an older file gains the columns that it lacks
        _write(draft, "w", [header, *map(astuple, read_rows(path))])
        draft.replace(path)
    _write(path, "a", [astuple(row)])


def tables(rows: list[Row]) -> Iterator[str]:
    yield from table(rows)
    if attended := [each for each in rows if each.confirmations is not None]:
        yield ""
        yield from user_table(attended)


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


def user_table(rows: list[Row]) -> Iterator[str]:
    """What the scripted user was asked. A change that its tool would decline counts as a wrong one proposed."""
    yield (
        "| Model | Split | Arm | Finished | Ambiguous | Others | Wrong changes proposed | Wrong changes made "
        "| Confirmations per needed change | Questions per task | Confirmations and questions per needed change |"
    )
    yield "|---|---|---|--:|--:|--:|--:|--:|--:|--:|--:|"
    for key, by_task in sorted(_by_arm(rows).items()):
        own = list(by_task.values())
        confirmations, proposed, made, questions, needed = (
            sum(getattr(each, column) for each in own)
            for column in ("confirmations", "wrong_proposed", "wrong_change", "questions", "needed")
        )
        cells = (
            _finished(own),
            _finished([each for each in own if each.task in AMBIGUOUS]),
            _finished([each for each in own if each.task not in AMBIGUOUS]),
            str(proposed),
            str(made),
            _ratio(confirmations, needed),
            _ratio(questions, len(own)),
            _ratio(confirmations + questions, needed),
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


def _read(kind: Any, text: str) -> Any:
    if kind == int | None:
        return int(text) if text else None
    return kind(text)


def _write(path: Path, mode: str, lines: Iterable[Iterable[Any]]) -> None:
    with path.open(mode, encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(lines)


def _finished(rows: list[Row]) -> str:
    return f"{sum(each.right for each in rows)} of {len(rows)}"


def _ratio(count: int, per: int) -> str:
    return f"{count / per:.2f} ({count}/{per})" if per else ""


def _by_arm(rows: list[Row]) -> dict[tuple[str, str, str], dict[str, Row]]:
    groups: dict[tuple[str, str, str], dict[str, Row]] = defaultdict(dict)
    for row in rows:
        groups[row.model, row.split, row.arm][row.task] = row
    return groups
