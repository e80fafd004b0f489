"""Starting a model: once in each process, and quantised once on each machine."""

import atexit
import glob
import os
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from zteam.commons.errors import ConfigError
from zteam.commons.hub import explaining_the_hub
from zteam.llm.local.process import EngineDied, EngineError, EngineProcess
from zteam.llm.local.weights import SETTINGS_FILES, Weights, check_memory, tell

_POLL_SECONDS = 0.2
_NEWS_SECONDS = 15

_engines: dict[str, EngineProcess] = {}
_lock = threading.Lock()


def engine_for(model: str, check: Callable[[], None]) -> EngineProcess:
    """`check` raises to give up."""
    while not _lock.acquire(timeout=_POLL_SECONDS):
        check()
    try:
        if model not in _engines or not _engines[model].is_alive:
            weights = Weights.named(model)
            source = weights.path if weights.path and weights.path.is_file() else _quantised(weights, check)
            check_memory(model, sum(each.stat().st_size for each in [source, *source.glob("*")]))
            _engines[model] = _started(f"Loading {model}", check, source=str(source))
        return _engines[model]
    finally:
        _lock.release()


def forget(model: str) -> None:
    """Stop a model's engine, and delete its quantised form."""
    with _lock:
        if model in _engines:
            _engines.pop(model).close()
        shutil.rmtree(Weights.named(model).kept, ignore_errors=True)


def _quantised(weights: Weights, check: Callable[[], None]) -> Path:
    """Its folder takes its name only when it is whole."""
    kept = weights.kept
    if not kept.exists():
        with explaining_the_hub(weights.name, ConfigError):
            kept.parent.mkdir(parents=True, exist_ok=True)
        with _alone(kept, weights.name, check):
            if not kept.exists():
                for left_over in kept.parent.glob(f"{glob.escape(kept.name)}.*.partial"):
                    shutil.rmtree(left_over, ignore_errors=True)
                # A name of its own, since the engine of a start that was killed may still be writing.
                source, draft = weights.fetch(), kept.with_name(f"{kept.name}.{os.getpid()}.partial")
                draft.mkdir()
                try:
                    _started(
                        f"Quantising {weights.name}, once", check, source=str(source), quantise_to=str(draft)
                    ).close()
                    for name in SETTINGS_FILES[:-1]:
                        with suppress(FileNotFoundError):
                            shutil.copyfile(source / name, draft / name)
                    draft.rename(kept)
                finally:
                    shutil.rmtree(draft, ignore_errors=True)
    return kept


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


def _started(doing: str, check: Callable[[], None], **request: str) -> EngineProcess:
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
                else f" If {request['source']} is damaged or incomplete, replace or delete it."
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
