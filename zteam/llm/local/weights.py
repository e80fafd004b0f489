"""Finding a model's files, and fetching them once it is sure that there is room."""

import hashlib
import json
import re
import shutil
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import psutil
from huggingface_hub import constants

from zteam.commons.errors import ConfigError
from zteam.commons.hub import not_downloaded
from zteam.commons.terminal import tell
from zteam.llm.local import adapters, gguf
from zteam.llm.local.adapters import ADAPTER_CONFIG, ADAPTER_WEIGHTS
from zteam.llm.local.repository import Repository

ENGINE = "mistralrs-0.9.5"
TEMPLATE_FILE, INDEX_FILE = "chat_template.jinja", "model.safetensors.index.json"
# Nothing else is fetched: no code, and no pickle.
SETTINGS_FILES = (
    "config.json",
    "generation_config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "preprocessor_config.json",
    "processor_config.json",
    "chat_template.json",
    TEMPLATE_FILE,
    INDEX_FILE,
)
_TINY_BYTES = 1_500_000_000  # of 16-bit weights. A smaller model loses too much at four bits
_QUANTISED_SHARE = {"Q4K": 0.33, "Q8_0": 0.6}  # of 16-bit weights
_WORKING_BYTES = 2**30


@dataclass(frozen=True)
class Weights:
    name: str
    path: Path | None  # `None` for a hub id
    choice: str = ""  # among GGUF files: what follows the colon

    @staticmethod
    def named(model: str) -> "Weights":
        """Checks a path, and asks the hub nothing."""
        name, choice = model, ""
        if (split := re.fullmatch(r"(.{2,}):([^:\\]+)", model)) and not Path(model).expanduser().exists():
            name, choice = split.groups()
        path = Path(name).expanduser()
        if not path.exists():
            # A repository's name may end in .gguf too, and a choice after it says so.
            if (name.lower().endswith(".gguf") and not choice) or path.is_absolute() or name.startswith((".", "~")):
                raise ConfigError(f"There is no file or folder {name}.")
            return Weights(name, None, choice)
        if path.is_dir():
            is_model = any(any(path.glob(each)) for each in ("*.safetensors", "*.gguf", "*/*.gguf", ADAPTER_CONFIG))
        else:
            is_model = path.suffix.lower() == ".gguf"
        if not is_model:
            raise ConfigError(f"{name} is neither a .gguf file nor a folder of safetensors, GGUF files or an adapter.")
        if choice and path.is_file():
            raise ConfigError(f"{name} is one file, so it takes no :{choice}.")
        return Weights(name, path.absolute(), choice)

    @property
    def kept(self) -> Path:
        """The folder of what is made of it. A hub model stays as first fetched, and a folder's follows its files."""
        files = sorted(each for each in self.path.glob("*") if each.is_file()) if self.path else []
        identity = [
            str(self.path or self.name) + (self.choice and f":{self.choice}"),
            *([each.name, each.stat().st_size, each.stat().st_mtime_ns] for each in files),
        ]
        digest = hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:12]
        name = f"{Path(self.path or self.name).name}-{digest}"
        # Earlier releases gave every model four bits, which is still right for one that is surely not tiny.
        earlier = Path(constants.HF_HOME, "zteam", f"{ENGINE}-Q4K", name)
        if sum(each.stat().st_size for each in earlier.glob("*")) >= _TINY_BYTES:
            return earlier
        return Path(constants.HF_HOME, "zteam", ENGINE, name)

    @cached_property
    def repository(self) -> Repository:
        if self.path:
            return Repository.in_folder(self.name, self.path if self.path.is_dir() else self.path.parent)
        return Repository.on_hub(self.name)

    @property
    def kind(self) -> Literal["safetensors", "gguf", "adapter"]:
        """What is loaded of it. Whole safetensors win, unless a GGUF file is chosen."""
        if self.choice or (self.path and self.path.is_file()):
            return "gguf"
        if self._safetensors:
            return "safetensors"
        if ADAPTER_CONFIG in self.repository.files:
            return "adapter"
        if gguf.models_among(self.repository.files):
            return "gguf"
        if self._is_offline:
            raise ConfigError(not_downloaded(self.name))
        raise ConfigError(
            f"{self.name} has no model in safetensors or GGUF, and zteam reads no pickle. Choose a copy that has."
        )

    @cached_property
    def config(self) -> dict[str, Any]:
        """Its config.json, which is fetched alone."""
        return self.repository.settings("config.json")

    @cached_property
    def quantisation(self) -> str:
        """The engine's name of what its safetensors are quantised to."""
        return "Q8_0" if self._bytes_at_16_bits < _TINY_BYTES else "Q4K"

    @property
    def parts(self) -> list[str]:
        """The names of its GGUF files, in order."""
        if self.path and self.path.is_file():
            return gguf.parts(self.name, self.repository.files, self.path.name)
        try:
            return gguf.choose(self.name, self.repository.files, self.choice)
        except ConfigError as error:
            raise ConfigError(f"{not_downloaded(self.name)} Here, {error}") if self._is_offline else error from None

    def base(self) -> "Weights":
        """An adapter's base model. It refuses an adapter whose settings the engine cannot follow."""
        config = self.repository.settings(ADAPTER_CONFIG)
        if self._is_offline and ADAPTER_WEIGHTS not in self.repository.files:
            raise ConfigError(not_downloaded(self.name))
        adapters.check_settings(self.name, config, self.repository.files)
        name = str(config.get("base_model_name_or_path") or "")
        # Only an adapter that is on this machine can mean a folder on it.
        places = [self.path / name, Path(name).expanduser()] if self.path and name else []
        if folder := next((each for each in places if each.is_dir()), None):
            return Weights.named(str(folder.resolve()))
        if re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?", name):
            return Weights(name, None)
        raise ConfigError(
            f"{self.name} adapts {name!r}, which is neither a hub id nor a folder here. In a copy of it on this "
            f"machine, set base_model_name_or_path in {ADAPTER_CONFIG} to one."
        )

    def fetch(self) -> Path:
        """Downloads what is missing, and returns the folder of its safetensors or adapter, or its first GGUF file.

        It does not ask whether the engine can run the model.
        """
        files = self.repository.files
        if self.kind == "gguf":
            return self._download(self.parts)
        if self.kind == "adapter":
            names = [each for each in (ADAPTER_CONFIG, TEMPLATE_FILE, ADAPTER_WEIGHTS) if each in files]
            return self._download(names).parent
        if self._is_offline:
            needed = {"config.json", *self.repository.settings(INDEX_FILE).get("weight_map", {}).values()}
            if not needed.issubset(files):
                raise ConfigError(not_downloaded(self.name))
        elif not self.path and "config.json" not in files:
            raise ConfigError(f"{self.name} has no config.json. Choose a copy that is saved for Transformers.")
        names = [each for each in SETTINGS_FILES if each in files] + self._safetensors
        return self._download(names, int(self._bytes_at_16_bits * _QUANTISED_SHARE[self.quantisation])).parent

    @property
    def _is_offline(self) -> bool:
        return not self.path and self.repository.folder is not None

    @property
    def _safetensors(self) -> list[str]:
        # A repository may hold the same weights again under other names.
        pattern = r"(?!adapter_model\.)[^/]*\.safetensors" if self.path else r"model[^/]*\.safetensors"
        return [each for each in self.repository.files if re.fullmatch(pattern, each)]

    @cached_property
    def _bytes_at_16_bits(self) -> int:
        size = sum(size for size, _ in self.repository.sizes(self._safetensors).values())
        return size // 2 if (self.config.get("dtype") or self.config.get("torch_dtype")) == "float32" else size

    def _download(self, names: list[str], to_write: int = 0) -> Path:
        """Fetches these files, and returns the first one's path."""
        sizes = self.repository.sizes(names)
        missing = {name: size for name, (size, is_missing) in sizes.items() if is_missing}
        check_memory(self.name, sum(size for size, _ in sizes.values()))
        self._check_disk(sum(missing.values()) + to_write)
        if missing:
            tell(f"Downloading {self.name}: {gigabytes(sum(missing.values()))}, once, to {constants.HF_HUB_CACHE}")
        paths = []
        for name in names:
            if name in missing and name.endswith((".safetensors", ".gguf")) and not sys.stderr.isatty():  # no bar
                tell(f"Fetching {name} ({gigabytes(missing[name])})")
            paths.append(self.repository.get(name))
        return paths[0]

    def _check_disk(self, needed: int) -> None:
        free = shutil.disk_usage(next(each for each in self.kept.absolute().parents if each.exists())).free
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
