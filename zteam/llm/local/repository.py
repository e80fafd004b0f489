"""A model's files, listed and fetched alike whether they are in a folder or on the hub."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from huggingface_hub import HfApi, constants, hf_hub_download
from huggingface_hub.file_download import repo_folder_name

from zteam.commons.errors import ConfigError
from zteam.commons.files import read_text
from zteam.commons.hub import explaining_the_hub
from zteam.llm.tuned import TUNING_FILE


@dataclass(frozen=True)
class Repository:
    name: str
    files: list[str]  # relative, with forward slashes
    folder: Path | None = None  # `None` while they are on the hub
    revision: str | None = None
    gguf_architecture: str | None = None  # as the hub reports it

    @staticmethod
    def in_folder(name: str, folder: Path) -> "Repository":
        # Publishers give each large quantisation a subfolder.
        found = [*folder.glob("*"), *folder.glob("*/*.gguf")]
        return Repository(name, sorted(each.relative_to(folder).as_posix() for each in found if each.is_file()), folder)

    @staticmethod
    def on_hub(name: str) -> "Repository":
        """Lists it, or with HF_HUB_OFFLINE what has been downloaded of it."""
        with explaining_the_hub(name, ConfigError):
            if constants.HF_HUB_OFFLINE:
                found = Repository.in_folder(name, _newest_snapshot(name))
            else:
                info = HfApi().model_info(name, timeout=30)
                files = sorted(each.rfilename for each in info.siblings or ())
                found = Repository(name, files, None, info.sha, (info.gguf or {}).get("architecture"))
        if TUNING_FILE in found.files:
            raise ConfigError(
                f"{name} is a tuned model, whose {TUNING_FILE} is read only from a folder. Download it with "
                f"hf download {name} --local-dir FOLDER, and give that folder's path."
            )
        return found

    def sizes(self, names: list[str]) -> dict[str, tuple[int, bool]]:
        """Each file's bytes, and whether it has yet to be downloaded."""
        if self.folder:
            return {each: ((self.folder / each).stat().st_size, False) for each in names}
        with explaining_the_hub(self.name, ConfigError):
            plans = {each: hf_hub_download(self.name, each, revision=self.revision, dry_run=True) for each in names}
        return {name: (plan.file_size or 0, plan.will_download) for name, plan in plans.items()}

    def get(self, name: str) -> Path:
        """The file's path, after downloading it if need be."""
        if self.folder:
            return self.folder / name
        with explaining_the_hub(self.name, ConfigError):
            return Path(hf_hub_download(self.name, name, revision=self.revision))

    def settings(self, name: str) -> dict[str, Any]:
        """What a JSON file holds, or nothing if there is no such file."""
        return read_settings(self.get(name)) if name in self.files else {}


def _newest_snapshot(name: str) -> Path:
    cached = Path(constants.HF_HUB_CACHE, repo_folder_name(repo_id=name, repo_type="model"), "snapshots")
    return max(cached.iterdir(), key=lambda each: each.stat().st_mtime_ns)


def read_settings(path: Path) -> dict[str, Any]:
    try:
        settings = json.loads(read_text(path))
    except json.JSONDecodeError:
        settings = None
    if not isinstance(settings, dict):
        raise ConfigError(f"{path} is damaged: it should hold a JSON object.")
    return settings
