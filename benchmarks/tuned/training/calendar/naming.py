"""The ways in which a task names an event, and the calls that find it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from . import words
from .phrasing import TODAY, Day
from .scene import Event, Scene, Unfit, need
from .words import Title


@dataclass(frozen=True)
class Mention:
    """An event as a task names it."""

    event: Event
    text: str
    picked: str  # the thought that picks it from the results
    queries: tuple[str, ...] = ()
    listing: Day | None = None  # the day to list, if there is nothing to search for

    def __format__(self, spec: str) -> str:
        return self.text

    def find(self, s: Scene) -> Event:
        if self.listing:
            s.list_day(self.listing)
        for tries, query in enumerate(self.queries):
            s.search(query, "Nothing found. Try" if tries else "Search for")
        return self.event

    def details(self, s: Scene) -> Event:
        self.find(s)
        s.call(f"{self.picked} Read its details.", "event_details", event_id=self.event.id)
        return self.event

    def with_length(self, s: Scene) -> Event:
        """Find the event and its length, which a day's list already shows."""
        return self.find(s) if self.listing else self.details(s)


Way = Callable[[Scene], Mention]


def called(s: Scene, name: Title) -> str:
    """What the user calls an event with this title."""
    chance = s.rng.random()
    if s.chinese:
        return name.chinese if chance < 0.35 else f"“{name.text}”" if chance < 0.45 else name.text
    return s.rng.choice(name.loose) if chance < 0.8 else name.text if chance < 0.92 else f'"{name.text}"'


def guest_name(s: Scene, guest: str) -> tuple[str, str]:
    """A person's name in the task, and the first name to search for."""
    first = guest.split()[0]
    return s.rng.choice([first, guest]), first


def series(s: Scene, size: int = 2) -> list[Event]:
    """Events with one title on different days, earliest first."""
    first = s.rng.choice(s.events)
    for _ in range(size - 1):
        s.add(first.name)
    found = s.hits(first.name.keyword)
    need(len(found) == len({each.day for each in found}) == size)
    return found


def meetings(s: Scene, size: int) -> tuple[str, str, list[Event]]:
    """A person's name and first name, and the events on different days that have the person as a guest."""
    guest = words.person(s.rng)
    for _ in range(size):
        s.add(words.work_title(s.rng), guest=guest)
    name, first = guest_name(s, guest)
    found = s.hits(first)
    need(len(found) == len({each.day for each in found}) == size)
    return name, first, found


def by_title(s: Scene) -> Mention:
    event = s.rng.choice(s.events)
    need(s.hits(event.name.keyword) == [event])
    return Mention(event, called(s, event.name), f"It is {event.id}.", (event.name.keyword,))


def _dated(s: Scene, event: Event, name: str, query: str) -> Mention:
    day = s.day(event.day)
    text = s.say("{name} {d:on}|{d}的{name}", name=name, d=day)
    if day.text.isalpha() and name.startswith(("the ", "my ")) and s.rng.random() < 0.6:
        text = f"{day}'s {name.split(maxsplit=1)[1]}"
    return Mention(event, text.replace("的和", "和"), f"{day.note[:-1]}, so it is {event.id}.", (query,))


def by_title_and_day(s: Scene) -> Mention:
    event = s.rng.choice(series(s, s.rng.choice([1, 2, 2, 3])))
    return _dated(s, event, called(s, event.name), event.name.keyword)


