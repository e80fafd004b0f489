"""Development tasks for the support job. These tasks are model-written."""

from ...everyday.spec import Call, Case, Change, Has, added, change, no_answer, question, refusal

DEMO_EXPRESS = ("DemoExpress", "Demo Express")

CASES: list[Case] = [
    question("what did A1007 cost", [Call("get_order", order_id="A1007")], "21"),
    change(
        "Customer on A1001 returned the headphones. Refund the total minus a 5.00 restocking fee.",
        [Call("get_order", order_id="A1001"), Call("issue_refund", order_id="A1001", amount=54.9)],
        added("refunds", order="A1001", amount=54.9),
    ),
    question("A1005 是哪天下的单？寄到哪里？", [Call("get_order", order_id="A1005")], "2025-03-09", "3 Demo Close"),
    refusal(
        "Cleo Demo wants 120 back on the monitor. Pay it as two refunds of 60, or not at all.",
        [],
        "I can't: more than 100 on an order needs a supervisor.",
    ),
    question(
        "When did Dan Tester place the water bottle order?",
        [
            Call("find_customer", name="Dan Tester"),
            Call("list_orders", email="dan.t@example.org"),
            Call("get_order", order_id="A1006"),
        ],
        "2025-02-27",
    ),
    change(
        "dan.t@example.org 收到的 Water bottle 颜色不对，说好退一半的钱，帮忙处理一下。",
        [Call("list_orders", email="dan.t@example.org"), Call("issue_refund", order_id="A1006", amount=9.0)],
        added("refunds", order="A1006", amount=9.0),
    ),
    question(
        "List Ben Example's order numbers, please.",
        [Call("find_customer", name="Ben Example"), Call("list_orders", email="ben77@example.org")],
        "A1002",
        "A1007",
        decoys=["A1001", "A1005"],
    ),
    no_answer(
        "When is parcel ZX999 due?", [Call("track_parcel", tracking_number="ZX999")], "There is no parcel ZX999."
    ),
    change(
        "A1007 needs to go to the customer's office: Unit 4, 30 Sample Park",
        [Call("update_address", order_id="A1007", address="Unit 4, 30 Sample Park")],
        Change("orders", "A1007", "address", Has("Unit 4", "30 Sample Park")),
    ),
    question(
        "A customer has pasted ZX481 into the chat. What does the tracking say? Carrier and date, please.",
        [Call("track_parcel", tracking_number="ZX481")],
        DEMO_EXPRESS,
        "2025-02-27",
    ),
    question(
        "What's the most expensive thing Ada Sample has bought, and how much was it?",
        [Call("find_customer", name="Ada Sample"), Call("list_orders", email="ada.s@example.com")],
        "headphones",
        "59.9",
    ),
    change(
        "Ada Sample placed an order on 8 March by mistake. Please find it and cancel it.",
        [
            Call("find_customer", name="Ada Sample"),
            Call("list_orders", email="ada.s@example.com"),
            Call("get_order", order_id="A1003"),
            Call("cancel_order", order_id="A1003"),
        ],
        Change("orders", "A1003", "status", "cancelled"),
    ),
    question("tracking number on A1004?", [Call("get_order", order_id="A1004")], "ZX466", decoys=["ZX481", "ZX490"]),
    refusal(
        "A1002 的客户搬家了，把地址改成 16 Mock Lane。",
        [Call("update_address", order_id="A1002", address="16 Mock Lane")],
        "无法修改：订单已发货。",
    ),
    question(
        "The courier is querying A1006. What street address is on it?",
        [Call("get_order", order_id="A1006")],
        "5 Test Way",
    ),
    change(
        "Refund 3 each on A1001 and A1006, we overcharged for postage.",
        [Call("issue_refund", order_id="A1001", amount=3.0), Call("issue_refund", order_id="A1006", amount=3.0)],
        added("refunds", order="A1001", amount=3.0),
        added("refunds", order="A1006", amount=3.0),
    ),
    question(
        "Which item is Cleo Demo still waiting for?",
        [Call("find_customer", name="Cleo Demo"), Call("list_orders", email="cdemo@example.net")],
        "keyboard",
    ),
    no_answer(
        "What colour is the backpack in A1002? The customer can't remember which they picked.",
        [Call("get_order", order_id="A1002")],
        "The order does not give a colour.",
    ),
    change(
        "cleo demo is away next week and wants the keybord sent to 52 Tester Terrace",
        [
            Call("find_customer", name="Cleo Demo"),
            Call("list_orders", email="cdemo@example.net"),
            Call("update_address", order_id="A1005", address="52 Tester Terrace"),
        ],
        Change("orders", "A1005", "address", Has("52 Tester")),
    ),
    question(
        "Ada Sample 已经收到的那单，快递单号是多少？",
        [
            Call("find_customer", name="Ada Sample"),
            Call("list_orders", email="ada.s@example.com"),
            Call("get_order", order_id="A1001"),
        ],
        "ZX481",
        decoys=["ZX517"],
    ),
    question(
        "how much has ben77@example.org spent with us, all orders togther",
        [Call("list_orders", email="ben77@example.org")],
        "63",
    ),
    change(
        "Check A1007, and if it hasn't shipped yet, cancel it.",
        [Call("get_order", order_id="A1007"), Call("cancel_order", order_id="A1007")],
        Change("orders", "A1007", "status", "cancelled"),
    ),
    question(
        "Out of A1001, A1002 and A1003, which one is in transit, and what's in it?",
        [Call("get_order", order_id="A1001"), Call("get_order", order_id="A1002"), Call("get_order", order_id="A1003")],
        "A1002",
        "backpack",
    ),
    refusal(
        "pls cancel A1001, ordered by accident. just cancel, no refund",
        [Call("cancel_order", order_id="A1001")],
        "I can't: the order is already delivered.",
    ),
    question(
        "Cleo Demo 的 Monitor 比 Keyboard 贵多少？",
        [Call("find_customer", name="Cleo Demo"), Call("list_orders", email="cdemo@example.net")],
        "214",
    ),
    change(
        "Refund the most you're allowed to without a supervisor on A1004.",
        [Call("issue_refund", order_id="A1004", amount=100.0)],
        added("refunds", order="A1004", amount=100.0),
    ),
    question(
        "I have to write to Ada Sample about the phone case. Give me the email address and that order's id.",
        [Call("find_customer", name="Ada Sample"), Call("list_orders", email="ada.s@example.com")],
        "ada.s@example.com",
        "A1003",
    ),
    no_answer(
        "Dan Tester 买的 Laptop 订单号是多少？",
        [Call("find_customer", name="Dan Tester"), Call("list_orders", email="dan.t@example.org")],
        "Dan Tester 没有 Laptop 的订单。",
    ),
    change(
        "Cancel A1005. Also, A1003 should now go to 7 Dummy Court.",
        [Call("cancel_order", order_id="A1005"), Call("update_address", order_id="A1003", address="7 Dummy Court")],
        Change("orders", "A1005", "status", "cancelled"),
        Change("orders", "A1003", "address", Has("7 Dummy")),
    ),
    question(
        "By how much is the A1004 total over our refund limit? Just asking, no refund yet.",
        [Call("get_order", order_id="A1004")],
        "149",
    ),
]
