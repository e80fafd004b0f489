"""A support chat for many customers. Each sees only their own orders, and is asked what the desk cannot tell.

A small refund waits for the customer's yes, and a large one for a member of staff.

    ZTEAM_APPROVER_KEY=... zteam serve examples/support_desk.py:app

A customer's API key is one of TOKENS. Refunds are noted in refunds.sqlite.
"""

import sqlite3
from contextlib import closing
from dataclasses import dataclass
from typing import Annotated

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request

from zteam import LLM, BaseAgent, Call, Change, Context, Retry, Seen, Session, action, durable
from zteam.actions import AskUser
from zteam.server import create_app


@dataclass
class Customer:
    id: str


TOKENS = {"token-one": Customer("c1"), "token-two": Customer("c2")}  # in place of your own sign-in
ORDERS = {
    "c1": {"A17": ("kettle", 35, "delivered"), "A52": ("espresso machine", 420, "delivered")},
    "c2": {"B08": ("teapot", 24, "shipped"), "B31": ("coffee grinder", 89, "being packed")},
}


@action(changes=False)
def my_orders(customer: Context[Customer]) -> str:
    """List the customer's orders."""
    return "\n".join(f"{id}: {item}, ${price}, {status}" for id, (item, price, status) in ORDERS[customer.id].items())


def in_plain_words(call: Call, customer: Customer) -> str:
    order, amount = call.arguments["order"], call.arguments["amount"]
    return f"Refund ${amount:.2f} for the {ORDERS[customer.id][order][0]} (order {order})"


def take_back(change: Change, customer: Customer) -> None:
    with closing(sqlite3.connect("refunds.sqlite")) as db, db:
        db.execute("DELETE FROM refunds WHERE order_id = ?", [change.call.arguments["order"]])


@action(
    changes=True,
    preview=in_plain_words,
    undo=take_back,
    approve_if=lambda call, customer: call.arguments["amount"] > 50,
)
def refund(order: Annotated[str, Seen], amount: float, customer: Context[Customer]) -> str:
    """Pay an order back."""
    if order not in ORDERS[customer.id] or not 0 < amount <= ORDERS[customer.id][order][1]:
        raise Retry("The customer has no such order, or it cost less than that.")
    with closing(sqlite3.connect("refunds.sqlite")) as db, db:
        db.execute("CREATE TABLE IF NOT EXISTS refunds (order_id PRIMARY KEY, customer, amount)")
        if not db.execute("INSERT OR IGNORE INTO refunds VALUES (?, ?, ?)", (order, customer.id, amount)).rowcount:
            raise Retry(f"{order} has been refunded already.")
    return f"Refunded ${amount:g} for {order}."


def desk() -> BaseAgent:
    role = "You are a shop's support desk. Look at the customer's orders before you answer or refund."
    return BaseAgent("desk", role, LLM(), [my_orders, refund, AskUser()], max_exec_steps=8)


def signed_in(request: Request) -> Customer:
    if customer := TOKENS.get(request.headers.get("authorization", "").removeprefix("Bearer ")):
        return customer
    raise HTTPException(401, "Sign in first.")


def chat_of(request: Request, customer: Customer) -> Session:
    return Session(f"{customer.id}/{request.headers.get('x-chat', 'main')[:100]}")


def app() -> Starlette:
    return create_app(desk(), context=signed_in, session=chat_of, runs=durable.Runs())
