"""Recording runs, and replaying them offline."""

from zteam.recording.cassettes import cassette

__all__ = ["cassette"]
