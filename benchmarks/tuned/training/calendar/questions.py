"""Questions about an event or a person."""

from ...solving import Solution
from . import naming, words
from .naming import ANY, UNDATED, UNTIMED, called, guest_name, meetings, mention, series, two
from .phrasing import TODAY, clock, listed
from .scene import Kinds, Scene, need

KINDS = Kinds()
WHEN = """When is {e}?|When's {e}?|When do I have {e}?|What day and time is {e}?
    remind me when {e} is|look up when {e} is
    I forgot when {e} is.|When is {e} scheduled for?|Do you know when {e} takes place?|Date and time of {e}?
    {e}是什么时候？|{e}安排在什么时间？|查一下{e}的时间|{e}是哪天几点？"""
WHERE = """Where is {e}?|Where's {e} being held?|What's the location of {e}?|Where do I go for {e}?|tell me where {e} is
    Which room is {e} in?|look up the location of {e}|I don't know where {e} is.
    Location of {e}?|What's the venue for {e}?
    Where does {e} take place?|{e}在哪里？|{e}的地点是哪儿？|查一下{e}在什么地方|{e}要去哪儿？"""
WHO = """Who is coming to {e}?|Who's invited to {e}?|Who are the guests for {e}?
    Who will be at {e}?|list the guests of {e}
    Who's attending {e}?|Who am I seeing at {e}?|tell me who is joining {e}|Attendees for {e}?|Who else is in {e}?
    {e}有谁参加？|{e}邀请了哪些人？|查一下{e}的参加人员|谁会来{e}？"""
HOW_LONG = """How long is {e}?|How long does {e} last?|How many minutes is {e}?
    What's the length of {e}?|Duration of {e}?
    How much time is blocked for {e}?|tell me how long {e} runs|How long will {e} take?|check the duration of {e}
    {e}要多久？|{e}有多长时间？|{e}是多少分钟？|查一下{e}的时长"""
_NO_GUEST = [way for way in ANY if way not in (naming.by_guest, naming.by_guest_and_day)]


@KINDS.weight(7)
def when(s: Scene) -> Solution:
    m = mention(s, UNDATED)
    s.ask(WHEN, e=m)
    e = m.find(s)
    return s.answer(f"{e.title} starts {e.start}.", f"{e.title} is {e.when}.", f"{e.title} 在 {e.start}。")


@KINDS.weight(3)
def what_time(s: Scene) -> Solution:
    m = mention(s, [naming.by_title, *[naming.by_title_and_day] * 3, naming.by_title_and_week, naming.by_guest_and_day])
    table = """What time is {e}?|What time does {e} start?|At what time does {e} begin?|Start time of {e}?
        What time do I need to be at {e}?|tell me what time {e} starts|check the start time of {e}
        What time does {e} kick off?|{e}几点开始？|{e}是几点？|看看{e}几点开始"""
    s.ask(table, e=m)
    e = m.find(s)
    return s.answer(f"{m.picked} It starts {e.time}.", f"{e.title} starts at {e.time}.", f"{e.title} {e.time} 开始。")


@KINDS.weight(2)
def what_day(s: Scene) -> Solution:
    m = mention(s, [*UNDATED, naming.by_title_and_week])
    table = """What day is {e}?|Which day is {e} on?|What date is {e}?
        What's the date of {e}?|On which day do I have {e}?
        find the date of {e}|Which date did we pick for {e}?|remind me what day {e} is
        {e}是哪天？|{e}在几号？|查一下{e}的日期"""
    s.ask(table, e=m)
    e = m.find(s)
    english, chinese = f"{e.title} is on {e.day:%A} {e.day}.", f"{e.title} 在 {e.day}。"
    return s.answer(f"{e.day} is a {e.day:%A}.", english, chinese)


@KINDS.weight(8)
def where(s: Scene) -> Solution:
    m = mention(s)
    need(m.event.location)
    s.ask(WHERE, e=m)
    e = m.details(s)
    english, chinese = f"The location of {e.title} is {e.location}.", f"{e.title} 的地点是 {e.location}。"
    return s.answer(f"The location is {e.location}.", english, chinese)


