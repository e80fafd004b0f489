"""Score the configured model on everyday jobs. Run the same command again to resume; `table` prints the scores.

`learn --out DIR` writes each job's learned examples, for a run with `--examples DIR`.
"""

import argparse
import inspect
import json
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stderr
from functools import partial
from pathlib import Path
from threading import Lock
from typing import Any

import openai

import zteam

from .bench import UNATTENDED
from .mechanisms import without
from .running import Arm, Outage
from .scores import add_row, paired_table, read_rows, tables
from .spec import Job
from .spider import Question, analyst, read_questions
from .splits import SPLITS, tasks_of
from .teaching import teach

_OUTAGES_IN_A_ROW = 3
_PATIENCE = 3600  # seconds; a reply may queue behind many tasks
_FOR_ZTEAM = "declared", "examples", "format", "no-guide", "without", "replies", "large", "user"
_PROJECT = Path(__file__).resolve().parents[2]


def main(arguments: list[str] | None = None) -> int:
    options = _parse(arguments)
    if options.command == "table":
        rows = read_rows(options.scores)
        print("\n".join(paired_table(rows, options.against) if options.against else tables(rows)))
        return 0
    try:
        if options.command == "learn":
            return _learn(options)
        arm = _arm(options)
        with without(options.without):
            missing = _run(arm, options)
    except zteam.ConfigError as error:
        sys.exit(str(error))
    rows = [each for each in read_rows(options.scores) if (each.model, each.arm) == (arm.model, arm.name)]
    print("\n".join(tables(rows)))
    if missing:
        print(f"The server failed, so {missing} tasks have no score. Run this again to resume.")
    return int(bool(missing))


