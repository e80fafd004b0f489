"""Each system's score on each public task. It quotes none of the data, so it can be kept and added to elsewhere."""

import csv
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from threading import Lock

from zteam.evaluation import Outcome, Report

COLUMNS = ("set", "system", "task", "score", "model_calls", "tokens", "stop_reason")

Scores = dict[tuple[str, str], dict[str, Outcome]]  # by set and system, then by task

_WRITING = Lock()  # tasks end side by side, and only the first may write the header


def read_scores(path: Path) -> Scores:
    scores: Scores = defaultdict(dict)
    for row in csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines() if path.exists() else []):
        figures = float(row["score"]), row["stop_reason"], int(row["model_calls"]), int(row["tokens"])
        scores[row["set"], row["system"]][row["task"]] = Outcome(row["task"], "", "", "", "", *figures, seconds=0)
    return scores


def add_score(path: Path, name: str, system: str, outcome: Outcome) -> None:
    row = name, system, outcome.id, round(outcome.score, 3), outcome.model_calls, outcome.tokens, outcome.stop_reason
    with _WRITING, path.open("a", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([row] if file.tell() else [COLUMNS, row])


def table(scores: Scores) -> Iterator[str]:
    yield "| Set | System | Right | 95% interval | Mean score | Tokens a task | zteam on the same tasks |"
    yield "|---|---|--:|--:|--:|--:|---|"
    for name, system in sorted(scores, key=lambda key: (key[0], key[1] != "zteam", key[1])):
        report = Report(list(scores[name, system].values()))
        cells = (
            f"{report.successes} of {len(report.outcomes)}",
            "{:.0%}–{:.0%}".format(*report.interval).replace("%–", "–"),
            f"{report.score:.2f}",
            f"{fmean(each.tokens for each in report.outcomes):,.0f}",
            "" if system == "zteam" else _beside(scores.get((name, "zteam"), {}), scores[name, system]),
        )
        yield f"| {name} | {system} | {' | '.join(cells)} |"


def _beside(ours: dict[str, Outcome], theirs: dict[str, Outcome]) -> str:
    if not (shared := ours.keys() & theirs.keys()):
        return ""
    change = Report(list(ours.values())).compare(Report(list(theirs.values())))
    tokens = sum(ours[task].tokens for task in shared) / max(sum(theirs[task].tokens for task in shared), 1)
    return f"won {len(change.gained)}, lost {len(change.lost)} (p = {change.p_value:.2g}); {tokens:.2f}× the tokens"
