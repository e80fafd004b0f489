"""Questions about one order or parcel."""

from collections.abc import Callable
from datetime import date, timedelta

from ....everyday.world import Record
from . import inventing
from .desk import CANCELLED, CHINESE, DELIVERED, PROCESSING, SHIPPED, Absent, Desk, Request, Writer
from .naming import Named, Want

SENT = (SHIPPED, SHIPPED, SHIPPED, DELIVERED)

# For each field: the nouns for it in English and Chinese, then the questions in each.
_FIELDS = {
    "status": (
        "status|status|current status",
        "状态|当前状态",
        "what state is {o} in?|what's happening with {t}?|any update on {t}?|where does {o} stand?"
        "|is {o} processing, shipped or delivered?|how far along is {o}?|{who} wants to know the status of the {item}.",
        "{o}现在是什么状态？|{o}处理到哪一步了？|{o}现在怎么样了？",
    ),
    "total": (
        "total|total|price|amount|value",
        "金额|总价|价格",
        "how much was {t}?|how much did {t} cost?|what did the customer pay for {t}?|what does {o} come to?"
        "|how much is {o} for?|what did we charge for {t}?|how much did {who} pay for the {item}?"
        "|what did the {item} cost {who}?|how much was {who} charged for the {item}?",
        "{o}多少钱？|{o}花了多少钱？|{o}一共付了多少？|{who}买{item}花了多少钱？",
    ),
    "item": (
        "item|product",
        "商品",
        "what is in {o}?|what was ordered in {o}?|which item is {o} for?|what did the customer buy in {o}?"
        "|what product is on {o}?|what does {o} contain?|remind me what {o} was for.",
        "{o}买的是什么？|{o}里是什么商品？|{o}订了什么东西？",
    ),
    "date": (
        "order date|purchase date",
        "下单日期|下单时间",
        "when was {o} placed?|on what date was {o} placed?|what day was {o} made?|when did the customer place {o}?"
        "|when did we take {o}?|when did {who} order the {item}?|on what date did {who} buy the {item}?",
        "{o}是什么时候下单的？|{o}是哪天下的单？|{who}是哪天买的{item}？",
    ),
    "address": (
        "address|delivery address|shipping address",
        "收货地址|地址|配送地址",
        "where is {t} being sent?|what address is {t} going to?|which address is on {o}?|where does {t} ship to?"
        "|what address do we have for {o}?|to which address is {t} delivered?|where are we sending {t}?"
        "|which address did {who} give for the {item}?|where does {who} want the {item} delivered?",
        "{o}寄到哪里？|{o}是送到哪个地址的？|{o}留的是什么地址？",
    ),
    "email": (
        "customer email|contact email|email address",
        "客户邮箱|联系邮箱",
        "who placed {o}?|which email is on {o}?|who is the customer on {o}?|how do I email the buyer of {o}?"
        "|which account does {o} belong to?|what is the email of the customer who placed {o}?|whose is {o}?",
        "{o}是谁下的？|{o}是用哪个邮箱下的？|下{o}的客户邮箱是什么？",
    ),
    "id": (
        "order id|order number",
        "订单号|订单编号",
        "which order is {t}?|what number does {o} have?|under which id is {o}?"
        "|{who} lost the order number for the {item}. What is it?|in which order did {who} buy the {item}?",
        "{o}是哪个订单号？|{who}忘了{item}的订单号，是多少？",
    ),
    "tracking number": (
        "tracking number|tracking number|tracking code|parcel number",
        "运单号|快递单号|物流单号",
        "which tracking number does {t} have?|is there a tracking number for {t}?|what number can I track {t} with?"
        "|{who} wants the tracking number for the {item}.|the customer lost the tracking code for {t}. What is it?",
        "{o}有快递单号吗？|{o}用哪个单号查物流？|{who}想要{item}的快递单号。",
    ),
    "carrier": (
        "carrier|carrier|courier|shipping company",
        "承运商|快递公司|物流公司",
        "which carrier has {t}?|who is delivering {t}?|which courier is handling {t}?|who did we ship {t} with?"
        "|what company is carrying {t}?|which carrier is bringing {t}?|which delivery firm took {t}?"
        "|{who} asks which courier has the {item}.|who is bringing the {item} to {who}?",
        "{o}是哪家快递送的？|{o}走的哪家物流？|{o}由谁配送？|{who}想知道{item}发的什么快递。",
    ),
    "delivery date": (
        "delivery date|expected delivery date|ETA|arrival date",
        "送达日期|预计送达时间",
        "when will {t} arrive?|when is {t} expected?|when is {t} due?|what day should {t} get there?"
        "|when should the customer expect {t}?|when will {t} be delivered?|when will {who} get the {item}?"
        "|{who} is asking when the {item} will arrive.|{who} is waiting for the {item}. When is delivery expected?",
        "{o}什么时候到？|{o}预计哪天送达？|{o}几号能收到？|{who}问{item}什么时候能到。",
    ),
}
_FRAMES = (
    "what is the {f} of {t}?|what's the {f} for {t}?|tell me the {f} of {o}.|{f} for {t}?|look up the {f} for {o}."
    "|I need the {f} for {t}.|can you check the {f} on {o}?|give me the {f} of {t}, please.|{o}: {f}?"
    "|could you find the {f} for {t}?",
    "{o}的{f}是什么？|查一下{o}的{f}。|请告诉我{o}的{f}。|帮我看看{o}的{f}。",
)
_FRAMES_FOR_TWO = (
    "what are the {f} and {g} of {t}?|give me the {f} and the {g} for {o}.|{f} and {g} for {t}?|{o}: {f} and {g}?"
    "|I need the {f} of {t}, and also its {g}.|what's the {f} for {t}, and what's the {g}?"
    "|look up {o} and tell me its {f} and {g}.|can you check both the {f} and the {g} on {o}?",
    "{o}的{f}和{g}是什么？|查一下{o}的{f}和{g}。|请告诉我{o}的{f}，还有{g}。",
)
_FOLLOW_UPS = {
    "status": ("what is its status|what state is it in", "现在是什么状态"),
    "total": ("how much was it|what did it cost", "多少钱"),
    "item": ("what is in it|what was ordered", "买的是什么"),
    "date": ("when was it placed|when was it ordered", "是哪天下单的"),
    "address": ("where is it going|to what address", "寄到哪里"),
    "tracking number": ("what is the tracking number", "运单号是多少"),
    "carrier": ("who is the carrier|with which courier", "是哪家快递"),
    "delivery date": ("when will it arrive|when is it due", "什么时候到"),
}
_COLUMNS = {
    "status": ("status", "The status is {v}.", "状态是{v}。"),
    "total": ("total", "The total is {v}.", "金额是{v}。"),
    "item": ("item", "The item is {v}.", "商品是{v}。"),
    "id": ("id", "The order id is {v}.", "订单号是{v}。"),
    "date": ("placed", "It was placed on {v}.", "下单日期是{v}。"),
    "address": ("address", "The address is {v}.", "收货地址是{v}。"),
    "email": ("email", "The customer's email is {v}.", "客户邮箱是{v}。"),
}


