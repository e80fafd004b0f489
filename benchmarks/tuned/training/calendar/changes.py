"""Requests to move or delete events."""

from datetime import date, timedelta

from ...solving import Solution
from . import naming
from .additions import create, free_slot, new_title, on_at
from .naming import UNDATED, Mention, called, meetings, mention, series, two
from .phrasing import TODAY, clock
from .scene import Event, Kinds, Scene, need

KINDS = Kinds()
TO_TIME = """move {e} to {t}|reschedule {e} to {t} the same day|change {e} to {t}|make {e} start at {t}|shift {e} to {t}
    Let's do {e} at {t} instead.|set the start of {e} to {t}|I need {e} moved to {t}, same day.|switch {e} over to {t}
    把{e}改到{t}|把{e}挪到当天{t}|{e}改成{t}开始。|将{e}的时间调整到{t}"""
TO_SLOT = """move {e} to {d} at {t}|reschedule {e} for {t} {d:on}|change {e} to {d}, {t}|shift {e} to {t} {d:on}
    I can't make {e}. Move it to {d} at {t}.|rebook {e} for {d} at {t}|Let's bump {e} to {d} at {t}.
    New time for {e}: {d} at {t}. Please update it.|I need {e} moved to {d} at {t}.
    把{e}改到{d}{t}|把{e}挪到{d}{t}|{e}改期了，换到{d}{t}。|将{e}重新安排在{d}{t}"""
DELETE = """delete {e}|cancel {e}|cancel {e}|remove {e} from my calendar
    take {e} off the calendar|get rid of {e}|drop {e}
    I can't make {e}. Delete it.|They called off {e}, so remove it.|scrap {e}|I no longer need {e}. Please cancel it.
    We won't be having {e} after all. Take it out.|取消{e}|把{e}删掉|删除{e}|{e}不去了，删了吧。|把{e}从日历里去掉"""


def _move(s: Scene, thought: str, e: Event, day: date, begin: int) -> str:
    """Move the event, and give its new start."""
    start = f"{day} {clock(begin)}"
    need(start != e.start and day.month == 3 and begin >= 420)
    need(s.call(thought, "reschedule", event_id=e.id, new_start=start) == "OK")
    return start


def _moved(s: Scene, e: Event, start: str) -> Solution:
    english = f"I moved {e.title} to {start.replace(' ', ' at ')}."
    return s.answer("It was moved.", english, f"已把 {e.title} 改到 {start}。")


def _delete(s: Scene, m: Mention) -> Event:
    e = m.find(s)
    s.call(f"{m.picked} Delete it.", "delete_event", event_id=e.id)
    return e


def _delete_all(s: Scene, events: list[Event]) -> Solution:
    ids = [str(each.id) for each in events]
    for count, each in enumerate(events):
        thought = f"Next is {each.id}." if count else f"To delete: {', '.join(ids)}."
        s.call(thought, "delete_event", event_id=each.id)
    titles = s.listed([each.title for each in events])
    if len(events) > 1 and len({each.title for each in events}) == 1:
        dates = s.listed([str(each.day) for each in events])
        return s.answer(
            "None is left.", f"I deleted {events[0].title} on {dates}.", f"已删除 {dates} 的 {events[0].title}。"
        )
    return s.answer("None is left.", f"I deleted {titles}.", f"已删除 {titles}。")


@KINDS.weight(5)
def move_to_time(s: Scene) -> Solution:
    m = mention(s)
    time = s.time(s.free_time(m.event.day, m.event.minutes, m.event.title))
    s.ask(TO_TIME, e=m, t=time)
    e = m.find(s)
    keep = "" if str(e.day) in m.picked else f"Keep {e.day}."
    return _moved(s, e, _move(s, f"{m.picked} {keep} {time.note}", e, e.day, time.value))


@KINDS.weight(6)
def move_to_day_and_time(s: Scene) -> Solution:
    m, day = mention(s), s.day()
    time = s.time(s.free_time(day.value, m.event.minutes, m.event.title))
    s.ask(TO_SLOT, e=m, d=day, t=time)
    e = m.find(s)
    return _moved(s, e, _move(s, f"{m.picked} {day.note} {time.note}", e, day.value, time.value))


