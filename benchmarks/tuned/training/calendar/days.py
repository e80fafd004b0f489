"""Questions about a day, or a part of one."""

from datetime import timedelta

from ...solving import Solution
from .phrasing import TODAY, clock
from .scene import Event, Kinds, Scene, need

KINDS = Kinds()
AGENDA = """What's on {d}?|What do I have {d:on}?|What's on my calendar {d:on}?
    show me my schedule for {d}|Agenda for {d}?
    list my events {d:on}|What does {d} look like?|What meetings do I have {d:on}?|Anything {d:on}?|run me through {d}
    What am I doing {d:on}?|Do I have anything planned {d:on}?|What's booked for {d}?|Is there anything on for {d}?
    我{d}有什么安排？|{d}有哪些日程？|看看{d}的日程|{d}有会吗？|列出{d}的安排"""
AT_TIME = """What do I have at {t} {d:on}?|What's {d:on} at {t}?
    Which meeting is at {t} {d:on}?|What's booked at {t} {d:on}?
    What am I doing {d:on} at {t}?|tell me what starts at {t} {d:on}|What's the event {d:on} at {t} called?
    remind me what I have {d:on} at {t}|{d}{t}是什么安排？|我{d}{t}要做什么？|看看{d}{t}是什么会"""


def _agenda(s: Scene, events: list[Event]) -> str:
    if not events:
        return "没有安排" if s.chinese else "nothing"
    if s.chinese:
        return "有 " + s.listed([f"{each.time} 的 {each.title}" for each in events])
    return s.listed([f"{each.title} at {each.time}" for each in events])


def _tell(s: Scene, thought: str, events: list[Event]) -> Solution:
    if not events:
        return s.answer(thought, "You have no events then.", "那段时间没有安排。")
    return s.answer(thought, f"You have {_agenda(s, events)}.", f"{_agenda(s, events)}。")


def _times(events: list[Event]) -> str:
    return ", ".join(each.time for each in events) or "none"


@KINDS.weight(6)
def agenda(s: Scene) -> Solution:
    day = s.busy_day()
    s.ask(AGENDA, d=day)
    events = s.list_day(day)
    return _tell(s, f"The day has {len(events)}.", events)


@KINDS.weight(4)
def part_of_day(s: Scene) -> Solution:
    day, (english, part, span) = s.busy_day(2), s.part()
    need(len(day.text.split()) < 3 and not any(each.isdigit() for each in day.text))
    found = [each for each in s.on(day.value) if each.begin in span]
    need(found or s.rng.random() < 0.3)
    table = """What do I have {d} {p}?|What's on in the {p} {d:on}?|Anything {d} {p}?|show me my {p} {d:on}
        What meetings are there {d:on} in the {p}?|What's my schedule for {d} {p}?|list the {p} events {d:on}
        Do I have plans {d} {p}?|我{d}{p}有什么安排？|{d}{p}有哪些会？|看看{d}{p}的日程"""
    s.ask(table, d=day, p=part)
    s.list_day(day)
    return _tell(s, f"In the {english}: {_times(found)}.", found)


@KINDS.weight(2)
def before_or_after_time(s: Scene) -> Solution:
    day, time, after = s.busy_day(2), s.time(s.rng.randint(10, 16) * 60), s.rng.random() < 0.6
    need(not s.during(day.value, time.value, 1))
    word, found = "after" if after else "before", [e for e in s.on(day.value) if (e.begin > time.value) == after]
    table = """What do I have {w} {t} {d:on}?|Anything {w} {t} {d:on}?
        What's on {d} {w} {t}?|list my events {w} {t} {d:on}
        Which meetings {d:on} are {w} {t}?|Do I have something {d:on} {w} {t}?|show me what's booked {w} {t} {d:on}
        What starts {w} {t} {d:on}?|{d}{t}{zh}有什么安排？|我{d}{t}{zh}有会吗？|看看{d}{t}{zh}的日程"""
    s.ask(table, d=day, t=time, w=word, zh="以后" if after else "之前")
    s.list_day(day)
    return _tell(s, f"Starting {word} {clock(time.value)}: {_times(found)}.", found)


