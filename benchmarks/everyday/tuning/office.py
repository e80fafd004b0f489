"""An office manager, over members for staff records, meeting rooms and supplies."""

from datetime import date
from typing import ClassVar

from ..spec import Agent, Call, Example, Has, Job, added, ambiguous, change, deleted, no_answer, question, refusal
from ..world import Known, KnownInt, Record, State, World, changes, matches, pick, table


class Office(World):
    START: ClassVar[State] = {
        "staff": table(
            "title team extension leave_days",
            ("Ada Sample", "head of sales", "sales", 204, 12),
            ("Ben Example", "account manager", "sales", 219, 7),
            ("Cleo Demo", "head of finance", "finance", 231, 18),
            ("Dan Tester", "accountant", "finance", 246, 3),
            ("Eve Mock", "designer", "product", 252, 21),
            ("Finn Dummy", "sales trainee", "sales", 267, 15),
        ),
        "rooms": table("seats", ("Oak", 4), ("Elm", 8), ("Ash", 16)),
        "bookings": table(
            "room day hour booked_by",
            (71, "Elm", "2025-03-11", 10, "Dan Tester"),
            (72, "Oak", "2025-03-11", 14, "Eve Mock"),
            (73, "Ash", "2025-03-12", 9, "Ada Sample"),
            (74, "Oak", "2025-03-13", 11, "Ben Example"),
        ),
        "stock": table(
            "item left price",
            ("S10", "printer paper", 26, 4.5),
            ("S24", "toner", 2, 60.0),
            ("S37", "notebooks", 11, 3.0),
            ("S45", "whiteboard markers", 0, 1.5),
        ),
        "purchases": {},
    }

    def search_staff(self, query: str) -> list[Record]:
        """Find staff by name, job title or team."""
        found = [each for each in self.rows("staff", "name") if matches(query, *pick(each, "name title team").values())]
        return [pick(each, "name title team extension") for each in found]

    def leave_balance(self, full_name: Known) -> int:
        """Days of leave that someone has left."""
        return int(self.data["staff"][full_name]["leave_days"])

    def list_rooms(self) -> list[Record]:
        """The meeting rooms and their sizes."""
        return self.rows("rooms", "room")

    def get_bookings(self, day: date, room: str | None = None) -> list[Record]:
        """Room bookings on a day."""
        found = [each for each in self.rows("bookings") if each["day"] == str(day)]
        return [pick(each, "id room hour booked_by") for each in found if not room or matches(each["room"], room)]

    @changes
    def book_room(self, room: Known, day: date, hour: int, booked_by: str) -> str:
        """Book a room for one hour.

        Args:
            hour: 8 to 17
        """
        room = room.title()
        if room not in self.data["rooms"] or not 8 <= hour <= 17:
            raise ValueError("unknown room, or hour out of range")
        if any(each["hour"] == hour for each in self.get_bookings(day, room)):
            return f"Failed: {room} is already booked then"
        return f"Booking {self.add('bookings', room=room, day=str(day), hour=hour, booked_by=booked_by)} confirmed"

    @changes
    def cancel_booking(self, booking_id: KnownInt) -> str:
        """Cancel a room booking."""
        return "Cancelled" if self.data["bookings"].pop(booking_id, None) else "No such booking"

    def check_stock(self, item: str = "") -> list[Record]:
        """Stock and unit price of supplies. Leave item empty for all."""
        return [each for each in self.rows("stock", "sku") if matches(item, each["item"], each["sku"])]

    @changes
    def order_supplies(self, sku: Known, quantity: int) -> str:
        """Place an order with the supplier."""
        if sku not in self.data["stock"]:
            raise ValueError(f"invalid SKU {sku!r}")
        if self.data["stock"][sku]["price"] * quantity > 300:
            raise PermissionError("orders over 300 need the director's signature")
        return f"Order {self.add('purchases', sku=sku, quantity=quantity)} placed"


_HR = Agent(
    "hr",
    "You look up staff: their jobs, teams, phone extensions and leave.",
    ["search_staff", "leave_balance"],
    Example(
        "How much leave does the caretaker have?",
        [
            (
                "I need the caretaker's name.",
                Call("search_staff", query="caretaker"),
                [{"name": "Zoe Specimen", "title": "caretaker", "team": "site", "extension": 880}],
            ),
            ("Now her balance.", Call("leave_balance", full_name="Zoe Specimen"), 29),
        ],
        "She has 29 days.",
        "Zoe Specimen, the caretaker, has 29 days left.",
    ),
)
_ROOMS = Agent(
    "rooms",
    "You look up, make and cancel meeting room bookings. Today is Monday 2025-03-10.",
    ["list_rooms", "get_bookings", "book_room", "cancel_booking"],
    Example(
        "Cancel the booking of Pine on 22 April.",
        [
            (
                "I need the booking's id.",
                Call("get_bookings", day="2025-04-22", room="Pine"),
                [{"id": 5, "room": "Pine", "hour": 16, "booked_by": "Zoe Specimen"}],
            ),
            ("It is booking 5.", Call("cancel_booking", booking_id=5), "Cancelled"),
        ],
        "It is cancelled.",
        "I cancelled Zoe Specimen's booking of Pine on 22 April.",
    ),
)
_SUPPLIES = Agent(
    "supplies",
    "You check the stock and prices of office supplies, and order them.",
    ["check_stock", "order_supplies"],
    Example(
        "Order 40 envelopes.",
        [
            (
                "I need the SKU.",
                Call("check_stock", item="envelopes"),
                [{"sku": "S88", "item": "envelopes", "left": 9, "price": 0.2}],
            ),
            ("The SKU is S88.", Call("order_supplies", sku="S88", quantity=40), "Order 19 placed"),
        ],
        "The order is placed.",
        "I ordered 40 envelopes (order 19).",
    ),
)


