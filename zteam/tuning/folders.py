"""Where a tuned model goes, and where the work on it is kept until then."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from zteam.commons.errors import ConfigError
from zteam.commons.files import locked
from zteam.commons.identities import digest
from zteam.llm.local.loading import forget
from zteam.llm.tuned import TUNING_FILE


class Folders:
    def __init__(self, out: str | os.PathLike[str], inputs: Sequence[Path]) -> None:
        self.out = Path(out).expanduser().resolve()
        if self.out.exists() and not (self.out / TUNING_FILE).is_file() and not _is_empty(self.out):
            raise ConfigError(f"{out} exists, and is no tuned model. Name a new folder.")
        self.work = self.out.with_name(f"{self.out.name}.work")
        self.draft = self.work / "model"
        self._mark = self.work / "zteam.lock"  # that the folder is ours
        if self.work.exists() and not self._mark.exists() and not _is_empty(self.work):
            raise ConfigError(f"Tuning keeps its work in {self.work}, which holds something else. Name another folder.")
        # A teacher's runs are data that a later command may learn from. All else here is written anew.
        for folder in (self.out, *(each for each in self.work.glob("*") if not each.name.startswith("by-"))):
            refuse_inside(folder, inputs)

    def for_(self, what: str, identity: str) -> Path:
        """A folder for stored work, which another model must not take for its own."""
        return self.work / f"{what}-{digest(identity)[:8]}"

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """In the block no other process works here. Afterwards the work's folder goes, unless it holds anything."""
        busy = f"Another process is tuning a model for {self.out}."
        with ExitStack() as once_released, locked(self.work / "running.lock", self._make_work, busy):
            once_released.callback(self._remove_unused_work)
            yield

    def _make_work(self) -> None:
        self.work.mkdir(parents=True, exist_ok=True)
        self._mark.touch()

    def _remove_unused_work(self) -> None:
        if all(each.suffix == ".lock" for each in self.work.iterdir()):
            shutil.rmtree(self.work, ignore_errors=True)

    def clear_draft(self) -> None:
        discard(self.draft)

    def publish(self) -> None:
        """Move the new model into place. Other files that the user keeps there stay."""
        forget(str(self.draft))
        if (self.out / TUNING_FILE).exists():
            with suppress(ConfigError):
                forget(str(self.out))
            for old in [
                *self.out.glob("model.safetensors"),
                *self.out.glob("model.safetensors.index.json"),
                *self.out.glob("model-?????-of-?????.safetensors"),
            ]:
                old.unlink()
        self.out.mkdir(exist_ok=True)
        for file in self.draft.iterdir():
            shutil.move(file, self.out / file.name)
        self.draft.rmdir()
        for checkpoint in self.work.glob("checkpoint-*"):
            checkpoint.unlink()
        for scores in self.work.glob("held-back-*"):
            shutil.rmtree(scores)


def refuse_inside(folder: Path, inputs: Sequence[Path]) -> None:
    """Raise if one of the inputs lies in a folder that tuning writes to."""
    for path in inputs:
        places = (each for each in (path.resolve(), *path.resolve().parents) if each.exists())
        if folder.exists() and any(each.samefile(folder) for each in places):
            raise ConfigError(f"{path} is read to tune the model, and would be replaced. Name another folder.")


def discard(model: Path) -> None:
    """Delete a model's folder, with its engine and its quantised form."""
    with suppress(ConfigError):  # it is not there, or not whole
        forget(str(model))
    shutil.rmtree(model, ignore_errors=True)


def _is_empty(folder: Path) -> bool:
    return folder.is_dir() and not any(folder.iterdir())
