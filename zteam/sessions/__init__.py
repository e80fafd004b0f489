"""Conversations that outlive their process."""

from zteam.sessions.session import Session

__all__ = ["Session"]
