"""The ways in which a task names a customer or an order, each with the steps that find it.

An id leads to `get_order`. A name leads to `find_customer`, and an email to `list_orders`, always with no filter.
An order that was picked from a list is opened only for a field that the list lacks.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from ....everyday.world import Record
from .desk import CANCELLED, CHINESE, DELIVERED, PROCESSING, SHIPPED, USUAL, Absent, Desk, Order, Request, Writer

_DESCRIBED = {
    PROCESSING: "processing|unshipped|pending",
    SHIPPED: "shipped|shipped|in-transit",
    DELIVERED: "delivered",
    CANCELLED: "cancelled|canceled",
}
_CLAUSES = {
    PROCESSING: "that is still processing|that hasn't shipped yet|that is still being processed",
    SHIPPED: "that is on its way|that is in transit|that is marked shipped",
    DELIVERED: "that was delivered|that has already arrived",
    CANCELLED: "that was cancelled|that got cancelled",
}


@dataclass
class Person:
    """A customer, and the name or email that the task calls them by."""

    desk: Desk
    email: str
    who: str

    def orders(self) -> list[Record]:
        return self.desk.orders(self.who if "@" in self.who else self.desk.find(self.who)[0]["email"])


def person(desk: Desk, email: str = "", by_email: float = 0.22) -> Person:
    """Call a customer, by default a new one, by their full name, first name or email."""
    email = email or desk.add_customer()
    name = desk.data["customers"][email]["name"]
    who = email if desk.rng.random() < by_email else desk.rng.choice([name, name, name, name.split()[0]])
    return Person(desk, email, who)


@dataclass
class Named:
    """An order as a task names it.

    In `words`, `o` is a phrase for the order and `t` one for the thing ordered. Some ways add `who` and `item`.
    `lead` is a sentence that introduces the order, for a request that then says only "the order".
    """

    desk: Desk
    order: Order
    words: dict[str, str]
    search: Callable[[], Record]
    lead: str = ""
    _found: Record = field(default_factory=dict)

    def say(self, english: str, chinese: str, /, **values: object) -> str:
        return self.desk.say(english, chinese, **self.words, **values)

    def summary(self) -> Record:
        """Take the steps that show the order's id, item, total and status."""
        self._found = self._found or self.search()
        return self._found

    def details(self) -> Record:
        return self.desk.details(self.summary()["id"])

    def again(self) -> "Named":
        """The order as a later sentence names it."""
        phrase = self.desk.say("that order|the order|the same order", "这个订单|这单|该订单")
        return Named(self.desk, self.order, {"o": phrase, "t": phrase}, self.summary)


Way = Callable[[Desk, Order], Named]


def _plain(desk: Desk, order: Order, phrase: str, search: Callable[[], Record]) -> Named:
    return Named(desk, order, {"o": phrase, "t": phrase}, search)


def by_id(desk: Desk, order: Order) -> Named:
    if desk.rng.random() < 0.8:  # otherwise a task in lower case has the id in lower case too
        desk.verbatim(order.id)
    phrase = desk.say(
        "order {k}|" * 8 + "{k}|{k}|{k}|order #{k}|order number {k}",
        "订单{k}|订单{k}|订单{k}|{k}|{k}这个订单|{k}这单",
        k=order.id,
    )
    return _plain(desk, order, phrase, lambda: desk.details(order.id))


def by_id_with_more(desk: Desk, order: Order) -> Named:
    """The id comes with a name or an item, which need no look-up."""
    phrase = desk.say(
        "{n}'s order {k}|order {k} for {n}|order {k} ({n})|order {k} (the {i})|the {i} order {k}",
        "{n}的订单{k}|订单{k}（{i}）|客户{n}的订单{k}",
        k=desk.verbatim(order.id),
        n=person(desk, order.row["email"], 0).who,
        i=desk.called(order.item),
    )
    return _plain(desk, order, phrase, lambda: desk.details(order.id))


