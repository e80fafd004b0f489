"""The model that tuning starts from: loading it where it fits, and saving what it has become."""

import json
import shutil
from pathlib import Path
from typing import Any

import psutil
import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer
from transformers.utils import logging

from zteam.commons.errors import ConfigError
from zteam.commons.files import read_text
from zteam.commons.keys import describe_error
from zteam.llm.local.weights import Weights, gigabytes
from zteam.llm.tuned import Tuning
from zteam.tuning.granite import is_dense_granite, rewrite_as_llama
from zteam.tuning.schedule import BATCH_TOKENS
from zteam.tuning.tokens import Template

# Copied as they are: transformers would write them in a newer form than the engines read.
_SETTINGS = "config.json", "generation_config.json", "tokenizer.json", "tokenizer_config.json", "chat_template.jinja"
_WORKING_BYTES = 2**30


class BaseModel:
    def __init__(self, name: str) -> None:
        logging.disable_progress_bar()
        logging.set_verbosity_error()
        if (weights := Weights.named(name)).kind != "safetensors":
            raise ConfigError(f"{name} cannot be tuned: give a whole model in safetensors, not GGUF or an adapter.")
        if Tuning.found_in(name):  # it would forget its first job, and rewritten weights do not suit the learning rate
            raise ConfigError(
                f"{name} is tuned already. Start from the model that it was made from, with all the data."
            )
        self.name, self.folder = name, weights.fetch()
        try:
            self.config = AutoConfig.from_pretrained(self.folder, trust_remote_code=False)
            self.tokenizer = AutoTokenizer.from_pretrained(self.folder, trust_remote_code=False)
        except (OSError, ValueError) as error:
            why = describe_error(error).partition("\n")[0][:200]
            raise ConfigError(f"{name} cannot be tuned. Give safetensors with their settings ({why})") from None
        if self.config.get_text_config() is not self.config or hasattr(self.config, "quantization_config"):
            raise ConfigError(f"{name} cannot be tuned: only a model that takes text alone, and is not quantised, can.")
        self.template = Template.of(self.tokenizer, name)

    @property
    def longest(self) -> int:
        """How many tokens it can read."""
        return int(getattr(self.config, "max_position_embeddings", 2**20))

    def check_fits(self, tokens: int = BATCH_TOKENS) -> bool:
        """Refuse if a batch of so many tokens cannot be learned here. True if it can only by recomputing each layer."""
        config, width = self.config, _precision().itemsize
        weights = sum(each.stat().st_size for each in self.folder.glob("*.safetensors"))
        weights = weights * width // getattr(config.dtype, "itemsize", 4)
        layer = tokens * width * (24 * config.hidden_size + 6 * getattr(config, "intermediate_size", 0))
        fixed = int(weights * 1.3) + tokens * config.vocab_size * 10 + _WORKING_BYTES
        least, free = fixed + 2 * layer + tokens * width * config.hidden_size * config.num_hidden_layers, _free_memory()
        if least > free:
            raise ConfigError(
                f"Tuning {self.name} needs about {gigabytes(least)} of memory, and {gigabytes(free)} is free: close "
                "other programs, or choose a smaller model with --base."
            )
        return bool(fixed + layer * config.num_hidden_layers > free)

    def load(self, tokens: int) -> Any:
        """The model, spread over any GPUs, for batches of up to so many tokens."""
        recomputes = self.check_fits(tokens)
        placed = "auto" if torch.cuda.is_available() else None
        model = AutoModelForCausalLM.from_pretrained(
            self.folder, dtype=_precision(), device_map=placed, use_safetensors=True, trust_remote_code=False
        )
        if recomputes:
            model.gradient_checkpointing_enable({"use_reentrant": False})
        return model

    def runnable(self, folder: Path) -> str:
        """The name by which `LLM.local` runs it untuned. That may take a rewritten copy, in the folder."""
        if not is_dense_granite(self.config.to_dict()):
            return self.name
        if not folder.exists():
            draft = folder.with_name(f"{folder.name}.partial")
            shutil.rmtree(draft, ignore_errors=True)
            shutil.copytree(self.folder, draft)
            rewrite_as_llama(draft)
            draft.rename(folder)
        return str(folder.absolute())

    def save_tuned(self, adapted: Any, folder: Path) -> None:
        """Write the model, with its adapter merged in, as a folder that needs nothing else."""
        adapted.merge_and_unload().to(torch.bfloat16).save_pretrained(folder)
        for name in (each for each in _SETTINGS if (self.folder / each).exists()):
            shutil.copyfile(self.folder / name, folder / name)
        path, template = folder / "tokenizer_config.json", self.template.as_jinja()
        settings = json.loads(read_text(path)) | {"chat_template": template}
        path.write_text(json.dumps(settings, ensure_ascii=False, indent=2), encoding="utf-8")
        (folder / "chat_template.jinja").write_text(template, encoding="utf-8", newline="\n")
        if is_dense_granite(self.config.to_dict()):
            rewrite_as_llama(folder)
        for weights in folder.glob("*.safetensors"):  # which are written for their owner alone
            shutil.copymode(path, weights)


def _precision() -> Any:
    """16 bits where the processor computes in them. Elsewhere they are many times slower than 32."""
    if torch.cuda.is_available():
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        is_native = any(torch.cpu.get_capabilities().get(each) for each in ("avx512_bf16", "amx_bf16"))
    return torch.bfloat16 if is_native else torch.float32


def _free_memory() -> int:
    if torch.cuda.is_available():
        return sum(torch.cuda.mem_get_info(each)[0] for each in range(torch.cuda.device_count()))
    return int(psutil.virtual_memory().available)
