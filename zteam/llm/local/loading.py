"""Starting a model: once in each process, and quantised once on each machine."""

import atexit
import glob
import json
import os
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from zteam.commons.errors import ConfigError
from zteam.commons.files import write_text
from zteam.commons.hub import explaining_the_hub
from zteam.commons.terminal import tell
from zteam.llm.local import adapters, gguf
from zteam.llm.local.architectures import as_the_engine_reads, check_config, check_gguf
from zteam.llm.local.process import EngineDied, EngineError, EngineProcess
from zteam.llm.local.repository import read_settings
from zteam.llm.local.weights import INDEX_FILE, SETTINGS_FILES, TEMPLATE_FILE, Weights, check_memory

_POLL_SECONDS = 0.2
_NEWS_SECONDS = 15
_NOTE = "fetched.json"  # where a hub model's files are, so that a later start need not ask the hub

_engines: dict[str, EngineProcess] = {}
_lock = threading.Lock()


def engine_for(model: str, check: Callable[[], None]) -> EngineProcess:
    """The running engine of a model, started if need be. `check` raises to give up."""
    while not _lock.acquire(timeout=_POLL_SECONDS):
        check()
    try:
        if model not in _engines or not _engines[model].is_alive:
            request = _prepared(Weights.named(model), check)
            check_memory(model, sum(each.stat().st_size for each in _files_of(request)))
            _engines[model] = _started(f"Loading {model}", check, _suspect(request), **request)
        return _engines[model]
    finally:
        _lock.release()


def forget(model: str) -> None:
    """Stop a model's engine, and delete its quantised form."""
    with _lock:
        for name in [each for each in _engines if Path(each).expanduser().resolve() == Path(model).resolve()]:
            _engines.pop(name).close()
        shutil.rmtree(Weights.named(model).kept, ignore_errors=True)


def _prepared(weights: Weights, check: Callable[[], None]) -> dict[str, Any]:
    """Fetches and quantises what is missing, and returns the request that has the engine load it."""
    note = weights.kept / _NOTE
    if note.exists():
        with suppress(ConfigError):
            request = read_settings(note)
            if (files := _files_of(request)) and all(each.exists() for each in [Path(request["source"]), *files]):
                return request
    if _is_quantised(weights) or weights.kind == "safetensors":
        return {"source": str(_quantised(weights, check))}
    request = _gguf(weights, check) if weights.kind == "gguf" else _adapted(weights, check)
    if not weights.repository.folder:  # offline, the choice was only among what happened to be here
        write_text(note, json.dumps(request))
    return request


def _files_of(request: dict[str, Any]) -> list[Path]:
    source = Path(request["source"])
    files = [source / each for each in request["parts"]] if "parts" in request else list(source.glob("*"))
    return [*files, Path(request["adapter"], adapters.ADAPTER_WEIGHTS)] if "adapter" in request else files


def _suspect(request: dict[str, Any]) -> Path:
    """What is likeliest to be damaged if loading fails. A GGUF file's folder may hold much else."""
    return Path(request.get("adapter") or request["source"], *request.get("parts", ())[:1])


def _gguf(weights: Weights, check: Callable[[], None]) -> dict[str, Any]:
    parts, told = weights.parts, weights.repository.gguf_architecture
    gguf.check_quantisation(weights.name, parts[0])
    check_gguf(weights.name, told, check)
    first = weights.fetch()
    if (found := gguf.architecture_of(first)) != told:
        check_gguf(weights.name, found, check)
    return {"source": str(first.parent), "parts": [Path(each).name for each in parts]}


def _adapted(weights: Weights, check: Callable[[], None]) -> dict[str, Any]:
    base = weights.base()
    if _is_quantised(base):
        config = base.kept / "config.json"
        settings = read_settings(config) if config.exists() else {}
    elif base.kind == "safetensors":
        settings = base.config
    else:
        raise ConfigError(
            f"{weights.name} adapts {base.name}, which is no whole model in safetensors. "
            f"Set base_model_name_or_path in its {adapters.ADAPTER_CONFIG} to one."
        )
    if settings:
        check_config(base.name, settings, check, adapter=weights.name)
    folder = weights.fetch()
    adapters.check_tensors(weights.name, folder / adapters.ADAPTER_WEIGHTS)
    request = {"source": str(_quantised(base, check)), "adapter": str(folder)}
    # It was trained with its own template, if it has one.
    return request | {"template": str(folder / TEMPLATE_FILE)} if (folder / TEMPLATE_FILE).exists() else request