@KINDS.weight(6)
def who(s: Scene) -> Solution:
    m = mention(s, _NO_GUEST)
    need(m.event.guests and not m.event.name.guest)
    s.ask(WHO, e=m)
    e = m.details(s)
    names, verb = s.listed(e.guests), "are" if len(e.guests) > 1 else "is"
    return s.answer("The details name the guests.", f"{names} {verb} invited.", f"参加的有 {names}。")


@KINDS.weight(5)
def how_long(s: Scene) -> Solution:
    m = mention(s)
    s.ask(HOW_LONG, e=m)
    e = m.with_length(s)
    english, chinese = f"{e.title} lasts {e.minutes} minutes.", f"{e.title} 时长 {e.minutes} 分钟。"
    return s.answer(f"{m.picked if m.listing else ''} It lasts {e.minutes} minutes.", english, chinese)


@KINDS.weight(6)
def when_it_ends(s: Scene) -> Solution:
    m = mention(s)
    table = """When does {e} end?|What time does {e} finish?|When will {e} be over?|When do I get out of {e}?
        Until what time does {e} run?|End time of {e}?|work out when {e} ends|What time am I done with {e}?
        When does {e} wrap up?|{e}几点结束？|{e}到几点？|{e}什么时候完？|算一下{e}的结束时间"""
    s.ask(table, e=m)
    e = m.with_length(s)
    return s.answer(e.end_note, f"{e.title} ends at {clock(e.end)}.", f"{e.title} {clock(e.end)} 结束。")


@KINDS.weight(2)
def when_and_where(s: Scene) -> Solution:
    m = mention(s, UNDATED)
    need(m.event.location)
    table = """When and where is {e}?|Where and when is {e}?|give me the time and place of {e}|When is {e}, and where?
        Where is {e} and when does it start?|Time and location for {e}?|I need the time and the place of {e}.
        When do I have {e}, and where do I go?|{e}什么时候，在哪里？|查一下{e}的时间和地点|{e}在哪儿，几点？"""
    s.ask(table, e=m)
    e = m.details(s)
    english, chinese = (
        f"{e.title} is {e.when}, location {e.location}.",
        f"{e.title} 在 {e.start}，地点是 {e.location}。",
    )
    return s.answer("I have the start and the location.", english, chinese)


@KINDS.weight(2)
def two_details(s: Scene) -> Solution:
    m = mention(s, _NO_GUEST)
    e = m.event
    need(e.location and e.guests and not e.name.guest)
    names, end = s.listed(e.guests), clock(e.end)
    facts = {
        "location": ("where is {}|地点在哪", f"the location is {e.location}", f"地点是 {e.location}"),
        "guests": ("who is coming to {}|有谁参加", f"it is with {names}", f"参加的有 {names}"),
        "length": ("how long is {}|要多久", f"it lasts {e.minutes} minutes", f"时长 {e.minutes} 分钟"),
        "end": ("when does {} end|几点结束", f"it ends at {end}", f"{end} 结束"),
    }
    asked = s.rng.sample(list(facts), 2)
    need({*asked} != {"length", "end"})
    (ask1, en1, zh1), (ask2, en2, zh2) = (facts[each] for each in asked)
    first, second = (words.split(each)[s.chinese] for each in (ask1, ask2))
    table = """{a}, and {b}?|{a} and {b}?|{a}? And {b}?|{a}? Also, {b}?|Two things: {a}, and {b}?
        Remind me, {a} and {b}?|{a}, and also {b}?|I forget: {a}, and {b}?
        {e}{a}，{b}？|{e}{a}？还有，{b}？|请问{e}{a}、{b}？"""
    s.ask(table, e=m, a=first.format(m), b=second.format("it"))
    m.details(s)
    thought = e.end_note if "end" in asked else f"I have the {asked[0]} and the {asked[1]}."
    return s.answer(thought, f"{words.capital(en1)}, and {en2}.", f"{zh1}，{zh2}。")