def by_title_and_week(s: Scene) -> Mention:
    found, week = series(s), s.rng.randrange(2)
    need([(each.day - TODAY).days // 7 for each in found] == [0, 1])
    event, which = found[week], ["this", "next"][week]
    name = called(s, event.name)
    bare = name.removeprefix("the ").removeprefix("my ").removeprefix("our ")
    table = "{name} {which} week|{which} week's {bare}|{zh}周的{name}"
    text = s.say(table, name=name, bare=bare, which=which, zh="这下"[week])
    return Mention(event, text, f"The one {which} week, on {event.day}, is {event.id}.", (event.name.keyword,))


def by_full_title(s: Scene) -> Mention:
    """One of two events whose titles share the keyword."""
    event = s.add(words.work_title(s.rng))
    other = s.add(words.work_title(s.rng, event.name.keyword))
    need(event.name.other_word not in other.title.lower() and len(s.hits(event.name.keyword)) == 2)
    text = event.title if s.chinese else event.name.loose[0]
    return Mention(event, text, f"{event.title} is {event.id}.", (event.name.keyword,))


def by_second_word(s: Scene) -> Mention:
    """An event whose title lacks the first word that the user has for it."""
    event = s.add(words.work_title(s.rng))
    keyword, form = event.name.keyword, event.name.other_word
    need(form and keyword.islower() and s.hits(keyword) == [event])
    extra = words.work_title(s.rng).keyword
    need(extra.istitle() and not s.hits(extra))
    text = s.say("the {x} {k} {f}|my {x} {k} meeting|{x} {k}的会", x=extra, k=keyword, f=form)
    return Mention(event, text, f"It is {event.id}.", (extra, keyword))


def by_guest(s: Scene) -> Mention:
    name, first, (event,) = meetings(s, 1)
    table = """my meeting with {p}|the meeting with {p}|my appointment with {p}|the one with {p}|the thing with {p}
        the meeting that {p} is in|和{p}的会|我跟{p}的会议|有{p}参加的那个会"""
    return Mention(event, s.say(table, p=name), f"It is {event.id}.", (first,))


def by_guest_and_day(s: Scene) -> Mention:
    name, first, found = meetings(s, 2)
    return _dated(s, s.rng.choice(found), s.say("my meeting with {p}|the meeting with {p}|和{p}的会", p=name), first)


def by_time(s: Scene) -> Mention:
    day = s.busy_day()
    event = s.rng.choice(s.on(day.value))
    table = """my {t} {d:on}|my {t} meeting {d:on}|the {t} appointment {d:on}|the meeting at {t} {d:on}
        the event {d:on} at {t}|the thing I have at {t} {d:on}|{d}{t}的会|{d}{t}那个日程|我{d}{t}的安排"""
    text = s.say(table, d=day, t=s.time(event.begin, plain=True))
    return Mention(event, text, f"The one at {event.time} is {event.id}.", listing=day)


def by_order(s: Scene) -> Mention:
    day, last = s.busy_day(2), s.rng.randrange(2)
    event, which = s.on(day.value)[-last], ["first", "last"][last]
    table = "my {which} meeting {d:on}|the {which} event {d:on}|my {which} appointment {d:on}|{d}{zh}一个日程"
    text = s.say(table, which=which, d=day, zh=["第", "最后"][last])
    return Mention(event, text, f"The {which}, at {event.time}, is {event.id}.", listing=day)


def by_part(s: Scene) -> Mention:
    day, (english, part, span) = s.busy_day(2), s.part()
    found = [each for each in s.on(day.value) if each.begin in span]
    need(len(found) == 1)
    text = s.say("my {p} meeting {d:on}|the {p} appointment {d:on}|{d}{p}的那个会", d=day, p=part)
    return Mention(found[0], text, f"The {english} one, at {found[0].time}, is {found[0].id}.", listing=day)


UNDATED: list[Way] = [*[by_title] * 11, by_guest, by_guest, by_full_title, by_second_word]
UNTIMED: list[Way] = [*UNDATED, *[by_title_and_day] * 3, by_title_and_week, by_guest_and_day]
ANY: list[Way] = [*UNTIMED, *[by_time] * 4, by_order, by_part]


def mention(s: Scene, ways: list[Way] = ANY) -> Mention:
    """An event, named in one of the ways. A way that does not fit is tried again, so that it keeps its share."""
    way, before = s.rng.choice(ways), s.events
    for _ in range(20):
        s.events = list(before)
        with suppress(Unfit):
            return way(s)
    raise Unfit


def two(s: Scene) -> tuple[Mention, Mention]:
    """Two different events, named by their titles."""
    first, second = by_title(s), by_title(s)
    need(first.event != second.event)
    return first, second


def unknown(s: Scene) -> tuple[str, Title]:
    """What the user calls an event that is not in the calendar, and its title."""
    name = words.title(s.rng)
    need(not s.hits(name.keyword))
    return called(s, name), name
