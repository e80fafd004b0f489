"""Teams, and the ways in which they work."""

from zteam.teams import modes, until
from zteam.teams.conversation import Conversation
from zteam.teams.team import Team

__all__ = ["Conversation", "Team", "modes", "until"]
