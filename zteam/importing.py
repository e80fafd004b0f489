"""Importing large packages quickly. It stands outside `commons` so that it can cover that import too."""

import gc
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module

_lock = threading.Lock()


@contextmanager
def collector_paused() -> Iterator[None]:
    """A large import makes thousands of classes and no garbage, so collecting only slows it."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():  # moves them to the oldest generation, unscanned; never undo a user's freeze
            gc.freeze()
            gc.unfreeze()
        if was_on:
            gc.enable()


def preload(name: str) -> None:
    """On a stack of its own: deep in a run, CPython keeps mapping and freeing stack chunks, and is a fifth slower."""

    def load() -> None:
        with suppress(Exception):  # the caller's own import will raise it
            import_module(name)

    # Only once: each pause also hides the program's young garbage from the collector.
    with _lock:
        if name not in sys.modules:
            with collector_paused(), suppress(RuntimeError):  # no thread can start while Python exits
                loader = threading.Thread(target=load, daemon=True)
                loader.start()
                loader.join()
