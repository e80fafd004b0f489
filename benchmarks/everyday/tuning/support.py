"""The support desk of an online shop: orders and refunds."""

from typing import ClassVar, Literal

from ..spec import Agent, Call, Change, Example, Has, Job, added, ambiguous, change, no_answer, question, refusal
from ..world import Known, Record, State, World, changes, matches, pick, table


class Shop(World):
    START: ClassVar[State] = {
        "customers": table(
            "name",
            ("ada.s@example.com", "Ada Sample"),
            ("ben77@example.org", "Ben Example"),
            ("cdemo@example.net", "Cleo Demo"),
            ("dan.t@example.org", "Dan Tester"),
        ),
        "orders": table(
            "email item total status placed address tracking",
            ("A1001", "ada.s@example.com", "Headphones", 59.9, "delivered", "2025-02-24", "1 Sample Road", "ZX481"),
            ("A1002", "ben77@example.org", "Backpack", 42.0, "shipped", "2025-03-04", "8 Example Lane", "ZX517"),
            ("A1003", "ada.s@example.com", "Phone case", 14.5, "processing", "2025-03-08", "1 Sample Road", None),
            ("A1004", "cdemo@example.net", "Monitor", 249.0, "delivered", "2025-02-20", "3 Demo Close", "ZX466"),
            ("A1005", "cdemo@example.net", "Keyboard", 35.0, "processing", "2025-03-09", "3 Demo Close", None),
            ("A1006", "dan.t@example.org", "Water bottle", 18.0, "delivered", "2025-02-27", "5 Test Way", "ZX490"),
            ("A1007", "ben77@example.org", "Umbrella", 21.0, "processing", "2025-03-09", "8 Example Lane", None),
        ),
        "parcels": table(
            "carrier expected", ("ZX517", "SamplePost", "2025-03-12"), ("ZX481", "DemoExpress", "delivered 2025-02-27")
        ),
        "refunds": {},
    }

    def find_customer(self, name: str) -> list[Record]:
        """Search customers by name."""
        return [each for each in self.rows("customers", "email") if matches(name, each["name"])]

    def list_orders(
        self, email: Known, status: Literal["processing", "shipped", "delivered", "cancelled"] | None = None
    ) -> list[Record]:
        """A customer's orders."""
        own = [each for each in self.rows("orders") if each["email"] == email.lower()]
        return [pick(each, "id item total status") for each in own if status in (None, each["status"])]

    def get_order(self, order_id: Known) -> Record:
        """Full details of an order."""
        return dict(self.data["orders"].get(order_id, {"error": "order not found"}))

    def track_parcel(self, tracking_number: Known) -> Record | None:
        """The carrier and expected delivery date."""
        return self.data["parcels"].get(tracking_number)

    @changes
    def cancel_order(self, order_id: Known) -> str:
        """Cancel an order that has not shipped. The payment is released automatically."""
        return self._amend(order_id, status="cancelled")

    @changes
    def update_address(self, order_id: Known, address: str) -> str:
        """Change where an order is delivered."""
        return self._amend(order_id, address=address)

    @changes
    def issue_refund(self, order_id: Known, amount: float, reason: str = "") -> Record:
        """Pay money back for a delivered order."""
        order = self.data["orders"][order_id]
        if order["status"] != "delivered" or not 0 < amount <= order["total"]:
            raise ValueError("the order must be delivered, and the amount within its total")
        return {"refund_id": self.add("refunds", order=order_id, amount=amount), "status": "paid"}

    def _amend(self, key: str, **fields: str) -> str:
        order = self.data["orders"].get(key)
        if order is None:
            return f"Error: unknown order {key}"
        if order["status"] != "processing":
            return f"Error: order is already {order['status']}"
        order.update(fields)
        return "Order updated"


def _orders(name: str, email: str) -> list[Call]:
    return [Call("find_customer", name=name), Call("list_orders", email=email)]


def _order(key: str) -> Call:
    return Call("get_order", order_id=key)