@KINDS.weight(4)
def move_to_day(s: Scene) -> Solution:
    m, day = mention(s), s.day()
    table = """move {e} to {d}|move {e} to {d}, same time|reschedule {e} to the same time {d:on}|shift {e} over to {d}
        change the day of {e} to {d}|Let's bump {e} to {d}, at the same time.|switch {e} to {d} and keep the time
        I need {e} moved to {d}.|把{e}改到{d}，时间不变|把{e}挪到{d}|{e}换到{d}同一时间。"""
    s.ask(table, e=m, d=day)
    e = m.find(s)
    return _moved(s, e, _move(s, f"{m.picked} {day.note} Keep {e.time}.", e, day.value, e.begin))


def _shift(s: Scene, table: str, sign: int) -> Solution:
    m, length = mention(s), s.length(s.rng.choice([10, 15, 15, 20, 30, 30, 30, 45, 60, 60, 60, 90, 120, 180]))
    s.ask(table, e=m, n=length)
    e = m.find(s)
    begin = e.begin + sign * length.value
    thought = f"{m.picked} {e.time} {'plus' if sign > 0 else 'minus'} {length.value} minutes is {clock(begin)}."
    return _moved(s, e, _move(s, thought, e, e.day, begin))


@KINDS.weight(4)
def move_later(s: Scene) -> Solution:
    table = """push {e} back by {n}|move {e} {n} later|delay {e} by {n}|postpone {e} by {n}|start {e} {n} later
        I'm running behind. Push {e} back {n}.|shift {e} later by {n}|make {e} {n} later|put {e} off by {n}
        把{e}推迟{n}|把{e}往后挪{n}|{e}延后{n}。|让{e}晚{n}开始"""
    return _shift(s, table, 1)


@KINDS.weight(3)
def move_earlier(s: Scene) -> Solution:
    table = """move {e} {n} earlier|bring {e} forward by {n}
        start {e} {n} earlier|shift {e} earlier by {n}|move {e} up by {n}
        make {e} {n} sooner|I'd like {e} to begin {n} earlier.|pull {e} in by {n}, so it starts earlier
        把{e}提前{n}|把{e}往前挪{n}|让{e}早{n}开始"""
    return _shift(s, table, -1)


@KINDS.weight(2)
def move_by_days(s: Scene) -> Solution:
    m, count = mention(s), s.rng.choice([1, 1, 2, 3, 7, 7, 7, -1, -1, -2])
    spans = {1: "a day|one day|一天", 2: "two days|2 days|两天", 3: "three days|3 days|三天", 7: "a week|one week|一周"}
    later = """push {e} back by {n}|postpone {e} by {n}|move {e} {n} later|delay {e} by {n}, same time
        put {e} off for {n}|把{e}推迟{n}|把{e}往后延{n}"""
    earlier = "move {e} {n} earlier|bring {e} forward by {n}|shift {e} to {n} before, same time|把{e}提前{n}"
    day = m.event.day + timedelta(count)
    need(day >= TODAY)
    s.ask(later if count > 0 else earlier, e=m, n=s.say(spans[abs(count)]))
    e = m.find(s)
    offset = f"{'plus' if count > 0 else 'minus'} {abs(count)} day{'s' * (abs(count) > 1)}"
    return _moved(s, e, _move(s, f"{m.picked} {e.day} {offset} is {day}.", e, day, e.begin))


@KINDS.weight(1)
def move_after(s: Scene) -> Solution:
    a, b = two(s)
    table = """move {a} to right after {b}|reschedule {a} so it starts when {b} ends|shift {a} to straight after {b}
        make {a} follow {b} directly|I want {a} moved to just after {b}.|have {a} start as soon as {b} is over
        change {a} to begin at the end of {b}|move {a} so that it comes immediately after {b}
        把{a}挪到紧接着{b}之后|让{a}在{b}一结束就开始|把{a}改到{b}结束的时候"""
    s.ask(table, a=a, b=b)
    e, other = a.find(s), b.details(s)
    return _moved(s, e, _move(s, f"{other.end_note} Move {e.id} there.", e, other.day, other.end))


@KINDS.weight(9)
def delete(s: Scene) -> Solution:
    m = mention(s, [*naming.ANY, naming.by_title_and_day, naming.by_title_and_week])
    s.ask(DELETE, e=m)
    e = _delete(s, m)
    return s.answer("It was deleted.", f"I deleted {e.title} on {e.day}.", f"已删除 {e.day} 的 {e.title}。")