@KINDS.weight(1)
def everything(s: Scene) -> Solution:
    m = mention(s)
    need(m.event.location and m.event.guests)
    table = """tell me about {e}|give me the details of {e}|What are the details for {e}?|pull up {e}|Details on {e}?
        What do you have on {e}?|show me everything about {e}|I need all the info on {e}.
        说说{e}的详情|{e}的具体信息是什么？|查一下{e}的详细信息"""
    s.ask(table, e=m)
    e = m.details(s)
    english = f"{e.title} is {e.when} for {e.minutes} minutes, location {e.location}, with {listed(e.guests)}."
    chinese = f"{e.title} 在 {e.start}，时长 {e.minutes} 分钟，地点是 {e.location}，参加的有 {s.listed(e.guests)}。"
    return s.answer("I have all the details.", english, chinese)


@KINDS.weight(2)
def is_invited(s: Scene) -> Solution:
    m = mention(s, [naming.by_title, naming.by_title, naming.by_title_and_day, naming.by_time])
    need(m.event.guests and not m.event.name.guest)
    name, first = guest_name(s, s.rng.choice(m.event.guests) if s.rng.random() < 0.55 else words.person(s.rng))
    there = [each for each in m.event.guests if each.startswith(first)]
    need(not there or f"{there[0]} ".startswith(f"{name} "))
    table = """Is {p} coming to {e}?|Is {p} invited to {e}?|Will {p} be at {e}?|Is {p} on the guest list for {e}?
        check whether {p} is in {e}|Did I invite {p} to {e}?|Does {e} include {p}?|Is {p} one of the guests at {e}?
        {p}参加{e}吗？|{e}邀请{p}了吗？|{e}的名单里有{p}吗？"""
    s.ask(table, e=m, p=name)
    m.details(s)
    if there:
        return s.answer(f"{first} is among the guests.", f"Yes, {there[0]} is invited.", f"是的，邀请了 {there[0]}。")
    return s.answer(f"{first} is not among the guests.", f"No, {name} is not invited.", f"没有邀请 {name}。")


@KINDS.weight(1)
def how_many_guests(s: Scene) -> Solution:
    m = mention(s, _NO_GUEST)
    need(m.event.guests and not m.event.name.guest)
    table = """How many guests does {e} have?|How many people are invited to {e}?|count the guests for {e}
        How many guests are coming to {e}?|Number of guests at {e}?|How many others will be at {e}?
        How many people did I invite to {e}?|How many names are on the list for {e}?
        {e}邀请了几个人？|{e}有几位客人？|数一下{e}邀请了多少人"""
    s.ask(table, e=m)
    e = m.details(s)
    count, names = len(e.guests), ", ".join(each.split()[0] for each in e.guests)
    english = f"{e.title} has {count} guest{'s' * (count > 1)}."
    return s.answer(f"{names}: that is {count}.", english, f"{e.title} 邀请了 {count} 人。")


@KINDS.weight(3)
def next_with_person(s: Scene) -> Solution:
    name, first, (e, *others) = meetings(s, s.rng.randint(1, 3))
    need(e.day > TODAY)
    table = """When is my next meeting with {p}?|When do I next see {p}?
        When am I next meeting {p}?|Next meeting with {p}?
        find my next meeting with {p}|What's the soonest thing I have with {p}?|When will I see {p} next?
        What's my earliest meeting with {p}?|我下次和{p}开会是什么时候？
        我最近一次见{p}是哪天？|查一下和{p}的下一个会"""
    s.ask(table, p=name)
    s.search(first)
    thought = f"The {'earliest' if others else 'only one'} is {e.start}."
    return s.answer(thought, f"It is {e.title} {e.when}.", f"是 {e.start} 的 {e.title}。")


@KINDS.weight(3)
def all_with_person(s: Scene) -> Solution:
    name, first, found = meetings(s, s.rng.randint(1, 3))
    table = """What meetings do I have with {p}?|Which events is {p} invited to?|list everything I have with {p}
        When am I meeting {p}?|Do I have anything with {p}?|What's on my calendar with {p}?|Meetings with {p}?
        show me my events with {p}|Am I seeing {p} at some point?
        我和{p}有哪些会？|{p}参加我的哪些日程？|列出我跟{p}的安排"""
    s.ask(table, p=name)
    s.search(first)
    english, chinese = (
        listed([f"{e.title} {e.when}" for e in found]),
        s.listed([f"{e.start} 的 {e.title}" for e in found]),
    )
    return s.answer(f"The search found {len(found)}.", f"You have {english}.", f"有 {chinese}。")


