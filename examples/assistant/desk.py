"""A shop's assistant: a triage agent, two specialists whose tools are a REST service, and a session for each customer.

Start `shop_api.py` first, and then:

    zteam serve examples/assistant/desk.py:app

Any OpenAI client can talk to it, with "token-one" as its API key.
"""

import os

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request

from zteam import LLM, BaseAgent, Session
from zteam.actions import OpenAPI
from zteam.server import create_app

TOKENS = {"token-one": "c1"}  # in place of your own sign-in


def shop(*operations: str) -> OpenAPI:
    url = os.environ.get("SHOP_URL", "http://127.0.0.1:8100")
    return OpenAPI(f"{url}/openapi.json", headers={"X-Customer": lambda customer: customer}, only=operations)


def triage() -> BaseAgent:
    llm = LLM()
    orders = BaseAgent(
        "orders",
        "You look up and cancel a customer's orders. Hand anything else to a colleague.",
        llm,
        [shop("list_orders", "cancel_order")],
        description="Orders, deliveries and cancellations.",
        max_exec_steps=6,
    )
    billing = BaseAgent(
        "billing",
        "You look up a customer's invoices. Hand anything else to a colleague.",
        llm,
        [shop("list_invoices")],
        description="Invoices and payments.",
        max_exec_steps=6,
    )
    orders.handoffs, billing.handoffs = [billing], [orders]
    role = "You are a shop's front desk. You know no facts yourself, so hand each question to the right colleague."
    return BaseAgent("triage", role, llm, description="Greetings, and all else.", handoffs=[orders, billing])


def signed_in(request: Request) -> str:
    if customer := TOKENS.get(request.headers.get("authorization", "").removeprefix("Bearer ")):
        return customer
    raise HTTPException(401, "Sign in first.")


def app() -> Starlette:
    return create_app(triage(), context=signed_in, session=lambda request, customer: Session(customer))
