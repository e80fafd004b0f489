"""Reading the clock as an effect, so that yesterday's cassette still replays."""

import datetime
import time

from zteam.runtime.effects import effect

CLOCK = "clock"


def today() -> str:
    return effect(CLOCK, {}, lambda: datetime.date.today().isoformat(), name="today")


def seconds_since(start: float) -> float:
    return effect(CLOCK, {}, lambda: round(time.monotonic() - start, 3), name="seconds")
