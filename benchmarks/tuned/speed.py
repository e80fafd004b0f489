"""Tokens trained each second by `zteam tune`, beside a plain PEFT loop on the same batches, in one run."""

import argparse
import tempfile
import time
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForCausalLM

from zteam.tuning.base_model import BaseModel
from zteam.tuning.chains import Chain, Run
from zteam.tuning.lessons import lessons_from
from zteam.tuning.pupils import Pupils
from zteam.tuning.schedule import BATCH_TOKENS, Batch, batches_of
from zteam.tuning.tokens import UNLEARNED, samples_of
from zteam.tuning.training import LORA, Trainer
from zteam.tuning.tuner import DEFAULT_BASE

from ..everyday.bench import Bench
from .jobs import JOBS, chains_for


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.tuned.speed", description=__doc__)
    parser.add_argument("--base", default=DEFAULT_BASE)
    parser.add_argument("--steps", type=int, default=5)
    options = parser.parse_args()
    base, bench = BaseModel(options.base), Bench(JOBS["support"], None, declared=True)
    pupils = Pupils(bench.agent(bench.tasks[0]))
    runs = [Run(each.task, [Chain.of_example("support", each)]) for each in chains_for("support", 40)]
    samples = [s for each in lessons_from(runs, pupils) for s in samples_of(each, base.template, base.tokenizer)]
    batches = batches_of(samples, 1)[: options.steps + 1]
    with tempfile.TemporaryDirectory() as folder:
        trainer = Trainer(base.load(BATCH_TOKENS), batches, None, Path(folder))
        loops: dict[str, Any] = {"zteam tune": lambda _: trainer.step()}
        loops |= {f"plain PEFT, {each}": _plain(base, each) for each in (torch.float32, torch.bfloat16)}
        seconds = dict.fromkeys(loops, 0.0)
        for number, batch in enumerate(batches):  # in turn, so that a busy machine slows all alike
            for name, step in loops.items():
                started = time.monotonic()
                step(batch)
                seconds[name] += (time.monotonic() - started) * bool(number)  # the first step warms up
    tokens = sum(len(each.ids) for batch in batches[1:] for each in batch)
    for name, taken in seconds.items():
        print(f"{name}: {tokens / taken:.0f} tokens a second, {taken / seconds['zteam tune']:.2f} times zteam's time")


def _plain(base: BaseModel, precision: Any) -> Any:
    model = get_peft_model(AutoModelForCausalLM.from_pretrained(base.folder, dtype=precision), LoraConfig(**LORA))
    optimiser = torch.optim.AdamW([each for each in model.train().parameters() if each.requires_grad])

    def step(batch: Batch) -> None:
        def padded(rows: list[list[int]], filler: int) -> Any:
            return torch.nn.utils.rnn.pad_sequence(list(map(torch.tensor, rows)), True, filler)

        ids, labels = padded([each.ids for each in batch], 0), padded([each.labels for each in batch], UNLEARNED)
        model(input_ids=ids, labels=labels).loss.backward()
        optimiser.step()
        optimiser.zero_grad()

    return step


if __name__ == "__main__":
    main()