def tracking_of(desk: Desk, named: Named) -> str:
    """Take the steps that show an order's tracking number."""
    row = named.summary()
    if row["status"] in (PROCESSING, CANCELLED):
        desk.note(f"It is {row['status']}, so it has no parcel.")
        english = "Order {k} is {s}, so it has no tracking number, carrier or delivery date."
        raise Absent(desk.say(english, "订单{k}{s}，没有物流信息。", k=row["id"], s=desk.status(row["status"])))
    return str(named.details()["tracking"])


def _from_parcel(desk: Desk, parcel: Record, field: str) -> str:
    desk.give(field)
    if field == "carrier":
        return desk.say("The carrier is {v}.", "承运商是{v}。", v=parcel["carrier"])
    *delivered, day = parcel["expected"].split()
    if delivered:
        return desk.say("It was delivered on {v}.", "已于{v}送达。", v=day)
    return desk.say("It is expected on {v}.", "预计{v}送达。", v=day)


def tell(desk: Desk, named: Named, field: str) -> str:
    """Take the steps that show one field of an order, and give it in a sentence."""
    if field in ("carrier", "delivery date"):
        return _from_parcel(desk, desk.parcel(tracking_of(desk, named)), field)
    if field == "tracking number":
        answer = desk.say("The tracking number is {v}.", "运单号是{v}。", v=tracking_of(desk, named))
    else:
        column, english, chinese = _COLUMNS[field]
        value = (named.summary() if column in named.summary() else named.details())[column]
        answer = desk.say(english, chinese, v=desk.status(value) if field == "status" else value)
    desk.give(field)
    return answer


def noun(desk: Desk, field: str) -> str:
    return desk.say(*_FIELDS[field][:2])


