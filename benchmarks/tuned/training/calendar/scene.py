"""A made-up calendar, and the writing of one chain on it."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import wraps
from random import Random
from typing import Any

from ....everyday.tuning.calendar import JOB
from ....everyday.world import matches
from ...solving import Kind, Solution
from . import phrasing, words
from .phrasing import Amount, Day, clock
from .words import Title

LENGTHS = [15, 20, 25, 30, 30, 30, 40, 45, 45, 50, 60, 60, 60, 75, 90, 90, 120, 150, 180]
# By name: the Chinese word, then the minutes since midnight at which it starts and ends.
PARTS = {"morning": ("上午", 0, 720), "afternoon": ("下午", 720, 1080), "evening": ("晚上", 1080, 1440)}
_MEALS = {"breakfast": [8, 9], "lunch": [12, 12, 13], "dinner": [18, 19], "drinks": [17, 18]}


class Unfit(Exception):
    """The random data does not suit the kind, which is then drawn again."""


def need(condition: object) -> None:
    if not condition:
        raise Unfit


@dataclass
class Event:
    id: int
    name: Title
    day: date
    begin: int  # in minutes since midnight
    minutes: int
    location: str
    guests: list[str]

    @property
    def title(self) -> str:
        return self.name.text

    @property
    def end(self) -> int:
        return self.begin + self.minutes

    @property
    def time(self) -> str:
        return clock(self.begin)

    @property
    def start(self) -> str:
        return f"{self.day} {self.time}"

    @property
    def when(self) -> str:
        return f"on {self.day} at {self.time}"

    @property
    def end_note(self) -> str:
        return f"{self.time} plus {self.minutes} minutes is {clock(self.end)}."


class Scene:
    """A kind first arranges the events, then asks its task, then calls tools and answers."""

    solution: Solution

    def __init__(self, rng: Random, chinese: bool) -> None:
        self.rng, self.chinese = rng, chinese
        self.events: list[Event] = []
        self._ids = rng.sample(range(*rng.choice([(1, 16), (1, 100), (10, 100), (100, 1000), (1, 400)])), 12)
        size = rng.randint(6, 9)
        while len(self.events) < size:
            with suppress(Unfit):
                self.add(rng.choice(self.events).name if self.events and rng.random() < 0.04 else None)

    def add(self, name: Title | None = None, day: date | None = None, guest: str = "") -> Event:
        """Put one more event in the calendar, at a free time."""
        rng = self.rng
        name, day, minutes = name or words.title(rng), day or self.any_day(), rng.choice(LENGTHS)
        need(len(self.events) < 12 and len(self.on(day)) < 4)
        guests = [each for each in (name.guest, guest) if each]
        if name.work and not name.guest:
            guests += [words.person(rng) for _ in range(rng.choice([0, 1, 1, 2, 2, 3]))]
        need(len({each.split()[0] for each in guests}) == len(guests))
        rng.shuffle(guests)
        begin, location = self.free_time(day, minutes, name.text), words.place(rng) if rng.random() < 0.85 else ""
        self.events.append(Event(self._ids[len(self.events)], name, day, begin, minutes, location, guests))
        return self.events[-1]

    def on(self, day: date) -> list[Event]:
        return sorted((each for each in self.events if each.day == day), key=lambda each: each.begin)

    def during(self, day: date, begin: int, minutes: int, but: Event | None = None) -> list[Event]:
        return [each for each in self.on(day) if each.begin < begin + minutes and begin < each.end and each != but]

    def hits(self, query: str) -> list[Event]:
        """The events that a search finds, earliest first."""
        found = [each for each in self.events if matches(query, each.title, *each.guests)]
        return sorted(found, key=lambda each: each.start)

    def any_day(self) -> date:
        return phrasing.any_day(self.rng)

    def any_time(self, title: str = "") -> int:
        hours = next((hours for meal, hours in _MEALS.items() if meal in title.lower()), None)
        hour = self.rng.choice(hours or [8, 12, 13, 17, 18, *[9, 10, 11, 14, 15, 16] * 2])
        return hour * 60 + self.rng.choice([0] * 10 + [30] * 5 + [15, 15, 45, 45, self.rng.choice([10, 20, 40, 50])])

    def free_time(self, day: date, minutes: int, title: str = "") -> int:
        for _ in range(10):
            if not self.during(day, begin := self.any_time(title), minutes):
                return begin
        raise Unfit

    def busy_day(self, least: int = 1, most: int = 4) -> Day:
        """A day that has between so many events."""
        day, size = self.any_day(), self.rng.randint(least, most)
        while len(self.on(day)) < size:
            self.add(day=day)
        need(len(self.on(day)) <= most)
        return self.day(day)

    def day(self, value: date | None = None) -> Day:
        return phrasing.word_day(self.rng, value or self.any_day(), self.chinese)

    def time(self, value: int, plain: bool = False) -> Amount:
        return phrasing.word_time(self.rng, value, self.chinese, plain)

    def length(self, value: int = 0) -> Amount:
        return phrasing.word_length(self.rng, value or self.rng.choice(LENGTHS), self.chinese)

    def part(self) -> tuple[str, str, range]:
        """A part of the day: its English name, its name in the task, and its minutes."""
        name = self.rng.choices(list(PARTS), [5, 5, 1])[0]
        chinese, begin, end = PARTS[name]
        return name, chinese if self.chinese else name, range(begin, end)

    def say(self, table: str, **slots: object) -> str:
        """One of a table's phrasings in the task's language, filled in."""
        return phrasing.choose(self.rng, table, self.chinese).format(**slots)

    def listed(self, items: list[str]) -> str:
        return phrasing.listed(items, self.chinese)

    def ask(self, table: str, keep: tuple[str, ...] = (), **slots: object) -> None:
        """Set the task. The texts to keep stay as they are, whatever style the rest is given."""
        rng = self.rng
        task = phrasing.dress(rng, self.say(table, **slots), self.chinese)
        task = re.sub(r"\b(?:on )?today (morning|afternoon|evening)", r"this \1", task)
        task = re.sub(r"\bToday (morning|afternoon|evening)", r"This \1", task)
        if self.chinese and rng.random() < 0.6:
            task = re.sub("(?<=[\u4e00-\u9fff])(?=[A-Za-z])|(?<=[A-Za-z])(?=[\u4e00-\u9fff])", " ", task)
        elif not self.chinese and rng.random() < 0.12:
            task = task.lower()
        for text in keep:
            task = re.sub(re.escape(text), text, task, flags=re.IGNORECASE)
        events = rng.sample(self.events, len(self.events))
        if rng.random() < 0.6:
            events.sort(key=lambda each: each.start)
        columns = ("title", "start", "minutes", "location")
        rows = {e.id: {**{name: getattr(e, name) for name in columns}, "guests": ", ".join(e.guests)} for e in events}
        self.solution = Solution(JOB, {"events": rows}, task)

    def call(self, thought: str, name: str, **arguments: Any) -> Any:
        return self.solution.call(_short(thought), name, **arguments)

    def search(self, word: str, lead: str = "Search for") -> list[Event]:
        """Search for a word, in the case that the task gives it."""
        written = re.search(re.escape(word), self.solution.task, re.IGNORECASE)
        query = written.group() if written and word not in self.solution.task else word
        self.call(f"{lead} {query}.", "search_events", query=query)
        return self.hits(query)

    def list_day(self, day: Day, lead: str = "") -> list[Event]:
        self.call(f"{lead} {day.note}", "list_events", day=str(day.value))
        return self.on(day.value)

    def answer(self, thought: str, english: str, chinese: str) -> Solution:
        return self.solution.finish(_short(thought), chinese if self.chinese else english)


def _short(thought: str) -> str:
    need(len(thought.split()) <= 15)
    return " ".join(thought.split())


Script = Callable[[Scene], Solution]


class Kinds(list[Kind]):
    """A module's kinds, each listed as often as its weight."""

    def weight(self, weight: int) -> Callable[[Script], Script]:
        """Add a script as a kind, which draws scenes until one fits."""

        def register(script: Script) -> Script:
            @wraps(script)
            def kind(rng: Random) -> Solution:
                chinese = rng.random() < 0.2
                for _ in range(5000):
                    with suppress(Unfit):
                        return script(Scene(rng, chinese))
                raise RuntimeError(f"No scene fits {script.__name__}")

            self.extend([kind] * weight)
            return script

        return register
