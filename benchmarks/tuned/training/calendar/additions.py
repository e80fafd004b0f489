"""Requests to add an event."""

from dataclasses import dataclass
from datetime import date

from ...solving import Solution
from . import naming, words
from .naming import UNTIMED, mention
from .phrasing import Amount, Day, clock
from .scene import Kinds, Scene, need

KINDS = Kinds()
PLAIN = """add {x} {d:on} at {t}|schedule {x} for {d} at {t}|book {x} at {t} {d:on}|put {x} in my calendar {d:on} at {t}
    set up {x} {d:on} at {t}|New event: {x}, {d}, {t}.
    pencil in {x} for {t} {d:on}|I have {x} {d:on} at {t}. Please add it.
    create an event {d:on} at {t} for {x}|I need {x} on the calendar at {t} {d:on}.
    在{d}{t}加一个{x}|把{x}安排在{d}{t}|新建日程：{x}，{d}{t}|我{d}{t}有{x}，记到日历上。|添加{x}，时间是{d}{t}"""
TIMED = """add {x} {d:on} at {t} for {n}|schedule {x} for {n} {d:on} at {t}|block {n} for {x} at {t} {d:on}
    book {x} {d:on} at {t}, lasting {n}|New event: {x}, {d}, {t}, {n}.|put {x} in for {d} at {t}, {n} long
    I have {x} {d:on} at {t}. It takes {n}. Put it in.
    reserve {n} {d:on} from {t} for {x}|set up {x} at {t} {d:on} ({n})
    create {x} {d:on}, starting at {t} and running {n}
    在{d}{t}加一个{x}，时长{n}|把{x}安排在{d}{t}，要{n}|从{d}{t}起留{n}给{x}|新建日程：{x}，{d}{t}，共{n}"""


@dataclass(frozen=True)
class New:
    """The title of an event to add, and how the task words it."""

    title: str
    text: str
    keep: tuple[str, ...]

    def __format__(self, spec: str) -> str:
        return self.text


def new_title(s: Scene) -> New:
    name, chance = words.title(s.rng), s.rng.random()
    need(not s.hits(name.keyword))
    if s.chinese:
        title = name.chinese if chance < 0.6 and not any(each.isascii() for each in name.chinese) else name.text
        return New(title, s.rng.choice([title, f"“{title}”", f"「{title}」"]), (title,))
    if chance < 0.35 and name.loose[0].lower().endswith(f" {name.text.lower()}"):
        text = name.loose[0].split(maxsplit=1)[1]
        return New(words.capital(text), f"{'an' if text[0].lower() in 'aeio' else 'a'} {text}", (text,))
    forms = ["{}", "{}", '"{}"', '"{}"', "'{}'", 'an event called "{}"', "a meeting titled {}"]
    return New(name.text, s.rng.choice(forms[: 7 if name.work else 6]).format(name.text), (name.text,))


def free_slot(s: Scene, new: New, minutes: int = 30) -> tuple[Day, Amount]:
    day = s.day()
    return day, s.time(s.free_time(day.value, minutes, new.title))


def create(s: Scene, thought: str, new: New, day: date, begin: int, **more: object) -> str:
    """Add the event, and give its start."""
    start = f"{day} {clock(begin)}"
    need(isinstance(s.call(thought, "create_event", title=new.title, start=start, **more), str))
    return start


def on_at(start: str) -> str:
    return "on " + start.replace(" ", " at ")


def _added(s: Scene, new: New, start: str) -> Solution:
    return s.answer("It was created.", f"I added {new.title} {on_at(start)}.", f"已添加 {new.title}，时间是 {start}。")


def _place(s: Scene) -> tuple[str, str]:
    """A location, and the phrase for being there."""
    place = words.place(s.rng, s.chinese and s.rng.random() < 0.5)
    need(place != "Online")
    if place in ("Zoom", "Teams", "Google Meet", "Webex"):
        return place, f"on {place}"
    return place, f"{'in' if any(each in place for each in ('Room', 'Lab', 'Studio', 'Suite')) else 'at'} {place}"


@KINDS.weight(4)
def add(s: Scene) -> Solution:
    new = new_title(s)
    day, time = free_slot(s, new)
    s.ask(PLAIN, new.keep, x=new, d=day, t=time)
    return _added(s, new, create(s, f"{day.note} {time.note}", new, day.value, time.value))


@KINDS.weight(6)
def add_with_length(s: Scene) -> Solution:
    new, length = new_title(s), s.length()
    day, time = free_slot(s, new, length.value)
    s.ask(TIMED, new.keep, x=new, d=day, t=time, n=length)
    thought = f"{day.note} {time.note} {length.note}"
    return _added(s, new, create(s, thought, new, day.value, time.value, minutes=length.value))