def _question(desk: Desk, field: str, words: dict[str, str]) -> str:
    english, chinese = _FRAMES if desk.rng.random() < 0.4 else _FIELDS[field][2:]
    return desk.say(english, chinese, f=noun(desk, field), **words)


def _two_questions(desk: Desk, one: str, two: str, words: dict[str, str]) -> str:
    first = _question(desk, one, words)
    if first.endswith(("?", "？")) and desk.rng.random() < 0.55:
        return desk.say("{a}, and {b}?|{a}? And {b}?", "{a}，{b}？", a=first[:-1], b=desk.say(*_FOLLOW_UPS[two]))
    return desk.say(*_FRAMES_FOR_TWO, f=noun(desk, one), g=noun(desk, two), **words)


def one_field(field: str) -> Callable[[Desk, Named], Request]:
    return lambda desk, named: Request(_question(desk, field, named.words), lambda: tell(desk, named, field))


def two_fields(*fields: str) -> Callable[[Desk, Named], Request]:
    """Ask for any two of the fields."""

    def ask(desk: Desk, named: Named) -> Request:
        one, two = desk.rng.sample(fields, 2)
        text = _two_questions(desk, one, two, named.words)
        return Request(text, lambda: desk.join(tell(desk, named, one), tell(desk, named, two)))

    return ask


def _whereabouts(desk: Desk, named: Named) -> Request:
    text = named.say(
        "where is {t}?|track {t}.|can you track {t} for me?|what does the tracking say for {t}?|where has {t} got to?"
        "|check the shipment for {o}.|I need the tracking details for {t}.|where's the parcel for {o}?"
        "|{who} is chasing the {item}. Where is the parcel?",
        "{o}到哪了？|查一下{o}的物流。|帮我跟踪一下{o}。|{who}在催{item}，查下物流。",
    )
    return Request(text, lambda: desk.join(tell(desk, named, "carrier"), tell(desk, named, "delivery date")))


def _arrival(desk: Desk, named: Named) -> Request:
    text = named.say(
        "when was {t} delivered?|on what date did {t} arrive?|what day did the customer get {t}?|when did {t} arrive?"
        "|when did the carrier drop off {t}?|which day did {t} reach the customer?|check when {t} got there."
        "|find out when we delivered {t}.|when did {who} receive the {item}?",
        "{o}是哪天送到的？|{o}什么时候签收的？|客户是几号收到{o}的？|{who}哪天收到的{item}？",
    )
    return Request(text, lambda: tell(desk, named, "delivery date"))


def _has_status(statuses: tuple[str, ...], english: str, chinese: str) -> Want:
    def ask(desk: Desk, named: Named) -> Request:
        def solve() -> str:
            row = named.summary()
            yes = row["status"] in statuses
            desk.note(f"It is {row['status']}, so {'yes' if yes else 'no'}.")
            return desk.say("{y}, order {k} is {s}.", "{y}，订单{k}{s}。", **_verdict(desk, yes, row))

        return Request(named.say(english, chinese), solve)

    return Want(ask, (PROCESSING, SHIPPED, DELIVERED, statuses[0]))


def _verdict(desk: Desk, yes: bool, row: Record) -> dict[str, str]:
    status = CHINESE[row["status"]] if desk.chinese else row["status"]
    return {"y": yes_or_no(desk, yes), "k": row["id"], "s": status}


def yes_or_no(desk: Desk, yes: bool) -> str:
    return desk.say("Yes", "是的") if yes else desk.say("No", "不是")


def _above(desk: Desk, named: Named) -> Request:
    bar = max(5, round(named.order.row["total"] * desk.rng.uniform(0.5, 1.5) / 5) * 5)
    text = named.say(
        "is {o} over {n}?|did {t} cost more than {n}?|is the total of {o} above {n}?|was {t} dearer than {n}?"
        "|does {o} come to more than {n}?|check whether {o} is worth over {n}.|does {o} exceed {n}?"
        "|did the customer pay over {n} for {t}?|did {who} pay more than {n} for the {item}?",
        "{o}的金额是不是超过{n}？|{o}是否高于{n}？|{o}是不是比{n}贵？",
        n=desk.money(bar),
    )

    def solve() -> str:
        total = named.summary()["total"]
        desk.note(f"{total} is {'over' if total > bar else 'not over'} {bar}.")
        return desk.say("{y}, the total is {v}.", "{y}，金额是{v}。", y=yes_or_no(desk, total > bar), v=total)

    return Request(text, solve)


