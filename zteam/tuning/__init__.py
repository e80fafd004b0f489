"""Training a small model on a team's own chains."""

from zteam.tuning.card import Card
from zteam.tuning.tuner import tune

__all__ = ["Card", "tune"]
