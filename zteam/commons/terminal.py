"""Text from models and tools, made safe for a terminal."""

import re
import sys
from typing import TextIO

from zteam.commons.keys import scrub

# Control characters other than tab and newline, overrides of text direction, and halves of surrogate pairs.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str, stream: TextIO | None = None) -> str:
    """Escape codes become visible, as does whatever `stream` cannot encode."""
    text = _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], scrub(text).replace("\r\n", "\n"))
    encoding = getattr(stream, "encoding", None) or "utf-8"
    return text.encode(encoding, errors="backslashreplace").decode(encoding)


def tell(text: str) -> None:
    """Print a line of news to standard error."""
    print(printable(text, sys.stderr), file=sys.stderr, flush=True)
