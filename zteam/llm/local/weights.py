"""Finding a model's files, and fetching them from the hub."""

import hashlib
import json
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
from huggingface_hub import HfApi, constants, hf_hub_download, try_to_load_from_cache

from zteam.commons.errors import ConfigError
from zteam.commons.hub import explaining_the_hub
from zteam.commons.terminal import printable

ENGINE = "mistralrs-0.9.5-Q4K"
# Nothing else is fetched: no code, and no pickle.
SETTINGS_FILES = (
    "config.json",
    "generation_config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "chat_template.jinja",
    "model.safetensors.index.json",
)
_QUANTISED_SHARE = 0.33  # of 16-bit weights
_WORKING_BYTES = 2**30


@dataclass(frozen=True)
class Weights:
    name: str
    path: Path | None  # `None` for a hub id

    @staticmethod
    def named(model: str) -> "Weights":
        path = Path(model).expanduser()
        if not path.exists() and (model.lower().endswith(".gguf") or path.is_absolute() or model.startswith(".")):
            raise ConfigError(f"There is no file or folder {model}.")
        if path.exists() and not (any(path.glob("*.safetensors")) if path.is_dir() else path.suffix.lower() == ".gguf"):
            raise ConfigError(f"{model} is neither a .gguf file nor a folder of safetensors.")
        return Weights(model, path.absolute() if path.exists() else None)

    @property
    def kept(self) -> Path:
        """The folder of its quantised form. A hub model stays as first fetched, and a folder's follows its files."""
        files = sorted(each for each in self.path.iterdir() if each.is_file()) if self.path else []
        identity = [
            str(self.path or self.name),
            *([each.name, each.stat().st_size, each.stat().st_mtime_ns] for each in files),
        ]
        digest = hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:12]
        return Path(constants.HF_HOME, "zteam", ENGINE, f"{Path(self.path or self.name).name}-{digest}")

    def fetch(self) -> Path:
        """The folder of its safetensors, once it is sure that there is room to quantise them."""
        if self.path:
            self._check_room(sum(each.stat().st_size for each in self.path.glob("*.safetensors")), 0)
            return self.path
        with explaining_the_hub(self.name, ConfigError):
            if constants.HF_HUB_OFFLINE:
                return self._cached()
            listed = [each.rfilename for each in HfApi().model_info(self.name, timeout=30).siblings or ()]
            weights = [
                each
                for each in listed
                if each.startswith("model") and each.endswith(".safetensors") and "/" not in each
            ]
            if not weights:
                raise ConfigError(
                    f"{self.name} has no safetensors. For a GGUF model, download its file and give the path."
                )
            first = hf_hub_download(self.name, "config.json", dry_run=True)
            names = [each for each in SETTINGS_FILES if each in listed] + weights
            files: list[Any] = [
                hf_hub_download(self.name, each, revision=first.commit_hash, dry_run=True) for each in names
            ]
            missing = sum(each.file_size for each in files if each.will_download)
            self._check_room(sum(each.file_size for each in files), missing)
            if missing:
                tell(f"Downloading {self.name}: {gigabytes(missing)}, once, to {constants.HF_HUB_CACHE}")
            for number, name in enumerate(names):
                if name in weights and files[number].will_download and not sys.stderr.isatty():  # it gets no bar
                    tell(f"Fetching {name} ({gigabytes(files[number].file_size)})")
                path = hf_hub_download(self.name, name, revision=first.commit_hash)
        return Path(path).parent

    def _cached(self) -> Path:
        config = try_to_load_from_cache(self.name, "config.json")
        if not (isinstance(config, str) and any(Path(config).parent.glob("*.safetensors"))):
            raise FileNotFoundError
        return Path(config).parent

    def _check_room(self, size: int, to_download: int) -> None:
        check_memory(self.name, size)
        needed, free = to_download + int(size * _QUANTISED_SHARE), shutil.disk_usage(self.kept.parent).free
        if needed > free:
            raise ConfigError(
                f"{self.name} needs {gigabytes(needed)} of disk in {constants.HF_HOME}, and {gigabytes(free)} is free: "
                "make room, or set HF_HOME to another folder."
            )


def check_memory(name: str, size: int) -> None:
    available = psutil.virtual_memory().available + psutil.swap_memory().free
    if size + _WORKING_BYTES > available:
        raise ConfigError(
            f"{name} needs at least {gigabytes(size + _WORKING_BYTES)} of memory, and {gigabytes(available)} is free: "
            "close other programs, or choose a smaller model."
        )


def gigabytes(size: int) -> str:
    return f"{size / 1e9:.1f} GB"


def tell(text: str) -> None:
    print(printable(text, sys.stderr), file=sys.stderr, flush=True)
