"""The cost of a durable step beside a bare DBOS step, and how work spreads over workers."""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import partial
from statistics import median

import psycopg
from dbos import DBOS
from fleet import TARGET, is_idle, start_worker, stop_all, wait_until
from postgres import Postgres
from scripted_server import ScriptedServer

from zteam import BaseAgent, action
from zteam.durable import Runs
from zteam.logging import BaseAgentLogger
from zteam.testing import ScriptedModel

STEPS, ROUNDS = 20, 30
KILOBYTE = "x" * 1000


@DBOS.step()
def bare_step() -> str:
    return KILOBYTE


@DBOS.workflow()
def bare_workflow() -> None:
    for _ in range(STEPS):
        bare_step()


def new_agent() -> BaseAgent:
    """Its model and tool calls add up to STEPS, and each gives a kilobyte."""
    replies = [f'look[{{"at": {at}}}]\n{KILOBYTE}' for at in range(STEPS // 2)]
    look = action(lambda at: f"{at}{KILOBYTE}", name="look")
    return BaseAgent("a", "r", ScriptedModel(*replies), [look], logger=BaseAgentLogger(), max_exec_steps=STEPS // 2)


def milliseconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return (time.perf_counter() - started) * 1000 / STEPS


def overhead(title: str, url: str) -> None:
    """In turns, so that both meet the same machine. Each includes starting and ending its run."""
    with Runs(url) as runs:
        DBOS(config={"name": "bare", "system_database_url": url, "log_level": "ERROR"})
        DBOS.launch()
        ours, bare = [], []
        for turn in range(ROUNDS):
            durable = milliseconds(partial(runs.run, new_agent(), "go", id=str(turn)))
            ours.append(durable - milliseconds(partial(new_agent().run, "go")))
            bare.append(milliseconds(bare_workflow))
        DBOS.destroy()
    print(f"{title}: {median(ours):.2f} ms a step, DBOS {median(bare):.2f} ms: {median(ours) / median(bare):.2f}x")


def database_cost(url: str) -> None:
    position = "SELECT pg_current_wal_lsn() - '0/0'"
    with Runs(url) as runs, psycopg.connect(url, autocommit=True) as connection:
        before = connection.execute(position).fetchall()[0][0]
        for turn in range(ROUNDS):
            runs.run(new_agent(), "go", id=str(turn))
        written = connection.execute(position).fetchall()[0][0] - before
    print(f"PostgreSQL's log grows by {written / ROUNDS / STEPS:,.0f} bytes a step")


def seconds_for(url: str, count: int, tasks: int) -> float:
    server = ScriptedServer(0.2, lambda call, key: None)
    workers = [start_worker(url, server.url, "--slots", "2") for _ in range(count)]
    try:
        with Runs(url) as runs, psycopg.connect(url, autocommit=True) as connection:
            warm, seen = 0, 0
            while seen < count:  # until every worker has started, and has loaded its client
                runs.submit_all(TARGET, {f"warm-{warm}-{each}": "order 0" for each in range(2 * count)})
                wait_until(lambda: is_idle(runs), every=0.2)
                warm += 1
                seen = connection.execute("SELECT count(DISTINCT owner) FROM zteam_runs").fetchall()[0][0]
            started = time.perf_counter()
            runs.submit_all(TARGET, {str(number): f"order {number}" for number in range(tasks)})
            wait_until(lambda: is_idle(runs), every=0.2)
            seconds = time.perf_counter() - started
            assert len(list(runs.all("completed"))) == tasks + warm * 2 * count
            return seconds
    finally:
        stop_all(workers)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=80, help="for the comparison of one worker with four")
    options = parser.parse_args()
    with Postgres() as postgres, tempfile.TemporaryDirectory() as folder:
        overhead("SQLite", f"sqlite:///{folder}/runs.sqlite")
        overhead("PostgreSQL", postgres.new_database())
        database_cost(postgres.new_database())
        one, four = (seconds_for(postgres.new_database(), count, options.runs) for count in (1, 4))
    print(f"{options.runs} runs: {one:.1f} s on 1 worker, {four:.1f} s on 4: {one / four:.2f}x")


if __name__ == "__main__":
    main()
