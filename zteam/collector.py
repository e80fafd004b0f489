"""Pausing the garbage collector. It stands outside `commons` so that it can cover that import too."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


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
