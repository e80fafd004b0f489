"""Testing your agents: a scripted model, and a pytest plugin that gives each test its cassette."""

from zteam.testing.scripted import ScriptedModel

__all__ = ["ScriptedModel"]
