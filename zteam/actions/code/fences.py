"""Finding the runnable code in a message."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass

PYTHON = "python"
SHELL = "sh"
_LANGUAGES = dict.fromkeys(("python", "python3", "py"), PYTHON) | dict.fromkeys(("sh", "bash", "shell"), SHELL)

# An opening fence may follow a sentence on its line, as small models write it.
_OPENING = re.compile(r"(?<![`~])(`{3,}+|~{3,}+)[ \t]*+([\w+-]*+)[^`]{0,200}$")
_FILENAME = re.compile(r"\s*+#[ \t]*+filename[ \t]*+[:：][ \t]*+([^\n]+)", re.IGNORECASE)


@dataclass(frozen=True)
class Block:
    language: str
    code: str

    @property
    def filename(self) -> str | None:
        named = _FILENAME.match(self.code.partition("\n")[2] if self.code.startswith("#!") else self.code)
        return named[1].partition(" #")[0].strip() if named else None


class _Unclosed(str):
    """A line of code whose fence never closes."""


def find_blocks(message: str) -> list[Block]:
    """Closed fences that are marked as Python or shell. One that never closes was cut off, and does not run."""
    return [part for part in _parts(message) if isinstance(part, Block)]


def ends_in_open_block(message: str) -> bool:
    """Whether a closing fence is all that keeps its last code from running."""
    return any(isinstance(part, _Unclosed) for part in _parts(message))


def without_fences(message: str) -> str:
    """The message without the code that would run."""
    return "\n".join(part for part in _parts(message) if isinstance(part, str))


def _parts(message: str) -> Iterator[Block | str]:
    fence, language, lines = "", "", list[str]()
    for line in message.replace("\r\n", "\n").split("\n"):
        if fence and not _closes(line.strip(), fence):
            lines.append(line)
            continue
        if fence:
            code = textwrap.dedent("\n".join(lines))
            yield Block(_LANGUAGES[language], code + "\n") if language in _LANGUAGES and code.strip() else code
            fence, lines = "", []
        elif opening := _OPENING.search(line):
            fence, language = opening[1], opening[2].lower()
        yield line
    yield from (_Unclosed(line) if language in _LANGUAGES and line.strip() else line for line in lines)


def _closes(line: str, fence: str) -> bool:
    rest = line.lstrip(fence[0])
    return line.startswith(fence) and (not rest or rest[0] == " " or rest.isupper())  # as in ```TERMINATE
