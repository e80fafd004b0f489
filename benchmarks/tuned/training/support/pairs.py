"""Questions that compare or add two orders, and requests that hold two things."""

from collections.abc import Callable, Sequence

from ....everyday.world import Record
from .customers import LIVE, added
from .desk import SHIPPED, Desk, Order, Request, Writer
from .naming import Named, Want, Way, by_id, by_id_or_item, by_item, person
from .questions import noun, tell, tracking_of, yes_or_no


def _two_orders(desk: Desk, statuses: Sequence[str], way: Way = by_id) -> tuple[Named, Named]:
    one, two = (way(desk, desk.add_order(desk.add_customer(), statuses)) for _ in range(2))
    return one, two


def _pair(english: str, chinese: str, reply: Callable[[Desk, Named, Named], str], shipped: bool = False) -> Writer:
    def write(desk: Desk) -> Request:
        one, two = _two_orders(desk, [SHIPPED] if shipped else LIVE, by_id if shipped else _mostly_by_id)
        both = desk.say("{a} and {b}", "{a}和{b}", a=one.words["o"], b=two.words["o"])
        if "who" not in one.words | two.words and desk.rng.random() < 0.5:
            both = desk.say("orders {a} and {b}", "订单{a}和{b}", a=one.order.id, b=two.order.id)
        text = desk.say(english, chinese, a=one.words["o"], b=two.words["o"], both=both)
        return Request(text, lambda: reply(desk, one, two))

    return write


def _mostly_by_id(desk: Desk, order: Order) -> Named:
    return (by_id if desk.rng.random() < 0.85 else by_item)(desk, order)


def _sum(desk: Desk, one: Named, two: Named) -> str:
    return desk.say("Together they total {n}.", "两个订单合计{n}。", n=added(desk, [one.summary(), two.summary()]))


def _by_total(one: Named, two: Named) -> list[Record]:
    return sorted([one.summary(), two.summary()], key=lambda each: each["total"])


def _dearer(desk: Desk, one: Named, two: Named) -> str:
    low, high = _by_total(one, two)
    desk.note(f"{high['total']} is more than {low['total']}.")
    return desk.say("Order {id} costs more, at {total}.", "订单{id}更贵，金额是{total}。", **high)


def _cheaper(desk: Desk, one: Named, two: Named) -> str:
    low, high = _by_total(one, two)
    desk.note(f"{low['total']} is less than {high['total']}.")
    return desk.say("Order {id} costs less, at {total}.", "订单{id}更便宜，金额是{total}。", **low)


def _gap(desk: Desk, one: Named, two: Named) -> str:
    low, high = (each["total"] for each in _by_total(one, two))
    desk.note(f"{high} - {low} = {round(high - low, 2)}.")
    return desk.say("The difference is {n}.", "相差{n}。", n=round(high - low, 2))


def _earlier(desk: Desk, one: Named, two: Named) -> str:
    first, second = sorted([one.details(), two.details()], key=lambda each: each["placed"])
    desk.note(f"{first['placed']} is before {second['placed']}.")
    return desk.say("Order {id} was placed first, on {placed}.", "订单{id}更早，下单日期是{placed}。", **first)


def _sooner(desk: Desk, one: Named, two: Named) -> str:
    dated = [(desk.parcel(tracking_of(desk, each))["expected"], each.summary()["id"]) for each in (one, two)]
    (day, key), (later, _) = sorted(dated)
    if day == later:
        desk.note("The dates are the same.")
        return desk.say("Both are expected on {d}.", "两个订单都预计{d}送达。", d=day)
    desk.note(f"{day} is before {later}.")
    return desk.say("Order {k} is expected first, on {d}.", "订单{k}先到，预计{d}送达。", k=key, d=day)


