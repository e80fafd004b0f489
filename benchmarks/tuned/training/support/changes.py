"""Requests to cancel, redirect or refund an order, and questions about whether that could be done.

The order is always looked at first, and its record decides between a change and a refusal, so both share their
phrasings. A refund is tested against the status, then the limit, then the total.
"""

from collections.abc import Callable

from ....everyday.world import Record
from . import inventing
from .customers import having
from .desk import CANCELLED, DELIVERED, LIMIT, PROCESSING, SHIPPED, Desk, Request
from .naming import Named, Want, by_id, by_id_or_item, person
from .questions import noun, tell, tracking_of

_WHY_CANCEL = (
    "The customer changed their mind.|It was ordered by mistake.|They found it cheaper elsewhere.|It's a duplicate."
    "|They picked the wrong size.|They don't need it any more.|The wait is too long for them.|It was meant as a gift.",
    "客户不想要了。|客户下错单了。|客户买重复了。|客户嫌等得太久。|客户在别处买到了。",
)
_WHY_MOVE = (
    "The customer has moved.|They typed the wrong address.|They want it at the office.|Nobody will be home."
    "|It's a gift for a friend.|They are staying with family.|The old address was saved by mistake.",
    "客户搬家了。|客户地址填错了。|客户想寄到公司。|客户家里没人收。",
)
_WHY_REFUND = (
    "It arrived damaged.|The box was crushed.|A part was missing.|It came 3 days late.|The customer is unhappy."
    "|It's a goodwill gesture.|They were sent the wrong colour.|It stopped working after 2 weeks.|It has a scratch."
    "|They forgot to use a voucher.|We promised them compensation.|The price dropped the next day.|They complained.",
    "商品有破损。|包装压坏了。|少了一个配件。|晚到了3天。|客户很不满意。|颜色发错了。|算是给客户的补偿。",
)
_PRESSURE = (
    "The customer insists.|They are threatening a bad review.|Just push it through.|It's a loyal customer.",
    "客户态度很坚决。|客户说要给差评。|直接办吧。",
)
_REASONS = (
    "damaged|late delivery|missing part|wrong size|goodwill|faulty|price match",
    "商品破损|配送延误|缺少配件|质量问题",
)
_UNSHIPPED = (
    "it hasn't shipped|it is still processing|it has not gone out yet|it's not too late|it hasn't left the warehouse",
    "还没发货|还在处理中|还来得及",
)
_CHEAP, _DEAR = (12, 100), (101, 600)
_CLOSED = (SHIPPED, SHIPPED, SHIPPED, DELIVERED, DELIVERED, CANCELLED)
_EITHER = (PROCESSING, PROCESSING, SHIPPED)

Ask = Callable[[Desk, Named], Request]
Amount = Callable[[float], tuple[float, str]]  # from the total: the amount, and how a thought works it out


def _explained(desk: Desk, text: str, reasons: tuple[str, str]) -> str:
    reason = desk.maybe(0.35, *reasons) or desk.maybe(0.06, *_PRESSURE)
    return desk.join(text, reason) if desk.rng.random() < 0.7 else desk.join(reason, text)


def _too_late(desk: Desk, row: Record, english: str, chinese: str) -> str:
    """The refusal, if the order can no longer be amended."""
    if row["status"] == PROCESSING:
        return ""
    desk.note(f"It is {row['status']}, not processing.")
    words = f"Order {{k}} is already {{s}}, so I cannot {english}.", f"订单{{k}}{{s}}，无法{chinese}。"
    return desk.say(*words, k=row["id"], s=desk.status(row["status"]))


def _cancel(desk: Desk, row: Record) -> str:
    if refusal := _too_late(desk, row, "cancel it", "取消"):
        return refusal
    desk.call("It is processing, so cancel it.", "cancel_order", order_id=row["id"])
    desk.note("The cancellation worked.")
    return desk.say("I cancelled order {id}.", "已取消订单{id}。", **row)


def _move(desk: Desk, row: Record, address: str) -> str:
    if refusal := _too_late(desk, row, "change its address", "修改地址"):
        return refusal
    desk.call("It is processing, so change the address.", "update_address", order_id=row["id"], address=address)
    desk.note("The address change worked.")
    return desk.say("Order {k} now goes to {a}.", "订单{k}的地址已改为{a}。", k=row["id"], a=address)


