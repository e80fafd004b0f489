"""A shop's REST service, standing in for one that you already have. It knows nothing of zteam.

uvicorn --app-dir examples/assistant shop_api:app --port 8100
"""

from typing import Annotated

from fastapi import FastAPI, Header, HTTPException

app = FastAPI()
Customer = Annotated[str, Header(alias="X-Customer")]
ORDERS = {
    "c1": {
        "A17": {"item": "kettle", "status": "delivered"},
        "A52": {"item": "espresso machine", "status": "being packed"},
    }
}
INVOICES = {"c1": [{"month": "May", "dollars": 35, "paid": True}, {"month": "June", "dollars": 420, "paid": False}]}


@app.get("/orders")
def list_orders(customer: Customer) -> list[dict[str, str]]:
    """List the customer's orders, with each one's id and status."""
    return [{"id": id, **order} for id, order in ORDERS.get(customer, {}).items()]


@app.post("/orders/{order_id}/cancel")
def cancel_order(order_id: str, customer: Customer) -> str:
    """Cancel an order."""
    if not (order := ORDERS.get(customer, {}).get(order_id)):
        raise HTTPException(404, "The customer has no order with this id. List their orders.")
    if order["status"] != "being packed":
        raise HTTPException(409, f"The order is already {order['status']}.")
    order["status"] = "cancelled"
    return "The order is cancelled."


@app.get("/invoices")
def list_invoices(customer: Customer) -> list[dict[str, object]]:
    """List the customer's invoices."""
    return INVOICES.get(customer, [])
