"""Tasks that end in a no: clashes, things that no tool does, and events or facts that do not exist."""

from ...solving import Solution
from . import naming, words
from .additions import PLAIN, TIMED, new_title
from .changes import DELETE, TO_SLOT, TO_TIME
from .days import AGENDA, AT_TIME
from .naming import UNDATED, called, guest_name, mention, series, unknown
from .phrasing import clock
from .questions import HOW_LONG, WHEN, WHERE, WHO
from .scene import Event, Kinds, Scene, need

KINDS = Kinds()


def _clash(s: Scene, result: object, found: list[Event], english: str, chinese: str) -> Solution:
    need(isinstance(result, ValueError) and len(found) == 1)
    e = found[0]
    english = f"I could not {english}: it conflicts with {e.title} at {e.time}."
    return s.answer(
        "The time is taken, so nothing changed.", english, f"无法{chinese}：与 {e.time} 的 {e.title} 冲突。"
    )


def _taken(s: Scene, e: Event) -> int:
    """A time during the event."""
    return e.begin + s.rng.choice([0, 0, *range(0, e.minutes, 30)])


@KINDS.weight(4)
def add_clashes(s: Scene) -> Solution:
    new, other, length = new_title(s), s.rng.choice(s.events), s.length()
    day, time = s.day(other.day), s.time(_taken(s, other))
    more = {"minutes": length.value} if s.rng.random() < 0.6 else {}
    s.ask(TIMED if more else PLAIN, new.keep, x=new, d=day, t=time, n=length)
    thought = f"{day.note} {time.note} {length.note if more else ''}"
    result = s.call(thought, "create_event", title=new.title, start=f"{day.value} {clock(time.value)}", **more)
    found = s.during(day.value, time.value, more.get("minutes", 30))
    return _clash(s, result, found, f"add {new.title}", f"添加 {new.title}")


@KINDS.weight(4)
def move_clashes(s: Scene) -> Solution:
    m = mention(s)
    e = m.event
    same_day = s.rng.random() < 0.35
    other = s.add(day=e.day) if same_day and not m.listing else s.rng.choice(s.events)
    need(other != e and not any(other in s.hits(query) for query in m.queries))
    day, time = s.day(other.day), s.time(_taken(s, other))
    s.ask(TO_TIME if other.day == e.day else TO_SLOT, e=m, d=day, t=time)
    m.find(s)
    note = day.note if other.day != e.day else "" if str(e.day) in m.picked else f"Keep {e.day}."
    start = f"{other.day} {clock(time.value)}"
    result = s.call(f"{m.picked} {note} {time.note}", "reschedule", event_id=e.id, new_start=start)
    return _clash(s, result, s.during(other.day, time.value, e.minutes, but=e), f"move {e.title}", f"移动 {e.title}")


@KINDS.weight(2)
def unclear_which(s: Scene) -> Solution:
    a, b = series(s)
    need(a.name == b.name)
    deleting = s.rng.random() < 0.5
    s.ask(DELETE if deleting else TO_TIME, e=called(s, a.name), t=s.time(s.any_time(a.title)))
    s.search(a.name.keyword)
    english = f"I have not changed anything: {a.title} is on both {a.day} and {b.day}. Which one do you mean?"
    chinese = f"没有改动：{a.title} 在 {a.day} 和 {b.day} 各有一个，你指哪一个？"
    return s.answer("Two match, and the task does not say which.", english, chinese)


def _refuse(s: Scene, table: str, english: str, chinese: str) -> Solution:
    name, _ = guest_name(s, words.person(s.rng))
    s.ask(table, e=mention(s), p=name, l=words.place(s.rng), n=s.length(), d=s.day(), x=words.work_title(s.rng).text)
    return s.answer(f"No tool can {english}.", f"I cannot {english}.", f"我无法{chinese}。")


@KINDS.weight(3)
def change_guests(s: Scene) -> Solution:
    table = """invite {p} to {e}|add {p} to {e}|add {p} as a guest for {e}|remove {p} from {e}|uninvite {p} from {e}
        take {p} off the guest list of {e}|{p} should join {e}. Add them.|include {p} in {e}|drop {p} from {e}
        邀请{p}参加{e}|把{p}加到{e}里|把{p}从{e}的名单里去掉"""
    return _refuse(s, table, "change an event's guests", "修改日程的参加人员")


@KINDS.weight(2)
def change_location(s: Scene) -> Solution:
    table = """change the location of {e} to {l}|set the place for {e} to {l}|switch the room for {e} to {l}
        update the venue of {e} to {l}|The location of {e} is now {l}. Update it.|relocate {e} to {l}
        put {l} as the location of {e}|remove the location from {e}
        把{e}的地点改成{l}|{e}换到{l}举行，更新一下。|修改{e}的地点为{l}"""
    return _refuse(s, table, "change an event's location", "修改日程的地点")


