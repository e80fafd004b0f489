"""Development tasks for the calendar job. These tasks are model-written."""

from ...everyday.spec import Call, Case, Change, Has, added, change, deleted, no_answer, question, refusal

HOUR = ("60", "1 hour", "one hour", "an hour", "1 hr", "1h")

CASES: list[Case] = [
    question("what time's the interview", [Call("search_events", query="interview")], "11:00"),
    change(
        "Can we do the workshop an hour earlier on Thursday? Please move it.",
        [Call("list_events", day="2025-03-13"), Call("reschedule", event_id=46, new_start="2025-03-13 12:00")],
        Change("events", 46, "start", "2025-03-13 12:00"),
    ),
    question(
        "今天的会几点开始，开多少分钟？",
        [Call("list_events", day="2025-03-10")],
        ("9:30", "九点半", "九点三十"),
        ("15", "十五", "一刻钟"),
    ),
    refusal(
        "Schedule a Sales pitch for next Tuesday, the 18th, 3:30pm to 4:30pm. No other time works.",
        [Call("create_event", title="Sales pitch", start="2025-03-18 15:30", minutes=60)],
        "I can't: it conflicts with Supplier call.",
    ),
    question(
        "I'm ordering name cards for the design workshop. Whose names are on the guest list?",
        [Call("search_events", query="design workshop"), Call("event_details", event_id=46)],
        "Ada",
        "Finn",
        decoys=["Cleo", "Gus"],
    ),
    change(
        "3月20日下午3点到4点半安排一个 Product demo，地点 Room Ash。",
        [Call("create_event", title="Product demo", start="2025-03-20 15:00", minutes=90, location="Room Ash")],
        added("events", title=Has("demo"), start="2025-03-20 15:00", minutes=90, location=Has("Ash")),
    ),
    question(
        "When am I done for the day tomorrow? I mean when the last event ends.",
        [Call("list_events", day="2025-03-11")],
        ("16:30", "4:30"),
    ),
    no_answer(
        "Which room is the board meeting in?",
        [Call("search_events", query="board")],
        "There is no board meeting in the calendar.",
    ),
    change(
        "new event: Haircut, this saturday 10:30am",
        [Call("create_event", title="Haircut", start="2025-03-15 10:30")],
        added("events", title=Has("haircut"), start="2025-03-15 10:30"),
    ),
    question(
        "List everything I've got with Ben, with start times.",
        [Call("search_events", query="Ben")],
        "9:30",
        "12:30",
        decoys=["budget", "workshop"],
    ),
    question(
        "how many mins did i block for the gym",
        [Call("search_events", query="gym"), Call("event_details", event_id=48)],
        HOUR,
    ),
    change(
        "The meeting with Cleo and Dan has been called off, so remove it please.",
        [Call("search_events", query="Dan"), Call("delete_event", event_id=42)],
        deleted("events", 42),
    ),
    question(
        "What's the next thing in my diary after lunch tomorrow?", [Call("list_events", day="2025-03-11")], "supplier"
    ),
    refusal(
        "把 Tax deadline prep 提前到明天上午11点，其他日程保持不变。",
        [
            Call("search_events", query="Tax deadline prep"),
            Call("reschedule", event_id=50, new_start="2025-03-11 11:00"),
        ],
        "无法移动：与 Budget review 冲突。",
    ),
    question(
        "Looking at Wednesday to Friday this week, which event is the longest?",
        [
            Call("list_events", day="2025-03-12"),
            Call("list_events", day="2025-03-13"),
            Call("list_events", day="2025-03-14"),
        ],
        "workshop",
    ),
    change(
        "move gym to wedensday 6pm",
        [Call("search_events", query="gym"), Call("reschedule", event_id=48, new_start="2025-03-12 18:00")],
        Change("events", 48, "start", "2025-03-12 18:00"),
    ),
    question(
        "I want to leave home 20 minutes before my dentist appointment starts. What time is that?",
        [Call("search_events", query="dentist")],
        "8:10",
    ),
    no_answer(
        "whats finn's email address? should be on the workshop invite",
        [Call("search_events", query="Finn"), Call("event_details", event_id=46)],
        "The event has no email address.",
    ),
    change(
        "I'd like 15 minutes of 'Budget prep' that ends exactly when the budget review begins. Add it for me.",
        [
            Call("search_events", query="budget review"),
            Call("create_event", title="Budget prep", start="2025-03-11 09:45", minutes=15),
        ],
        added("events", title=Has("prep"), start="2025-03-11 09:45", minutes=15),
    ),
    question(
        "明天哪个日程是在 Room Elm？",
        [
            Call("list_events", day="2025-03-11"),
            Call("event_details", event_id=42),
            Call("event_details", event_id=43),
            Call("event_details", event_id=44),
        ],
        ("Budget", "预算"),
    ),
    question(
        "For my timesheet: how many minutes do all my calls with Eve add up to?",
        [Call("search_events", query="Eve"), Call("event_details", event_id=44), Call("event_details", event_id=49)],
        HOUR,
    ),
    change(
        "Delete today's stand-up and put a 30-minute 'Inbox triage' at the same start time.",
        [
            Call("list_events", day="2025-03-10"),
            Call("delete_event", event_id=41),
            Call("create_event", title="Inbox triage", start="2025-03-10 09:30", minutes=30),
        ],
        deleted("events", 41),
        added("events", title=Has("triage"), start="2025-03-10 09:30", minutes=30),
    ),
    question(
        "What have I got on 18 March, and at what time?",
        [Call("list_events", day="2025-03-18")],
        "supplier",
        ("16:00", "4:00"),
        decoys=["budget"],
    ),
    refusal(
        "dentist rang, pls move my appointment to friday 11:15",
        [Call("search_events", query="dentist"), Call("reschedule", event_id=45, new_start="2025-03-14 11:15")],
        "I can't: it conflicts with Interview.",
    ),
    question(
        "我下一次和 Eve Mock 通话是哪天几点？",
        [Call("search_events", query="Eve Mock")],
        ("2025-03-11", "明天", "11号", "11日"),
        ("16:00", "4:00", "四点"),
    ),
    change(
        "Postpone the 18 March supplier call by exactly one week.",
        [Call("list_events", day="2025-03-18"), Call("reschedule", event_id=49, new_start="2025-03-25 16:00")],
        Change("events", 49, "start", "2025-03-25 16:00"),
    ),
    question(
        "One of Friday's events has no location filled in. Which one?",
        [Call("list_events", day="2025-03-14"), Call("event_details", event_id=47), Call("event_details", event_id=48)],
        "gym",
    ),
    no_answer(
        "Budget review 的议程里有哪几项？",
        [Call("search_events", query="Budget review"), Call("event_details", event_id=42)],
        "日程里没有议程。",
    ),
    change(
        "Clear my Thursday this week: delete whatever is on it.",
        [Call("list_events", day="2025-03-13"), Call("delete_event", event_id=46)],
        deleted("events", 46),
    ),
    question(
        "what day of the week does the tax prep fall on", [Call("search_events", query="tax")], ("Thursday", "Thu")
    ),
]
