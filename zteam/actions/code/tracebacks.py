"""Cutting a traceback down to what a small model can act on."""

import re

_FRAME = re.compile(r'  File "([^"]*)", line \d+')
_OWN_FILE = re.compile(r".*[/\\]\.[/\\]")  # scripts are run as ./name
_LIBRARY_FILE = re.compile(r"-packages[/\\]|[/\\]lib[/\\]|\.px[di]$|\.pyx$|^<frozen", re.IGNORECASE)
# Python 3.15 says this of each editable install, whose folder the sandbox hides.
_HIDDEN_INSTALL = re.compile(r"^In .{1,500}\.pth: .{1,500} does not exist; skipping sys\.path append.*\n", re.MULTILINE)


def without_startup_noise(output: str) -> str:
    return _HIDDEN_INSTALL.sub("", output)


def without_library_frames(output: str) -> str:
    kept, skipping = [], False
    for line in output.split("\n"):
        if frame := _FRAME.match(line):
            skipping = bool(_LIBRARY_FILE.search(frame[1])) and not _OWN_FILE.match(frame[1])
            line = line.replace(frame[1], _OWN_FILE.sub("", frame[1]), 1)
        elif not line.startswith("    "):
            skipping = False
        if not skipping:
            kept.append(line)
    return "\n".join(kept)
