"""Tune a model for a job with `train`, and `score` it, or the configured model, on unseen tasks. Both resume."""

import argparse
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Lock
from unittest.mock import patch

from zteam import LLM, ZteamError
from zteam.llm.tuned import Tuning
from zteam.prompts.example_files import write_examples
from zteam.tuning import tune
from zteam.tuning.scoring import sureness_in
from zteam.tuning.tuner import DEFAULT_BASE

from ..everyday.bench import Bench
from ..everyday.running import Arm, Outage
from .jobs import JOBS, chains_for, with_tasks
from .scores import Row, add_row, read_rows, table

_PATIENCE = 3600  # seconds; a reply may queue behind many tasks


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.tuned", description=__doc__)
    add = parser.add_argument
    add("command", choices=["train", "score", "table"])
    add("job", nargs="?", choices=list(JOBS))
    add("--model", type=Path, metavar="FOLDER", help="the tuned model; without it, score takes the configured one")
    add("--base", default=DEFAULT_BASE)
    add("--chains", type=int, default=1000, metavar="N")
    add("--kinds", type=int, metavar="N", help="of chain (default: all)")
    add("--no-thoughts", action="store_true")
    add("--minutes", type=float)
    add("--passes", type=int, default=1)
    add("--split", choices=["dev", "test"], default="dev")
    add("--every", type=int, default=1, metavar="N", help="score only one task in so many")
    add("--arm", help="a label for these scores; tasks that it has are skipped")
    add("--served", action="store_true", help="the configured server has the tuned model")
    add("--jobs", type=int, default=1, metavar="N", help="tasks at a time")
    add("--out", type=Path, default=Path("../runs"), metavar="DIR", help="for cassettes; keep it outside the project")
    add("--scores", type=Path, default=Path(__file__).with_name("scores.csv"), metavar="CSV")
    options = parser.parse_args()
    if options.command == "train" and not (options.job and options.model):
        parser.error("train needs a job and --model")
    if options.command == "score" and not (options.job and options.arm):
        parser.error("score needs a job and --arm")
    try:
        if options.command == "train":
            _train(options)
        elif options.command == "score":
            _score(options)
    except (ZteamError, Outage) as error:
        sys.exit(str(error))
    print("\n".join(table(read_rows(options.scores))))


def _train(options: argparse.Namespace) -> None:
    """The dev tasks are the check, so the threshold is fitted on them."""
    bench = Bench(with_tasks(options.job, "dev"), None, declared=True)
    data = options.model.with_name(f"{options.model.name}.json")
    chains = chains_for(options.job, options.chains, options.kinds, not options.no_thoughts)
    write_examples(data, {bench.job.agent.name: chains})
    settings = {name: getattr(options, name) for name in ("base", "minutes", "passes")}
    settings |= {"check": bench.tasks, "scorer": bench.score}
    with patch("zteam.tuning.tuner._scored_before", return_value=[]):  # an untuned model takes a minute for each task
        print(tune(bench.agent, data, options.model, confirm=False, **settings))


def _score(options: argparse.Namespace) -> None:
    job, lock = with_tasks(options.job, options.split), Lock()
    is_local = options.model and not options.served
    llm = LLM.local(options.model) if is_local else LLM(timeout=_PATIENCE, tuned=options.model)
    threshold = Tuning.read(options.model).threshold if options.model else 0
    arm = Arm(options.arm, "tuned", llm, options.out, declared=True)
    done = {each.task for each in read_rows(options.scores) if each.arm == arm.name}
    if is_local:  # loading it is no part of the first task's time
        LLM.local(options.model, max_tokens=1).run("Hello.")

    def score(task: str) -> None:
        ran = arm.run(options.split, job, task)
        sureness = sureness_in(next(arm.folder_for(options.split, task).glob("cassettes/*.jsonl")))
        with lock:
            add_row(
                options.scores,
                Row(arm.name, options.job, options.split, task, ran.failure, ran.seconds, sureness, threshold),
            )

    with ThreadPoolExecutor(options.jobs) as pool:
        list(pool.map(score, [each for each in list(job.cases)[:: options.every] if each not in done]))


if __name__ == "__main__":
    main()
