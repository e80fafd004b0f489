"""Running one command within limits, and leaving nothing of it behind."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import psutil

from zteam.commons.text import clip
from zteam.runtime.scope import this_scope

OWN_PROCESSES = 2  # a sandbox's, which do not count against the code
_POLL_SECONDS = 0.05
_GRACE_SECONDS = 1
_FLOOD_BYTES = 64 * 2**20


@dataclass(frozen=True)
class Limits:
    seconds: float
    memory_mb: int
    processes: int
    output: int  # characters


class _Output:
    """The start and the end of what a process prints, in bounded memory."""

    def __init__(self, pipe: IO[bytes], characters: int) -> None:
        self.size = 0
        self._characters, self._room = characters, 4 * characters
        self._head, self._tail = b"", b""
        self._reader = threading.Thread(target=self._read, args=(pipe,), daemon=True)
        self._reader.start()

    def _read(self, pipe: IO[bytes]) -> None:
        with pipe:
            while chunk := os.read(pipe.fileno(), 65536):
                self.size += len(chunk)
                free = self._room - len(self._head)
                self._head, self._tail = self._head + chunk[:free], (self._tail + chunk[free:])[-self._room :]

    def text(self) -> str:
        self._reader.join(_GRACE_SECONDS)
        text = clip((self._head + self._tail).decode(errors="replace"), self._characters)
        return text if self.size <= 2 * self._room else f"{text}\n[It printed {self.size:,} bytes in all.]"


def run_limited(command: Sequence[str], folder: Path, environment: dict[str, str], limits: Limits) -> tuple[int, str]:
    """The exit code and the output. A line is added to the output when a limit ended the command."""
    scope = this_scope()
    deadline = time.monotonic() + scope.seconds_left(limits.seconds)
    process = psutil.Popen(
        command,
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
    output = _Output(process.stdout, limits.output)
    family: set[psutil.Process] = set()
    broken = None
    try:
        with scope.run.on_cancel(lambda: _kill(process, family)):
            while not broken and not _has_ended(process):
                family = {each for each in family if each.is_running()} | _descendants(process)
                broken = _broken_limit({process, *family}, output, deadline, limits)
    finally:
        _kill(process, family)
        process.wait()
    scope.run.check()
    scope.seconds_left(limits.seconds)
    text = output.text()
    return (process.returncode or 1, f"{text}\n[Stopped: {broken}.]".lstrip()) if broken else (process.returncode, text)


def _has_ended(process: psutil.Popen) -> bool:
    with suppress(psutil.TimeoutExpired):
        process.wait(_POLL_SECONDS)
        return True
    return False


def _descendants(process: psutil.Process) -> set[psutil.Process]:
    with suppress(psutil.Error):
        return set(process.children(recursive=True))
    return set()


def _broken_limit(family: set[psutil.Process], output: _Output, deadline: float, limits: Limits) -> str | None:
    """The kernel's limits are for one process, and root is exempt from its count, so the whole family is watched."""
    if time.monotonic() >= deadline:
        return f"it timed out after {limits.seconds:g} seconds"
    if len(family) > limits.processes + OWN_PROCESSES:
        return f"it started more than {limits.processes} processes"
    if output.size > _FLOOD_BYTES:
        return "it printed too much"
    memory = 0
    for each in family:
        with suppress(psutil.Error):
            memory += each.memory_info().rss
    return f"it used more than {limits.memory_mb} MB of memory" if memory > limits.memory_mb * 2**20 else None


def _kill(process: psutil.Popen, family: set[psutil.Process]) -> None:
    known = family | _descendants(process)
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
    for each in (process, *known):
        with suppress(psutil.Error):
            each.kill()