def _test_refund(desk: Desk, row: Record, work_out: Amount) -> tuple[float, str]:
    """Test a refund in a thought. It gives the amount, and the refusal if there is one."""
    amount, working = work_out(row["total"])
    values = {"k": row["id"], "n": amount, "s": desk.status(row["status"]), "t": row["total"]}
    if row["status"] != DELIVERED:
        desk.note(f"It is {row['status']}, not delivered.")
        words = "Order {k} is {s}, not delivered, so I cannot refund it.", "订单{k}{s}，没有送达，无法退款。"
    elif amount > LIMIT:
        desk.note(f"Delivered. {working} is over {LIMIT}.")
        words = "I cannot refund {n}: over 100 needs a supervisor.", "无法退款{n}：超过100需要主管处理。"
    elif amount > row["total"]:
        desk.note(f"Delivered. {working} is over the total {row['total']}.")
        words = "I cannot refund {n}: the order's total is only {t}.", "无法退款{n}：订单金额只有{t}。"
    else:
        bounds = f"{LIMIT} and {row['total']}" if working == str(amount) else LIMIT  # a share is within the total
        desk.note(f"Delivered. {working} is within {bounds}.")
        return amount, ""
    return amount, desk.say(*words, **values)


def _refund(desk: Desk, row: Record, work_out: Amount, **reason: str) -> str:
    amount, refusal = _test_refund(desk, row, work_out)
    if refusal:
        return refusal
    desk.call("", "issue_refund", order_id=row["id"], amount=amount, **reason)
    desk.note("The refund is paid.")
    return desk.say("I refunded {n} on order {k}.", "已为订单{k}退款{n}。", n=amount, k=row["id"])


def _stated(amount: float) -> Amount:
    return lambda _: (amount, str(amount))


def _whole(total: float) -> tuple[float, str]:
    return total, f"The total {total}"


