"""Test tasks for the calendar job. These tasks are model-written."""

from ...everyday.spec import Call, Case, Change, Has, added, change, deleted, no_answer, question, refusal

HOUR = ("60", "1 hour", "one hour", "an hour", "1 hr", "1h")
STAND_UP = ("stand-up", "standup")

CASES: list[Case] = [
    question(
        "What's on tomorrow?",
        [Call("list_events", day="2025-03-11")],
        "budget",
        "lunch",
        "supplier",
        decoys=["workshop", "gym"],
    ),
    change(
        "Move the dentist to Thursday, same time.",
        [Call("search_events", query="dentist"), Call("reschedule", event_id=45, new_start="2025-03-13 08:30")],
        Change("events", 45, "start", "2025-03-13 08:30"),
    ),
    question(
        "这周五我有哪些安排？",
        [Call("list_events", day="2025-03-14")],
        ("Interview", "面试", "面谈", "访谈", "采访"),
        ("Gym", "健身"),
        decoys=["Dentist", "Budget"],
    ),
    refusal(
        "Add a 30-minute Hiring sync tomorrow at 10:30. It's the only time they can do.",
        [Call("create_event", title="Hiring sync", start="2025-03-11 10:30", minutes=30)],
        "I can't: it conflicts with Budget review.",
    ),
    question(
        "which room is the design workshop in",
        [Call("search_events", query="design workshop"), Call("event_details", event_id=46)],
        "Ash",
        decoys=["Elm", "Oak"],
    ),
    change(
        "把周五的 Interview 改到当天下午两点。",
        [Call("list_events", day="2025-03-14"), Call("reschedule", event_id=47, new_start="2025-03-14 14:00")],
        Change("events", 47, "start", "2025-03-14 14:00"),
    ),
    question(
        "Who's coming to the budget review?",
        [Call("search_events", query="budget review"), Call("event_details", event_id=42)],
        "Cleo",
        "Dan",
        decoys=["Ada", "Eve"],
    ),
    no_answer(
        "When is my meeting with Hana Specimen?",
        [Call("search_events", query="Hana Specimen")],
        "There is no meeting with Hana Specimen.",
    ),
    change(
        "Add 'Roadmap sync' on Wednesday at 2pm for 45 minutes.",
        [Call("create_event", title="Roadmap sync", start="2025-03-12 14:00", minutes=45)],
        added("events", title=Has("roadmap"), start="2025-03-12 14:00", minutes=45),
    ),
    question(
        "How much time is booked tomorrow altogether, in minutes?",
        [Call("list_events", day="2025-03-11")],
        ("180", "3 hours"),
    ),
    question(
        "明天的 Budget review 要开多久？",
        [Call("list_events", day="2025-03-11")],
        ("90", "1.5", "一个半小时", "1个半小时", "一小时半", "1小时30", "九十"),
    ),
    change(
        "delete gym on friday",
        [Call("list_events", day="2025-03-14"), Call("delete_event", event_id=48)],
        deleted("events", 48),
    ),
    question(
        "I need to put the dentist's address into my sat nav. What is it?",
        [Call("search_events", query="dentist"), Call("event_details", event_id=45)],
        "12 Example",
    ),
    refusal(
        "move the interview to thursday 2pm",
        [Call("search_events", query="interview"), Call("reschedule", event_id=47, new_start="2025-03-13 14:00")],
        "I can't: it conflicts with Design workshop.",
    ),
    question(
        "date of next week's supplier call?",
        [Call("search_events", query="supplier call")],
        ("2025-03-18", "18th", "18/03", "3/18", "03/18"),
    ),
    change(
        "Ben can't get away before one tomorrow, so could you shift our lunch to 1pm? Thanks!",
        [Call("list_events", day="2025-03-11"), Call("reschedule", event_id=43, new_start="2025-03-11 13:00")],
        Change("events", 43, "start", "2025-03-11 13:00"),
    ),
    question(
        "Which meetings do I have with Ada?",
        [Call("search_events", query="Ada")],
        STAND_UP,
        "workshop",
        decoys=["budget", "interview"],
    ),
    no_answer(
        "Dentist 那家诊所的电话是多少？",
        [Call("search_events", query="Dentist"), Call("event_details", event_id=45)],
        "日程里没有电话号码。",
    ),
    change(
        "Cancel next week's supplier call. Tomorrow's stays.",
        [Call("search_events", query="supplier call"), Call("delete_event", event_id=49)],
        deleted("events", 49),
    ),
    question("When does Thursday's workshop finish?", [Call("list_events", day="2025-03-13")], ("15:00", "3:00")),
    question(
        "Who am I interviewing on Friday, and in which room?",
        [Call("list_events", day="2025-03-14"), Call("event_details", event_id=47)],
        "Gus",
        "Oak",
        decoys=["Elm", "Ash"],
    ),
    change(
        "帮我在本周四上午10点加一个日程，标题是 Code review，一个小时。",
        [Call("create_event", title="Code review", start="2025-03-13 10:00", minutes=60)],
        added("events", title=Has("code review"), start="2025-03-13 10:00", minutes=60),
    ),
    question(
        "whats my last thing on friday and when does it start",
        [Call("list_events", day="2025-03-14")],
        "gym",
        ("17:30", "5:30"),
    ),
    refusal(
        "Could you put a Breakfast meeting in for Wednesday, 8:00 to 9:00? Leave everything else where it is.",
        [Call("create_event", title="Breakfast meeting", start="2025-03-12 08:00", minutes=60)],
        "I can't: it conflicts with Dentist.",
    ),
    question(
        "How long a break do I get between the end of the budget review and lunch?",
        [Call("list_events", day="2025-03-11")],
        HOUR,
    ),
    change(
        "Book a one-hour Security briefing in Room Elm on 19 March at 11am.",
        [Call("create_event", title="Security briefing", start="2025-03-19 11:00", minutes=60, location="Room Elm")],
        added("events", title=Has("security"), start="2025-03-19 11:00", minutes=60, location=Has("Elm")),
    ),
    question(
        "我和 Dan Tester 的会几点开始？在哪个房间？",
        [Call("search_events", query="Dan Tester"), Call("event_details", event_id=42)],
        ("10:00", "十点"),
        "Elm",
    ),
    no_answer(
        "what's the dial-in PIN for tomorrow's supplier call",
        [Call("list_events", day="2025-03-11"), Call("event_details", event_id=44)],
        "The event has no PIN.",
    ),
    change(
        "push the budget review back so it starts 30 min later",
        [Call("search_events", query="budget review"), Call("reschedule", event_id=42, new_start="2025-03-11 10:30")],
        Change("events", 42, "start", "2025-03-11 10:30"),
    ),
    question(
        "Finn just messaged me 'see you soon' and I've no idea why. What day and time am I seeing Finn?",
        [Call("search_events", query="Finn")],
        ("2025-03-13", "Thursday", "Thu", "13th"),
        ("13:00", "1:00"),
    ),
    question(
        "Where do I need to be at 12:30 tomorrow?",
        [Call("list_events", day="2025-03-11"), Call("event_details", event_id=43)],
        ("Sample Cafe", "Sample Café"),
    ),
    change(
        "Put in 20 minutes called 'Write up notes' starting the moment Friday's interview ends.",
        [
            Call("list_events", day="2025-03-14"),
            Call("create_event", title="Write up notes", start="2025-03-14 11:45", minutes=20),
        ],
        added("events", title=Has("notes"), start="2025-03-14 11:45", minutes=20),
    ),
    question(
        "how long is the tax deadline prep",
        [Call("search_events", query="tax deadline prep"), Call("event_details", event_id=50)],
        HOUR,
    ),
    refusal(
        "周五晚上6点加一个 Team dinner，90分钟，别的日程不要动。",
        [Call("create_event", title="Team dinner", start="2025-03-14 18:00", minutes=90)],
        "无法添加：与 Gym 冲突。",
    ),
    question(
        "Cleo is off until 20 March. What's my first meeting with Cleo after that, and on what date?",
        [Call("search_events", query="Cleo")],
        "tax",
        ("2025-03-27", "27th", "27/03", "3/27", "03/27"),
    ),
    change(
        "Gus has withdrawn the application. Please take that meeting off my calendar.",
        [Call("search_events", query="Gus"), Call("delete_event", event_id=47)],
        deleted("events", 47),
    ),
    question(
        "Don't book anything yet, but if I took a call at 2pm this Thursday, what would it clash with?",
        [Call("list_events", day="2025-03-13")],
        "workshop",
    ),
    no_answer(
        "Which gym am I going to on Friday? I need the address.",
        [Call("list_events", day="2025-03-14"), Call("event_details", event_id=48)],
        "The event has no location.",
    ),
    change(
        "reshedule tax deadline prep to march 25 at 10am",
        [
            Call("search_events", query="tax deadline prep"),
            Call("reschedule", event_id=50, new_start="2025-03-25 10:00"),
        ],
        Change("events", 50, "start", "2025-03-25 10:00"),
    ),
    question(
        "周三的 Dentist 几点能结束？我好告诉同事什么时候到公司。",
        [Call("list_events", day="2025-03-12")],
        ("9:15", "九点十五", "九点一刻", "9点一刻"),
    ),
    question(
        "Who's the guest on my 4pm tomorrow?",
        [Call("list_events", day="2025-03-11"), Call("event_details", event_id=44)],
        "Eve",
        decoys=["Cleo", "Dan"],
    ),
    change(
        "I'm out tomorrow from noon. Delete everything that day that starts after 12:00.",
        [Call("list_events", day="2025-03-11"), Call("delete_event", event_id=43), Call("delete_event", event_id=44)],
        deleted("events", 43),
        deleted("events", 44),
    ),
    question(
        "wich room is todays stand-up in",
        [Call("list_events", day="2025-03-10"), Call("event_details", event_id=41)],
        "Oak",
        decoys=["Elm", "Ash"],
    ),
    refusal(
        "Shift tomorrow's supplier call to 1pm the same day.",
        [Call("list_events", day="2025-03-11"), Call("reschedule", event_id=44, new_start="2025-03-11 13:00")],
        "I can't: it conflicts with Lunch with Ben.",
    ),
    question(
        "3月27日那个会是跟谁开的？",
        [Call("list_events", day="2025-03-27"), Call("event_details", event_id=50)],
        "Cleo",
        decoys=["Dan", "Eve"],
    ),
    change(
        "block 3-5pm today for Focus time",
        [Call("create_event", title="Focus time", start="2025-03-10 15:00", minutes=120)],
        added("events", title=Has("focus"), start="2025-03-10 15:00", minutes=120),
    ),
    question(
        "I might work from home tomorrow. Which of that day's events is online?",
        [
            Call("list_events", day="2025-03-11"),
            Call("event_details", event_id=42),
            Call("event_details", event_id=43),
            Call("event_details", event_id=44),
        ],
        "supplier",
    ),
    no_answer(
        "I'm sure I had a flight booked at some point. What time does it leave?",
        [Call("search_events", query="flight")],
        "There is no flight in the calendar.",
    ),
    change(
        "Tax deadline prep 不用开了，删掉吧。",
        [Call("search_events", query="Tax deadline prep"), Call("delete_event", event_id=50)],
        deleted("events", 50),
    ),
    question(
        "Trying to set my alarm: how early does Wednesday start for me?",
        [Call("list_events", day="2025-03-12")],
        "8:30",
    ),
    question(
        "By how many minutes is the design workshop longer than the interview?",
        [Call("list_events", day="2025-03-13"), Call("list_events", day="2025-03-14")],
        ("75", "1 hour 15", "1 hour and 15"),
    ),
    change(
        "Eve 明天下午有事，把明天的 Supplier call 挪到后天，时间不变。",
        [Call("list_events", day="2025-03-11"), Call("reschedule", event_id=44, new_start="2025-03-12 16:00")],
        Change("events", 44, "start", "2025-03-12 16:00"),
    ),
    question(
        "Facilities want to know which room we've got for the tax prep session. Can you check?",
        [Call("search_events", query="tax"), Call("event_details", event_id=50)],
        "Elm",
        decoys=["Oak", "Ash"],
    ),
    refusal(
        "book Bank appointment 27 march 14:15, 30 mins",
        [Call("create_event", title="Bank appointment", start="2025-03-27 14:15", minutes=30)],
        "I can't: it conflicts with Tax deadline prep.",
    ),
    question(
        "Someone is on the guest list of both the team stand-up and the design workshop. Who?",
        [
            Call("search_events", query="stand-up"),
            Call("event_details", event_id=41),
            Call("search_events", query="workshop"),
            Call("event_details", event_id=46),
        ],
        "Ada",
    ),
    change(
        "Two things: drop the dentist, and move the design workshop to Wednesday at 9am.",
        [
            Call("search_events", query="dentist"),
            Call("delete_event", event_id=45),
            Call("search_events", query="design workshop"),
            Call("reschedule", event_id=46, new_start="2025-03-12 09:00"),
        ],
        deleted("events", 45),
        Change("events", 46, "start", "2025-03-12 09:00"),
    ),
    question(
        "下周二的 Supplier call 地点写的是哪里？",
        [Call("list_events", day="2025-03-18"), Call("event_details", event_id=49)],
        ("online", "线上", "在线", "网上"),
    ),
    no_answer(
        "What job is Gus applying for?",
        [Call("search_events", query="Gus"), Call("event_details", event_id=47)],
        "The calendar does not say.",
    ),
    change(
        "Add another Team stand-up on Wednesday, with the same time, length and room as today's. No guests needed.",
        [
            Call("list_events", day="2025-03-10"),
            Call("event_details", event_id=41),
            Call("create_event", title="Team stand-up", start="2025-03-12 09:30", minutes=15, location="Room Oak"),
        ],
        added("events", title=Has(STAND_UP), start="2025-03-12 09:30", minutes=15, location=Has("Oak")),
    ),
    question(
        "how many days from today until the tax deadline prep?",
        [Call("search_events", query="tax deadline prep")],
        ("17", "seventeen"),
    ),
]