@KINDS.weight(1)
def rename(s: Scene) -> Solution:
    table = """rename {e} to {x}|change the title of {e} to "{x}"|retitle {e} as {x}|give {e} the name "{x}"
        The name of {e} is wrong. It should be {x}.|edit the title of {e} to say {x}|fix the typo in the title of {e}
        set the name of {e} to {x}|把{e}改名为{x}|把{e}的标题改成{x}|给{e}换个名字，叫{x}"""
    return _refuse(s, table, "rename an event", "修改日程的标题")


@KINDS.weight(1)
def change_length(s: Scene) -> Solution:
    table = """extend {e} by {n}|make {e} last {n}|shorten {e} to {n}
        change the length of {e} to {n}|cut {e} down to {n}
        make {e} {n} longer|set the duration of {e} to {n}|We need more time. Lengthen {e} by {n}.
        把{e}延长{n}|把{e}的时长改成{n}|把{e}缩短到{n}"""
    return _refuse(s, table, "change an event's length", "修改日程的时长")


@KINDS.weight(2)
def send_message(s: Scene) -> Solution:
    table = """email {p} about {e}|tell {p} I'll be late for {e}|send the agenda to everyone in {e}|text {p} about {e}
        message the guests of {e} that I'm on my way|forward the invite for {e} to {p}|send {p} my schedule for {d}
        let {p} know about {e}|给{p}发邮件说一下{e}|通知{p}我参加{e}会迟到|把{d}的日程发给{p}"""
    return _refuse(s, table, "send messages", "发送消息")


@KINDS.weight(1)
def set_alert(s: Scene) -> Solution:
    table = """set an alarm {n} before {e}|turn on notifications for {e}|add an alert to {e}|mute the alerts for {e}
        ping my phone {n} before {e}|make my watch buzz when {e} starts|turn off the pop-up for {e}
        I want a notification {n} ahead of {e}.|给{e}设一个提前{n}的闹钟|关掉{e}的通知|在{e}开始前{n}响铃"""
    return _refuse(s, table, "set or change alerts", "设置或修改提醒")


@KINDS.weight(1)
def other_calendar(s: Scene) -> Solution:
    table = """What's on {p}'s calendar {d:on}?|Is {p} free {d:on}?
        show me {p}'s schedule|check {p}'s availability for {d}
        block {d} in {p}'s calendar|When is {p} on holiday?|How busy is {p} {d:on}?|clear {p}'s own calendar {d:on}
        {p}在{d}有空吗？|看看{p}的日历|{p}自己的日历上{d}有什么？"""
    return _refuse(s, table, "access other people's calendars", "访问别人的日历")


@KINDS.weight(2)
def other_service(s: Scene) -> Solution:
    table, english, chinese = s.rng.choice(
        [
            ("order a taxi to {e}|get me a cab for {e}|叫辆车送我去{e}", "order a taxi", "叫车"),
            ("order food for {e}|get sandwiches delivered to {e}|给{e}订些外卖", "order food", "订餐"),
            ("attach the slides to {e}|upload my notes to {e}|把文件附到{e}里", "attach files", "添加附件"),
            ("record {e}|make a recording of {e}|给{e}录音", "record meetings", "录制会议"),
            (
                "share my calendar with {p}|give {p} access to my calendar|把我的日历共享给{p}",
                "share calendars",
                "共享日历",
            ),
            ("print my agenda for {d}|print out {e}|把{d}的日程打印出来", "print anything", "打印"),
            ("colour {e} red|give {e} a green label|把{e}标成红色", "set colours", "设置颜色"),
            ("Will it rain {d:on}?|What's the weather {d:on}?|{d}天气怎么样？", "check the weather", "查询天气"),
            ("buy me a plane ticket for {d}|get train tickets for {d}|买一张{d}的机票", "buy tickets", "买票"),
        ]
    )
    return _refuse(s, table, english, chinese)


def _search_in_vain(s: Scene, text: str, name: words.Title) -> str:
    """Search by the keyword, then by the task's other word if it has one. It gives the closing thought."""
    s.search(name.keyword)
    if name.other_word and (name.other_word in text.lower() or text == name.chinese):
        found = s.search(name.other_word, "Nothing found. Try")
        return f"None of these is about {name.keyword}." if found else "Nothing found again."
    return "Nothing found, so there is none."


def _bare(text: str) -> str:
    return text.removeprefix("the ").removeprefix("my ").removeprefix("our ").strip('"“”')


@KINDS.weight(7)
def ask_about_unknown(s: Scene) -> Solution:
    text, name = unknown(s)
    s.ask(s.rng.choice([WHEN, WHEN, WHERE, WHO, HOW_LONG]), e=text)
    thought = _search_in_vain(s, text, name)
    return s.answer(thought, f"There is no {_bare(text)} on your calendar.", f"日历上没有{_bare(text)}。")