def _with_item(desk: Desk, order: Order, who: str, rows: Callable[[], list[Record]]) -> Named:
    item = desk.called(order.item)
    english = item.lower() if item.isascii() else order.item.name.lower()
    english = english if len(english.split()) < 3 else order.item.noun

    def search() -> Record:
        for row in rows():
            if row["item"] == order.item.name:
                desk.note(f"The {english} {'are' if order.item.plural else 'is'} {row['id']}.")
                return row
        desk.note(f"No {english} in the list.")
        raise Absent(desk.say("I found no {i} order for {w}.", "没有找到{w}的{i}订单。", i=item, w=who))

    owned = "" if "@" in who else "{w}'s {i} order|{w}'s {i} order|{w}'s order for the {i}|{w}'s order of the {i}|"
    chinese = "{w}的{i}订单|{w}买的{i}|{w}订的{i}|客户{w}的{i}订单|{w}买{i}的那单"
    phrase = desk.say(
        owned + "the {i} order from {w}|the {i} order for {w}|the {i} order of {w}", chinese, w=who, i=item
    )
    thing = desk.say("{w}'s {i}|{w}'s {i}|the {i} {w} ordered|the {i} that {w} bought", chinese, w=who, i=item)
    words = {"o": phrase, "t": phrase if order.item.plural else thing, "who": who, "item": item}
    return Named(desk, order, words, search)


def by_item(desk: Desk, order: Order) -> Named:
    owner = person(desk, order.row["email"])
    desk.add_orders(owner.email)
    return _with_item(desk, order, owner.who, owner.orders)


def by_shared_name(desk: Desk, order: Order) -> Named:
    """Two customers have the first name, and only one of them ordered the item."""
    owner = order.row["email"]
    first = desk.data["customers"][owner]["name"].split()[0]
    desk.add_orders(desk.add_customer(first), counts=(1, 2))
    desk.add_orders(owner, counts=(0, 1))
    if desk.rng.random() < 0.6:
        desk.data["customers"][owner] = desk.data["customers"].pop(owner)

    def rows() -> list[Record]:
        one, two = desk.find(first)
        desk.note(f"Two match. Try {one['name']}.")
        found = desk.orders(one["email"])
        if any(each["item"] == order.item.name for each in found):
            return found
        desk.note(f"No {order.item.noun} here. Try {two['name']}.")
        return desk.orders(two["email"])

    return _with_item(desk, order, first, rows)


def by_status(desk: Desk, order: Order) -> Named:
    owner, status = person(desk, order.row["email"]), order.row["status"]
    desk.add_orders(owner.email, [each for each in USUAL if each != status], (1, 1, 2))
    phrase = desk.say(
        "{w}'s {s} order|{w}'s {s} order|the {s} order of {w}|the order from {w} {c}|{w}'s order {c}",
        "{w}{s}的订单|{w}那个{s}的订单|{w}名下{s}的那单",
        w=owner.who,
        s=desk.say(_DESCRIBED[status], "处理中|还没发货" if status == PROCESSING else CHINESE[status]),
        c=desk.say(_CLAUSES[status], ""),
    )

    def search() -> Record:
        for row in owner.orders():
            if row["status"] == status:
                desk.note(f"The {status} one is {row['id']}.")
                return row
        desk.note(f"None of them is {status}.")
        raise Absent(desk.say("{w} has no {s} order.", "{w}没有{z}的订单。", w=owner.who, s=status, z=CHINESE[status]))

    return _plain(desk, order, phrase, search)


def by_owner(desk: Desk, order: Order) -> Named:
    """The customer has only this order."""
    owner = person(desk, order.row["email"])

    def search() -> Record:
        (row,) = owner.orders()
        desk.note(f"The only order is {row['id']}.")
        return row

    phrase = desk.say("{w}'s order|{w}'s order|the order from {w}|the order for {w}", "{w}的订单|{w}那单", w=owner.who)
    return _plain(desk, order, phrase, search)


def by_date(desk: Desk, order: Order) -> Named:
    """It is the newer or the older of the customer's two orders."""
    owner = person(desk, order.row["email"])
    other = desk.add_order(owner.email, [order.row["status"]])
    newer = order.row["placed"] > other.row["placed"]

    def search() -> Record:
        listed = owner.orders()
        desk.note("I need both dates.")
        rows = [desk.details(each["id"]) for each in listed]
        row = (max if newer else min)(rows, key=lambda each: each["placed"])
        desk.note(f"{row['placed']} is {'later' if newer else 'earlier'}: {row['id']}.")
        return row

    rank = (
        desk.say("latest|most recent|newest|last", "最近|最新") if newer else desk.say("first|oldest|earliest", "最早")
    )
    return _plain(desk, order, desk.say("{w}'s {r} order", "{w}{r}的订单|{w}{r}的那单", w=owner.who, r=rank), search)


