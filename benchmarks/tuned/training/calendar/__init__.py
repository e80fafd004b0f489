"""Kinds of training task for the calendar assistant. A kind is listed once for each unit of its weight.

Every chain follows one policy:

- An event named by its title or a guest is searched for by one word. One named only by its time is found by listing
  the day. A search that finds nothing is repeated once, if the task has another word to try.
- Details are read only for what the results so far do not show.
- A change is tried without checking the time first. A clash is reported, and no other time is tried.
- A request that no tool can serve is refused without a call.
- "Next Tuesday" is the Tuesday of next week.
"""

from ...solving import Kind
from . import additions, changes, days, declining, questions

KINDS: list[Kind] = [*questions.KINDS, *days.KINDS, *additions.KINDS, *changes.KINDS, *declining.KINDS]
