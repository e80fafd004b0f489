"""What a cassette compares: the user's data, and not zteam's words around it, which a release may improve."""

from typing import Any, Self

from zteam.commons.text import as_data


class HasReplayKey:
    """Remembers the user's data that it was made from. The key may be a function, to spare work when none records."""

    replay_key: Any


class PromptText(str, HasReplayKey):
    """Text for a model, in zteam's own words."""

    def __new__(cls, text: str, replay_key: Any = None) -> Self:
        made = super().__new__(cls, text)
        made.replay_key = replay_key
        return made

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (str(self),)  # copies and pickles are plain text


def replay_key_of(value: Any) -> Any:
    """The value as plain data, with zteam's wording taken out."""
    if isinstance(value, HasReplayKey):
        return replay_key_of(value.replay_key() if callable(value.replay_key) else value.replay_key)
    if isinstance(value, dict):
        return {str(key): replay_key_of(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [replay_key_of(item) for item in value]
    return as_data(value)
