"""One CSV row for each arm and task, and the table made of them."""

import csv
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import astuple, dataclass, fields
from pathlib import Path
from statistics import fmean
from typing import Any


@dataclass(frozen=True)
class Row:
    arm: str
    job: str
    split: str
    task: str
    failure: str  # empty for a task done right
    seconds: float
    sureness: float
    threshold: float


def read_rows(path: Path) -> list[Row]:
    lines = csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines() if path.exists() else [])
    kinds: dict[str, Any] = {each.name: float if each.type is float else str for each in fields(Row)}
    return [Row(**{name: kind(line[name]) for name, kind in kinds.items()}) for line in lines]


def add_row(path: Path, row: Row) -> None:
    header = [] if path.exists() else [[each.name for each in fields(Row)]]
    with path.open("a", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([*header, astuple(row)])


def table(rows: list[Row]) -> Iterator[str]:
    groups = defaultdict(list)
    for row in rows:
        groups[row.job, row.split, row.arm].append(row)
    yield "| Job | Split | Arm | Right | Wrong changes | Seconds a task | Right, of those not handed over |"
    yield "|---|---|---|--:|--:|--:|--:|"
    for key, own in sorted(groups.items()):
        kept = [each for each in own if each.threshold and each.sureness >= each.threshold]
        wrong, seconds = sum(each.failure == "wrong change" for each in own), fmean(each.seconds for each in own)
        yield f"| {' | '.join(key)} | {_right(own)} | {wrong} | {seconds:.1f} | {_right(kept) if kept else ''} |"


def _right(rows: list[Row]) -> str:
    return f"{sum(not each.failure for each in rows)} of {len(rows)}"