@KINDS.weight(3)
def at_time(s: Scene) -> Solution:
    day = s.busy_day(2)
    e = s.rng.choice(s.on(day.value))
    s.ask(AT_TIME, d=day, t=s.time(e.begin))
    s.list_day(day)
    return s.answer(f"The one at {e.time} is {e.title}.", f"You have {e.title}.", f"是 {e.title}。")


@KINDS.weight(5)
def first_or_last(s: Scene) -> Solution:
    day, last = s.busy_day(2), s.rng.randrange(2)
    table = """What's my {w} meeting {d:on}?|What is the {w} thing I have {d:on}?|When is my {w} event {d:on}?
        {w} appointment {d:on}?|tell me the {w} thing on my calendar {d:on}|What's the {est} event {d:on}?
        What time does my {w} meeting start {d:on}?|Which event comes {w} {d:on}?|find my {est} appointment {d:on}
        {d}{zh}一个安排是什么？|我{d}{zh}一个会几点开始？|看看{d}{zh}一项日程"""
    word, est = [("first", "earliest"), ("last", "latest")][last]
    s.ask(table, d=day, w=word, est=est, zh=["第", "最后"][last])
    e = s.list_day(day)[-last]
    return s.answer(f"The {est} start is {e.time}.", f"It is {e.title} at {e.time}.", f"是 {e.time} 的 {e.title}。")


@KINDS.weight(2)
def end_of_day(s: Scene) -> Solution:
    day = s.busy_day(2)
    table = """When am I done {d:on}?|What time does my last meeting end {d:on}?|When do I finish {d:on}?
        When is my last event over {d:on}?|What time can I go home {d:on}?|tell me when my day ends {d:on}
        How late do my meetings run {d:on}?|From what time am I free for the rest of the day {d:on}?
        我{d}几点能忙完？|{d}最后一个会几点结束？|{d}的安排到几点为止？"""
    s.ask(table, d=day)
    e = s.list_day(day)[-1]
    return s.answer(f"The last: {e.end_note}", f"You finish at {clock(e.end)}.", f"{clock(e.end)} 结束。")


@KINDS.weight(4)
def how_many(s: Scene) -> Solution:
    day = s.busy_day()
    table = """How many meetings do I have {d:on}?|How many events are there {d:on}?|count my appointments {d:on}
        How many things are on my calendar {d:on}?|Number of events {d:on}?|How many entries do I have for {d}?
        tell me how many meetings are booked for {d}|How many appointments {d:on}?
        我{d}有几个会？|{d}一共有多少个日程？|数一下{d}有几项安排"""
    s.ask(table, d=day)
    count = len(s.list_day(day))
    return s.answer(f"The day has {count}.", f"You have {count} event{'s' * (count > 1)}.", f"有 {count} 个日程。")


@KINDS.weight(2)
def total_minutes(s: Scene) -> Solution:
    day = s.busy_day(2, 3)
    table = """How many minutes of meetings do I have {d:on}?|How much time is booked {d:on}?|Total meeting time {d:on}?
        add up the length of my events {d:on}|How long am I in meetings {d:on} altogether?
        What's the total length of everything {d:on}?
        How many minutes are taken up {d:on}?|sum my booked minutes for {d}
        我{d}一共要开多少分钟的会？|{d}的日程加起来多长时间？|算一下{d}的总时长"""
    s.ask(table, d=day)
    lengths = [each.minutes for each in s.list_day(day)]
    thought = f"{' plus '.join(map(str, lengths))} is {sum(lengths)}."
    return s.answer(thought, f"You have {sum(lengths)} minutes booked.", f"一共 {sum(lengths)} 分钟。")


@KINDS.weight(2)
def longest_or_shortest(s: Scene) -> Solution:
    day, long = s.busy_day(2), s.rng.random() < 0.65
    e, second, *_ = sorted(s.on(day.value), key=lambda each: each.minutes, reverse=long)
    need(e.minutes != second.minutes)
    word = "longest" if long else "shortest"
    table = """What's my {w} meeting {d:on}?|Which event {d:on} is the {w}?|find the {w} thing I have {d:on}
        {w} event {d:on}?|Of my meetings {d:on}, which is {w}?|tell me the {w} appointment {d:on}
        What is the {w} entry on my calendar for {d}?|Which of my events {d:on} is {w}?
        {d}哪个会最{zh}？|我{d}时间最{zh}的安排是什么？|找出{d}最{zh}的日程"""
    s.ask(table, d=day, w=word, zh="长" if long else "短")
    s.list_day(day)
    return s.answer(f"The {word} is {e.minutes} minutes.", f"The {word} is {e.title}.", f"是 {e.title}。")