def _is_quantised(weights: Weights) -> bool:
    return any(weights.kept.glob("*.uqff"))


def _quantised(weights: Weights, check: Callable[[], None]) -> Path:
    """The folder of its quantised form, which takes its name only when it is whole."""
    kept = weights.kept
    if not _is_quantised(weights):
        if weights.config:
            check_config(weights.name, weights.config, check)
        with explaining_the_hub(weights.name, ConfigError):
            kept.parent.mkdir(parents=True, exist_ok=True)
        with _alone(kept, weights.name, check):
            if not _is_quantised(weights):
                for left_over in [kept, *kept.parent.glob(f"{glob.escape(kept.name)}.*.partial")]:
                    shutil.rmtree(left_over, ignore_errors=True)
                # A name of its own, since the engine of a start that was killed may still be writing.
                fetched, draft = weights.fetch(), kept.with_name(f"{kept.name}.{os.getpid()}.partial")
                draft.mkdir()
                try:
                    with _readable(fetched, weights.config, draft / "source") as source:
                        request = {"source": str(source), "quantise_to": str(draft)}
                        doing = f"Quantising {weights.name}, once"
                        _started(doing, check, fetched, quantisation=weights.quantisation, **request).close()
                        for name in set(SETTINGS_FILES) - {INDEX_FILE}:
                            with suppress(FileNotFoundError):
                                shutil.copyfile(source / name, draft / name)
                    draft.rename(kept)
                finally:
                    shutil.rmtree(draft, ignore_errors=True)
    return kept


@contextmanager
def _readable(folder: Path, config: dict[str, Any], stand_in: Path) -> Iterator[Path]:
    """The folder, or links to its files beside a config.json that the engine can read."""
    if as_the_engine_reads(config) == config:
        yield folder
        return
    stand_in.mkdir()
    (stand_in / "config.json").write_text(json.dumps(as_the_engine_reads(config)), encoding="utf-8")
    for each in folder.iterdir():
        if each.name != "config.json" and (each.name in SETTINGS_FILES or each.suffix == ".safetensors"):
            try:
                (stand_in / each.name).symlink_to(each.absolute())
            except OSError:  # Windows allows few users a link
                shutil.copyfile(each, stand_in / each.name)
    yield stand_in
    shutil.rmtree(stand_in)


@contextmanager
def _alone(kept: Path, name: str, check: Callable[[], None]) -> Iterator[None]:
    lock = FileLock(f"{kept}.lock", timeout=_POLL_SECONDS)
    with suppress(Timeout):
        lock.acquire()
    if not lock.is_locked:
        with _news(f"Waiting for another process to prepare {name}") as report:
            while not lock.is_locked:
                with suppress(Timeout):
                    lock.acquire()
                check()
                report()
    try:
        yield
    finally:
        lock.release()


def _started(doing: str, check: Callable[[], None], suspect: Path | str, **request: Any) -> EngineProcess:
    """Starts an engine. `suspect` is what to name if it cannot read the files."""
    engine = EngineProcess()
    try:
        with _news(doing) as report:

            def while_waiting() -> None:
                check()
                report()

            list(engine.ask(request, while_waiting))
    except BaseException as error:
        engine.close()
        if isinstance(error, EngineError):
            advice = (
                ""
                if isinstance(error, EngineDied)
                else f" If {suspect} is damaged or incomplete, replace or delete it."
            )
            raise ConfigError(f"{doing.removesuffix(', once')} failed: {error}.{advice}") from None
        raise
    atexit.register(engine.close)
    return engine


@contextmanager
def _news(doing: str) -> Iterator[Callable[[], None]]:
    started = last = time.monotonic()

    def report() -> None:
        nonlocal last
        if time.monotonic() - last >= _NEWS_SECONDS:
            last = time.monotonic()
            tell(f"{doing}... {last - started:.0f} s")

    tell(f"{doing}...")
    yield report
