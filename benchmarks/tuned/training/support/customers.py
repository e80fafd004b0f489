"""Questions about a customer, or about all of a customer's orders."""

from collections.abc import Callable, Sequence

from ....everyday.world import Record
from .desk import CHINESE, DELIVERED, PROCESSING, SHIPPED, USUAL, Desk, Request, Writer, in_english
from .naming import Person, forget, person

LIVE = (PROCESSING, SHIPPED, DELIVERED)  # totals leave no doubt about whether a cancelled order counts


def buyer(desk: Desk, counts: Sequence[int] = (1, 2, 2, 3, 3), statuses: Sequence[str] = USUAL) -> Person:
    customer = person(desk)
    desk.add_orders(customer.email, statuses, counts)
    return customer


def added(desk: Desk, rows: Sequence[Record]) -> float:
    """Add up the totals, in a thought."""
    total: float = round(sum(each["total"] for each in rows), 2)
    desk.note(f"{' + '.join(str(each['total']) for each in rows)} = {total}." if rows[1:] else "Just one order counts.")
    return total


def _described(desk: Desk, rows: Sequence[Record]) -> str:
    return desk.listed([desk.say("{id} ({item})", "{id}（{item}）", **each) for each in rows])


def having(desk: Desk, rows: Sequence[Record], status: str) -> list[Record]:
    """Pick the orders with a status, in a thought."""
    found = [each for each in rows if each["status"] == status]
    keys = [each["id"] for each in found]
    desk.note(f"{in_english(keys)} {'are' if keys[1:] else 'is'} {status}." if keys else f"None of them is {status}.")
    return found


def email(desk: Desk) -> Request:
    customer = person(desk, by_email=0)
    text = desk.say(
        "what is {w}'s email?|what's the email address of {w}?|find the email for {w}.|email for {w}?"
        "|I need to write to {w}. What address do I email?|which email do we have on file for {w}?"
        "|look up {w}'s email address.|how can I reach {w} by email?|what email does {w} use with us?",
        "{w}的邮箱是什么？|查一下{w}的电子邮箱。|我要给{w}发邮件，邮箱是多少？|客户{w}留的是哪个邮箱？",
        w=customer.who,
    )

    def solve() -> str:
        (found,) = desk.find(customer.who)
        desk.give("email")
        return desk.say("{name}'s email is {email}.", "{name}的邮箱是{email}。", **found)

    return Request(text, solve)


def namesakes(desk: Desk) -> Request:
    first, last = desk.data["customers"][desk.add_customer()]["name"].split()
    shared = desk.rng.choice([first, last])
    for _ in range(desk.rng.choice([0, 1, 1, 2])):
        desk.add_customer(first=first) if shared == first else desk.add_customer(last=last)
    text = desk.say(
        "which customers are called {w}?|do we have a customer named {w}?|search for customers named {w}."
        "|I only caught the name {w}. Who could it be?|list everyone called {w}.|is there a {w} in the system?"
        "|what is the full name of the customer called {w}?|who do we have under the name {w}?",
        "有哪些客户叫{w}？|系统里有叫{w}的客户吗？|我只听到{w}这个名字，全名是什么？",
        w=shared,
    )

    def solve() -> str:
        desk.give("full names")
        return desk.say("I found {n}.", "找到了{n}。", n=desk.listed([each["name"] for each in desk.find(shared)]))

    return Request(text, solve)


def _about_orders(english: str, chinese: str, reply: Callable[[Desk, str, list[Record]], str], least: int) -> Writer:
    def write(desk: Desk) -> Request:
        customer = buyer(desk, (least, 2, 3), LIVE if least > 1 else USUAL)
        text = desk.say(english, chinese, w=customer.who)
        return Request(text, lambda: reply(desk, _subject(desk, customer), customer.orders()))

    return write


def _subject(desk: Desk, customer: Person) -> str:
    return desk.say("The customer", "该客户") if "@" in customer.who else customer.who


def _listing(desk: Desk, who: str, rows: list[Record]) -> str:
    desk.give("ids and items")
    return desk.say("{w} has {n}.", "{w}的订单有{n}。", w=who, n=_described(desk, rows))


def _items(desk: Desk, who: str, rows: list[Record]) -> str:
    desk.give("items")
    return desk.say("{w} ordered: {n}.", "{w}买了{n}。", w=who, n=desk.listed([each["item"] for each in rows]))


def _statuses(desk: Desk, _: str, rows: list[Record]) -> str:
    desk.give("status of each")
    each = [desk.say("{k} is {s}", "{k}{s}", k=row["id"], s=desk.status(row["status"])) for row in rows]
    return desk.say("{n}.", "{n}。", n=desk.listed(each))


def _count(desk: Desk, who: str, rows: list[Record]) -> str:
    desk.note(f"{', '.join(each['id'] for each in rows)}: that is {len(rows)}.")
    return desk.say("{w} has {n} order{s}.", "{w}有{n}个订单。", w=who, n=len(rows), s="s" * (len(rows) > 1))


