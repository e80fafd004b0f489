"""Score the configured model on everyday jobs. Run the same command again to resume; `table` prints the scores."""

import argparse
import json
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stderr
from pathlib import Path
from threading import Lock
from typing import Any

import openai

import zteam

from .running import Arm, Outage
from .scores import add_row, read_rows, table
from .spec import Job
from .splits import SPLITS, tasks_of

_OUTAGES_IN_A_ROW = 3


def main(arguments: list[str] | None = None) -> int:
    options = _parse(arguments)
    if options.command == "table":
        print("\n".join(table(read_rows(options.scores))))
        return 0
    try:
        arm = _arm(options)
        missing = _run(arm, options)
    except zteam.ConfigError as error:
        sys.exit(str(error))
    rows = [each for each in read_rows(options.scores) if (each.model, each.arm) == (arm.model, arm.name)]
    print("\n".join(table(rows)))
    if missing:
        print(f"The server failed, so {missing} tasks have no score. Run this again to resume.")
    return int(bool(missing))


def _parse(arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.everyday", description=__doc__)
    add = parser.add_argument
    add("command", nargs="?", choices=["run", "table"], default="run")
    add("--scores", type=Path, required=True, metavar="CSV", help="a row is added as each task ends")
    add("--out", type=Path, metavar="DIR", help="for cassettes; keep it outside the project")
    add("--arm", metavar="NAME", help="a label for these settings; tasks that it has scores for are skipped")
    add("--split", choices=list(SPLITS), default="tune")
    add("--only", type=int, choices=[20], help="a fixed, balanced half of the split")
    add("--system", choices=["zteam", "native"], default="zteam")
    add("--declared", action="store_true", help="mark tools with changes= and Seen")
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
    add("--jobs", type=int, default=8, metavar="N", help="tasks at a time (default: 8)")
    options = parser.parse_args(arguments)
    if options.command == "run" and not (options.arm and options.out):
        parser.error("a run needs --arm and --out")
    if options.system == "native" and (options.declared or options.examples or options.format or options.no_guide):
        parser.error("--declared, --examples, --format and --no-guide are for --system zteam")
    if options.declared and not hasattr(zteam, "Seen"):
        parser.error("this zteam has no declared facts")
    if isinstance(options.examples, Path) and not options.examples.exists():
        parser.error(f"{options.examples} does not exist")
    if options.jobs < 1 or not isinstance(options.extra_body, dict | None):
        parser.error("--jobs is a positive number, and --extra-body a JSON object")
    return options


def _arm(options: argparse.Namespace) -> Arm:
    given: dict[str, Any] = {"format": options.format} if options.format else {}
    llm = zteam.LLM(guide=not options.no_guide, extra_body=options.extra_body, **given)
    if not (llm.base_url and llm.model_name):  # scores are kept by the model's name
        raise zteam.ConfigError("Set OPENAI_BASE_URL and OPENAI_MODEL.")
    client = None
    if options.system == "native":
        client = openai.OpenAI(base_url=llm.base_url, api_key=llm.api_key or "unused", timeout=llm.timeout)
    return Arm(options.arm, llm.model_name, llm, options.out, client, options.declared, options.examples or False)


def _run(arm: Arm, options: argparse.Namespace) -> int:
    """How many tasks are left without a score. It prints ids and verdicts only, so held-out tasks stay unread."""
    done = {each.task for each in read_rows(options.scores) if (each.model, each.arm) == (arm.model, arm.name)}
    todo = [each for each in tasks_of(options.split, half=bool(options.only)) if each[1] not in done]
    lock, scored, outages = Lock(), 0, 0

    def attempt(item: tuple[Job, str]) -> None:
        nonlocal scored, outages
        if outages >= _OUTAGES_IN_A_ROW:
            return
        try:
            row = arm.run(options.split, *item)
        except Outage as outage:
            with lock:
                outages += 1
                print(f"{item[1]}: no score. {outage if options.split == 'tune' else 'The server failed.'}", flush=True)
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
