"""Importing what only an extra installs."""

from collections.abc import Iterator
from contextlib import contextmanager

from zteam.commons.errors import ConfigError


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise ConfigError(f'This needs {error.name}, which an extra installs: pip install "zteam[{extra}]"') from None