def _spent(desk: Desk, _: str, rows: list[Record]) -> str:
    return desk.say("The orders total {n}.", "订单合计{n}。", n=added(desk, rows))


def _count_and_spent(desk: Desk, who: str, rows: list[Record]) -> str:
    return desk.join(_count(desk, who, rows), _spent(desk, who, rows))


def _extreme(dear: bool) -> Callable[[Desk, str, list[Record]], str]:
    def reply(desk: Desk, _: str, rows: list[Record]) -> str:
        row = (max if dear else min)(rows, key=lambda each: each["total"])
        desk.note(f"{row['total']} is {'highest' if dear else 'lowest'}: {row['id']}.")
        return desk.say("It is {id} ({item}), at {total}.", "是{id}（{item}），金额{total}。", **row)

    return reply


def _latest(desk: Desk, _: str, rows: list[Record]) -> str:
    desk.note("I need each date.")
    row = max((desk.details(each["id"]) for each in rows), key=lambda each: each["placed"])
    desk.note(f"{row['placed']} is latest: {row['id']}.")
    return desk.say("It is {id} ({item}), placed on {placed}.", "是{id}（{item}），下单日期是{placed}。", **row)


listing = _about_orders(
    "list {w}'s orders.|which orders does {w} have?|show me the orders for {w}.|what are {w}'s order numbers?"
    "|pull up the order history of {w}.|orders for {w}?|what orders are on file for {w}?|does {w} have any orders?",
    "列出{w}的订单。|{w}有哪些订单？|查一下{w}名下的订单号。|{w}下过哪些单？",
    _listing,
    1,
)
items = _about_orders(
    "what has {w} ordered?|what did {w} buy?|which items has {w} bought from us?|name the products {w} ordered."
    "|what are the items on {w}'s orders?|tell me everything {w} has purchased.|items ordered by {w}?"
    "|remind me what {w} ordered.",
    "{w}买过什么？|{w}订了哪些商品？|{w}在我们这里买了什么东西？",
    _items,
    1,
)
statuses = _about_orders(
    "what is the status of each of {w}'s orders?|where do {w}'s orders stand?|give me an update on all orders for {w}."
    "|statuses of the orders from {w}?|{w} wants an update on every order.|what state are {w}'s orders in?"
    "|check the status of everything {w} ordered.|how are {w}'s orders coming along?",
    "{w}的订单都是什么状态？|查一下{w}每个订单的状态。|{w}的几个订单分别到哪一步了？",
    _statuses,
    2,
)
count = _about_orders(
    "how many orders does {w} have?|how many orders has {w} placed?|count the orders for {w}.|order count for {w}?"
    "|how many times has {w} ordered from us?|what is the number of orders under {w}?"
    "|tell me how many orders we have from {w}.|how many purchases has {w} made?",
    "{w}有几个订单？|{w}一共下过多少单？|统计一下{w}的订单数量。|{w}在我们这里买过几次？",
    _count,
    1,
)
spent = _about_orders(
    "how much has {w} spent in total?|what do {w}'s orders add up to?|add up all the orders of {w}."
    "|what is the combined value of {w}'s orders?|total spend for {w}?|how much has {w} paid us altogether?"
    "|sum the totals of the orders from {w}.|what's the total of everything {w} ordered?",
    "{w}一共花了多少钱？|{w}所有订单加起来是多少？|算一下{w}的订单总额。|{w}累计消费多少？",
    _spent,
    2,
)
count_and_spent = _about_orders(
    "how many orders does {w} have, and what do they total?|order count and total spend for {w}?"
    "|count {w}'s orders and add them up.|how often has {w} ordered, and for how much altogether?"
    "|give me the number of orders from {w} and their sum.|how many orders has {w} placed? And the combined value?"
    "|for {w}, I need the order count and the overall amount.|how many purchases has {w} made, and for what total?",
    "{w}有几个订单，一共多少钱？|统计{w}的订单数和总额。|{w}下过几单？总共花了多少？",
    _count_and_spent,
    2,
)
dearest = _about_orders(
    "what is {w}'s most expensive order?|which of {w}'s orders cost the most?|what's the priciest thing {w} bought?"
    "|find the biggest order from {w}.|which order of {w} has the highest total?|dearest order for {w}?"
    "|what did {w} spend the most on?|what was {w}'s largest purchase, and how much was it?",
    "{w}最贵的订单是哪个？|{w}买过最贵的东西是什么？|{w}哪个订单金额最高？",
    _extreme(True),
    2,
)
cheapest = _about_orders(
    "what is {w}'s cheapest order?|which of {w}'s orders cost the least?|what's the cheapest thing {w} bought?"
    "|find the smallest order from {w}.|which order of {w} has the lowest total?|least expensive order for {w}?"
    "|what did {w} spend the least on?|what was {w}'s cheapest purchase, and how much was it?",
    "{w}最便宜的订单是哪个？|{w}买过最便宜的东西是什么？|{w}哪个订单金额最低？",
    _extreme(False),
    2,
)
latest = _about_orders(
    "what is {w}'s most recent order?|what did {w} order last?|which of {w}'s orders is the newest?"
    "|find the latest order from {w}.|newest order for {w}?|what was {w}'s last purchase, and when?"
    "|which order did {w} place most recently?|show me the last thing {w} bought.",
    "{w}最近的订单是哪个？|{w}最后一次买了什么？|{w}最新下的是哪一单？",
    _latest,
    2,
)