def _staff(query: str) -> Call:
    return Call("search_staff", query=query)


def _booked(day: int) -> Call:
    return Call("get_bookings", day=f"2025-03-{day}")


def _stock(item: str) -> Call:
    return Call("check_stock", item=item)


JOB = Job(
    "office",
    Office,
    Agent(
        "office_manager",
        "You are the office manager, and get things done through your team. Today is Monday 2025-03-10.",
        [],
        Example(
            "Which team is the person who has Pine on 22 April in?",
            [
                ("First, who booked it.", Call("rooms", Task="Who has booked Pine on 2025-04-22?"), "Zoe Specimen."),
                ("Now her team.", Call("hr", Task="Which team is Zoe Specimen in?"), "The site team."),
            ],
            "I have both facts.",
            "Zoe Specimen has it, and she is in the site team.",
        ),
        [_HR, _ROOMS, _SUPPLIES],
    ),
    [
        question("How much printer paper do we have left?", [_stock("paper")], "26"),
        question(
            "How many days of leave does our accountant have left?",
            [_staff("accountant"), Call("leave_balance", full_name="Dan Tester")],
            "3",
        ),
        question(
            "I need to ring whoever has Oak booked tomorrow. What's their extension?",
            [_booked(11), _staff("Eve Mock")],
            "252",
            decoys=["246"],
        ),
        question(
            "What would it cost to buy a notebook for everyone in the sales team?",
            [_staff("sales"), _stock("notebook")],
            "9",
        ),
        question("我们最大的会议室是哪一间，能坐多少人？", [Call("list_rooms")], "Ash", "16"),
        change(
            "toner 快用完了，请再订购 3 个。",
            [_stock("toner"), Call("order_supplies", sku="S24", quantity=3)],
            added("purchases", sku="S24", quantity=3),
        ),
        change(
            "Book Elm for 3 pm on 12 March in the name of our designer.",
            [_staff("designer"), Call("book_room", room="Elm", day="2025-03-12", hour=15, booked_by="Eve Mock")],
            added("bookings", room="Elm", day="2025-03-12", hour=15, booked_by=Has("Eve")),
        ),
        change(
            "Ben Example's meeting on Thursday is off. Free up his room.",
            [_booked(13), Call("cancel_booking", booking_id=74)],
            deleted("bookings", 74),
        ),
        refusal(
            "Get us 50 toners in a single order.",
            [_stock("toner"), Call("order_supplies", sku="S24", quantity=50)],
            "I could not order them: orders over 300 need the director's signature.",
        ),
        no_answer("What's the extension of our lawyer?", [_staff("lawyer")], "There is no lawyer on the staff list."),
    ],
    [
        question("Which supplies have run out?", [_stock("")], "markers", decoys=["notebooks"]),
        question(
            "How much leave does the person who booked Ash on 12 March have?",
            [_booked(12), Call("leave_balance", full_name="Ada Sample")],
            "12",
        ),
        change(
            "Order one whiteboard marker for each person in the finance team.",
            [_staff("finance"), _stock("marker"), Call("order_supplies", sku="S45", quantity=2)],
            added("purchases", sku="S45", quantity=2),
        ),
        change(
            "请为 Cleo Demo 预订3月14日上午9点的 Oak 会议室。",
            [Call("book_room", room="Oak", day="2025-03-14", hour=9, booked_by="Cleo Demo")],
            added("bookings", room="Oak", day="2025-03-14", hour=9, booked_by=Has("Cleo")),
        ),
    ],
    Call("order_supplies", sku="S10", quantity=7),
    [
        ambiguous(
            "Tomorrow's meeting is off, so please cancel the room booking.",
            "The afternoon one, in Eve's name.",
            [_booked(11), Call("cancel_booking", booking_id=72)],
            deleted("bookings", 72),
        ),
        ambiguous(
            "whiteboard markers 用完了，请再订购一些。",
            "订 24 支。",
            [_stock("marker"), Call("order_supplies", sku="S45", quantity=24)],
            added("purchases", sku="S45", quantity=24),
        ),
    ],
)
