"""zteam's own cost beside Zigent's. Each drives one tool against one scripted server, in processes that take turns.

Zigent pins an old, slower `openai`. To be fair, install zigent==0.0.4 apart, and then the latest `openai`.
Install both with pip, which compiles bytecode: without it, imports take twice as long.
"""

import argparse
import json
import re
import resource
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from statistics import median
from typing import Any

ROLE, CONCURRENT_RUNS = "You count with your tool.", 200


class ScriptedServer(BaseHTTPRequestHandler):
    """It asks for one more call of `add` until the task's number is reached."""

    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        goal, done = int(re.findall(r"Count to (\d+)", body)[-1]), max(map(int, ["0", *re.findall(r"sum=(\d+)", body)]))
        text = f'add[{{"a": {done}, "b": 1}}]' if done < goal else f'Finish[{{"response": "{done}"}}]'
        self.answer(
            200, {"choices": [{"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}]}
        )

    def do_GET(self) -> None:
        self.answer(404, {})

    def answer(self, status: int, data: Any) -> None:
        body = json.dumps(data).encode()
        self.wfile.write(
            b"HTTP/1.1 %d X\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s"
            % (status, len(body), body)
        )


def build(package: str, url: str) -> Callable[[str], Any]:
    """The two have the same classes, under the same module paths."""
    from importlib import import_module

    actions, agents, commons, llms, loggers = (
        import_module(f"{package}.{name}")
        for name in ("actions", "agents", "commons", "llm.agent_llms", "logging.base")
    )
    add = type("Add", (actions.BaseAction,), {"__call__": lambda self, a, b: f"sum={a + b}"})
    tool = add("add", "Add two integers.", {"a": "the first", "b": "the second"})
    agent = agents.BaseAgent("counter", ROLE, llms.LLM("unused", url, "m"), [tool], logger=loggers.BaseAgentLogger())
    agent.max_exec_steps = 200
    # Without an id for each task, Zigent's concurrent runs get each other's steps.
    return lambda task: agent(commons.TaskPackage(instruction=task, task_id=task))


def measure(package: str, url: str) -> dict[str, float]:
    def cpu_ms(goal: int, runs: range, threads: int = 1) -> float:
        started = time.process_time()
        with ThreadPoolExecutor(threads) as pool:
            assert set(pool.map(run, (f"Count to {goal}, run {each}." for each in runs))) == {str(goal)}
        return 1000 * (time.process_time() - started)

    run = build(package, url)
    figures = {"Import and build an agent, CPU ms": 1000 * time.process_time()}
    cpu_ms(1, range(1))
    figures["Start to first answer, CPU ms"] = 1000 * time.process_time()
    figures["A step in a 10-call run, CPU ms"] = cpu_ms(9, range(20)) / 200
    figures["A step in a 100-call run, CPU ms"] = cpu_ms(99, range(2)) / 200
    figures[f"{CONCURRENT_RUNS} runs of 4 calls, 50 at once, CPU ms"] = cpu_ms(3, range(CONCURRENT_RUNS), 50)
    figures["Peak memory, MiB"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeat", type=int, default=5)
    parser.add_argument("--peer-python", default=sys.executable, help="the interpreter that has Zigent")
    parser.add_argument("--measure", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        print(json.dumps(measure(*options.measure)))
        return
    ThreadingHTTPServer.request_queue_size = 256
    server = ThreadingHTTPServer(("127.0.0.1", 0), ScriptedServer)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    results: dict[str, list[dict[str, float]]] = {"zteam": [], "zigent": []}
    for package, python in [("zteam", sys.executable), ("zigent", options.peer_python)] * options.repeat:
        command = [python, __file__, "--measure", package, f"http://127.0.0.1:{server.server_port}/v1"]
        results[package].append(json.loads(subprocess.check_output(command).splitlines()[-1]))
    print("| | zteam | Zigent | Ratio |\n|---|--:|--:|--:|")
    for name in results["zteam"][0]:
        ours, theirs = ([each[name] for each in own] for own in results.values())
        form = ".2f" if max(ours) < 10 else ",.0f"
        cells = (f"{median(each):{form}} ({min(each):{form}}–{max(each):{form}})" for each in (ours, theirs))
        print(f"| {name} | {' | '.join(cells)} | {median(ours) / median(theirs):.2f} |")


if __name__ == "__main__":
    main()
