"""Training a LoRA adapter with PEFT, in a loop that can stop and resume."""

import hashlib
import math
import signal
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from peft.helpers import disable_input_dtype_casting

from zteam.commons.errors import ConfigError
from zteam.commons.terminal import tell
from zteam.tuning.schedule import Batch, Progress
from zteam.tuning.tokens import UNLEARNED

LORA: dict[str, Any] = {"r": 16, "lora_alpha": 32, "target_modules": "all-linear", "task_type": "CAUSAL_LM"}
_NEWS_SECONDS = 20
_SAVE_SECONDS = 120


class Trainer:
    def __init__(self, model: Any, batches: Sequence[Batch], seconds: float | None, folder: Path) -> None:
        torch.manual_seed(0)
        self.model, self.batches = get_peft_model(model, LoraConfig(**LORA)), batches
        self.progress = Progress(len(batches), seconds)
        self._adapter = {name: each for name, each in self.model.named_parameters() if each.requires_grad}
        self._optimiser = torch.optim.AdamW(self._adapter.values(), betas=(0.9, 0.98), weight_decay=0, fused=True)
        # Every token that is learned weighs the same, whichever batch it is in.
        self._usual_count = fmean(sum(label != UNLEARNED for s in each for label in s.labels) for each in batches)
        digest = hashlib.sha256(model.name_or_path.encode(errors="replace"))
        for batch in batches:
            digest.update(repr(batch).encode())
        self.checkpoint = folder / f"checkpoint-{digest.hexdigest()[:12]}.pt"

    def train(self) -> None:
        """Go on from any checkpoint of the same model and data. Ctrl-C saves one, once the step is over."""
        self._resume()
        progress, losses = self.progress, list[float]()
        told_at = saved_at = progress.seconds
        with _interrupt_held() as interrupted:
            while not (progress.is_over or interrupted.is_set()):
                losses.append(self.step())
                if progress.seconds - told_at >= _NEWS_SECONDS or progress.is_over or len(losses) == progress.step == 3:
                    tell(progress.line(fmean(losses)))
                    told_at, losses = progress.seconds, []
                if progress.seconds - saved_at >= _SAVE_SECONDS:
                    self._save()
                    saved_at = progress.seconds
            self._save()
        if interrupted.is_set():
            tell(f"Training stopped at {progress.share:.0%}. Run the same command again to resume.")
            raise KeyboardInterrupt

    def step(self) -> float:
        """Learn from the next batch, and give its loss."""
        started, progress = time.monotonic(), self.progress
        batch = self.batches[progress.step]
        loss = self._loss(batch) / self._usual_count
        loss.backward()
        if not math.isfinite(torch.nn.utils.clip_grad_norm_(self._adapter.values(), 1.0)):
            raise ConfigError(f"Training broke down at step {progress.step + 1}. Try another base model.")
        self._optimiser.param_groups[0]["lr"] = progress.learning_rate
        self._optimiser.step()
        self._optimiser.zero_grad()
        progress.step += 1
        progress.tokens += sum(len(each.ids) for each in batch)
        progress.seconds += time.monotonic() - started
        return float(loss.detach())

    def _loss(self, batch: Batch) -> Any:
        model, width = self.model.train(), max(len(each.ids) for each in batch)
        # Padding comes last, where no token attends to it, so it needs no mask.
        ids = torch.tensor([each.ids + [0] * (width - len(each.ids)) for each in batch], device=model.device)
        labels = torch.tensor([each.labels[1:] + [UNLEARNED] * (width + 1 - len(each.ids)) for each in batch])
        is_learned = labels != UNLEARNED
        # The output layer is the largest by far, and most positions need none of it.
        hook = model.get_output_embeddings().register_forward_pre_hook(
            lambda _, given: given[0][is_learned.to(given[0].device)][None]
        )
        is_narrow = model.dtype != torch.float32
        with hook, disable_input_dtype_casting(model), torch.autocast(model.device.type, torch.bfloat16, is_narrow):
            logits = model(input_ids=ids, use_cache=False).logits[0]
        return torch.nn.functional.cross_entropy(logits.float(), labels[is_learned].to(logits.device), reduction="sum")

    def _save(self) -> None:
        done = {name: getattr(self.progress, name) for name in ("step", "seconds", "tokens")}
        draft = self.checkpoint.with_suffix(".partial")
        torch.save({"adapter": self._adapter, "optimiser": self._optimiser.state_dict(), "done": done}, draft)
        draft.replace(self.checkpoint)

    def _resume(self) -> None:
        if self.checkpoint.exists():
            state = torch.load(self.checkpoint, map_location="cpu", weights_only=True)
            self.model.load_state_dict(state["adapter"], strict=False)
            self._optimiser.load_state_dict(state["optimiser"])
            vars(self.progress).update(state["done"])
            tell(f"Resuming after step {self.progress.step}.")


@contextmanager
def _interrupt_held() -> Iterator[threading.Event]:
    """In the block the first Ctrl-C only sets the event, and a second one acts as usual."""
    interrupted = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield interrupted
        return

    def hold(*_: object) -> None:
        interrupted.set()
        signal.signal(signal.SIGINT, usual)

    usual = signal.signal(signal.SIGINT, hold)
    try:
        yield interrupted
    finally:
        signal.signal(signal.SIGINT, usual)