total = _pair(
    "what do {both} come to together?|add up {both}.|what is the combined total of {both}?|sum of {both}?"
    "|how much are {both} in total?|what's {a} plus {b}?|give me one total for {both}."
    "|how much was paid for {both} altogether?",
    "{both}一共多少钱？|把{both}的金额加起来。|{both}合计是多少？",
    _sum,
)
dearer = _pair(
    "which costs more, {a} or {b}?|which is more expensive: {a} or {b}?|of {both}, which has the higher total?"
    "|compare {both}. Which is dearer?|{a} or {b}: which is bigger?|which of {both} was pricier?"
    "|tell me which of {both} is worth more.|between {both}, which has the larger amount?",
    "{both}哪个更贵？|{both}哪个金额更高？|比较一下{both}，哪个花钱多？",
    _dearer,
)
cheaper = _pair(
    "which costs less, {a} or {b}?|which is cheaper: {a} or {b}?|of {both}, which has the lower total?"
    "|compare {both}. Which is cheaper?|{a} or {b}: which is smaller?|which of {both} was less expensive?"
    "|tell me which of {both} is worth less.|between {both}, which has the smaller amount?",
    "{both}哪个更便宜？|{both}哪个金额更低？|比较一下{both}，哪个花钱少？",
    _cheaper,
)
gap = _pair(
    "what is the price difference between {both}?|by how much do the totals of {both} differ?|price gap for {both}?"
    "|how far apart are {both} in price?|work out the difference in cost between {both}."
    "|{a} versus {b}: how big is the difference in total?|how much more does the dearer of {both} cost?"
    "|I need the difference between the amounts of {both}.",
    "{both}差多少钱？|{both}的金额相差多少？|算一下{both}的差价。",
    _gap,
)
earlier = _pair(
    "which was placed first, {a} or {b}?|which is older: {a} or {b}?|of {both}, which was ordered earlier?"
    "|which of {both} did we take first?|{a} or {b}: which has the earlier order date?|which of {both} is older?"
    "|tell me the older of {both}.|compare the order dates of {both}. Which is first?",
    "{both}哪个下单更早？|{both}哪个是先下的？|比较{both}的下单日期，哪个在前？",
    _earlier,
)
sooner = _pair(
    "which will arrive first, {a} or {b}?|which is due sooner: {a} or {b}?|of {both}, which gets delivered first?"
    "|which of {both} is expected earlier?|{a} or {b}: which has the earlier ETA?|which of {both} lands first?"
    "|tell me which of {both} arrives sooner.|compare the delivery dates of {both}. Which is first?",
    "{both}哪个先到？|{both}哪个预计更早送达？|{both}，客户会先收到哪个？",
    _sooner,
    shipped=True,
)


def alike(desk: Desk) -> Request:
    """Ask whether two orders have the same address, customer or status."""
    one, two = _two_orders(desk, LIVE)
    column = desk.rng.choice(["address", "email", "status"])
    if column != "status" and desk.rng.random() < 0.5:
        two.order.row.update({each: one.order.row[each] for each in ("email", column)})
    text = desk.say(
        "do {a} and {b} have the same {f}?|is the {f} on {a} the same as on {b}?|same {f} for {a} and {b}?"
        "|check whether {a} and {b} share the same {f}.|does the {f} of {a} match that of {b}?"
        "|compare {a} with {b}: is the {f} identical?|is the {f} the same for {a} and {b}?"
        "|I think {a} and {b} have the same {f}. Am I right?",
        "{a}和{b}的{f}是不是一样？|{a}的{f}和{b}的是否相同？|核对一下{a}和{b}的{f}是否一致。",
        a=one.words["o"],
        b=two.words["o"],
        f=noun(desk, column),
    )

    def solve() -> str:
        first, second = one.details()[column], two.details()[column]
        desk.note(f"The {column} is {'the same' if first == second else 'different'}.")
        words = ("{y}, both have {a}.", "{y}，都是{a}。") if first == second else _DIFFERENT
        return desk.say(*words, y=yes_or_no(desk, first == second), a=first, b=second)

    return Request(text, solve)


_DIFFERENT = ("{y}, the first has {a} and the second has {b}.", "{y}，前者是{a}，后者是{b}。")