@KINDS.weight(1)
def how_many_with_person(s: Scene) -> Solution:
    name, first, _ = meetings(s, s.rng.randint(1, 4))
    table = """How many meetings do I have with {p}?|How many times am I seeing {p}?|count my events with {p}
        How many of my events include {p}?|Number of meetings with {p}?|How many events is {p} invited to?
        tell me how many meetings {p} is in|How many things are booked with {p}?
        我和{p}有几个会？|{p}参加我的几个日程？|数一下我跟{p}有多少个安排"""
    s.ask(table, p=name)
    count = len(s.search(first))
    english = f"You have {count} event{'s' * (count > 1)} with {name}."
    return s.answer(f"The search found {count}.", english, f"你和 {name} 有 {count} 个日程。")


@KINDS.weight(2)
def dates_of_series(s: Scene) -> Solution:
    found = series(s, s.rng.randint(2, 3))
    name = found[0].name
    s.ask(WHEN, e=called(s, name))
    s.search(name.keyword)
    need(all(each.name == name for each in found))
    english, chinese = listed([each.when for each in found]), s.listed([each.start for each in found])
    return s.answer(
        f"There are {len(found)}, so give each.", f"{name.text} is {english}.", f"{name.text} 在 {chinese}。"
    )


@KINDS.weight(2)
def next_or_last_of_series(s: Scene) -> Solution:
    found, last = series(s, s.rng.randint(2, 3)), s.rng.random() < 0.3
    e = found[-last]
    need(found[0].day > TODAY)
    table = """When is the {w} {e} on my calendar?|When's my {w} {e} this month?|find the {w} {e} that's scheduled
        When is the {w} scheduled {e}?|{w} {e} this month?|tell me when the {w} {e} in my diary is
        What day and time is the {w} {e} I have booked?|I need the date and time of the {w} {e} in March.
        日历上{zh}一次{e}是什么时候？|查一下这个月{zh}一次{e}的时间|已安排的{zh}一次{e}在哪天几点？"""
    s.ask(table, e=e.title, w="last" if last else "next", zh="最后" if last else "下")
    s.search(e.name.keyword)
    thought = f"The {'latest' if last else 'earliest'} is {e.start}."
    return s.answer(thought, f"It is {e.when}.", f"在 {e.start}。")


@KINDS.weight(1)
def how_many_of_series(s: Scene) -> Solution:
    e = series(s, s.rng.randint(2, 4))[0]
    table = """How many times is {e} on my calendar?|How many times do I have {e}?|count how many times {e} is booked
        How many entries are there for {e}?|How often does {e} come up this month?|How many slots do I have for {e}?
        tell me how many times {e} is scheduled|How many times does {e} happen in March?
        {e}一共安排了几次？|日历上有几个{e}？|数一下{e}有多少次"""
    s.ask(table, e=called(s, e.name))
    count = len(s.search(e.name.keyword))
    return s.answer(f"The search found {count}.", f"{e.title} is booked {count} times.", f"{e.title} 有 {count} 次。")


@KINDS.weight(2)
def is_it_on_day(s: Scene) -> Solution:
    m = mention(s, UNDATED)
    day = s.day(m.event.day if s.rng.random() < 0.5 else None)
    table = """Is {e} {d:on}?|Is {e} still {d:on}?|I think {e} is {d:on}. Is that right?|confirm that {e} is {d:on}
        Am I right that {e} is {d:on}?|check whether {e} is {d:on}|Was {e} moved to {d}?|Do I have {e} {d:on}?
        {e}是在{d}吗？|{e}还是{d}吗？|确认一下{e}是不是在{d}"""
    s.ask(table, e=m, d=day)
    e = m.find(s)
    if e.day == day.value:
        return s.answer(f"{day.note} It matches.", f"Yes, {e.title} is on {e.day}.", f"是的，{e.title} 在 {e.day}。")
    return s.answer(f"{day.note} It is on {e.day}.", f"No, {e.title} is on {e.day}.", f"不是，{e.title} 在 {e.day}。")


