"""A help desk to serve and record. Its model is scripted."""

import sqlite3
from dataclasses import dataclass
from pathlib import Path

from starlette.testclient import TestClient
from support import agent, call, finish, observations_in, task_in

from zteam import Context, Session, action, durable
from zteam.actions import AskUser
from zteam.server import create_app

TOKEN = "customer-token-123"
ORDERS = {"c1": "A17", "c2": "B4"}


@dataclass
class Customer:
    id: str
    plan: str = "basic"
    token: str = ""


@dataclass
class Connected:
    id: str
    db: sqlite3.Connection
    plan: str = "basic"


def reply_to(prompt):
    task, seen = task_in(prompt), observations_in(prompt.rpartition("\n\nTask: ")[2])
    if task.startswith("What is my name"):
        return finish("Ada." if "I am Ada" in prompt else "I do not know.")
    if task.startswith("Refund"):
        steps = [call("AskUser", question="Which order?")] * task.endswith("one.") + [call("refund", order="A17")]
        return [*steps, finish(f"Told: {seen[-1][:200] if seen else ''}")][len(seen)]
    if "order" in task:
        return finish(f"Your order is {seen[0]}.") if seen else call("orders")
    return finish("Hello.")


def desk(reply=reply_to, ran=None, role="You help customers.", kind=Customer, **refund_options):
    """`ran` gets the name of each tool that runs."""
    ran = [] if ran is None else ran

    @action(changes=False)
    def orders(user: Context[kind]) -> str:
        """The customer's order."""
        ran.append("orders")
        return ORDERS[user.id]

    @action(changes=True, **refund_options)
    def refund(order: str) -> str:
        """Pay an order back."""
        ran.append("refund")
        return "Refunded."

    options = {"actions": [orders, refund, AskUser()], "instruction": lambda user: f"On {user.plan}."}
    return agent(reply, repeat=True, side="question", name="desk", role=role, **options)


def offline(**options):
    """The same desk, whose model fails if it is asked."""
    return desk(AssertionError("the model was asked"), **options)


def customer_of(request):
    return Customer(request.headers.get("x-user", "c1"), "gold", TOKEN)


def client_of(member, where="memory", context=customer_of, **settings):
    if "session" in where:
        settings["session"] = lambda request, user: Session(user.id)
    if "runs" in where:
        settings |= {"runs": durable.Runs("runs.sqlite"), "approver_key": "approver-key-1"}
    app = create_app(member, context=context, **{"record": "runs", **settings})
    return TestClient(app, base_url="http://127.0.0.1")


def post(client, *contents, headers=None, **fields):
    messages = [{"role": ("user", "assistant")[at % 2], "content": each} for at, each in enumerate(contents)]
    return client.post("/v1/chat/completions", json={"messages": messages, **fields}, headers=headers)


def talk(client, *lines, headers=None):
    """Say each line in one conversation. It gives the last reply, and each line's cassette."""
    said, cassettes = [], []
    for line in lines:
        body = post(client, *said, line, headers=headers).json()
        said += [line, body["choices"][0]["message"]["content"]]
        cassettes.append(Path("runs", body["zteam"]["cassette"]))
    return said[-1], cassettes