def field_of_both(desk: Desk) -> Request:
    field = desk.rng.choice(["status", "status", "total", "item", "date", "address", "tracking number"])
    one, two = _two_orders(desk, [SHIPPED] if field == "tracking number" else LIVE)
    text = desk.say(
        "what is the {f} of each of {a} and {b}?|give me the {f} for {a} and for {b}.|{f} for {a}, and for {b}?"
        "|check the {f} on {a}, then on {b}.|I need the {f} of {a} as well as that of {b}."
        "|look up {a} and {b} and tell me the {f} of each.|what's the {f} of {a}? And of {b}?|{a}, {b}: {f} of each?",
        "{a}和{b}的{f}分别是什么？|分别查一下{a}和{b}的{f}。|{a}的{f}是什么？{b}呢？",
        a=one.words["o"],
        b=two.words["o"],
        f=noun(desk, field),
    )
    return Request(text, lambda: desk.join(*(_labelled(desk, each, tell(desk, each, field)) for each in (one, two))))


def _labelled(desk: Desk, named: Named, answer: str) -> str:
    """Say which order an answer is about, unless it says so itself."""
    key = named.summary()["id"]
    return answer if key in answer else desk.say("{k}: {a}", "{k}：{a}", k=key, a=answer)


def two_items(desk: Desk) -> Request:
    """Add up two of one customer's orders, named by their items."""
    customer = person(desk)
    one, two = (desk.add_order(customer.email, LIVE).item for _ in range(2))
    desk.add_orders(customer.email, counts=(0, 1, 1))
    text = desk.say(
        "how much did {w} pay for the {a} and the {b} together?|add up {w}'s {a} and {b}.|{w}: {a} plus {b}, total?"
        "|what is the combined cost of the {a} and the {b} that {w} ordered?|what do {w}'s {a} and {b} come to?"
        "|{w} bought the {a} and the {b}. What's the sum?|total of the {a} and {b} orders for {w}?"
        "|what did the {a} and the {b} cost {w} altogether?",
        "{w}买的{a}和{b}一共多少钱？|把{w}的{a}和{b}订单加起来。|{w}订了{a}和{b}，合计多少？",
        w=customer.who,
        a=desk.called(one),
        b=desk.called(two),
    )

    def solve() -> str:
        rows = {each["item"]: each for each in customer.orders()}
        return desk.say(
            "Together they total {n}.", "两个订单合计{n}。", n=added(desk, [rows[one.name], rows[two.name]])
        )

    return Request(text, solve)


def _both(desk: Desk, first: Request, second: Request) -> str:
    rest = second.text
    if not desk.chinese and rest[0].isupper() and rest.split()[0] in ("The", "They", "It", "We"):
        rest = rest[0].lower() + rest[1:]
    return desk.say(
        "{a} Also, {b}|{a} And {b}|{a} Second thing: {b}|{a} {b}", "{a}另外，{b}|{a}还有，{b}", a=first.text, b=rest
    )


def of_two_orders(firsts: Sequence[Want], seconds: Sequence[Want]) -> Writer:
    """Want one thing of one order, and another thing of another."""

    def write(desk: Desk) -> Request:
        wants = desk.rng.choice(firsts), desk.rng.choice(seconds)
        names = wants[0].name(desk, by_id_or_item), wants[1].name(desk, by_id)
        parts = [(named, want.ask(desk, named)) for want, named in zip(wants, names, strict=True)]
        text = _both(desk, parts[0][1], parts[1][1])
        return Request(text, lambda: desk.join(*(_labelled(desk, named, desk.answer(each)) for named, each in parts)))

    return write


def of_one_order(firsts: Sequence[Want], seconds: Sequence[Want]) -> Writer:
    """Want two things of one order. The second must not depend on what the first changes."""

    def write(desk: Desk) -> Request:
        want = desk.rng.choice(firsts)
        named = want.name(desk, by_id_or_item)
        first, second = want.ask(desk, named), desk.rng.choice(seconds).ask(desk, named.again())
        return Request(_both(desk, first, second), lambda: desk.join(first.solve(), second.solve()))

    return write
