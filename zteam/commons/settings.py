"""Settings from the environment and from the `.env` file of the working folder."""

import io
import os
import re
from pathlib import Path

from zteam.commons.errors import ConfigError
from zteam.commons.files import read_text
from zteam.commons.keys import remember_keys_in

_OURS = re.compile("api_key|base_url|api_base|_model", re.IGNORECASE)
_NAME = re.compile(r"[A-Za-z_][\w.-]*", re.ASCII)
# What is left of an address that was not read as one: under a misspelt name, or inside another line's value.
_STRAY_ADDRESS = re.compile(
    r"(?:^|\s)[^\w\s#]*(?:openai[\w-]*(?:url|base|host|endpoint)|base.?url)[^\w\n]*(?:\w+://|\$|[\w.-]+[:/])|^\s*https?://",
    re.IGNORECASE | re.MULTILINE,
)


def read_dotenv() -> dict[str, str]:
    """The file's non-empty values, by upper-case name. The process's environment is left alone."""
    from dotenv import dotenv_values
    from dotenv.parser import parse_stream

    path, text = _dotenv()
    # Skipping a mistyped address would send the key beside it somewhere else.
    for binding in parse_stream(io.StringIO(text)):
        line = binding.original.string
        mistyped = binding.error or (binding.key and (binding.value is None or not _NAME.fullmatch(binding.key)))
        if mistyped and _OURS.search(line):
            number = binding.original.line + line[: len(line) - len(line.lstrip())].count("\n")
            raise ConfigError(f"{path}, line {number}, cannot be read. Write it as NAME=value, with a plain = sign.")
    values = dotenv_values(stream=io.StringIO(text))
    found = {name.upper(): value.strip() for name, value in values.items() if value and value.strip()}
    remember_keys_in(found)
    return found


def refuse_stray_address() -> None:
    """For when no address was found, and a key is about to go to the default one."""
    path, text = _dotenv()
    for number, line in enumerate(text.split("\n"), 1):
        if not line.lstrip().startswith("#") and _STRAY_ADDRESS.search(line):
            raise ConfigError(
                f"{path}, line {number}, seems to name a server, but gives no address that can be used. Write it as "
                "OPENAI_BASE_URL=http://..., on a line of its own. The key was not sent anywhere."
            )


def setting(name: str) -> str | None:
    """One setting; the environment wins over `.env`."""
    return os.environ.get(name, "").strip() or read_dotenv().get(name)


def _dotenv() -> tuple[str, str]:
    from dotenv import find_dotenv

    path = find_dotenv(usecwd=True)
    return path, read_text(Path(path)) if path else ""
