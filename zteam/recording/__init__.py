"""Recording runs, and replaying them offline."""

from zteam.recording.cassettes import cassette, fork

__all__ = ["cassette", "fork"]