@KINDS.weight(1)
def which_is_first(s: Scene) -> Solution:
    a, b = two(s)
    table = """Which comes first, {a} or {b}?|Which is earlier, {a} or {b}?|What do I have sooner, {a} or {b}?
        Of {a} and {b}, which happens first?|tell me whether {a} or {b} comes first|Which one is sooner: {a} or {b}?
        What's first on the calendar, {a} or {b}?|check which is earlier, {a} or {b}
        {a}和{b}哪个在前？|{a}跟{b}哪个更早？|先是{a}还是{b}？"""
    s.ask(table, a=a, b=b)
    early, late = sorted([a.find(s), b.find(s)], key=lambda each: each.start)
    return s.answer(f"{early.start} is before {late.start}.", f"{early.title} comes first.", f"{early.title} 在前。")


@KINDS.weight(1)
def which_is_longer(s: Scene) -> Solution:
    a, b = two(s)
    need(a.event.minutes != b.event.minutes)
    table = """Which is longer, {a} or {b}?|Which takes more time, {a} or {b}?|Does {a} or {b} last longer?
        Of {a} and {b}, which runs longer?|tell me whether {a} or {b} is longer|What's the longer one: {a} or {b}?
        Which has more time blocked, {a} or {b}?|check which lasts longer, {a} or {b}
        {a}和{b}哪个更长？|{a}跟{b}哪个花的时间多？|比一下{a}和{b}哪个更久"""
    s.ask(table, a=a, b=b)
    short, long = sorted([a.details(s), b.details(s)], key=lambda each: each.minutes)
    return s.answer(f"{long.minutes} is more than {short.minutes}.", f"{long.title} is longer.", f"{long.title} 更长。")


@KINDS.weight(2)
def when_are_both(s: Scene) -> Solution:
    a, b = two(s)
    table = """When are {a} and {b}?|When is {a}, and when is {b}?|give me the times of {a} and {b}|When's {a}? And {b}?
        I need to know when {a} and {b} are.|look up when I have {a} and {b}|Dates and times for {a} and {b}?
        When do {a} and {b} take place?|{a}和{b}分别是什么时候？|查一下{a}还有{b}的时间|{a}什么时候？{b}呢？"""
    s.ask(table, a=a, b=b)
    x, y = a.find(s), b.find(s)
    english, chinese = (
        f"{x.title} is {x.when}, and {y.title} is {y.when}.",
        f"{x.title} 在 {x.start}，{y.title} 在 {y.start}。",
    )
    return s.answer("I have both starts.", english, chinese)


@KINDS.weight(1)
def days_until(s: Scene) -> Solution:
    m = mention(s, UNDATED)
    count = (m.event.day - TODAY).days
    need(count > 1)
    table = """How many days until {e}?|In how many days is {e}?|How many days do I have left before {e}?
        How many days away is {e}?|count the days until {e}|Days until {e}?|How many days from now is {e}?
        work out how many days there are until {e}|离{e}还有几天？|{e}是几天以后？|算一下还有多少天到{e}"""
    s.ask(table, e=m)
    e = m.find(s)
    return s.answer(
        f"{e.day.day} minus 10 is {count}.", f"{e.title} is in {count} days.", f"离 {e.title} 还有 {count} 天。"
    )


@KINDS.weight(2)
def neighbour(s: Scene) -> Solution:
    day, after = s.busy_day(2), s.rng.random() < 0.6
    m, events = naming.by_title(s), s.on(day.value)
    need(m.event in (events[:-1] if after else events[1:]))
    other, word = events[events.index(m.event) + (1 if after else -1)], "after" if after else "before"
    table = """What comes {w} {e}?|What do I have right {w} {e}?|What's the event just {w} {e}?|What's directly {w} {e}?
        tell me what is {w} {e} that day|Which meeting is the one {w} {e}?|check what I have just {w} {e}
        Is there something {w} {e} on the same day?|{e}{zh}是什么安排？|{e}{zh}那个日程是什么？|看看当天{e}{zh}有什么"""
    s.ask(table, e=m, w=word, zh="之后" if after else "之前")
    e = m.find(s)
    s.call(f"It is on {e.day}. List that day.", "list_events", day=str(e.day))
    english, chinese = f"You have {other.title} at {other.time}.", f"是 {other.time} 的 {other.title}。"
    return s.answer(f"The one {word} {e.time} is at {other.time}.", english, chinese)