@KINDS.weight(2)
def add_with_adjective_length(s: Scene) -> Solution:
    title = words.work_title(s.rng)
    text = title.loose[0].removeprefix("the ")
    new = New(title.text, title.text, (title.text,)) if s.chinese else New(words.capital(text), text, (text,))
    minutes = s.rng.choice([15, 20, 25, 30, 45, 60, 60, 90, 120])
    hours = {30: "half-hour", 60: "one-hour", 120: "two-hour"}
    length = s.length(minutes) if s.chinese else Amount(minutes, f"{minutes}-minute")
    if not s.chinese and minutes in hours and s.rng.random() < 0.7:
        length = Amount(minutes, hours[minutes], f"{words.capital(hours[minutes])} is {minutes} minutes.")
    day, time = free_slot(s, new, minutes)
    table = """add a {n} {x} {d:on} at {t}|book a {n} {x} for {t} {d:on}|schedule a {n} {x} {d:on}, starting at {t}
        set up a {n} {x} at {t} {d:on}|I need a {n} {x} {d:on} at {t}.|put a {n} {x} on my calendar for {d} at {t}
        Let's do a {n} {x} {d:on} at {t}.|create a {n} {x} for {d}, {t}
        在{d}{t}加一个{n}的{x}|安排一场{n}的{x}，{d}{t}开始|{d}{t}约一个{n}的{x}。"""
    s.ask(table, new.keep, x=new, d=day, t=time, n=length)
    thought = f"{day.note} {time.note} {length.note}"
    return _added(s, new, create(s, thought, new, day.value, time.value, minutes=minutes))


@KINDS.weight(2)
def add_with_place(s: Scene) -> Solution:
    new, (place, there) = new_title(s), _place(s)
    day, time = free_slot(s, new)
    table = """add {x} {d:on} at {t} {there}|schedule {x} {there} for {d} at {t}|book {x} at {t} {d:on}, location {p}
        New event: {x}, {d}, {t}, {p}.|put {x} in my calendar {d:on} at {t}, {there}|set up {x} {there} {d:on} at {t}
        I have {x} {d:on} at {t}. It's {there}. Please add it.|create {x} for {t} {d:on} and set the place to {p}
        在{d}{t}加一个{x}，地点是{p}|把{x}安排在{d}{t}，在{p}|我{d}{t}在{p}有{x}，记一下。"""
    s.ask(table, (*new.keep, place), x=new, d=day, t=time, p=place, there=there)
    return _added(s, new, create(s, f"{day.note} {time.note}", new, day.value, time.value, location=place))


@KINDS.weight(4)
def add_with_length_and_place(s: Scene) -> Solution:
    new, (place, there), length = new_title(s), _place(s), s.length()
    day, time = free_slot(s, new, length.value)
    table = """add {x} {d:on} at {t} for {n} {there}|schedule {x} {there} {d:on} at {t}, {n}
        book {n} for {x} at {t} {d:on}, location {p}|New event: {x}, {d}, {t}, {n}, {p}.
        put {x} in for {d} at {t}, {there}, lasting {n}|set up {x} {there} for {n}, starting {d} at {t}
        I have {x} {d:on} at {t}. It's {there} and takes {n}. Add it.|create {x} at {t} {d:on} ({n}, {p})
        在{d}{t}加一个{x}，时长{n}，地点是{p}|把{x}安排在{d}{t}，在{p}，要{n}|我{d}{t}在{p}有{x}，大概{n}，记一下。"""
    s.ask(table, (*new.keep, place), x=new, d=day, t=time, n=length, p=place, there=there)
    thought = f"{day.note} {time.note} {length.note}"
    return _added(s, new, create(s, thought, new, day.value, time.value, minutes=length.value, location=place))


@KINDS.weight(4)
def add_from_until(s: Scene) -> Solution:
    new, minutes, (place, there) = new_title(s), s.rng.choice([30, 45, 60, 60, 90, 90, 120, 150, 180]), _place(s)
    day, time = free_slot(s, new, minutes)
    more = {"location": place} if s.rng.random() < 0.3 else {}
    table = """add {x} {d:on} from {t} to {u}{p}|block {t} to {u} {d:on} for {x}{p}
        book {x} between {t} and {u} {d:on}{p}
        schedule {x} {d:on}, {t} until {u}{p}|New event: {x}, {d}, {t}-{u}{p}.|reserve {d} {t} - {u} for {x}{p}
        put in {x} {d:on}, starting at {t} and ending at {u}{p}|I have {x} from {t} till {u} {d:on}{p}. Add it.
        在{d}{t}到{u}加一个{x}{p}|把{x}安排在{d}，从{t}到{u}{p}|添加{x}，{d}{t}开始，{u}结束{p}"""
    where = (f"，地点是{place}" if s.chinese else f" {there}") if more else ""
    begin, end = s.time(time.value, plain=True), s.time(time.value + minutes, plain=True)
    s.ask(table, (*new.keep, *more.values()), x=new, d=day, t=begin, u=end, p=where)
    thought = f"{day.note} {clock(begin.value)} to {clock(end.value)} is {minutes} minutes."
    return _added(s, new, create(s, thought, new, day.value, time.value, minutes=minutes, **more))


