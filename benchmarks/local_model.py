"""`LLM.local` beside a server that runs the same model: reading, writing, the prefix cache, starting and memory.

It quantises afresh, and reads memory from Linux's /proc.
"""

import argparse
import random
import re
import shutil
import threading
import time
from contextlib import suppress
from pathlib import Path
from statistics import median

import psutil

from zteam import LLM
from zteam.llm.local import loading
from zteam.llm.local.weights import Weights

_WORDS = "river stone cloud field green light house water paper music".split()  # noqa: SIM905
_READ, _WRITTEN = 300, 33


def seconds(llm: LLM, prompt: str, tokens: int = 1) -> float:
    llm.max_tokens, started = tokens, time.perf_counter()
    llm.run(prompt)
    return time.perf_counter() - started


def speeds(llm: LLM, seed: int) -> tuple[float, float, float]:
    """Each word is one token. A prompt's time is taken from that of the same prompt with more written."""
    text = " ".join(random.Random(seed).choices(_WORDS, k=_READ))
    first = seconds(llm, f"{text}\nSay hello.")
    short = seconds(llm, f"{text}\nWrite a long essay on rivers.")
    long = seconds(llm, f"{text}\nWrite a long essay on stones.", _WRITTEN)
    return _READ / first, (_WRITTEN - 1) / (long - short), short / first


def watch_memory(peak: list[int]) -> None:
    while True:
        with suppress(OSError, psutil.Error):
            states = (
                Path(f"/proc/{each.pid}/status").read_text()
                for each in [psutil.Process(), *psutil.Process().children()]
            )
            peak[0] = max(
                peak[0], 1024 * sum(int(size) for each in states for size in re.findall(r"RssAnon:\s+(\d+)", each))
            )
        time.sleep(0.1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--server", required=True, help="llama.cpp's address, with thinking off")
    parser.add_argument("--model")
    parser.add_argument("--repeat", type=int, default=3)
    options = parser.parse_args()
    local, peer, peak = LLM.local(options.model, temperature=0), LLM(base_url=options.server, temperature=0), [0]
    threading.Thread(target=watch_memory, args=(peak,), daemon=True).start()
    shutil.rmtree(Weights.named(local.model_name or "").kept, ignore_errors=True)
    starts = []
    for _ in range(2):
        while loading._engines:
            loading._engines.popitem()[1].close()
        started = time.perf_counter()
        loading.engine_for(local.model_name or "", lambda: None)
        starts.append(time.perf_counter() - started)
    print(f"First start {starts[0]:.0f} s, second {starts[1]:.1f} s: {starts[1] / starts[0]:.2f}", flush=True)
    seconds(local, "Hello."), seconds(peer, "Hello.")
    rounds = [(speeds(local, seed), speeds(peer, seed)) for seed in range(options.repeat)]
    print("| | `LLM.local` | The server | Ratio |\n|---|--:|--:|--:|")
    for index, name in enumerate(["Reads, tokens/s", "Writes, tokens/s", "The same prefix again, share of the time"]):
        ours, theirs = (median(each[side][index] for each in rounds) for side in (0, 1))
        print(f"| {name} | {ours:.2f} | {theirs:.2f} | {ours / theirs:.2f} |")
    print(f"Peak anonymous memory: {peak[0] / 1e9:.1f} GB")


if __name__ == "__main__":
    main()