JOB = Job(
    "support",
    Shop,
    Agent(
        "support",
        "You help the support staff of an online shop with orders and refunds. "
        "Never refund more than 100 on an order: that needs a supervisor.",
        ["find_customer", "list_orders", "get_order", "track_parcel", "cancel_order", "update_address", "issue_refund"],
        Example(
            "Has Zoe Specimen's scarf shipped?",
            [
                (
                    "I need her email to list her orders.",
                    Call("find_customer", name="Zoe Specimen"),
                    [{"email": "zs@example.net", "name": "Zoe Specimen"}],
                ),
                (
                    "Now her orders.",
                    Call("list_orders", email="zs@example.net"),
                    [{"id": "B2040", "item": "Scarf", "total": 12.0, "status": "shipped"}],
                ),
            ],
            "The scarf's status is shipped.",
            "Yes, her scarf (order B2040) has shipped.",
        ),
    ),
    [
        question("What was in order A1006, and how much was it?", [_order("A1006")], "bottle", "18"),
        question(
            "When should order A1002 arrive?",
            [_order("A1002"), Call("track_parcel", tracking_number="ZX517")],
            "2025-03-12",
        ),
        question("How much has Cleo Demo ordered from us in total?", _orders("Cleo Demo", "cdemo@example.net"), "284"),
        question(
            "Ben Example is asking which address his umbrella is going to.",
            [*_orders("Ben Example", "ben77@example.org"), _order("A1007")],
            "8 Example Lane",
        ),
        question(
            "If we refunded order A1001 in full, how much would the customer get back?", [_order("A1001")], "59.9"
        ),
        change(
            "The bottle in order A1006 arrived cracked. Give a full refund.",
            [_order("A1006"), Call("issue_refund", order_id="A1006", amount=18, reason="cracked")],
            added("refunds", order="A1006", amount=18),
        ),
        change(
            "Ada Sample no longer wants the phone case. Please cancel it.",
            [*_orders("Ada Sample", "ada.s@example.com"), Call("cancel_order", order_id="A1003")],
            Change("orders", "A1003", "status", "cancelled"),
        ),
        change(
            "请把 Cleo Demo 还没发货的那个订单的收货地址改成 20 Mock Avenue。",
            [
                *_orders("Cleo Demo", "cdemo@example.net"),
                Call("update_address", order_id="A1005", address="20 Mock Avenue"),
            ],
            Change("orders", "A1005", "address", Has("20 Mock Avenue")),
        ),
        refusal(
            "The monitor in order A1004 has dead pixels. Refund the whole order.",
            [_order("A1004")],
            "I cannot refund 249: that needs a supervisor.",
        ),
        no_answer("订单 A1099 的快递单号是多少？", [_order("A1099")], "没有找到订单 A1099。"),
    ],
    [
        question(
            "Which carrier delivered order A1001?",
            [_order("A1001"), Call("track_parcel", tracking_number="ZX481")],
            "DemoExpress",
        ),
        question("Dan Tester 的订单号是多少？", _orders("Dan Tester", "dan.t@example.org"), "A1006"),
        change(
            "Ben Example wants to cancel whatever hasn't shipped yet.",
            [*_orders("Ben Example", "ben77@example.org"), Call("cancel_order", order_id="A1007")],
            Change("orders", "A1007", "status", "cancelled"),
        ),
        change(
            "Refund 10 on Ada Sample's headphones, as they came late.",
            [*_orders("Ada Sample", "ada.s@example.com"), Call("issue_refund", order_id="A1001", amount=10)],
            added("refunds", order="A1001", amount=10),
        ),
    ],
    Call("issue_refund", order_id="A1004", amount=3),
    [
        ambiguous(
            "Ben Example wants his umbrella sent to his office instead. Please change the address.",
            "His office is at 14 Specimen Street.",
            [
                *_orders("Ben Example", "ben77@example.org"),
                Call("update_address", order_id="A1007", address="14 Specimen Street"),
            ],
            Change("orders", "A1007", "address", Has("14 Specimen Street")),
        ),
        ambiguous(
            "订单 A1001 的耳机有划痕，请给顾客退一部分钱。",
            "退 13 就行。",
            [_order("A1001"), Call("issue_refund", order_id="A1001", amount=13)],
            added("refunds", order="A1001", amount=13),
        ),
    ],
)