@KINDS.weight(1)
def delete_one_keep_other(s: Scene) -> Solution:
    e, other = s.rng.sample(series(s), 2)
    day = s.day(e.day)
    table = """cancel {e} {d:on}, but keep the one {k:on}|Keep {e} {k:on} and delete the one {d:on}.
        remove {e} {d:on} only, not the one {k:on}|I have {e} twice. Drop the one {d:on}.
        delete {e} {d:on} and leave the other alone|Leave {e} {k:on} as it is, but cancel it {d:on}.
        I only need {e} {k:on}. Remove the one {d:on}.|skip {e} {d:on} and delete just that one
        取消{d}的{e}，{k}的保留|{k}的{e}留着，把{d}的删掉。|只删{d}的{e}，别动另一个"""
    s.ask(table, e=called(s, e.name), d=day, k=s.day(other.day))
    _delete(s, Mention(e, "", f"{day.note[:-1]}, so it is {e.id}.", (e.name.keyword,)))
    return s.answer("It was deleted.", f"I deleted {e.title} on {e.day}.", f"已删除 {e.day} 的 {e.title}。")


@KINDS.weight(2)
def clear_day(s: Scene) -> Solution:
    day = s.busy_day(1, 3)
    table = """clear my calendar {d:on}|cancel everything {d:on}|delete all my events {d:on}|wipe {d} from my schedule
        I'm off {d:on}. Remove everything that day.|cancel all meetings for {d}|empty my schedule for {d}
        I'll be away {d:on}, so delete whatever is booked.|把{d}的日程全部取消
        清空{d}的安排|我{d}请假，当天的安排都删掉。"""
    s.ask(table, d=day)
    return _delete_all(s, s.list_day(day))


@KINDS.weight(1)
def clear_part_of_day(s: Scene) -> Solution:
    day, (_, part, span) = s.busy_day(2), s.part()
    found = [each for each in s.on(day.value) if each.begin in span]
    need(0 < len(found) < len(s.on(day.value)))
    table = """clear my {p} {d:on}|cancel everything in the {p} {d:on}|delete the {p} events {d:on}
        I'm out in the {p} {d:on}. Remove what's there.|free up the {p} {d:on} by deleting what's in it
        remove all my {p} meetings {d:on}|wipe the {p} {d:on} and leave the rest|drop whatever I have {d:on} in the {p}
        把{d}{p}的安排都取消|清空{d}{p}的日程|我{d}{p}不在，那段时间的会都删掉。"""
    s.ask(table, d=day, p=part)
    s.list_day(day)
    return _delete_all(s, found)


@KINDS.weight(1)
def delete_series(s: Scene) -> Solution:
    e = series(s, s.rng.randint(2, 3))[0]
    table = """delete every {e}|cancel all the {e} entries|remove each {e} from my calendar|get rid of all {e} events
        I'm done with {e}. Delete all of them.|cancel every occurrence of {e}|take all the {e} slots off my calendar
        drop {e} on every date|把所有的{e}都删掉|取消每一次{e}|{e}以后都不去了，全部删除。"""
    s.ask(table, e=e.title)
    return _delete_all(s, s.search(e.name.keyword))


@KINDS.weight(1)
def delete_all_with_person(s: Scene) -> Solution:
    name, first, _ = meetings(s, s.rng.randint(2, 3))
    table = """cancel all my meetings with {p}|delete everything I have with {p}|remove every event with {p}
        {p} has left the company. Delete all our meetings.|drop all the events that {p} is invited to
        I won't be seeing {p} this month, so cancel everything we have.|clear all appointments with {p}
        take every meeting with {p} off my calendar|取消我和{p}的所有会议
        把有{p}的日程都删掉|{p}休假了，我们的会全部取消。"""
    s.ask(table, p=name)
    return _delete_all(s, s.search(first))


@KINDS.weight(2)
def delete_two(s: Scene) -> Solution:
    a, b = two(s)
    table = """delete {a} and {b}|cancel both {a} and {b}|remove {a}, and {b} too|take {a} and {b} off my calendar
        I can't make {a} or {b}. Cancel them.|drop {a} as well as {b}|Two to delete: {a} and {b}.
        Cancel {a}. Also cancel {b}.|取消{a}和{b}|把{a}还有{b}都删掉|{a}和{b}都不去了，删除吧。"""
    s.ask(table, a=a, b=b)
    titles = s.listed([_delete(s, a).title, _delete(s, b).title])
    return s.answer("Both were deleted.", f"I deleted {titles}.", f"已删除 {titles}。")


