"""Importing what is slow, or what only an extra installs."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

from zteam.commons.errors import ConfigError


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise ConfigError(f'This needs {error.name}, which an extra installs: pip install "zteam[{extra}]"') from None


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