@KINDS.weight(4)
def change_unknown(s: Scene) -> Solution:
    text, name = unknown(s)
    s.ask(s.rng.choice([DELETE, DELETE, TO_SLOT, TO_TIME]), e=text, d=s.day(), t=s.time(s.any_time(name.text)))
    thought = _search_in_vain(s, text, name)
    english = f"There is no {_bare(text)} on your calendar, so I changed nothing."
    return s.answer(thought, english, f"日历上没有{_bare(text)}，所以没有改动。")


@KINDS.weight(2)
def unknown_person(s: Scene) -> Solution:
    name, first = guest_name(s, words.person(s.rng))
    need(not s.hits(first))
    table = """When is my next meeting with {p}?|Do I have anything with {p}?
        When am I meeting {p}?|Where do I meet {p}?
        What meetings do I have with {p}?|cancel my meeting with {p}|How long is my meeting with {p}?|When do I see {p}?
        push my meeting with {p} back an hour|我什么时候和{p}开会？|我跟{p}有安排吗？|取消我和{p}的会"""
    s.ask(table, p=name)
    s.search(first)
    return s.answer("Nothing found, so there is none.", f"You have no events with {name}.", f"没有和 {name} 的日程。")


@KINDS.weight(2)
def empty_day(s: Scene) -> Solution:
    day = s.busy_day(0, 0)
    others = """What's my first meeting {d:on}?|How many events do I have {d:on}?|cancel everything {d:on}
        When am I done {d:on}?|Where is my last appointment {d:on}?|我{d}第一个会是几点？|{d}有几个日程？"""
    s.ask(f"{AGENDA}|{others}", d=day)
    s.list_day(day)
    return s.answer("The day is empty.", f"You have no events on {day.value}.", f"{day.value} 没有安排。")


@KINDS.weight(2)
def nothing_at_time(s: Scene) -> Solution:
    day = s.busy_day()
    time = s.time(s.free_time(day.value, 60), plain=True)
    if s.rng.random() < 0.4:
        s.ask(AT_TIME, d=day, t=time)
    else:
        text = s.say("my {t} {d:on}|the {t} meeting {d:on}|the event at {t} {d:on}|{d}{t}的会", d=day, t=time)
        s.ask(s.rng.choice([DELETE, DELETE, WHERE, WHO]), e=text)
    s.list_day(day)
    at = clock(time.value)
    return s.answer(f"None is at {at}.", f"There is no event at {at} on {day.value}.", f"{day.value} {at} 没有日程。")


@KINDS.weight(1)
def not_on_that_day(s: Scene) -> Solution:
    m, day = naming.by_title(s), s.day()
    need(day.value != m.event.day)
    table = s.rng.choice([DELETE, DELETE, WHERE])
    s.ask(table, e=s.say("{e} {d:on}|{d}的{e}", e=m, d=day))
    e = m.find(s)
    english = f"There is no {e.title} on {day.value}, only on {e.day}." + " I changed nothing." * (table == DELETE)
    chinese = f"{day.value} 没有 {e.title}，它在 {e.day}。" + "我没有改动。" * (table == DELETE)
    return s.answer(f"{day.note} The only one is on {e.day}.", english, chinese)


@KINDS.weight(2)
def no_location(s: Scene) -> Solution:
    m = mention(s)
    m.event.location = ""
    s.ask(WHERE, e=m)
    e = m.details(s)
    return s.answer("The location is empty.", f"{e.title} has no location listed.", f"{e.title} 没有填写地点。")


@KINDS.weight(1)
def no_guests(s: Scene) -> Solution:
    m = mention(s)
    need(not m.event.guests)
    s.ask(WHO, e=m)
    e = m.details(s)
    return s.answer("The guest list is empty.", f"{e.title} has no guests listed.", f"{e.title} 没有邀请任何人。")


@KINDS.weight(2)
def unrecorded_fact(s: Scene) -> Solution:
    facts = """agenda/议程|dial-in code/接入码|dress code/着装要求|organiser/组织者|cost/费用|phone number/联系电话
        video link/视频链接|password/密码|booking reference/预订号|parking information/停车信息|reading list/阅读材料"""
    m, (fact, fact_zh) = mention(s, [*UNDATED, naming.by_time]), s.rng.choice(words.split(facts)).split("/")
    table = """What's the {f} for {e}?|Do you have the {f} for {e}?|find the {f} for {e}|I need the {f} for {e}.
        tell me the {f} for {e}|look up the {f} for {e}|Does {e} list the {f}?|{f} for {e}?
        {e}的{zh}是什么？|查一下{e}的{zh}|{e}有没有写{zh}？"""
    s.ask(table, e=m, f=fact, zh=fact_zh)
    e = m.details(s)
    return s.answer(
        f"The details hold no {fact}.", f"{e.title} has no {fact} listed.", f"{e.title} 没有记录{fact_zh}。"
    )
