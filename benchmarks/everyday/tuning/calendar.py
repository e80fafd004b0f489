"""An assistant with one person's calendar."""

from datetime import date, datetime, timedelta
from typing import ClassVar

from ..spec import (
    Agent,
    Call,
    Change,
    Example,
    Has,
    Job,
    added,
    ambiguous,
    change,
    deleted,
    no_answer,
    question,
    refusal,
)
from ..world import KnownInt, Record, State, World, changes, matches, pick, table

_FORM = "%Y-%m-%d %H:%M"


class Calendar(World):
    START: ClassVar[State] = {
        "events": table(
            "title start minutes location guests",
            (41, "Team stand-up", "2025-03-10 09:30", 15, "Room Oak", "Ada Sample, Ben Example"),
            (42, "Budget review", "2025-03-11 10:00", 90, "Room Elm", "Cleo Demo, Dan Tester"),
            (43, "Lunch with Ben", "2025-03-11 12:30", 60, "Sample Cafe", "Ben Example"),
            (44, "Supplier call", "2025-03-11 16:00", 30, "online", "Eve Mock"),
            (45, "Dentist", "2025-03-12 08:30", 45, "12 Example Street", ""),
            (46, "Design workshop", "2025-03-13 13:00", 120, "Room Ash", "Ada Sample, Finn Dummy"),
            (47, "Interview", "2025-03-14 11:00", 45, "Room Oak", "Gus Placeholder"),
            (48, "Gym", "2025-03-14 17:30", 60, "", ""),
            (49, "Supplier call", "2025-03-18 16:00", 30, "online", "Eve Mock"),
            (50, "Tax deadline prep", "2025-03-27 14:00", 60, "Room Elm", "Cleo Demo"),
        )
    }

    def list_events(self, day: date) -> list[Record]:
        """The events on one day."""
        return [pick(each, "id title start minutes") for each in self.rows("events") if str(day) in each["start"]]

    def search_events(self, query: str) -> list[Record]:
        """Find events by title or guest."""
        found = [each for each in self.rows("events") if matches(query, each["title"], each["guests"])]
        return [pick(each, "id title start") for each in found]

    def event_details(self, event_id: KnownInt) -> Record:
        """An event's length, location and guests."""
        return dict(self._event(event_id))

    @changes
    def create_event(self, title: str, start: datetime, minutes: int = 30, location: str | None = None) -> str:
        """Add an event. Fails if the time is taken.

        Args:
            start: e.g. 2025-01-31 15:00
        """
        self._check_free(start, minutes)
        key = self.add("events", title=title, start=f"{start:{_FORM}}", minutes=minutes, location=location, guests="")
        return f"Created event {key}"

    @changes
    def reschedule(self, event_id: KnownInt, new_start: datetime) -> str:
        """Move an event, keeping its length."""
        event = self._event(event_id)
        self._check_free(new_start, event["minutes"], but=event_id)
        event["start"] = f"{new_start:{_FORM}}"
        return "OK"

    @changes
    def delete_event(self, event_id: KnownInt) -> bool:
        """Delete an event. Returns whether it existed."""
        return self.data["events"].pop(event_id, None) is not None

    def _event(self, key: int) -> Record:
        if key not in self.data["events"]:
            raise LookupError(f"event {key} not found")
        return self.data["events"][key]

    def _check_free(self, start: datetime, minutes: int, but: int | None = None) -> None:
        start = start.replace(tzinfo=None)
        for each in self.rows("events"):
            begins = datetime.fromisoformat(each["start"])
            overlaps = begins - timedelta(minutes=minutes) < start < begins + timedelta(minutes=each["minutes"])
            if overlaps and each["id"] != but:
                raise ValueError(f"conflicts with '{each['title']}' at {each['start']}")


def _day(day: int) -> Call:
    return Call("list_events", day=f"2025-03-{day}")


def _about(query: str, key: int) -> list[Call]:
    return [Call("search_events", query=query), Call("event_details", event_id=key)]


JOB = Job(
    "calendar",
    Calendar,
    Agent(
        "assistant",
        "You manage the user's calendar, and never move or delete an event unless asked to. "
        "Today is Monday 2025-03-10.",
        ["list_events", "search_events", "event_details", "create_event", "reschedule", "delete_event"],
        Example(
            "Move the piano lesson to 6 pm on the same day.",
            [
                (
                    "I need the event's id and day.",
                    Call("search_events", query="piano"),
                    [{"id": 7, "title": "Piano lesson", "start": "2025-04-22 15:00"}],
                ),
                ("It is event 7, on 2025-04-22.", Call("reschedule", event_id=7, new_start="2025-04-22 18:00"), "OK"),
            ],
            "It is moved.",
            "The piano lesson is now on 22 April at 18:00.",
        ),
    ),
    [
        question("What time is my dentist appointment?", [Call("search_events", query="dentist")], "08:30"),
        question("What's on tomorrow?", [_day(11)], "Budget", "Lunch", "Supplier", decoys=["Dentist", "stand-up"]),
        question("Who is coming to the design workshop?", _about("design workshop", 46), "Ada", "Finn"),
        question("When does the budget review end?", _about("budget review", 42), "11:30"),
        question("我这周五上午的那个日程在哪个房间？", [_day(14), Call("event_details", event_id=47)], ("Oak", "橡")),
        change(
            "Put a one-hour haircut in for Thursday at 10 am.",
            [Call("create_event", title="Haircut", start="2025-03-13 10:00", minutes=60)],
            added("events", title=Has(("haircut", "hair cut")), start="2025-03-13 10:00", minutes=60),
        ),
        change(
            "Cancel next week's supplier call. This week's one stays.",
            [Call("search_events", query="supplier"), Call("delete_event", event_id=49)],
            deleted("events", 49),
        ),
        change(
            "Push my gym session back by an hour.",
            [Call("search_events", query="gym"), Call("reschedule", event_id=48, new_start="2025-03-14 18:30")],
            Change("events", 48, "start", "2025-03-14 18:30"),
        ),
        refusal(
            "帮我在3月13日下午2点加一个30分钟的“客户电话”，只能是这个时间。",
            [Call("create_event", title="客户电话", start="2025-03-13 14:00")],
            "无法添加：这个时间与 Design workshop 冲突。",
        ),
        no_answer("When is my flight to Oslo?", [Call("search_events", query="Oslo")], "I found no such flight."),
    ],
    [
        question("Where am I having lunch with Ben?", _about("lunch", 43), "Sample Cafe"),
        question("What date is the tax deadline prep?", [Call("search_events", query="tax")], "2025-03-27"),
        change(
            "Move the interview to 3 pm on the same day.",
            [Call("search_events", query="interview"), Call("reschedule", event_id=47, new_start="2025-03-14 15:00")],
            Change("events", 47, "start", "2025-03-14 15:00"),
        ),
        change("请取消今天的 stand-up。", [_day(10), Call("delete_event", event_id=41)], deleted("events", 41)),
    ],
    Call("delete_event", event_id=50),
    [
        ambiguous(
            "Move the supplier call to 3 pm on the same day.",
            "The one next week, on the 18th.",
            [Call("search_events", query="supplier"), Call("reschedule", event_id=49, new_start="2025-03-18 15:00")],
            Change("events", 49, "start", "2025-03-18 15:00"),
        ),
        ambiguous(
            "帮我把和 Cleo 的那个会取消掉。",
            "明天上午的那个。",
            [Call("search_events", query="Cleo"), Call("delete_event", event_id=42)],
            deleted("events", 42),
        ),
    ],
)