@KINDS.weight(2)
def would_a_move_fit(s: Scene) -> Solution:
    m, day = mention(s, [naming.by_title]), s.busy_day()
    e = m.event
    time = s.time(s.rng.choice(s.on(day.value)).begin if s.rng.random() < 0.5 else s.free_time(day.value, e.minutes))
    clash = s.during(day.value, time.value, e.minutes)
    need(e.day != day.value and len(clash) < 2)
    table = """If I moved {e} to {d} at {t}, would it clash with anything?
        Would {e} fit {d:on} at {t}? Don't move it yet.
        I'm thinking of moving {e} to {t} {d:on}. Would that work? Just check.
        Hypothetically, is there room for {e} {d:on} at {t}?|Suppose {e} were {d:on} at {t}. Any conflict?
        Without changing anything, tell me if {e} could go {d:on} at {t}.|What if {e} was at {t} {d:on}, would it fit?
        I might move {e} to {d} at {t}, but not yet. Is that slot open?
        如果把{e}改到{d}{t}，会冲突吗？|先别改，{e}放在{d}{t}行不行？|假如{e}挪到{d}{t}，有空吗？只是问问。"""
    s.ask(table, e=m, d=day, t=time)
    m.details(s)
    s.list_day(day, "Only check.")
    span = f"{clock(time.value)} to {clock(time.value + e.minutes)}"
    if clash:
        other = clash[0]
        english, chinese = (
            f"It would clash with {other.title} at {other.time}.",
            f"会和 {other.time} 的 {other.title} 冲突。",
        )
        return s.answer(f"{span} overlaps {other.title}.", english, chinese)
    return s.answer(f"Nothing overlaps {span}.", f"It would fit: {span} is free.", "放得下，那段时间有空。")


@KINDS.weight(2)
def question_with_a_plan(s: Scene) -> Solution:
    """A question that mentions a change without asking for it."""
    m = mention(s, UNDATED)
    table = """I might cancel {e}, but leave it for now. When is it?|Before I decide whether to move {e}, when is it?
        Don't delete {e}, just tell me when it is.|I may have to reschedule {e}. When is it at the moment?
        Someone asked me to move {e} and I said no. When is it again?|I'm tempted to skip {e}. When is it?
        If I cancelled {e}, which slot would that free up?|No need to change {e}, I only want to know when it is.
        我可能要取消{e}，先别动，它是什么时候？|我在考虑要不要改{e}，现在定的是什么时间？|不用删{e}，告诉我时间就行。"""
    s.ask(table, e=m)
    e = m.find(s)
    return s.answer(f"Only a question. It starts {e.start}.", f"{e.title} is {e.when}.", f"{e.title} 在 {e.start}。")


@KINDS.weight(1)
def when_to_leave(s: Scene) -> Solution:
    m, travel = mention(s, UNTIMED), s.length(s.rng.choice([10, 15, 20, 30, 45, 60]))
    table = """It takes {n} to get to {e}. When should I leave?|What time is {n} before {e}?
        I want to arrive {n} early for {e}. What time is that?|I need {n} to prepare for {e}. When should I start?
        With {n} of travel, when do I set off for {e}?|The trip to {e} is {n}. What time must I go?
        If I need {n} to get to {e}, when do I head out?|work out what time it is {n} ahead of {e}
        去{e}路上要{n}，我该几点出发？|我想提前{n}到{e}，那是几点？|{e}开始前{n}是几点？"""
    s.ask(table, e=m, n=travel)
    e = m.find(s)
    leave = clock(e.begin - travel.value)
    return s.answer(f"{e.time} minus {travel.value} minutes is {leave}.", f"At {leave}.", f"时间是 {leave}。")
