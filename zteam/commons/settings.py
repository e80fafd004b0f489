"""Settings from the environment and from the `.env` file of the working folder."""

import os

from zteam.commons.errors import ConfigError


def read_dotenv() -> dict[str, str]:
    """The file's non-empty values, by upper-case name. The process's environment is left alone."""
    from dotenv import dotenv_values, find_dotenv

    path = find_dotenv(usecwd=True)
    if not path:
        return {}
    try:
        values = dotenv_values(path, encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise ConfigError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    return {name.upper(): value.strip() for name, value in values.items() if value and value.strip()}


def setting(name: str) -> str | None:
    """One setting; the environment wins over `.env`."""
    return os.environ.get(name, "").strip() or read_dotenv().get(name)
