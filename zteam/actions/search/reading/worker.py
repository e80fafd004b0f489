"""Running the converters in a process of their own, so that a crash or a hang costs one file and not the program."""

import faulthandler
import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path

import psutil

from zteam.actions.search.base import Hit
from zteam.actions.search.reading.blocks import Unread
from zteam.actions.search.reading.files import CONVERTED_SUFFIXES, Reading, read_file

MAX_SECONDS = 120
MAX_MEMORY_BYTES = 2_000_000_000

_PROGRAM = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"
_DEEPEST_CALLS = 10_000  # an old web page may leave a tag open in each paragraph


class Reader:
    """Reads files one at a time. Its process starts with the first file that needs it, and again after a failure."""

    def __init__(self, folder: Path, encoding: str) -> None:
        self._folder, self._encoding = folder, encoding
        self._process: subprocess.Popen[bytes] | None = None

    def read(self, source: str) -> Reading:
        path = self._folder / source
        if path.suffix.lower() not in CONVERTED_SUFFIXES:
            return read_file(path, source, self._encoding)
        answer = json.loads(self._ask(json.dumps([str(path), source, self._encoding])))
        if isinstance(answer, str):
            raise Unread(answer)
        passages, left_out = answer
        return Reading([Hit(*each) for each in passages], left_out)

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(psutil.Error):
                for each in _family(process):
                    each.kill()
            with suppress(OSError), process:  # closes its pipes, and waits
                pass

    def _ask(self, request: str) -> bytes:
        with ThreadPoolExecutor(1) as pool:
            try:
                process = self._process = self._process or _start()
                answer, deadline = pool.submit(_exchange, process, request), time.monotonic() + MAX_SECONDS
                while not wait([answer], timeout=0.1).done:
                    if time.monotonic() > deadline:
                        raise Unread(f"took longer than {MAX_SECONDS} seconds to convert.")
                    if _memory(process) > MAX_MEMORY_BYTES:
                        raise Unread(f"took more than {MAX_MEMORY_BYTES / 1e9:g} GB of memory to convert.")
                if not (line := answer.result()).endswith(b"\n"):
                    raise Unread(f"made the converter crash (exit code {process.wait()}).")
                return line
            except BaseException:
                self.close()
                raise


def _start() -> "subprocess.Popen[bytes]":
    command = [sys.executable, "-c", _PROGRAM, *map(str, sys.path)]
    try:
        return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    except OSError as error:
        raise Unread(f"cannot be read, as the converter did not start: {error}.") from None


def _exchange(process: "subprocess.Popen[bytes]", request: str) -> bytes:
    assert process.stdin and process.stdout
    try:
        process.stdin.write(f"{request}\n".encode())
        process.stdin.flush()
    except OSError:  # it has died
        return b""
    return process.stdout.readline()


def _family(process: "subprocess.Popen[bytes]") -> list[psutil.Process]:
    """On Windows, a virtual environment's Python starts the real one as its child."""
    if process.returncode is not None:  # its id may be another's by now
        return []
    parent = psutil.Process(process.pid)
    return [parent, *parent.children()]


def _memory(process: "subprocess.Popen[bytes]") -> int:
    try:
        return sum(each.memory_info().rss for each in _family(process))
    except psutil.Error:
        return 0


def serve() -> None:
    """The other process: answers each line of its input with a line of JSON."""
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # what a library prints is no answer
    sys.setrecursionlimit(_DEEPEST_CALLS)
    for line in sys.stdin:
        faulthandler.dump_traceback_later(2 * MAX_SECONDS, exit=True)  # in case nobody is left to end a hang
        path, source, encoding = json.loads(line)
        try:
            answer: Reading | str = read_file(Path(path), source, encoding)
        except Unread as why:
            answer = str(why)
        faulthandler.cancel_dump_traceback_later()
        print(json.dumps(answer), file=answers, flush=True)
