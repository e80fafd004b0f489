"""`cassette`: record or replay everything that agents do inside a block."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from zteam.commons.errors import ConfigError
from zteam.commons.keys import remember_environment_keys
from zteam.recording.deck import Deck
from zteam.recording.reader import Recording
from zteam.recording.writer import Writer
from zteam.runtime.interceptor import intercepting
from zteam.runtime.scope import outside_any_run

Mode = Literal["replay", "record", "extend"]


@contextmanager
def cassette(path: str | os.PathLike[str], mode: Mode = "replay") -> Iterator[None]:
    """`replay` calls no model or tool, `record` starts afresh, and `extend` replays what matches, then goes live."""
    if mode not in ("replay", "record", "extend"):
        raise ConfigError(f'A cassette\'s mode is "replay", "record" or "extend", not {mode!r}.')
    file = Path(path).expanduser().resolve()
    remember_environment_keys()
    existed = file.is_file() and file.stat().st_size > 0
    recording = Recording(file)
    if mode == "replay" or (mode == "extend" and existed):
        recording.load()
    deck = Deck(recording, None if mode == "replay" else Writer(file))
    crashed = True
    try:
        with outside_any_run(), intercepting(deck, whole_process=True):
            yield
        crashed = False
    finally:
        if deck.writer:
            _save(deck, deck.writer, mode, existed, failed=crashed or deck.failed)


def _save(deck: Deck, writer: Writer, mode: Mode, existed: bool, failed: bool) -> None:
    file = deck.recording.path
    if existed and not deck.went_live:
        writer.discard()
        return
    for entry in deck.leftovers():
        writer.write(entry)
    if existed and failed and (mode == "record" or deck.changed_roots):
        beside = file.with_name(f"{file.name}.partial")
        writer.save_as(beside)
        warnings.warn(f"The recording failed, so {file} is unchanged. What was recorded is in {beside}.", stacklevel=4)
    else:
        writer.save_as(file)