def by_price(desk: Desk, order: Order) -> Named:
    """It is the customer's dearest or cheapest order."""
    owner, total = person(desk, order.row["email"]), int(order.row["total"])
    dear = total < 12 or desk.rng.random() < 0.6
    for _ in range(desk.rng.randint(1, 2)):
        desk.add_order(owner.email, totals=(2, total) if dear else (total + 1, total + 150))

    def search() -> Record:
        row = (max if dear else min)(owner.orders(), key=lambda each: each["total"])
        desk.note(f"{row['total']} is {'highest' if dear else 'lowest'}: {row['id']}.")
        return row

    rank = desk.say("most expensive|dearest|priciest", "最贵|金额最高") if dear else desk.say("cheapest", "最便宜")
    return _plain(desk, order, desk.say("{w}'s {r} order", "{w}{r}的订单|{w}{r}的那单", w=owner.who, r=rank), search)


def by_customer(desk: Desk, order: Order) -> Named:
    """Any of the ways that start from a customer."""
    ways = [by_item, by_status, by_owner, by_shared_name, by_date, by_price]
    return desk.rng.choices(ways, [34, 5, 6, 1.5, 1, 1])[0](desk, order)


def by_number(desk: Desk, order: Order) -> Named:
    """Any of the ways that give the id."""
    return (by_id if desk.rng.random() < 0.88 else by_id_with_more)(desk, order)


def by_id_or_item(desk: Desk, order: Order) -> Named:
    return (by_id if desk.rng.random() < 0.6 else by_item)(desk, order)


def unknown_id(desk: Desk, order: Order) -> Named:
    del desk.data["orders"][order.id]
    return by_id(desk, order)


def unknown_customer(desk: Desk, order: Order) -> Named:
    named = desk.rng.choice([by_item, by_owner])(desk, order)
    forget(desk, order.row["email"])
    return named


def unknown_order(desk: Desk, order: Order) -> Named:
    """The customer exists, but has no order of that item or status."""
    named = desk.rng.choice([by_item, by_item, by_item, by_status])(desk, order)
    del desk.data["orders"][order.id]
    if not desk.data["orders"]:
        desk.add_orders(order.row["email"], counts=(1, 2))
    return named


def forget(desk: Desk, email: str) -> None:
    """Take a customer and their orders out of the shop, after the task has named them."""
    del desk.data["customers"][email]
    desk.data["orders"] = {key: row for key, row in desk.data["orders"].items() if row["email"] != email}


@dataclass(frozen=True)
class Want:
    """What is wanted of an order, with the statuses and the range of totals that the order is drawn from."""

    ask: Callable[[Desk, Named], Request]
    statuses: Sequence[str] = USUAL
    totals: tuple[int, int] | None = None

    def name(self, desk: Desk, way: Way) -> Named:
        return way(desk, desk.add_order(desk.add_customer(), self.statuses, self.totals))

    def of(self, way: Way) -> Writer:
        """Cross what is wanted with a way to name the order."""

        def write(desk: Desk) -> Request:
            named = self.name(desk, way)
            if desk.rng.random() < 0.15:
                named = _introduced(desk, named)
            request = self.ask(desk, named)
            return Request(desk.join(named.lead, request.text), request.solve)

        return write


def _introduced(desk: Desk, named: Named) -> Named:
    lead = named.say(
        "I have a ticket about {o}.|This is about {o}.|Someone is calling about {o}.|Re: {o}.|Have a look at {o}."
        "|{who} called about the {item}.|{who} ordered the {item} from us.|{who} wrote in about the {item}.",
        "有个工单是关于{o}的。|客户来问{o}。|看一下{o}。|{who}在我们这里买了{item}。",
    )
    phrase = desk.say("the order|that order|this order", "这个订单|这单|该订单")
    return Named(desk, named.order, {"o": phrase, "t": phrase}, named.search, lead)
