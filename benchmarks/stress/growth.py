"""Each kind of work at a usual size and at ten times that, in a process of its own. Models are scripted."""

import argparse
import asyncio
import multiprocessing
import resource
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from flaky_server import FlakyServer, build_team, wanted_answer

from zteam import LLM, BaseAction, BaseAgent, ChatAgent, Team, action, cassette, modes
from zteam.logging import BaseAgentLogger
from zteam.testing import ScriptedModel

QUIET = BaseAgentLogger()
FINISH = 'Finish[{"response": "done"}]'


class Counting:
    """Calls `look` so many times, then finishes. Unlike `ScriptedModel`, it keeps no prompts."""

    def __init__(self, calls: int) -> None:
        self._calls, self._made = calls, 0

    def run(self, prompt: str) -> str:
        self._made = (self._made + 1) % (self._calls + 1)
        return f'Action: look[{{"at": {self._made}}}]' if self._made else FINISH


def looker(calls: int, size: int = 200, others: int = 0) -> BaseAgent:
    tools: list[BaseAction] = [action(lambda at: "", name=f"other_{number}") for number in range(others)]
    tools.append(action(lambda at: f"{at} " + "x" * size, name="look"))
    return BaseAgent("agent", "You look.", Counting(calls), tools, logger=QUIET, max_exec_steps=calls + 1)


def steps(count: int, url: str) -> None:
    assert looker(count)("go") == "done"


def concurrent_runs(count: int, url: str) -> None:
    """Over HTTP. A barrier proves that all are running at once."""
    team = build_team(LLM("unused", url, "scripted"), threading.Barrier(count))

    async def everyone() -> None:
        results = await asyncio.gather(*(team.arun(f"item {number}") for number in range(count)))
        assert [each.answer for each in results] == list(map(wanted_answer, range(count)))

    asyncio.run(everyone())


def members(count: int, url: str) -> None:
    panel = [
        ChatAgent(f"m{number}", "You speak.", ScriptedModel("yes", repeat=True), logger=QUIET)
        for number in range(count)
    ]
    team = Team(panel, modes.parallel(), logger=QUIET)
    assert all(len(team.run("go").messages) == count + 1 for _ in range(20))


def actions(count: int, url: str) -> None:
    agent = looker(10, others=count - 1)
    assert all(agent("go") == "done" for _ in range(20))


def cassette_megabytes(count: int, url: str) -> None:
    """Record, then replay."""
    with tempfile.TemporaryDirectory() as folder:
        path, agent = Path(folder) / "run.jsonl", looker(10, size=80_000)
        for mode in ("record", "replay"):
            with cassette(path, mode):
                assert all(agent(f"task {number}") == "done" for number in range(count))
        assert path.stat().st_size >= count * 10**6


def runs_on_one_agent(count: int, url: str) -> None:
    agent = looker(2)
    assert all(agent(f"task {number}") == "done" for number in range(count))


CASES: dict[Callable[[int, str], None], int] = {
    steps: 100,
    concurrent_runs: 200,
    members: 10,
    actions: 20,
    cassette_megabytes: 10,
    runs_on_one_agent: 1000,
}


def measure(case: Callable[[int, str], None], count: int, url: str) -> tuple[float, float]:
    case(1, url)  # imports and caches
    started = time.process_time()
    case(count, url)
    seconds, status = time.process_time() - started, Path("/proc/self/status").read_text()
    return seconds, int(status.partition("VmHWM:")[2].split()[0]) / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=[each.__name__ for each in CASES])
    only = parser.parse_args().only
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    server = FlakyServer(0, seconds=0.1)
    print("| Work | Size | CPU seconds | Growth | Peak MiB |\n|---|--:|--:|--:|--:|")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        for case, size in CASES.items():
            if only in (None, case.__name__):
                small, large = (pool.submit(measure, case, count, server.url).result() for count in (size, 10 * size))
                cells = [case.__name__.replace("_", " ").capitalize(), f"{size:,} → {10 * size:,}"]
                cells += [
                    f"{small[0]:.2f} → {large[0]:.2f}",
                    f"{large[0] / small[0]:.1f}×",
                    f"{small[1]:.0f} → {large[1]:.0f}",
                ]
                print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
