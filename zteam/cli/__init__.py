"""The `zteam` command."""

from zteam.cli.entry import main

__all__ = ["main"]
