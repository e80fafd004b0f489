"""Testing your agents: a scripted model, a replay of a served run, and a pytest plugin that gives tests cassettes."""

from zteam.recording.replaying import replay
from zteam.testing.scripted import ScriptedModel

__all__ = ["ScriptedModel", "replay"]