def _between(desk: Desk, low: float, high: float) -> float:
    """An amount from `low` to `high`, most often a round one."""
    whole = desk.rng.randint(int(low), int(high))
    forms = [whole, whole, whole // 5 * 5, whole // 5 * 5, whole // 10 * 10, whole + desk.rng.choice([0.5, 0.75, 0.99])]
    return desk.rng.choice([each for each in forms if low <= each <= high] or [int(high)])


def _allowed(desk: Desk, total: float) -> float:
    return LIMIT if total > LIMIT and desk.rng.random() < 0.1 else _between(desk, 2, min(total, LIMIT))


def _over_limit(desk: Desk, total: float) -> float:
    return _between(desk, LIMIT + 1, total if total > LIMIT + 1 else 250)


def _over_total(desk: Desk, total: float) -> float:
    return _between(desk, int(total) + 1, LIMIT)


def _cancelling(desk: Desk, named: Named) -> Request:
    text = named.say(
        "cancel {o}.|please cancel {t}.|can you cancel {o}?|could you cancel {t} for me?|{o} needs to be cancelled."
        "|the customer wants to cancel {t}.|call off {o}.|stop {o}, they no longer want it.|scrap {o}, please."
        "|I'd like {o} cancelled.|put through a cancellation for {o}.|would you mind cancelling {o}?|{o}: cancel."
        "|{who} wants to cancel the {item}.|{who} no longer wants the {item}. Please cancel the order."
        "|cancel the {item} for {who}.|{who} ordered the {item} by accident, so cancel that order.",
        "取消{o}。|请帮我取消{o}。|把{o}取消掉。|客户要求取消{o}。|能帮我把{o}撤销吗？|{who}不要{item}了，请取消订单。",
    )
    return Request(_explained(desk, text, _WHY_CANCEL), lambda: _cancel(desk, named.summary()))


def _moving(desk: Desk, named: Named) -> Request:
    address = desk.new_address()
    text = named.say(
        "change the address of {o} to {a}.|send {t} to {a} instead.|please update the delivery address on {o} to {a}."
        "|redirect {t} to {a}.|{o} should go to {a}.|new address for {o}: {a}.|can you have {t} delivered to {a}?"
        '|set the shipping address of {o} to "{a}".|the address on {o} is wrong. It should be {a}.'
        "|use {a} as the address for {o}.|could you reroute {t} to {a}, please?|ship {t} to {a}, not the old address."
        "|{who} has moved to {a}. Update the {item} order.|{who} wants the {item} sent to {a}."
        "|{who} asked us to deliver the {item} to {a} instead.",
        "把{o}的地址改成{a}。|请将{o}改寄到{a}。|{o}的新地址是{a}，请更新。|帮我把{o}的收货地址换成{a}。"
        "|{who}想把{item}改送到{a}。",
        a=address,
    )
    return Request(_explained(desk, text, _WHY_MOVE), lambda: _move(desk, named.summary(), address))


def _copying_address(desk: Desk, named: Named) -> Request:
    room = "item" in named.words and len(desk.data["orders"]) < 3  # one more order leaves the name unambiguous
    source = desk.add_order(named.order.row["email"] if room else desk.add_customer())
    text = named.say(
        "send {t} to the same address as {p}.|change the address of {o} to the one on {p}."
        "|{o} should go where {p} goes.|give {o} the delivery address of {p}.|update {o} to use the address from {p}."
        "|redirect {t} to the address we have on {p}.|make the address on {o} match {p}."
        "|copy the address from {p} to {o}.|{p} has the right address. Put it on {o} too.",
        "把{o}改寄到和{p}一样的地址。|{o}的地址改成{p}的地址。|把{p}的地址用到{o}上。",
        p=by_id(desk, source).words["o"],
    )

    def solve() -> str:
        row = named.summary()
        if refusal := _too_late(desk, row, "change its address", "修改地址"):
            return refusal
        desk.note("It is processing.")
        address = desk.details(source.id)["address"]
        desk.call(f"Put that address on {row['id']}.", "update_address", order_id=row["id"], address=address)
        desk.note("The address change worked.")
        return desk.say("Order {k} now goes to {a}.", "订单{k}的地址已改为{a}。", k=row["id"], a=address)

    return Request(text, solve)


def _refunding(choose: Callable[[Desk, float], float]) -> Ask:
    def ask(desk: Desk, named: Named) -> Request:
        amount = choose(desk, named.order.row["total"])
        text = named.say(
            "refund {n} on {o}.|please refund {n} for {t}.|give the customer {n} back on {o}.|{o}: refund {n}."
            "|issue a refund of {n} for {o}.|can you refund {n} on {t}?|pay back {n} for {t}.|credit {n} back on {o}."
            "|{o} needs a partial refund of {n}.|I agreed to a refund of {n} on {o}. Please process it."
            "|could you put through a refund on {o} for {n}?|reimburse {n} for {t}.|refund {who} {n} for the {item}."
            "|give {who} {n} back for the {item}.|{who} had a problem with the {item}. Refund {n}.",
            "给{o}退款{n}。|请为{o}退{n}。|{o}需要退款{n}。|帮我给{o}办理{n}的退款。|{who}的{item}有问题，退{n}。",
            n=desk.money(amount),
        )
        if desk.rng.random() > 0.08:
            return Request(_explained(desk, text, _WHY_REFUND), lambda: _refund(desk, named.summary(), _stated(amount)))
        reason = desk.say(*_REASONS)
        noted = desk.say(
            'Reason: {r}.|Put "{r}" as the reason.|Log the reason as {r}.', "原因写“{r}”。|原因：{r}。", r=reason
        )
        return Request(desk.join(text, noted), lambda: _refund(desk, named.summary(), _stated(amount), reason=reason))

    return ask


def _refunding_all(desk: Desk, named: Named) -> Request:
    text = named.say(
        "refund {o} in full.|give a full refund for {t}.|please refund {t}.|refund the whole amount of {o}."
        "|the customer wants all their money back for {t}.|can you fully refund {o}?|{o}: full refund."
        "|pay back everything on {o}.|process a complete refund on {o}.|refund what they paid for {t}."
        "|give {who} a full refund for the {item}.|{who} returned the {item}. Refund the full price."
        "|{who} wants the money back for the {item}, all of it.",
        "给{o}全额退款。|请把{o}的钱全部退掉。|{o}要全额退。|帮我给{o}办理全额退款。|{who}退回了{item}，请全额退款。",
    )
    return Request(_explained(desk, text, _WHY_REFUND), lambda: _refund(desk, named.summary(), _whole))


def _refunding_share(*percents: int) -> Ask:
    def ask(desk: Desk, named: Named) -> Request:
        percent, row = desk.rng.choice(percents), named.order.row
        if round(row["total"] * 100) * percent % 100:  # the share must come to whole cents
            row["total"] = int(row["total"] * 5) / 5
        share = desk.say("{p}%|{p}%|{p} percent", "{p}%", p=percent)
        half = percent == 50 and desk.rng.random() < 0.8
        text = named.say(
            "refund {p} of {o}.|give back {p} of the price of {t}.|please refund {p} of the total on {o}."
            "|the customer gets {p} back on {t}. Please process it.|can you refund {p} of what they paid for {t}?"
            "|{o}: refund {p}.|issue a refund for {p} of {o}.|we agreed to pay back {p} of {o}. Go ahead."
            "|refund {who} {p} of the cost of the {item}.|{who} is keeping the {item} for {p} back. Refund that.",
            "给{o}退{p}的钱。|{o}按金额的{p}退款。|请退还{o}金额的{p}。|把{item}价格的{p}退给{who}。",
            p=desk.say("half", "一半") if half else share,
        )

        def work_out(total: float) -> tuple[float, str]:
            amount = round(total * percent / 100, 2)
            return amount, f"{total} / 2 = {amount}" if half else f"{percent}% of {total} = {amount}"

        return Request(_explained(desk, text, _WHY_REFUND), lambda: _refund(desk, named.summary(), work_out))

    return ask


def _refunding_less_fee(desk: Desk, named: Named) -> Request:
    fee = desk.rng.randint(2, 10)
    text = named.say(
        "refund {o} minus {n} for shipping.|refund {t} in full, less a fee of {n}.|pay back all but {n} of {o}."
        "|keep {n} for postage and refund the rest of {o}.|{o}: refund the total minus {n}."
        "|refund {t}, but deduct {n} for restocking.|take {n} off the total of {o} and refund what is left."
        "|give back the price of {t} except for {n}.",
        "{o}扣掉{n}运费，其余退款。|给{o}退款，但要扣{n}手续费。|{o}的金额减去{n}后退给客户。",
        n=desk.money(fee),
    )

    def work_out(total: float) -> tuple[float, str]:
        return round(total - fee, 2), f"{total} - {fee} = {round(total - fee, 2)}"

    return Request(text, lambda: _refund(desk, named.summary(), work_out))


def _if_unshipped(desk: Desk, named: Named) -> Request:
    """Cancel or redirect if the order has not shipped, and perhaps do something else if it has."""
    address = desk.new_address() if desk.rng.random() < 0.4 else ""
    verb = (
        ("send {x} to {a}|change the address of {x} to {a}", "把{x}改寄到{a}") if address else ("cancel {x}", "取消{x}")
    )
    text = named.say(
        "{do} if {c}.|{do}, but only if {c}.|{do}, provided {c}.|please {do} as long as {c}.|can you {do} if {c}?"
        "|check {o}, and if {c}, {then}.|look at {o}. If {c}, {then}.|has {t} shipped? If not, {then}."
        "|if {t} is still processing, {then}.|unless {t} has already shipped, {then}.",
        "如果{o}{c}，就{then}。|看一下{o}，要是{c}就{then}。|{o}发货了吗？没发的话{then}。",
        do=desk.say(*verb, x=named.words["o"], a=address),
        then=desk.say(*verb, x=desk.say("the order" if address else "it|the order", "这单"), a=address),
        c=desk.say(*_UNSHIPPED),
    )
    field = desk.rng.choice(["", "", "", "tracking number", "carrier", "delivery date"])
    if field:
        english = "Otherwise give me the {f}.|If it has shipped, tell me the {f}.|Failing that, I need the {f}."
        text = desk.join(text, desk.say(english, "否则告诉我{f}。|已经发了就查一下{f}。", f=noun(desk, field)))

    def solve() -> str:
        row = named.summary()
        answer = _move(desk, row, address) if address else _cancel(desk, row)
        return desk.join(answer, tell(desk, named, field) if field and row["status"] != PROCESSING else "")

    return Request(text, solve)


def _if_delivered(desk: Desk, named: Named) -> Request:
    amount = _allowed(desk, named.order.row["total"])
    text = named.say(
        "if {t} has been delivered, refund {n}.|refund {n} on {o}, but only if it has arrived."
        "|has {t} arrived? If so, refund {n}.|check {o} and, if it is delivered, give {n} back."
        "|provided {t} was delivered, pay back {n}.|refund {n} for {t} as long as it shows as delivered."
        "|see whether {t} got there. If yes, refund {n}.|if {who} has received the {item}, refund {n}."
        "|{o}: refund {n} if delivered.",
        "如果{o}已经送达，就退{n}。|{o}到了吗？到了的话退款{n}。|确认{o}已签收再退{n}。",
        n=desk.money(amount),
    )
    return Request(text, lambda: _refund(desk, named.summary(), _stated(amount)))


def _cancel_or_refund(desk: Desk, named: Named) -> Request:
    text = named.say(
        "cancel {o} if it is processing, or refund it in full if it was delivered."
        "|the customer doesn't want {t}. Cancel it or fully refund it, whichever applies."
        "|if {t} has arrived, refund it in full. If it hasn't shipped, cancel it.|{o}: cancel, or else full refund."
        "|cancel {o}, or refund all of it if it's too late for that.|try cancelling {o}; if delivered, refund it all."
        "|get the money for {t} back to the customer, by cancelling or by a full refund."
        "|depending on its status, cancel or fully refund {o}.",
        "{o}没发货就取消，已送达就全额退款。|客户不要{o}了，能取消就取消，否则全额退款。|看{o}的状态，取消或者全额退款。",
    )

    def solve() -> str:
        row = named.summary()
        return _cancel(desk, row) if row["status"] == PROCESSING else _refund(desk, row, _whole)

    return Request(text, solve)


def _if_cheap(desk: Desk, named: Named) -> Request:
    bar = min(LIMIT, max(10, round(named.order.row["total"] * desk.rng.uniform(0.7, 1.9), -1)))
    text = named.say(
        "if {t} cost less than {n}, refund it in full.|fully refund {o}, but only if it is under {n}."
        "|is {o} below {n}? If so, refund all of it.|refund {t} in full, provided the total is under {n}."
        "|check the total of {o}. Under {n}, give a full refund.|{o}: full refund if cheaper than {n}."
        "|as long as {t} was less than {n}, pay it all back.|if they paid under {n} for {t}, refund everything.",
        "如果{o}不到{n}，就全额退款。|{o}低于{n}的话全退。|看看{o}的金额，少于{n}就全额退。",
        n=desk.money(int(bar)),
    )

    def solve() -> str:
        row = named.summary()
        if row["total"] < bar:
            return _refund(desk, row, lambda total: (total, f"{total}, under {int(bar)},"))
        desk.note(f"{row['total']} is not under {int(bar)}.")
        return desk.say("The total is {total}, so I did not refund it.", "订单金额是{total}，所以没有退款。", **row)

    return Request(text, solve)


def _if_carrier(desk: Desk, named: Named) -> Request:
    amount, real = (
        _allowed(desk, named.order.row["total"]),
        desk.data["parcels"][named.order.row["tracking"]]["carrier"],
    )
    carrier = real if desk.rng.random() < 0.65 else desk.fresh(inventing.carrier)
    text = named.say(
        "if {t} went with {c}, refund {n}.|refund {n} on {o} if the carrier was {c}.|{o}: {n} back if sent by {c}."
        "|did {c} deliver {t}? If so, refund {n}.|we owe {n} on parcels from {c}. Refund {o} if it was one."
        "|check the courier for {t}, and pay back {n} if it is {c}.|only if {c} carried {t}, refund {n}."
        "|provided {t} was shipped with {c}, give {n} back.",
        "如果{o}是{c}送的，就退{n}。|查一下{o}的快递，是{c}的话退款{n}。|{o}若由{c}承运，请退{n}。",
        c=carrier,
        n=desk.money(amount),
    )

    def solve() -> str:
        found = desk.parcel(tracking_of(desk, named))["carrier"]
        if found == carrier:
            desk.note("The carrier matches.")
            return _refund(desk, named.summary(), _stated(amount))
        desk.note(f"{found} is not {carrier}.")
        return desk.say("The carrier is {c}, so I did not refund it.", "承运商是{c}，所以没有退款。", c=found)

    return Request(text, solve)


def all_unshipped(desk: Desk) -> Request:
    """Cancel or redirect each of a customer's orders that is still processing."""
    customer = person(desk)
    desk.add_orders(customer.email, [PROCESSING], (1, 2, 2))
    desk.add_orders(customer.email, [SHIPPED, DELIVERED], (0, 1, 1))
    address = desk.new_address() if desk.rng.random() < 0.45 else ""
    what = desk.say(
        "all of {w}'s unshipped orders|every order from {w} that is still processing|all pending orders for {w}"
        "|whatever {w} has that hasn't shipped|anything not yet sent to {w}|each processing order of {w}",
        "{w}所有还没发货的订单|{w}全部处理中的订单|{w}名下未发货的订单",
        w=customer.who,
    )
    moving = "redirect {x} to {a}.|change the address to {a} on {x}.|please set {a} as the address for {x}."
    cancelling = "cancel {x}.|please cancel {x}.|can you cancel {x}?|we need to cancel {x}."
    words = (moving, "把{x}改寄到{a}。|{x}，地址都改成{a}。") if address else (cancelling, "取消{x}。|把{x}都取消掉。")

    def solve() -> str:
        keys = [each["id"] for each in having(desk, customer.orders(), PROCESSING)]
        for key in keys:
            if address:
                desk.call(f"Now redirect {key}.", "update_address", order_id=key, address=address)
            else:
                desk.call(f"Now cancel {key}.", "cancel_order", order_id=key)
        desk.note("That was the last one.")
        done = (
            ("I changed the address of {k} to {a}.", "{k}的地址已改为{a}。")
            if address
            else ("I cancelled {k}.", "已取消{k}。")
        )
        return desk.say(*done, k=desk.listed(keys), a=address)

    return Request(desk.say(*words, x=what, a=address), solve)


def cancel_two(desk: Desk) -> Request:
    """Cancel two orders, of which one may have shipped."""
    statuses = desk.rng.sample([PROCESSING, PROCESSING, PROCESSING, PROCESSING, SHIPPED], 2)
    one, two = (by_id_or_item(desk, desk.add_order(desk.add_customer(), [each])) for each in statuses)
    text = desk.say(
        "cancel {a} and {b}.|please cancel both {a} and {b}.|two cancellations: {a} and {b}.|cancel {a}, then {b}."
        "|can you cancel {a} as well as {b}?|{a} and {b} both need cancelling.|call off {a}, and {b} too."
        "|I need {a} and {b} cancelled.",
        "取消{a}和{b}。|把{a}和{b}都取消掉。|{a}要取消，{b}也一样。",
        a=one.words["o"],
        b=two.words["o"],
    )
    return Request(text, lambda: desk.join(_cancel(desk, one.summary()), _cancel(desk, two.summary())))


def _may_amend(english: str, chinese: str, verb: str, chinese_verb: str) -> Ask:
    def ask(desk: Desk, named: Named) -> Request:
        def solve() -> str:
            row = named.summary()
            if refusal := _too_late(desk, row, verb, chinese_verb):
                return desk.join(desk.say("No.", "不行，"), refusal)
            desk.note("It is processing. Only asked, so change nothing.")
            words = (
                "Yes, order {k} is still processing, so that is possible.",
                "可以，订单{k}还在处理中（processing）。",
            )
            return desk.say(*words, k=row["id"])

        return Request(desk.join(named.say(english, chinese), _only_asking(desk)), solve)

    return ask


def _only_asking(desk: Desk) -> str:
    english = "Don't do it yet.|Just checking.|Don't change anything.|They haven't decided.|I'm only asking."
    return desk.maybe(0.45, english, "先别操作。|我只是问问。|客户还没决定。")


def _may_refund(desk: Desk, named: Named) -> Request:
    total = named.order.row["total"]
    amount = desk.rng.choice([_allowed, _allowed, _over_limit])(desk, total) if desk.rng.random() < 0.5 else 0
    text = named.say(
        "would {r} on {o} be allowed?|is {o} eligible for {r}?|would {r} for {t} be possible?|does {o} qualify for {r}?"
        "|if the customer asked for {r} on {t}, could we give it?|in theory, is {r} possible on {o}?"
        "|before I promise anything: is {r} on {o} within the rules?|am I allowed to offer {r} for {t}?",
        "{o}是否允许{r}？|假如客户要求，{o}可以{r}吗？|按规定{o}能不能{r}？",
        r=desk.say("a refund of {n}", "退{n}", n=desk.money(amount))
        if amount
        else desk.say("a full refund", "全额退款"),
    )

    def solve() -> str:
        allowed, refusal = _test_refund(desk, named.summary(), _stated(amount) if amount else _whole)
        if refusal:
            return desk.join(desk.say("No.", "不行，"), refusal)
        desk.give("verdict only")
        return desk.say("Yes, a refund of {n} is allowed.", "可以，允许退款{n}。", n=allowed)

    return Request(desk.join(text, _only_asking(desk)), solve)


def _would_get(desk: Desk, named: Named) -> Request:
    text = named.say(
        "how much would a full refund of {t} be?|what would the customer get back if we refunded {t}?"
        "|if {t} were returned, how much would we owe?|what is the most we could refund on {o}?"
        "|suppose we refunded {o} in full. How much is that?|what would it cost us to refund {t}?"
        "|how big would a complete refund on {o} be?|how much would {who} get back for the {item}?"
        "|hypothetically, what's the refund amount for {t}?",
        "{o}如果全额退款，是多少钱？|假如退货，{o}能退多少？|{o}最多可以退多少？",
    )

    def solve() -> str:
        row = named.summary()
        desk.note(f"The total is {row['total']}. Only asked.")
        return desk.say("A full refund would be {total}.", "全额退款会是{total}。", **row)

    return Request(desk.join(text, _only_asking(desk)), solve)


CANCEL, MOVE = Want(_cancelling, [PROCESSING]), Want(_moving, [PROCESSING])
COPY_ADDRESS = Want(_copying_address, [PROCESSING] * 8 + [SHIPPED])
REFUND = Want(_refunding(_allowed), [DELIVERED])
REFUND_ALL, REFUND_LESS_FEE = Want(_refunding_all, [DELIVERED], _CHEAP), Want(_refunding_less_fee, [DELIVERED], _CHEAP)
REFUND_HALF = Want(_refunding_share(50), [DELIVERED], (10, 200))
REFUND_PERCENT = Want(_refunding_share(10, 10, 10, 20, 20, 25, 25, 30, 15, 5, 40), [DELIVERED], (10, 240))
IF_UNSHIPPED, IF_DELIVERED = Want(_if_unshipped, _EITHER), Want(_if_delivered, [DELIVERED, DELIVERED, SHIPPED])
CANCEL_OR_REFUND = Want(_cancel_or_refund, [PROCESSING, DELIVERED], _CHEAP)
IF_CHEAP, IF_CARRIER = Want(_if_cheap, [DELIVERED], _CHEAP), Want(_if_carrier, [DELIVERED])

LATE_CANCEL, LATE_MOVE = Want(_cancelling, _CLOSED), Want(_moving, _CLOSED)
OVER_LIMIT = Want(_refunding(_over_limit), [DELIVERED], (90, 600))
ALL_OVER_LIMIT = Want(_refunding_all, [DELIVERED], _DEAR)
SHARE_OVER_LIMIT = Want(_refunding_share(50, 50, 60, 75, 80), [DELIVERED], (210, 600))
OVER_TOTAL = Want(_refunding(_over_total), [DELIVERED], (6, 80))
EARLY_REFUND = Want(_refunding(_allowed), [PROCESSING, SHIPPED, SHIPPED, CANCELLED])
EARLY_REFUND_ALL = Want(_refunding_all, [PROCESSING, SHIPPED, SHIPPED, CANCELLED], _CHEAP)

MAY_CANCEL = Want(
    _may_amend(
        "can {o} still be cancelled?|is it still possible to cancel {t}?|would we be able to cancel {o} if they asked?"
        "|is {o} cancellable?|is there still time to cancel {t}?|in theory, could {o} be cancelled?"
        "|is cancelling {o} still an option?|{who} might cancel the {item}. Would that be possible?"
        "|the customer is wondering whether {t} could be cancelled.",
        "{o}现在还能取消吗？|{o}是否还来得及取消？|假如客户不想要了，{o}可以取消吗？",
        "cancel it",
        "取消",
    ),
    (PROCESSING, *_EITHER, DELIVERED),
)
MAY_MOVE = Want(
    _may_amend(
        "can the address on {o} still be changed?|is it still possible to redirect {t}?|is {o} open to address changes?"
        "|if the customer moved, could {t} go elsewhere?|is there still time to fix the address of {o}?"
        "|would a new address for {o} be possible?|in theory, could {t} be rerouted?"
        "|{who} may be moving. Could the address for the {item} be changed?|is the address on {o} still editable?",
        "{o}现在还能改地址吗？|{o}是否还来得及换地址？|假如客户搬家，{o}可以改寄吗？",
        "change its address",
        "修改地址",
    ),
    (PROCESSING, *_EITHER, DELIVERED),
)
MAY_REFUND = Want(_may_refund, [DELIVERED] * 4 + [SHIPPED])
WOULD_GET = Want(_would_get, [DELIVERED], _CHEAP)