def _availability(s: Scene, asked: str, clash: list[Event]) -> Solution:
    """Say free or busy in words that suit both "am I free" and "am I busy"."""
    if not clash:
        return s.answer(f"Nothing overlaps {asked}.", "You are free then.", "那时你有空。")
    need(len(clash) == 1)
    e = clash[0]
    english, chinese = f"You are not free: you have {e.title} at {e.time}.", f"没有空，{e.time} 有 {e.title}。"
    return s.answer(f"{e.title} runs {e.time} to {clock(e.end)}, overlapping {asked}.", english, chinese)


@KINDS.weight(5)
def free_at_time(s: Scene) -> Solution:
    day = s.busy_day()
    e = s.rng.choice(s.on(day.value))
    time = s.rng.choice([e.begin, e.begin + 30]) if s.rng.random() < 0.6 else s.free_time(day.value, 30)
    clash = s.during(day.value, time, 1)
    need(clash or not s.during(day.value, time, 30))
    table = """Am I free {d:on} at {t}?|Am I available at {t} {d:on}?|Is {t} {d:on} open?|Am I busy {d:on} at {t}?
        check if I'm free at {t} {d:on}|Would {t} {d:on} work for a call? Don't book anything.|Free at {t} {d:on}?
        Someone suggested {d} at {t}. Am I free?|Is {t} {d:on} taken?|Could I take a call {d:on} at {t}, in theory?
        我{d}{t}有空吗？|{d}{t}我忙不忙？|看看{d}{t}是否有空|有人约我{d}{t}，先别加，我有时间吗？"""
    s.ask(table, d=day, t=s.time(time))
    s.list_day(day)
    return _availability(s, clock(time), clash)


@KINDS.weight(2)
def free_between(s: Scene) -> Solution:
    day, begin, minutes = s.busy_day(), s.rng.randint(18, 32) * 30, s.rng.choice([60, 60, 90, 120])
    clash = s.during(day.value, begin, minutes)
    need(clash or s.rng.random() < 0.5)
    table = """Am I free from {t} to {u} {d:on}?|Is {d} clear between {t} and {u}?|Do I have {n} free at {t} {d:on}?
        Is there room for {n} {d:on} from {t}?|check whether I'm available {d:on} from {t} until {u}
        Am I busy between {t} and {u} {d:on}?|Would {n} at {t} {d:on} fit? Just asking.|Is {t} to {u} open {d:on}?
        {d}{t}到{u}我有空吗？|我{d}从{t}起能空出{n}吗？|看看{d}{t}到{u}忙不忙"""
    s.ask(table, d=day, t=s.time(begin, plain=True), u=s.time(begin + minutes, plain=True), n=s.length(minutes))
    s.list_day(day)
    return _availability(s, f"{clock(begin)} to {clock(begin + minutes)}", clash)


@KINDS.weight(1)
def gap(s: Scene) -> Solution:
    day = s.busy_day(2, 2)
    a, b = s.on(day.value)
    minutes = b.begin - a.end
    need(0 < minutes <= 180)
    table = """How long is the gap between my two meetings {d:on}?|How much time do I have between events {d:on}?
        How long is my break between appointments {d:on}?|work out the gap between the two events {d:on}
        How many minutes are free between my meetings {d:on}?|Gap between my events {d:on}?
        After my first event {d:on}, how long until the next?|What's the break between the two things {d:on}?
        {d}两个会之间隔多久？|{d}两个日程中间有多少分钟空闲？|算一下{d}两项安排的间隔"""
    s.ask(table, d=day)
    s.list_day(day)
    thought = f"{a.title} ends {clock(a.end)}. Until {b.time} is {minutes} minutes."
    return s.answer(thought, f"You have {minutes} minutes in between.", f"中间有 {minutes} 分钟。")


