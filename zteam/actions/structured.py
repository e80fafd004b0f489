"""A tool's result that is text to a model, and data to a model's code."""

from typing import Any, Self


class Structured(str):
    """Text, with the data that it was written from. Text alone cannot tell a row from a list of one row."""

    data: Any

    def __new__(cls, text: str, data: Any) -> Self:
        made = super().__new__(cls, text)
        made.data = data
        return made

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (str(self),)  # copies and pickles are plain text
