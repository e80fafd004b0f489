"""One task in the making: its shop, its language and style, and the steps taken so far."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from random import Random
from typing import Any

from ....everyday.tuning.support import JOB
from ....everyday.world import Record, State
from ...solving import Kind, Solution
from . import inventing
from .inventing import Item

PROCESSING, SHIPPED, DELIVERED, CANCELLED = "processing", "shipped", "delivered", "cancelled"
STATUSES = (PROCESSING, SHIPPED, DELIVERED, CANCELLED)
USUAL = (PROCESSING, SHIPPED, DELIVERED) * 2 + (CANCELLED,)
CHINESE = {PROCESSING: "处理中", SHIPPED: "已发货", DELIVERED: "已送达", CANCELLED: "已取消"}
LIMIT = 100  # the largest refund that needs no supervisor
_THOUGHT_WORDS = 15

_OPENERS = (
    "Hi!|Hello.|Hey,|Hi there,|Good morning.|Quick one:|One more thing:|Next ticket:|Sorry to bother you.|OK,|Urgent:"
    "|I have a customer on the line.|From the live chat:|I need a hand.|When you have a moment:|This came in by email."
    "|My screen has frozen.|I'm covering for a colleague.|Last one before lunch:|The customer is waiting.|Morning!"
    "|I'm working through the queue.|For my notes:|Right,|Got a voicemail about this one.|New here, so bear with me.",
    "你好，|您好，|在吗？|麻烦你了，|打扰一下，|客户在线等，|下一个工单：|早上好，|客户刚来电话，|急：|还有一件事，|我替同事处理一下，",
)
_CLOSERS = (
    "Thanks.|Thanks!|Thank you.|Cheers.|Thanks a lot.|Much appreciated.|They are on hold.|No rush.|It's a bit urgent."
    "|I need to reply today.|Keep it short.|Let me know.|Thx|I'll call them back after.|Thanks in advance.",
    "谢谢。|谢谢！|麻烦了。|多谢。|辛苦了。|客户在等。|比较急。|我好回复客户。",
)


class Absent(Exception):
    """Ends a request early because something that it names does not exist. The message is the answer."""


@dataclass
class Request:
    """What the user writes, and a function that takes the steps and gives the answer."""

    text: str
    solve: Callable[[], str]


@dataclass
class Order:
    """An order as the task's writer knows it. `row` is its record in the shop's data."""

    id: str
    item: Item
    row: Record


class Desk:
    """Makes up a shop, words a task about it, and records the chain that solves the task."""

    def __init__(self, rng: Random) -> None:
        self.rng = rng
        self.chinese = rng.random() < 0.2
        self.lower = not self.chinese and rng.random() < 0.12
        self.data: State = {"customers": {}, "orders": {}, "parcels": {}, "refunds": {}}
        self._day = date(2023, 1, 1) + timedelta(rng.randrange(1400))
        self._used: dict[str, list[str]] = {}
        self._items: list[Item] = []
        self._verbatim: list[str] = []
        self._notes: list[str] = []
        self._wanted: list[str] = []
        self._results: dict[str, Any] = {}
        self._solution: Solution

    # The shop

    def fresh(self, make: Callable[[Random], str], sort: str = "") -> str:
        """A value that neither holds nor is held by an earlier one of its sort, so that a search finds only it."""
        used = self._used.setdefault(sort, [])
        while True:
            value = make(self.rng)
            if not any(value.lower() in each or each in value.lower() for each in used):
                used.append(value.lower())
                return value

    def new_item(self) -> Item:
        while True:
            item = inventing.item(self.rng)
            if not any(item.resembles(each) for each in self._items):
                self._items.append(item)
                return item

    def new_address(self) -> str:
        local = self.chinese and self.rng.random() < 0.25
        return self.verbatim(self.fresh(inventing.chinese_address if local else inventing.address))

    def add_customer(self, first: str = "", last: str = "") -> str:
        """Add a customer with no orders, and give their email."""
        first = first or self.fresh(inventing.first_name, "name")
        name = f"{first} {last or self.fresh(inventing.surname, 'name')}"
        email = self.fresh(lambda rng: inventing.email(rng, name))
        self.data["customers"][email] = {"name": name}
        return email

    def add_order(self, email: str, statuses: Sequence[str] = USUAL, totals: tuple[int, int] | None = None) -> Order:
        """Add an order whose total and date differ from those of every other."""
        rng, others = self.rng, self.data["orders"].values()
        status, item = rng.choice(statuses), self.new_item()
        while True:
            total = inventing.price(rng, *(totals or rng.choice([(5, 100), (5, 100), (100, 400)])))
            placed = self._day - timedelta(rng.randrange(40 if status == DELIVERED else 12))
            if all(total != each["total"] and str(placed) != each["placed"] for each in others):
                break
        tracking = None
        if status in (SHIPPED, DELIVERED):
            tracking = self.verbatim(self.fresh(inventing.tracking_number))
            due = placed + timedelta(rng.randint(2, 14))
            expected = f"delivered {due}" if status == DELIVERED else str(due)
            self.data["parcels"][tracking] = {"carrier": self.fresh(inventing.carrier), "expected": expected}
        row: Record = {"email": email, "item": item.name, "total": total, "status": status, "placed": str(placed)}
        row |= {"address": self.fresh(inventing.address), "tracking": tracking}
        key = self.fresh(inventing.order_id)
        rows = list(self.data["orders"].items())
        rows.insert(rng.randint(0, len(rows)), (key, row))
        self.data["orders"] = dict(rows)
        return Order(key, item, row)

    def add_orders(self, email: str, statuses: Sequence[str] = USUAL, counts: Sequence[int] = (0, 1, 1, 2)) -> None:
        for _ in range(self.rng.choice(counts)):
            self.add_order(email, statuses)

    # The words

    def say(self, english: str, chinese: str, /, **values: object) -> str:
        """Fill in one phrasing of a table split on "|". Those that need a missing value are passed over."""
        table = (chinese if self.chinese else english).split("|")
        usable = [each for each in table if set(re.findall(r"{(\w+)}", each)) <= values.keys()]
        return self.rng.choices(usable, [2 if "{who}" in each else 1 for each in usable])[0].format(**values)

    def maybe(self, chance: float, english: str, chinese: str) -> str:
        return self.say(english, chinese) if self.rng.random() < chance else ""

    def join(self, *sentences: str) -> str:
        return ("" if self.chinese else " ").join(each for each in sentences if each)

    def listed(self, values: Sequence[object]) -> str:
        return "、".join(map(str, values)) if self.chinese else in_english(values)

    def status(self, status: str) -> str:
        """A status as an answer gives it."""
        return f"{CHINESE[status]}（{status}）" if self.chinese else status

    def called(self, item: Item) -> str:
        """An item as a task names it."""
        if self.chinese and self.rng.random() < 0.75:
            return item.chinese
        inline = item.name if item.name[1].isupper() else item.name.lower()
        return self.rng.choice([item.noun, item.noun, inline, inline, inline, item.name])

    def money(self, amount: float) -> str:
        written = f"{amount:.2f}" if isinstance(amount, float) else str(amount)
        return self.say("{n}|{n}|{n}|{n}|${n}|${n}|€{n}|£{n}|{n} dollars|{n} euros", "{n}|{n}元|{n}元|{n}块", n=written)

    def verbatim(self, value: str) -> str:
        """Mark a value that keeps its case and spacing whatever the task's style."""
        self._verbatim.append(value)
        return value

    def _styled(self, text: str, style: Callable[[str], str]) -> str:
        text = style(text)
        for value in self._verbatim:
            text = text.replace(style(value), value)
        return text

    def _dressed(self, text: str) -> str:
        text = self.join(self.maybe(0.25, *_OPENERS), text, self.maybe(0.18, *_CLOSERS))
        if self.rng.random() < (0.6 if self.lower else 0.06):
            text = text.rstrip(".?。？")
        if self.chinese:
            return self._styled(text, _spaced) if self.rng.random() < 0.65 else text
        return self._styled(text, str.lower) if self.lower else _capitalised(text)

    # The steps

    def note(self, finding: str) -> None:
        """Put a finding into the next thought."""
        if finding not in self._notes:
            self._notes.append(finding)

    def give(self, field: str) -> None:
        """Name a field of the answer in the last thought."""
        if field not in self._wanted:
            self._wanted.append(field)

    def _thought(self, plan: str) -> str:
        """The findings, then the plan if there is room for it."""
        found = " ".join(self._notes)
        self._notes.clear()
        whole = f"{found} {plan}".strip()
        return whole if len(whole.split()) <= _THOUGHT_WORDS else found

    def call(self, plan: str, tool: str, /, **arguments: Any) -> Any:
        """Take a step, unless the chain already holds its result."""
        key = f"{tool}{arguments}"
        if key not in self._results:
            self._results[key] = self._solution.call(self._thought(plan), tool, **arguments)
        return self._results[key]

    def find(self, name: str) -> list[Record]:
        name = name.lower() if self.lower else name
        found: list[Record] = self.call(f"Find the customer {name}.", "find_customer", name=name)
        if not found:
            self.note("No customer matches.")
            raise Absent(self.say("I found no customer named {n}.", "没有找到名叫{n}的客户。", n=name))
        return found

    def orders(self, email: str) -> list[Record]:
        found: list[Record] = self.call("List their orders.", "list_orders", email=email)
        if not found:
            self.note("The list is empty.")
            raise Absent(self.say("I found no orders for {e}.", "没有找到{e}的订单。", e=email))
        return found

    def details(self, key: str) -> Record:
        found: Record = self.call(f"Look at order {key}.", "get_order", order_id=key)
        if "error" in found:
            self.note(f"{key} was not found.")
            raise Absent(self.say("Order {k} was not found.", "没有找到订单{k}。", k=key))
        return {"id": key, **found}

    def parcel(self, number: str) -> Record:
        found: Record | None = self.call(f"Track parcel {number}.", "track_parcel", tracking_number=number)
        if found is None:
            self.note("The parcel has no record.")
            raise Absent(self.say("I found no tracking record for {n}.", "没有找到运单{n}的物流记录。", n=number))
        return found

    def answer(self, request: Request) -> str:
        try:
            return request.solve()
        except Absent as absent:
            return str(absent)

    def work_out(self, request: Request) -> Solution:
        self._solution = Solution(JOB, self.data, self._dressed(request.text))
        answer = self.answer(request)
        thought = self._thought(f"Give the {in_english(self._wanted)}." if self._wanted else "")
        return self._solution.finish(thought, self._styled(answer, _spaced))


Writer = Callable[[Desk], Request]


def as_kind(write: Writer) -> Kind:
    def kind(rng: Random) -> Solution:
        desk = Desk(rng)
        return desk.work_out(write(desk))

    return kind


def in_english(values: Sequence[object]) -> str:
    *others, last = map(str, values)
    return f"{', '.join(others)} and {last}" if others else last


def _spaced(text: str) -> str:
    return re.sub(r"(?<=[一-鿿])(?=[A-Za-z0-9#])|(?<=[A-Za-z0-9%])(?=[一-鿿])", " ", text)


def _capitalised(text: str) -> str:
    """Begin each sentence with a capital, unless it begins with an email."""
    return re.sub(r"(?:^|(?<=[.?!] ))[a-z](?![\w.]*@)", lambda found: found[0].upper(), text)
