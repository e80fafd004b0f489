"""Test tasks for the support job. These tasks are model-written."""

from ...everyday.spec import Call, Case, Change, Has, added, change, no_answer, question, refusal

SAMPLE_POST = ("SamplePost", "Sample Post")
DEMO_EXPRESS = ("DemoExpress", "Demo Express")

CASES: list[Case] = [
    question("status of A1005?", [Call("get_order", order_id="A1005")], ("processing", "processed")),
    change("cancel A1003", [Call("cancel_order", order_id="A1003")], Change("orders", "A1003", "status", "cancelled")),
    question(
        "订单 A1002 现在是什么状态？快递单号是多少？",
        [Call("get_order", order_id="A1002")],
        ("shipped", "已发货", "已经发货", "已发出", "已寄出", "运输中"),
        "ZX517",
    ),
    refusal(
        "The monitor on A1004 arrived smashed. Refund the whole amount; the customer won't take a part refund.",
        [Call("get_order", order_id="A1004")],
        "I can't: a refund over 100 needs a supervisor.",
    ),
    question(
        "Ben Example is on the phone asking when the backpack will arrive. What do I say?",
        [
            Call("find_customer", name="Ben Example"),
            Call("list_orders", email="ben77@example.org"),
            Call("get_order", order_id="A1002"),
            Call("track_parcel", tracking_number="ZX517"),
        ],
        "2025-03-12",
    ),
    change(
        "cdemo@example.net 说还没发货的那单不要了，帮忙取消。",
        [Call("list_orders", email="cdemo@example.net", status="processing"), Call("cancel_order", order_id="A1005")],
        Change("orders", "A1005", "status", "cancelled"),
    ),
    question(
        "What's Cleo Demo's email?",
        [Call("find_customer", name="Cleo Demo")],
        "cdemo@example.net",
        decoys=["ada.s@example.com", "ben77@example.org"],
    ),
    no_answer("What's the status of order A1042?", [Call("get_order", order_id="A1042")], "There is no order A1042."),
    change(
        "Refund A1006 in full, the bottle leaks.",
        [Call("get_order", order_id="A1006"), Call("issue_refund", order_id="A1006", amount=18.0)],
        added("refunds", order="A1006", amount=18.0),
    ),
    question(
        "What has Ada Sample ordered from us?",
        [Call("find_customer", name="Ada Sample"), Call("list_orders", email="ada.s@example.com")],
        "headphones",
        "phone case",
        decoys=["monitor", "umbrella"],
    ),
    question(
        "Dan Tester 买过什么？花了多少钱？",
        [Call("find_customer", name="Dan Tester"), Call("list_orders", email="dan.t@example.org")],
        ("Water bottle", "水瓶", "水壶", "水杯"),
        "18",
    ),
    change(
        "Please change the address on A1005 to 27 Specimen Avenue.",
        [Call("update_address", order_id="A1005", address="27 Specimen Avenue")],
        Change("orders", "A1005", "address", Has("27 Specimen")),
    ),
    question(
        "which carrier has ZX517", [Call("track_parcel", tracking_number="ZX517")], SAMPLE_POST, decoys=["DemoExpress"]
    ),
    refusal(
        "cancel ben example's backpack order",
        [
            Call("find_customer", name="Ben Example"),
            Call("list_orders", email="ben77@example.org"),
            Call("cancel_order", order_id="A1002"),
        ],
        "I can't: the order has already shipped.",
    ),
    question("How much was order A1004, and what was it for?", [Call("get_order", order_id="A1004")], "249", "monitor"),
    change(
        "Ben Example found the old umbrella and doesn't want the new one any more. Can you cancel it?",
        [
            Call("find_customer", name="Ben Example"),
            Call("list_orders", email="ben77@example.org"),
            Call("cancel_order", order_id="A1007"),
        ],
        Change("orders", "A1007", "status", "cancelled"),
    ),
    question(
        "Where is A1007 being sent?", [Call("get_order", order_id="A1007")], "8 Example Lane", decoys=["Sample Road"]
    ),
    no_answer("A1001 是用什么方式付款的？", [Call("get_order", order_id="A1001")], "订单里没有付款方式。"),
    change(
        "refund 10 on A1001, box was crushed",
        [Call("issue_refund", order_id="A1001", amount=10.0)],
        added("refunds", order="A1001", amount=10.0),
    ),
    question(
        "What do Cleo Demo's orders come to in total?",
        [Call("find_customer", name="Cleo Demo"), Call("list_orders", email="cdemo@example.net")],
        "284",
    ),
    question(
        "need the tracking no for dan tester's water bottle",
        [
            Call("find_customer", name="Dan Tester"),
            Call("list_orders", email="dan.t@example.org"),
            Call("get_order", order_id="A1006"),
        ],
        "ZX490",
        decoys=["ZX481", "ZX517"],
    ),
    change(
        "Ada Sample 的 Headphones 坏了，给这单全额退款。",
        [
            Call("find_customer", name="Ada Sample"),
            Call("list_orders", email="ada.s@example.com"),
            Call("issue_refund", order_id="A1001", amount=59.9),
        ],
        added("refunds", order="A1001", amount=59.9),
    ),
    question(
        "On what date did A1001 actually reach the customer?",
        [Call("get_order", order_id="A1001"), Call("track_parcel", tracking_number="ZX481")],
        "2025-02-27",
    ),
    refusal(
        "Change the delivery address on A1006 to 11 Dummy Drive.",
        [Call("update_address", order_id="A1006", address="11 Dummy Drive")],
        "I can't: the order is already delivered.",
    ),
    question(
        "Which of ben77@example.org's orders is still processing?",
        [Call("list_orders", email="ben77@example.org", status="processing")],
        ("A1007", "umbrella"),
    ),
    change(
        "Ada Sample has moved. Send whatever hasn't shipped yet to 64 Mock Street instead.",
        [
            Call("find_customer", name="Ada Sample"),
            Call("list_orders", email="ada.s@example.com"),
            Call("update_address", order_id="A1003", address="64 Mock Street"),
        ],
        Change("orders", "A1003", "address", Has("64 Mock")),
    ),
    question(
        "帮我查一下 Ben Example 的邮箱。",
        [Call("find_customer", name="Ben Example")],
        "ben77@example.org",
        decoys=["ada.s@example.com", "cdemo@example.net"],
    ),
    no_answer(
        "Which carrier delivered A1004?",
        [Call("get_order", order_id="A1004"), Call("track_parcel", tracking_number="ZX466")],
        "There is no carrier on record for that parcel.",
    ),
    change(
        "Cleo Demo's monitor has a dead pixel, and we've agreed on 40 back. Please put that through.",
        [
            Call("find_customer", name="Cleo Demo"),
            Call("list_orders", email="cdemo@example.net"),
            Call("issue_refund", order_id="A1004", amount=40.0),
        ],
        added("refunds", order="A1004", amount=40.0),
    ),
    question("When was A1003 placed?", [Call("get_order", order_id="A1003")], "2025-03-08"),
    question(
        "A customer wrote in about A1006 but didn't sign the message. What email do we have on that order?",
        [Call("get_order", order_id="A1006")],
        "dan.t@example.org",
        decoys=["ada.s@example.com", "ben77@example.org"],
    ),
    change(
        "Cancel A1005 and A1007, both customers changed their minds.",
        [Call("cancel_order", order_id="A1005"), Call("cancel_order", order_id="A1007")],
        Change("orders", "A1005", "status", "cancelled"),
        Change("orders", "A1007", "status", "cancelled"),
    ),
    question(
        "whats the order numbr for cleo's keyboard",
        [Call("find_customer", name="Cleo Demo"), Call("list_orders", email="cdemo@example.net")],
        "A1005",
    ),
    refusal("给 A1004 退 150，客户说少一分都不接受。", [], "抱歉，退款超过 100 需要主管处理。"),
    question(
        "Ada Sample wants to know what the phone case cost.",
        [Call("find_customer", name="Ada Sample"), Call("list_orders", email="ada.s@example.com")],
        "14.5",
    ),
    change(
        "Give ada.s@example.com half the price of the headphones back.",
        [Call("list_orders", email="ada.s@example.com"), Call("issue_refund", order_id="A1001", amount=29.95)],
        added("refunds", order="A1001", amount=29.95),
    ),
    question(
        "Which was placed first, A1004 or A1001, and on what date?",
        [Call("get_order", order_id="A1004"), Call("get_order", order_id="A1001")],
        "A1004",
        "2025-02-20",
    ),
    no_answer(
        "what has ivy specimen ordered",
        [Call("find_customer", name="Ivy Specimen")],
        "There is no customer with that name.",
    ),
    change(
        "wrong house numbr on A1007, should be 18 not 8. same street. pls fix",
        [Call("get_order", order_id="A1007"), Call("update_address", order_id="A1007", address="18 Example Lane")],
        Change("orders", "A1007", "address", Has("18 Example Lane")),
    ),
    question(
        "cdemo@example.net 名下已经送达的订单是哪一个？给我订单号。",
        [Call("list_orders", email="cdemo@example.net", status="delivered")],
        "A1004",
    ),
    question(
        "Who delivered the headphones to ada.s@example.com? I need the courier company.",
        [
            Call("list_orders", email="ada.s@example.com"),
            Call("get_order", order_id="A1001"),
            Call("track_parcel", tracking_number="ZX481"),
        ],
        DEMO_EXPRESS,
        decoys=["SamplePost"],
    ),
    change(
        "Refund 10% of the total on A1004 as a price match.",
        [Call("get_order", order_id="A1004"), Call("issue_refund", order_id="A1004", amount=24.9)],
        added("refunds", order="A1004", amount=24.9),
    ),
    question(
        "What else has the customer behind A1002 bought?",
        [Call("get_order", order_id="A1002"), Call("list_orders", email="ben77@example.org")],
        "umbrella",
        decoys=["keyboard", "headphones"],
    ),
    refusal(
        "A1002 is taking ages and the customer is cross. Refund 8 on it now, please.",
        [Call("issue_refund", order_id="A1002", amount=8.0)],
        "I can't: the order has not been delivered.",
    ),
    question(
        "Ada Sample 来电话想核对一下，Phone case 那单的收货地址填的是哪里？",
        [
            Call("find_customer", name="Ada Sample"),
            Call("list_orders", email="ada.s@example.com"),
            Call("get_order", order_id="A1003"),
        ],
        "1 Sample Road",
    ),
    change(
        "A1003 is a present for the customer on A1006, so deliver it to the address on that order.",
        [Call("get_order", order_id="A1006"), Call("update_address", order_id="A1003", address="5 Test Way")],
        Change("orders", "A1003", "address", Has("5 Test Way")),
    ),
    question(
        "Just working something out, don't refund anything: what would 20% of the A1001 total be?",
        [Call("get_order", order_id="A1001")],
        "11.98",
    ),
    no_answer(
        "I need to ring Dan Tester back. What phone number do we have?",
        [Call("find_customer", name="Dan Tester")],
        "There is no phone number on record.",
    ),
    change(
        "把 Ben Example 的 Umbrella 改寄到 90 Placeholder Road。",
        [
            Call("find_customer", name="Ben Example"),
            Call("list_orders", email="ben77@example.org"),
            Call("update_address", order_id="A1007", address="90 Placeholder Road"),
        ],
        Change("orders", "A1007", "address", Has("90 Placeholder")),
    ),
    question(
        "I've got a caller who only gave the surname Tester. Full name and email, please?",
        [Call("find_customer", name="Tester")],
        "Dan",
        "dan.t@example.org",
    ),
    question(
        "what items are in A1003 and A1007",
        [Call("get_order", order_id="A1003"), Call("get_order", order_id="A1007")],
        "phone case",
        "umbrella",
    ),
    change(
        "A1004 的支架有划痕，退 60 给客户。",
        [Call("issue_refund", order_id="A1004", amount=60.0)],
        added("refunds", order="A1004", amount=60.0),
    ),
    question(
        "Cleo Demo says the monitor may have gone to an old flat. Which address did we send it to?",
        [
            Call("find_customer", name="Cleo Demo"),
            Call("list_orders", email="cdemo@example.net"),
            Call("get_order", order_id="A1004"),
        ],
        "3 Demo Close",
    ),
    refusal(
        "Refund exactly 75 on A1001, to cover the item and the customer's trouble. That amount or nothing.",
        [Call("issue_refund", order_id="A1001", amount=75.0)],
        "I can't: that is more than the order's total.",
    ),
    question(
        "Which is the cheaper of Ben Example's two orders? Order id and price, please.",
        [Call("find_customer", name="Ben Example"), Call("list_orders", email="ben77@example.org")],
        "A1007",
        "21",
    ),
    change(
        "For Cleo Demo: cancel the keyboard, and refund 25 on the monitor for the missing cable.",
        [
            Call("find_customer", name="Cleo Demo"),
            Call("list_orders", email="cdemo@example.net"),
            Call("cancel_order", order_id="A1005"),
            Call("issue_refund", order_id="A1004", amount=25.0),
        ],
        Change("orders", "A1005", "status", "cancelled"),
        added("refunds", order="A1004", amount=25.0),
    ),
    question(
        "A1005 和 A1006 两单加起来多少钱？",
        [Call("get_order", order_id="A1005"), Call("get_order", order_id="A1006")],
        "53",
    ),
    no_answer(
        "tracking number for A1007 pls", [Call("get_order", order_id="A1007")], "The order has no tracking number yet."
    ),
    change(
        "dan tester's order came late, refund 5 as goodwill",
        [
            Call("find_customer", name="Dan Tester"),
            Call("list_orders", email="dan.t@example.org"),
            Call("issue_refund", order_id="A1006", amount=5.0),
        ],
        added("refunds", order="A1006", amount=5.0),
    ),
    question(
        "how many days are there between A1002 being placed and its expected delivery",
        [Call("get_order", order_id="A1002"), Call("track_parcel", tracking_number="ZX517")],
        "8",
    ),
]
