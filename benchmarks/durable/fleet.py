"""Real `zteam worker` processes."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from zteam.durable import Runs

TARGET = f"{Path(__file__).with_name('paying_team.py')}:team"
_PATIENCE = 600


def start_worker(db: str, server_url: str, *flags: str) -> "subprocess.Popen[bytes]":
    command = [sys.executable, "-m", "zteam", "worker", TARGET, "--db", db, *flags]
    return subprocess.Popen(command, env={**os.environ, "SCRIPTED_SERVER": server_url}, stderr=subprocess.DEVNULL)


def stop_all(workers: "list[subprocess.Popen[bytes]]") -> None:
    for worker in workers:
        worker.kill()
        worker.wait()


def is_idle(runs: Runs) -> bool:
    """Queued again, because a run may be taken from a dead worker between two looks."""
    return not any(next(runs.all(status), None) for status in ("queued", "running", "queued"))


def wait_until(holds: Callable[[], object], every: float = 0.02) -> None:
    deadline = time.monotonic() + _PATIENCE
    while not holds():
        if time.monotonic() > deadline:
            raise TimeoutError("The runs made no progress.")
        time.sleep(every)