@KINDS.weight(2)
def delete_and_move(s: Scene) -> Solution:
    (a, b), day = two(s), s.day()
    time, delete_first = s.time(s.free_time(day.value, b.event.minutes)), s.rng.random() < 0.5
    orders = [
        s.say("cancel {a}|delete {a}|remove {a}|drop {a}|取消{a}|把{a}删掉", a=a),
        s.say(
            "move {b} to {d} at {t}|reschedule {b} for {t} {d:on}|把{b}改到{d}{t}|把{b}挪到{d}{t}", b=b, d=day, t=time
        ),
    ]
    x, y = orders if delete_first else orders[::-1]
    s.ask("{x} and {y}|{x}, then {y}|Two things: {x}, and {y}.|{x}. Also, {y}.|{x}，再{y}|{x}，然后{y}", x=x, y=y)
    if delete_first:
        _delete(s, a)
    e = b.find(s)
    start = _move(s, f"{b.picked} {day.note} {time.note}", e, day.value, time.value)
    if not delete_first:
        _delete(s, a)
    english = f"I deleted {a.event.title} and moved {e.title} to {start.replace(' ', ' at ')}."
    return s.answer("Both are done.", english, f"已删除 {a.event.title}，并把 {e.title} 改到 {start}。")


@KINDS.weight(1)
def delete_and_add(s: Scene) -> Solution:
    m, new = mention(s, UNDATED), new_title(s)
    day, time = free_slot(s, new)
    table = """cancel {e} and add {x} {d:on} at {t}|delete {e}, then book {x} for {t} {d:on}
        Two things: remove {e}, and schedule {x} {d:on} at {t}.|drop {e} and put in {x} at {t} {d:on}
        Cancel {e}. Also add {x} for {d} at {t}.|take {e} off my calendar and set up {x} {d:on} at {t}
        get rid of {e}, and create {x} {d:on} at {t}|I can't make {e}, so delete it. And add {x} at {t} {d:on}.
        取消{e}，再在{d}{t}加一个{x}|把{e}删掉，然后把{x}安排在{d}{t}|删除{e}，另外添加{x}，时间是{d}{t}"""
    s.ask(table, new.keep, e=m, x=new, d=day, t=time)
    e = _delete(s, m)
    start = create(s, f"{day.note} {time.note}", new, day.value, time.value)
    english = f"I deleted {e.title} and added {new.title} {on_at(start)}."
    return s.answer("Both are done.", english, f"已删除 {e.title}，并添加了 {start} 的 {new.title}。")


@KINDS.weight(1)
def replace(s: Scene) -> Solution:
    m, new = mention(s), new_title(s)
    table = """replace {e} with {x}|cancel {e} and put {x} in its place|delete {e} and use the slot for {x}
        Instead of {e} I'll have {x}, same slot. Replace it.|give the slot of {e} to {x} and remove the old event
        drop {e} and book {x} for the same time and length|swap out {e} for {x}|remove {e} and add {x} in the same slot
        取消{e}，那个时段改成{x}|删掉{e}，在同一时段安排{x}|用{x}替换{e}"""
    s.ask(table, new.keep, e=m, x=new)
    e = m.with_length(s)
    s.call(f"{m.picked if m.listing else ''} Delete {e.id} first.", "delete_event", event_id=e.id)
    start = create(s, f"The slot is {e.start}, {e.minutes} minutes.", new, e.day, e.begin, minutes=e.minutes)
    english = f"I replaced {e.title} with {new.title} {on_at(start)}."
    return s.answer("Both are done.", english, f"已把 {start} 的 {e.title} 换成 {new.title}。")


@KINDS.weight(1)
def move_and_ask(s: Scene) -> Solution:
    m = mention(s, UNDATED)
    need(m.event.location)
    time = s.time(s.free_time(m.event.day, m.event.minutes, m.event.title))
    table = """move {e} to {t} and tell me where it is|Shift {e} to {t}. Where is it, by the way?
        reschedule {e} to {t}, and remind me of the location|Change {e} to {t}. Also, where do I go?
        make {e} start at {t} and give me the place|Move {e} to {t} that day. What's the venue?
        switch {e} to {t}, then look up its location|I need {e} moved to {t}, and I need to know where it is.
        把{e}改到{t}，再告诉我地点|把{e}挪到{t}。它在哪里？|{e}改成{t}，顺便查一下地点。"""
    s.ask(table, e=m, t=time)
    e = m.find(s)
    start = _move(s, f"{m.picked} Keep {e.day}. {time.note}", e, e.day, time.value)
    s.call("Now read its location.", "event_details", event_id=e.id)
    english = f"I moved {e.title} to {start.replace(' ', ' at ')}. The location is {e.location}."
    return s.answer(f"The location is {e.location}.", english, f"已把 {e.title} 改到 {start}，地点是 {e.location}。")
