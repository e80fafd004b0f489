"""The `Name[params]` language: reading it as models write it, and writing it."""

from zteam.protocol.formatting import format_action
from zteam.protocol.reasoning import strip_reasoning
from zteam.protocol.reply import Reading, parse_actions, read_calls, read_reply

__all__ = ["Reading", "format_action", "parse_actions", "read_calls", "read_reply", "strip_reasoning"]
