"""Turning off some of zteam's aids, to see what each adds."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from unittest.mock import patch

from zteam import ConfigError


@contextmanager
def without(names: Sequence[str]) -> Iterator[None]:
    if not names:  # the first release, which is a baseline, has no aids
        yield
        return
    from zteam.agents.aids import AIDS

    if unknown := set(names) - AIDS.keys():
        raise ConfigError(f"There is no aid {', '.join(sorted(unknown))}. They are: {', '.join(AIDS)}.")
    with patch.dict(AIDS, {name: kind for name, kind in AIDS.items() if name not in names}, clear=True):
        yield
