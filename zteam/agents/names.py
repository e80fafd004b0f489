"""Names that a model can write, and tell apart."""

from collections import Counter
from collections.abc import Iterable

from zteam.commons.errors import ConfigError


def check_name(name: object) -> None:
    if not (isinstance(name, str) and name and name == name.strip() and name.isprintable()) or set(name) & set("[]"):
        raise ConfigError(f"{name!r} cannot be a name: use one line, with no square brackets or outer spaces.")


def check_unique(names: Iterable[str], owner: str) -> None:
    for name, count in Counter(names).items():
        check_name(name)
        if count > 1:
            raise ConfigError(f"{owner} has {count} members or actions named {name!r}. Give each its own name.")