def _parse(arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.everyday", description=__doc__)
    add = parser.add_argument
    add("command", nargs="?", choices=["run", "table", "learn"], default="run")
    add("--scores", type=Path, metavar="CSV", help="a row is added as each task ends")
    add("--out", type=Path, metavar="DIR", help="for cassettes; keep it outside the project")
    add("--arm", metavar="NAME", help="a label for these settings; tasks that it has scores for are skipped")
    add("--against", metavar="ARM", help="with table, compare each arm with this one, task by task")
    add("--split", choices=[*SPLITS, "spider"], help="default: tune, or spider with --spider")
    add("--spider", type=Path, metavar="DIR", help="holds Spider's questions.jsonl and databases/NAME.sql")
    add("--only", type=int, choices=[20], help="a fixed 20 of the split's tasks; with --user, the 8 ambiguous too")
    add("--system", choices=["zteam", "native"], default="zteam")
    add("--declared", action="store_true", help="mark tools with changes= and Seen")
    add("--user", action="store_true", help="a scripted user confirms and answers; adds the ambiguous tasks")
    add(
        "--examples",
        nargs="?",
        const=True,
        type=Path,
        metavar="PATH",
        help="the written ones; or learned ones, in one file for all jobs or a folder of JOB.json",
    )
    add("--format", help="passed as LLM(format=...)")
    add("--no-guide", action="store_true", help="LLM(guide=False)")
    add("--extra-body", type=json.loads, metavar="JSON", help="more fields for each request")
    add("--without", nargs="+", default=[], metavar="AID", help="turn these aids off")
    add("--replies", type=Path, metavar="FILE", help="keeps each reply, for any later run that has the same prompt")
    add("--large", nargs=2, metavar=("URL", "MODEL"), help="the model to fall back on or, with learn, the teacher")
    add("--tries", type=int, default=2, metavar="N", help="with learn, for each task that failed (default: 2)")
    add("--jobs", type=int, default=8, metavar="N", help="tasks at a time (default: 8)")
    options = parser.parse_args(arguments)
    if options.command == "run" and not (options.arm and options.out and options.scores):
        parser.error("a run needs --arm, --out and --scores")
    if options.command == "table" and not (options.scores and options.scores.is_file()):
        parser.error(f"the --scores file, {options.scores}, does not exist")
    if options.command == "learn" and (options.spider or not options.out):
        parser.error("learn needs --out, and is not for Spider")
    if options.command == "learn" and (options.without or options.replies or options.user):
        parser.error("--without, --replies and --user are not for learn")
    options.split = options.split or ("spider" if options.spider else "tune")
    if (options.split == "spider") != bool(options.spider):
        parser.error("--split spider and --spider DIR go together")
    if options.spider and (options.declared or options.examples):
        parser.error("--declared and --examples are not for Spider, whose agent is examples/analyst.py as it stands")
    if options.spider and options.out and options.out.resolve().is_relative_to(_PROJECT):
        parser.error("Spider's data would be copied to --out, so that must be outside the project")
    if options.system == "native" and any(getattr(options, each.replace("-", "_")) for each in _FOR_ZTEAM):
        parser.error(f"--{', --'.join(_FOR_ZTEAM)} are for --system zteam")
    if options.declared and not hasattr(zteam, "Seen"):
        parser.error("this zteam has no declared facts")
    if options.user and not options.declared:
        parser.error("--user needs --declared, since only a declared change is confirmed")
    if options.user and not UNATTENDED:
        parser.error("this zteam has no confirmations")
    if options.format and "format" not in inspect.signature(zteam.LLM).parameters:
        parser.error("this zteam has no LLM(format=...)")
    if isinstance(options.examples, Path) and not options.examples.exists():
        parser.error(f"{options.examples} does not exist")
    if options.jobs < 1 or not isinstance(options.extra_body, dict | None):
        parser.error("--jobs is a positive number, and --extra-body a JSON object")
    return options


def _small(options: argparse.Namespace) -> zteam.LLM:
    given: dict[str, Any] = {"format": options.format} if options.format else {}
    if options.no_guide:
        given["guide"] = False
    return zteam.LLM(extra_body=options.extra_body, timeout=_PATIENCE, **given)


def _arm(options: argparse.Namespace) -> Arm:
    llm = _small(options)
    if not llm.model_name:  # scores are kept by the model's name
        raise zteam.ConfigError("Set OPENAI_BASE_URL and OPENAI_MODEL, or ZTEAM_LOCAL_MODEL.")
    client = None
    if options.system == "native":
        if not llm.base_url:
            raise zteam.ConfigError("--system native needs OPENAI_BASE_URL.")
        client = openai.OpenAI(base_url=llm.base_url, api_key=llm.api_key or "unused", timeout=llm.timeout)
    models: list[Any] = [llm, _large(options)] if options.large else [llm]
    if options.replies:
        from .reuse import Reusing  # the first release, which is a baseline, cannot import it

        models = [Reusing(each, options.replies) for each in models]
    model: Any = zteam.Fallback(*models) if options.large else models[0]
    examples = options.examples or False
    return Arm(options.arm, llm.model_name, model, options.out, client, options.declared, examples, options.user)


def _large(options: argparse.Namespace) -> zteam.LLM:
    return zteam.LLM(base_url=options.large[0], model_name=options.large[1], timeout=_PATIENCE)


def _learn(options: argparse.Namespace) -> int:
    teacher = _large(options) if options.large else None
    work = partial(teach, llm=_small(options), teacher=teacher, tries=options.tries, folder=options.out)
    with ThreadPoolExecutor(options.jobs) as pool:
        print(*pool.map(work, SPLITS[options.split]), sep="\n")
    return 0


def _tasks(options: argparse.Namespace) -> Sequence[tuple[Job | Question, str]]:
    if options.split != "spider":
        return tasks_of(options.split, half=bool(options.only), ambiguous=options.user)
    analyst()  # if it is missing, say so before any task starts
    return [(each, each.id) for each in read_questions(options.spider)[: options.only]]


def _run(arm: Arm, options: argparse.Namespace) -> int:
    """How many tasks are left without a score. It prints ids and verdicts only, so held-out tasks stay unread."""
    done = {each.task for each in read_rows(options.scores) if (each.model, each.arm) == (arm.model, arm.name)}
    todo = [each for each in _tasks(options) if each[1] not in done]
    lock, scored, outages = Lock(), 0, 0

    def attempt(item: tuple[Job | Question, str]) -> None:
        nonlocal scored, outages
        if outages >= _OUTAGES_IN_A_ROW:
            return
        try:
            row = arm.run(options.split, *item)
        except Outage as outage:
            reason = "The server failed." if options.split == "heldout" else outage  # it may quote the prompt
            with lock:
                outages += 1
                print(f"{item[1]}: no score. {reason}", flush=True)
            return
        with lock:
            add_row(options.scores, row)
            scored, outages = scored + 1, 0
            print(f"{scored}/{len(todo)} {row.task}: {row.failure or 'right'} ({row.seconds:.0f} s)", flush=True)

    options.out.mkdir(parents=True, exist_ok=True)
    # `evaluate` would draw a progress bar for each task.
    with (
        (options.out / "stderr.log").open("a", encoding="utf-8") as log,
        redirect_stderr(log),
        ThreadPoolExecutor(options.jobs) as pool,
    ):
        list(pool.map(attempt, todo))
    return len(todo) - scored


if __name__ == "__main__":
    sys.exit(main())
