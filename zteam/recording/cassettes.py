"""`cassette`: record or replay everything that agents do inside a block."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from zteam.commons.errors import ConfigError
from zteam.commons.keys import remember_environment_keys
from zteam.recording.format import IMAGE, root_of
from zteam.recording.player import Player
from zteam.recording.reader import Recording
from zteam.recording.saving import one_at_a_time
from zteam.recording.writer import Writer
from zteam.runtime.interceptor import intercepting
from zteam.runtime.scope import outside_any_run

Mode = Literal["replay", "record", "extend"]


@contextmanager
def cassette(path: str | os.PathLike[str], mode: Mode = "replay", *, real_tools: bool = False) -> Iterator[None]:
    """Record what agents do inside a `with` block, or replay it from a file.

    Args:
        path: The cassette's file.
        mode: "replay" reads the file, and calls no model or tool. "record" makes real calls, and replaces the file.
            "extend" replays each run while it matches, and then makes real calls and adds them to the file.
        real_tools: In a replay, really run each tool, and compare its result with the recorded one.

    Raises:
        CassetteMismatch: A replay came to a call that is not in the file, or a real tool gave another result.
    """
    with open_player(path, mode, real_tools):
        yield


@contextmanager
def fork(source: str | os.PathLike[str], path: str | os.PathLike[str], *, at: int) -> Iterator[None]:
    """Replay the start of a cassette inside a `with` block, and continue with real calls from a chosen step.

    Args:
        source: The cassette to replay. It stays as it is.
        path: Another file, in which the whole new run is recorded.
        at: The first step that is not replayed. Steps are model calls, numbered from 1 as `zteam view` shows them.
    """
    recording, file = Recording(_resolved(source)), _resolved(path)
    recording.load()
    if file.exists() and file.samefile(recording.path):
        raise ConfigError(f"A fork leaves {source} as it is, so it needs another file to record in.")
    recording.cut_before(at)
    with _playing(Player(recording, Writer(file)), file, afresh=True):
        yield


@contextmanager
def open_player(path: str | os.PathLike[str], mode: Mode, real_tools: bool = False) -> Iterator[Player]:
    if mode not in ("replay", "record", "extend"):
        raise ConfigError(f'A cassette\'s mode is "replay", "record" or "extend", not {mode!r}.')
    if real_tools and mode != "replay":
        raise ConfigError(f"real_tools compares tools with a recording, so it needs a replay, not mode={mode!r}.")
    file = _resolved(path)
    recording = Recording(file)
    if mode == "replay" or (mode == "extend" and _has_content(file)):
        recording.load()
    player = Player(recording, None if mode == "replay" else Writer(file), real_tools)
    with _playing(player, file, afresh=mode == "record"):
        yield player


@contextmanager
def _playing(player: Player, file: Path, afresh: bool) -> Iterator[None]:
    remember_environment_keys()
    existed, crashed = _has_content(file), True
    try:
        with outside_any_run(), intercepting(player, whole_process=True):
            yield
        crashed = False
    finally:
        if player.writer and not player.went_live and (existed or crashed):
            player.writer.discard()
        elif player.writer:
            would_lose = existed and (afresh or bool(player.changed_roots))
            with one_at_a_time(file):
                _add_the_rest(player, player.writer, None if afresh else file)
                _save(player.writer, file, afresh, beside=would_lose and (crashed or player.failed))


def _add_the_rest(player: Player, writer: Writer, extended: Path | None) -> None:
    """Runs that this block did not make are taken from the file as it is now, since another may have extended it."""
    own = set(writer.roots)
    for entry in player.leftovers(other_runs=bool(extended)):
        if root_of(entry.at) in own:
            player.keep_again(entry, player.recording)
    if extended and _has_content(extended):
        latest = Recording(extended)
        latest.load()
        for entry in latest.entries.values():
            if root_of(entry.at) not in own and entry.kind != IMAGE:
                player.keep_again(latest.whole(entry), latest)


def _save(writer: Writer, file: Path, afresh: bool, beside: bool) -> None:
    target = file.with_name(f"{file.name}.partial") if beside else file
    writer.save_as(target, unless_same=afresh)
    if beside:
        warnings.warn(f"The recording failed, so {file} is unchanged. What was recorded is in {target}.", stacklevel=8)


def _resolved(path: str | os.PathLike[str]) -> Path:
    return Path(path).expanduser().resolve()


def _has_content(file: Path) -> bool:
    return file.is_file() and file.stat().st_size > 0