@KINDS.weight(2)
def two_agendas(s: Scene) -> Solution:
    a, b = s.busy_day(1, 2), s.busy_day(0, 2)
    need(a.value < b.value)
    table = """What do I have {a:on} and {b:on}?|What's on {a} and {b}?|show me {a} and {b}|Agenda for {a} and {b}?
        list my events for {a} and for {b}|What's my schedule {a:on}? And {b:on}?|What do {a} and {b} look like?
        I need my plans for both {a} and {b}.|我{a}和{b}有什么安排？|看看{a}和{b}的日程|{a}有什么会？{b}呢？"""
    s.ask(table, a=a, b=b)
    x, y = _agenda(s, s.list_day(a)), _agenda(s, s.list_day(b))
    return s.answer("I have both days.", f"On {a.value}: {x}. On {b.value}: {y}.", f"{a.value} {x}；{b.value} {y}。")


@KINDS.weight(1)
def weekend(s: Scene) -> Solution:
    week = s.rng.random() < 0.3
    saturday = TODAY + timedelta(12 if week else 5)
    days = [saturday, saturday + timedelta(1)]
    for _ in range(s.rng.randint(0, 2)):
        s.add(day=s.rng.choice(days))
    table = """What's on {w}?|Do I have anything {w}?|Any plans {w}?|show me what I have {w}|What am I doing {w}?
        What's on my calendar {w}?|list my events {w}|Is anything booked {w}?
        {zh}有什么安排？|我{zh}有事吗？|看看{zh}的日程"""
    s.ask(table, w="over the weekend of the 22nd" if week else "this weekend", zh="下周末" if week else "这周末")
    for day in days:
        s.call(f"{day:%A} is {day}.", "list_events", day=str(day))
    x, y = (_agenda(s, s.on(day)) for day in days)
    return s.answer("I have both days.", f"On {days[0]}: {x}. On {days[1]}: {y}.", f"{days[0]} {x}；{days[1]} {y}。")


@KINDS.weight(1)
def how_many_in_two_days(s: Scene) -> Solution:
    a, b = s.busy_day(1, 3), s.busy_day(0, 3)
    need(a.value < b.value)
    table = """How many meetings do I have {a:on} and {b:on} together?|count my events for {a} and {b} combined
        Total number of events {a:on} and {b:on}?|How many appointments in all across {a} and {b}?
        add up my meetings {a:on} and {b:on}|Between {a} and {b}, those two days only, how many events are there?
        How many things are booked {a:on} plus {b:on}?|Taking {a} and {b} together, how many meetings is that?
        {a}和{b}一共有几个会？|{a}加{b}总共多少个日程？|数一下{a}和{b}两天共有几项安排"""
    s.ask(table, a=a, b=b)
    x, y = len(s.list_day(a)), len(s.list_day(b))
    english = f"You have {x + y} event{'s' * (x + y > 1)} in all."
    return s.answer(f"{x} plus {y} is {x + y}.", english, f"一共有 {x + y} 个日程。")


@KINDS.weight(1)
def busier_day(s: Scene) -> Solution:
    a, b = s.busy_day(1, 3), s.busy_day(1, 3)
    few, many = sorted([a.value, b.value], key=lambda day: len(s.on(day)))
    need(len(s.on(few)) < len(s.on(many)))
    more = s.rng.random() < 0.6
    table = """Which day has {w} meetings, {a} or {b}?|Do I have {w} events {a:on} or {b:on}?|{w} meetings: {a} or {b}?
        Of {a} and {b}, which has {w} appointments?|tell me whether {a} or {b} has {w} events
        Are there {w} things booked {a:on} or {b:on}?|check which has {w} entries, {a} or {b}
        Comparing {a} with {b}, when do I have {w} meetings?|{a}和{b}哪天的会更{zh}？
        {a}跟{b}比，哪天日程{zh}？|看看{a}和{b}哪天安排{zh}"""
    word, word_zh, day = ("more", "多", many) if more else ("fewer", "少", few)
    s.ask(table, a=a, b=b, w=word, zh=word_zh)
    x, y = len(s.list_day(a)), len(s.list_day(b))
    english = f"{day:%A} {day} has {word} events."
    return s.answer(f"{a.value} has {x} and {b.value} has {y}.", english, f"{day} 的日程更{word_zh}。")
