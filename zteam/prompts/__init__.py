"""What an agent's model is shown."""

from zteam.prompts.generator import BasePromptGen

__all__ = ["BasePromptGen"]
