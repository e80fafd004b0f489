"""Requests for facts that the shop does not hold, and for things that no tool does.

A fact about an order or a customer is looked for in the record first. An action with no tool is declined at once.
"""

from .desk import CANCELLED, PROCESSING, SHIPPED, Desk, Request
from .naming import Named, Want, person
from .questions import CARRIER, DUE, TRACKING, WHEREABOUTS

# Each row: the fact in English and Chinese, then a direct question about it.
_ORDER_FACTS = """payment method:支付方式:how was {o} paid for?
card number:银行卡号:which card was used for {o}?
weight:重量:how heavy is {t}?
invoice number:发票号码:which invoice is {o} on?
discount code:优惠码:was a voucher used on {o}?
warranty period:保修期:how long is {t} under warranty?
serial number:序列号:what serial number does {t} have?
gift message:礼品留言:what does the gift note on {o} say?
warehouse:发货仓库:which warehouse handles {o}?
tax amount:税额:how much VAT was on {o}?
shipping fee:运费:how much of {o} was postage?
supplier:供应商:who supplied {t}?
review:评价:how did the customer rate {t}?
driver's name:快递员姓名:what is the name of the driver for {t}?
box size:包装尺寸:how big is the box for {t}?
phone number:联系电话:what number can I ring about {o}?"""
_CUSTOMER_FACTS = """phone number:电话号码:what number can I call {w} on?
phone number:手机号:do we have a mobile number for {w}?
date of birth:生日:when is {w}'s birthday?
loyalty balance:会员积分:how many loyalty points does {w} have?
password:密码:what password does {w} use?
sign-up date:注册日期:when did {w} open an account?
membership level:会员等级:is {w} a premium member?
store credit:账户余额:how much store credit does {w} have?
last login:最近登录时间:when did {w} last log in?
preferred language:常用语言:which language does {w} prefer?"""
# Each row: what cannot be done in English and Chinese, then requests for it in each.
_ACTIONS = """send emails:发送邮件:email {w} an apology.|send {w} a copy of the receipt.:给{w}发一封道歉邮件。
place orders:创建订单:order the {i} for {w}.|create a new order for {w}, for the {i}.:帮{w}下单买{i}。
check stock:查询库存:do we have the {i} in stock?|when will we restock the {i}?:{i}还有货吗？|查一下{i}的库存。
reset passwords:重置密码:reset {w}'s password.|{w} is locked out. Send a password reset.:帮{w}重置密码。
delete accounts:删除账户:delete {w}'s account.|{w} wants their account erased.:把{w}的账户注销。
change emails:修改邮箱:update the login email of {w}.|{w} needs a different email on the account.:改一下{w}的邮箱。
issue vouchers:发放优惠券:give {w} a voucher for {n}.|create a {n}% discount code for {w}.:给{w}发一张{n}元优惠券。
change an order's item:更换商品:swap the item on order {k} for the {i}.|add the {i} to order {k}.:把订单{k}换成{i}。
change quantities:修改数量:make order {k} two units instead of one.|double the quantity on {k}.:把订单{k}的数量改成2。
speed up deliveries:加急配送:upgrade order {k} to express.|make order {k} arrive tomorrow.:给订单{k}加急。
print return labels:生成退货单:print a return label for order {k}.|I need a returns slip for {k}.:给订单{k}打印退货单。
restore cancelled orders:恢复已取消的订单:undo the cancellation of order {k}.|reinstate order {k}.:恢复订单{k}。
change carriers:更换快递:switch order {k} to another courier.|use a different carrier for {k}.:给订单{k}换一家快递。
see sales figures:查询销售数据:what were our sales last month?|what is our best seller?:上个月销售额是多少？
change prices:修改价格:lower the price of the {i} to {n}.|put the {i} on sale.:把{i}的价格改成{n}。
make phone calls:打电话:phone {w} for me.|call the courier about order {k}.:给{w}打个电话。
see opening hours:查询营业时间:what time does the warehouse close?|are we open on Sunday?:仓库几点下班？"""


def _row(desk: Desk, table: str) -> list[str]:
    return desk.rng.choice(table.splitlines()).split(":")


def _asked(desk: Desk, fact: str, chinese_fact: str, question: str, subject: str) -> str:
    english = "what is the {f} for {x}?|look up the {f} for {x}.|I need the {f} for {x}.|{f} for {x}?"
    english += "|can you find the {f} for {x}?|tell me the {f} we have for {x}.|check the {f} for {x}."
    chinese = "{x}的{f}是什么？|查一下{x}的{f}。|请告诉我{x}的{f}。"
    fact = chinese_fact if desk.chinese else fact
    return desk.say(english + f"|{question}" * 5, chinese, f=fact, x=subject, o=subject, t=subject, w=subject)


def _not_held(desk: Desk, fact: str, chinese_fact: str) -> str:
    desk.note(f"The record has no {fact}.")
    return desk.say(f"I cannot tell: the record has no {fact}.", f"记录里没有{chinese_fact}，无法查到。")


def _order_fact(desk: Desk, named: Named) -> Request:
    fact, chinese, question = _row(desk, _ORDER_FACTS)

    def solve() -> str:
        named.details()
        return _not_held(desk, fact, chinese)

    return Request(_asked(desk, fact, chinese, question, named.words["o"]), solve)


def customer_fact(desk: Desk) -> Request:
    fact, chinese, question = _row(desk, _CUSTOMER_FACTS)
    who = person(desk, by_email=0).who

    def solve() -> str:
        desk.find(who)
        return _not_held(desk, fact, chinese)

    return Request(_asked(desk, fact, chinese, question, who), solve)


def no_tool(desk: Desk) -> Request:
    action, chinese_action, english, chinese = _row(desk, _ACTIONS)
    customer = person(desk, by_email=0.1)
    order = desk.add_order(customer.email)
    item, number = desk.called(desk.new_item()), desk.rng.randint(1, 8) * 5

    def solve() -> str:
        desk.note(f"No tool can {action}.")
        return desk.say(f"I cannot {action}: there is no tool for that.", f"我无法{chinese_action}，没有这样的工具。")

    return Request(desk.say(english, chinese, w=customer.who, k=desk.verbatim(order.id), i=item, n=number), solve)


def _any_parcel_question(desk: Desk, named: Named) -> Request:
    return desk.rng.choice([CARRIER, DUE, DUE, TRACKING, WHEREABOUTS]).ask(desk, named)


def _untracked(desk: Desk, named: Named) -> Request:
    del desk.data["parcels"][named.order.row["tracking"]]
    return desk.rng.choice([CARRIER, DUE, WHEREABOUTS]).ask(desk, named)


def any_of(*wants: Want) -> Want:
    """Ask for one of the wants, of an order that will not be found."""
    return Want(lambda desk, named: desk.rng.choice(wants).ask(desk, named))


ORDER_FACT = Want(_order_fact)
NO_PARCEL = Want(_any_parcel_question, [PROCESSING] * 4 + [CANCELLED])
UNTRACKED = Want(_untracked, [SHIPPED])