def _in_time(desk: Desk, named: Named) -> Request:
    due = date.fromisoformat(desk.data["parcels"][named.order.row["tracking"]]["expected"])
    day = str(due + timedelta(desk.rng.choice([-4, -2, -1, 1, 3, 6])))
    text = named.say(
        "will {t} arrive by {d}?|is {t} due before {d}?|the customer needs {t} by {d}. Will it make it?"
        "|can we expect {t} by {d}?|should {t} be there before {d}?|check if {t} is expected by {d}."
        "|the customer goes away on {d}. Will {t} come before then?|is {t} going to be delivered by {d}?"
        "|will {who} have the {item} by {d}?",
        "{o}是不是能在{d}之前到？|{o}是否会在{d}前送达？|客户{d}要用，{o}是否来得及？",
        d=day,
    )

    def solve() -> str:
        expected = desk.parcel(tracking_of(desk, named))["expected"]
        desk.note(f"{expected} is {'before' if expected < day else 'after'} {day}.")
        verdict = yes_or_no(desk, expected < day)
        return desk.say("{y}, it is expected on {v}.", "{y}，预计{v}送达。", y=verdict, v=expected)

    return Request(text, solve)


def about_parcel(*fields: str, exists: bool = True) -> Writer:
    """Ask for one or two fields of a parcel, by its tracking number."""

    def write(desk: Desk) -> Request:
        number = desk.add_order(desk.add_customer(), SENT).row["tracking"]
        if not exists:
            number = desk.verbatim(desk.fresh(inventing.tracking_number))
        phrase = desk.say(
            "parcel {n}|parcel {n}|package {n}|shipment {n}|the parcel with tracking number {n}|tracking number {n}",
            "包裹{n}|运单{n}|快递单号{n}|单号为{n}的快递",
            n=number,
        )
        words = {"o": phrase, "t": phrase}
        text = _two_questions(desk, fields[0], fields[1], words) if fields[1:] else _question(desk, fields[0], words)
        if fields[1:] and desk.rng.random() < 0.35:
            english = "track {o}.|where is {o}?|look up {o}.|any news on {o}?|what do we know about {o}?"
            text = desk.say(english, "查一下{o}。|{o}到哪了？|帮我跟踪{o}。", o=phrase)
        return Request(text, lambda: desk.join(*(_from_parcel(desk, desk.parcel(number), each) for each in fields)))

    return write


STATUS, TOTAL, ITEM, DATE, ADDRESS, EMAIL, ID = (
    Want(one_field(each)) for each in ("status", "total", "item", "date", "address", "email", "id")
)
TRACKING, CARRIER = Want(one_field("tracking number"), SENT), Want(one_field("carrier"), SENT)
DUE = Want(one_field("delivery date"), (SHIPPED,) * 6 + (DELIVERED,))
ARRIVAL, WHEREABOUTS = Want(_arrival, [DELIVERED]), Want(_whereabouts, SENT)
ABOVE, IN_TIME = Want(_above), Want(_in_time, [SHIPPED])
ITEM_AND_MORE = Want(two_fields("item", "total", "status"))
TWO_FIELDS = Want(two_fields("status", "total", "date", "address", "tracking number", "carrier"), SENT)
TWO_OF_PARCEL = Want(two_fields("tracking number", "carrier", "delivery date"), SENT)
HAS_SHIPPED = _has_status(
    (SHIPPED, DELIVERED),
    "has {t} shipped?|has {t} been sent yet?|did {t} go out?|has {t} left the warehouse?|was {t} dispatched?"
    "|have we shipped {t} yet?|check whether {t} has shipped.|{o}: shipped yet?|have we sent {who} the {item} yet?",
    "{o}是不是发货了？|{o}是否已经寄出？|{o}已经发货了，对吗？",
)
HAS_ARRIVED = _has_status(
    (DELIVERED,),
    "has {t} been delivered?|did {t} arrive?|has the customer received {t}?|is {o} marked as delivered?"
    "|check if {t} has arrived.|{o}: delivered yet?|did {t} get there?|was {t} delivered?|did {who} get the {item}?",
    "{o}是不是已经送到了？|{o}是否已签收？|客户是不是收到{o}了？",
)
WAS_CANCELLED = _has_status(
    (CANCELLED,),
    "was {o} cancelled?|has {o} been cancelled?|did someone cancel {o}?|is {o} cancelled?|did we cancel {t}?"
    "|check whether {o} got cancelled.|did the cancellation of {o} go through?|{o}: cancelled or not?"
    "|did {who} cancel the {item}?",
    "{o}是不是被取消了？|{o}是否已取消？|是不是有人取消了{o}？",
)