def _about_status(english: str, chinese: str, reply: Callable[[Desk, list[Record], str], str]) -> Writer:
    def write(desk: Desk) -> Request:
        customer, status = person(desk), desk.rng.choice(USUAL)
        desk.add_order(customer.email, [status] * 16 + list(LIVE))
        desk.add_orders(customer.email, [status, *USUAL], (1, 2, 2))
        word = desk.say(f"{status}|still {status}" if status == PROCESSING else status, CHINESE[status])

        def solve() -> str:
            rows = having(desk, customer.orders(), status)
            who, state = _subject(desk, customer), CHINESE[status] if desk.chinese else status
            return (
                reply(desk, rows, state)
                if rows
                else desk.say("{w} has no {s} order.", "{w}没有{s}的订单。", w=who, s=state)
            )

        return Request(desk.say(english, chinese, w=customer.who, s=status, be=word), solve)

    return write


with_status = _about_status(
    "which of {w}'s orders are {be}?|does {w} have any {s} orders?|list the {s} orders of {w}.|{s} orders for {w}?"
    "|is anything from {w} {be}?|which order of {w} is {be}?|show me what is {be} for {w}."
    "|which item of {w}'s is {be}?",
    "{w}有哪些{be}的订单？|{w}的哪个订单{be}？|列出{w}{be}的订单。",
    lambda desk, rows, status: desk.say(
        "{n} {v} {s}.", "{s}的是{n}。", n=_described(desk, rows), v="are" if rows[1:] else "is", s=status
    ),
)
count_with_status = _about_status(
    "how many of {w}'s orders are {be}?|how many {s} orders does {w} have?|count the {s} orders for {w}."
    "|number of {s} orders for {w}?|how many orders from {w} are {be}?|tell me how many orders are {be} for {w}."
    "|I need a count of {w}'s {s} orders.|for {w}, how many orders show as {s}?",
    "{w}有几个{be}的订单？|{w}{be}的订单有多少个？|数一下{w}{be}的订单。",
    lambda desk, rows, status: desk.say(
        "{n} {v} {s}.", "有{n}个{s}的订单。", n=len(rows), v="orders are" if rows[1:] else "order is", s=status
    ),
)
spent_with_status = _about_status(
    "what do {w}'s {s} orders add up to?|total of the {s} orders for {w}?|add up the orders of {w} that are {be}."
    "|how much are {w}'s {s} orders worth?|sum only the {s} orders from {w}.|what is the value of {w}'s {s} orders?"
    "|counting just {s} orders, what is {w}'s total?|how much does {w} have in {s} orders?",
    "{w}{be}的订单一共多少钱？|把{w}{be}的订单金额加起来。|只算{be}的订单，{w}的总额是多少？",
    lambda desk, rows, status: desk.say(
        "The {s} orders total {n}.", "{s}的订单合计{n}。", n=added(desk, rows), s=status
    ),
)


def ever_bought(desk: Desk) -> Request:
    customer = buyer(desk, (1, 2))
    item = desk.add_order(customer.email).item if desk.rng.random() < 0.6 else desk.new_item()
    called = desk.called(item)
    text = desk.say(
        "did {w} order the {i}?|has {w} ever bought the {i}?|is there an order for the {i} from {w}?"
        "|check whether {w} ordered the {i}.|{w} claims to have bought the {i} from us. True?"
        "|did we sell the {i} to {w}?|does {w} have an order for the {i}?|any {i} order under {w}?",
        "{w}买过{i}吗？|{w}有没有{i}的订单？|查一下{w}是否订过{i}。",
        w=customer.who,
        i=called,
    )

    def solve() -> str:
        for row in customer.orders():
            if row["item"] == item.name:
                desk.note(f"The {item.noun} {'are' if item.plural else 'is'} {row['id']}.")
                return desk.say("Yes, in order {id} ({item}).", "买过，订单是{id}（{item}）。", **row)
        desk.note(f"No {item.noun} in the list.")
        return desk.say("I found no {i} order for {w}.", "没有找到{w}的{i}订单。", i=called, w=customer.who)

    return Request(text, solve)


def of_nobody(*writers: Writer) -> Writer:
    """Ask one of the questions about a customer who does not exist."""

    def write(desk: Desk) -> Request:
        request = desk.rng.choice(writers)(desk)
        for each in list(desk.data["customers"]):
            forget(desk, each)
        return request

    return write
