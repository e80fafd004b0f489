"""Settings from the environment and from the `.env` file of the working folder."""

import io
import os
import re
from pathlib import Path

from zteam.commons.errors import ConfigError
from zteam.commons.files import read_text

_OURS = re.compile("api_key|base_url|api_base|_model", re.IGNORECASE)


def read_dotenv() -> dict[str, str]:
    """The file's non-empty values, by upper-case name. The process's environment is left alone."""
    from dotenv import dotenv_values, find_dotenv
    from dotenv.parser import parse_stream

    path = find_dotenv(usecwd=True)
    if not path:
        return {}
    text = read_text(Path(path))
    # Skipping a mistyped address would send the key beside it somewhere else.
    for binding in parse_stream(io.StringIO(text)):
        line = binding.original.string
        mistyped = binding.error or (binding.key and (binding.value is None or not binding.key.isascii()))
        if mistyped and _OURS.search(line):
            number = binding.original.line + line[: len(line) - len(line.lstrip())].count("\n")
            raise ConfigError(f"{path}, line {number}, cannot be read. Write it as NAME=value, with a plain = sign.")
    values = dotenv_values(stream=io.StringIO(text))
    return {name.upper(): value.strip() for name, value in values.items() if value and value.strip()}


def setting(name: str) -> str | None:
    """One setting; the environment wins over `.env`."""
    return os.environ.get(name, "").strip() or read_dotenv().get(name)