@KINDS.weight(3)
def add_after(s: Scene) -> Solution:
    m, new, length = mention(s, [*UNTIMED, naming.by_time, naming.by_order]), new_title(s), s.length()
    more = {"minutes": length.value} if s.rng.random() < 0.7 else {}
    table = """add {x}{n} right after {e}|schedule {x}{n} straight after {e}|book {x}{n} as soon as {e} ends
        Right after {e}, put in {x}{n}.|set up {x}{n}, starting when {e} finishes|put {x}{n} directly after {e}
        When {e} is over I want {x}{n}. Add it.|create {x}{n} immediately following {e}
        在{e}结束后马上加一个{x}{n}|紧接着{e}安排{x}{n}|{e}一结束就是{x}{n}，记一下。"""
    lasting = f"，时长{length}" if s.chinese else f" for {length}"
    s.ask(table, new.keep, x=new, e=m, n=lasting if more else "")
    e = m.with_length(s)
    return _added(s, new, create(s, f"{e.end_note} {length.note if more else ''}", new, e.day, e.end, **more))


@KINDS.weight(1)
def add_before(s: Scene) -> Solution:
    m, new, length = mention(s, UNTIMED), new_title(s), s.length(s.rng.choice([10, 15, 20, 30, 45, 60]))
    table = """add {x} for {n} right before {e}|block {n} for {x} just before {e}|book {x} in the run-up to {e}, for {n}
        Just before {e}, put in {x} for {n}.|schedule {x} for {n}, ending when {e} starts|put {x} ({n}) right before {e}
        I need {n} for {x} immediately before {e}. Add it.|reserve {n} directly ahead of {e} for {x}
        在{e}之前留{n}给{x}，要紧挨着|紧挨着{e}前面加一个{x}，时长{n}|安排{x}，时长{n}，正好在{e}开始时结束"""
    s.ask(table, new.keep, x=new, e=m, n=length)
    e = m.find(s)
    begin = e.begin - length.value
    thought = f"{e.time} minus {length.value} minutes is {clock(begin)}."
    return _added(s, new, create(s, thought, new, e.day, begin, minutes=length.value))


@KINDS.weight(1)
def add_two(s: Scene) -> Solution:
    x, y = new_title(s), new_title(s)
    (a, t), (b, u) = free_slot(s, x), free_slot(s, y)
    need(x.title != y.title)
    table = """add {x} {a:on} at {t} and {y} {b:on} at {u}|book {x} for {a} at {t}, then {y} for {b} at {u}
        Two new events: {x}, {a}, {t}; {y}, {b}, {u}.|schedule {x} at {t} {a:on}, and also {y} at {u} {b:on}
        I have {x} {a:on} at {t} and {y} {b:on} at {u}. Add both.|put in {x} ({a}, {t}) and {y} ({b}, {u})
        Add {x} {a:on} at {t}. Also add {y} {b:on} at {u}.|set up {x} for {t} {a:on} plus {y} for {u} {b:on}
        在{a}{t}加一个{x}，再在{b}{u}加一个{y}|添加两个日程：{a}{t}的{x}，{b}{u}的{y}
        把{x}安排在{a}{t}，{y}安排在{b}{u}"""
    s.ask(table, (*x.keep, *y.keep), x=x, y=y, a=a, b=b, t=t, u=u)
    first, second = (
        create(s, f"{a.note} {t.note}", x, a.value, t.value),
        create(s, f"{b.note} {u.note}", y, b.value, u.value),
    )
    english = f"I added {x.title} {on_at(first)} and {y.title} {on_at(second)}."
    return s.answer("Both were created.", english, f"已添加 {first} 的 {x.title} 和 {second} 的 {y.title}。")


@KINDS.weight(1)
def add_again(s: Scene) -> Solution:
    """A copy of an event on another day."""
    m, day = mention(s, [naming.by_title]), s.day()
    need(day.value != m.event.day)
    table = """copy {e} to {d}, same time|repeat {e} {d:on} at the same time
        duplicate {e} onto {d}, keeping the original
        add another one like {e} {d:on}, same time and length|book {e} again {d:on} at the same hour
        I need a second copy of {e} {d:on}, same slot.|make a copy of {e} for {d}|clone {e} to the same time {d:on}
        把{e}复制一份到{d}，时间不变|在{d}同一时间再安排一次{e}|照着{e}在{d}再加一个一样的"""
    s.ask(table, e=m, d=day)
    e = m.details(s)
    new, more = New(e.title, e.title, ()), {"location": e.location} if e.location else {}
    return _added(s, new, create(s, f"{day.note} Keep {e.time}.", new, day.value, e.begin, minutes=e.minutes, **more))
