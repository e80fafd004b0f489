"""A stockroom clerk, and a model of its own that is tuned on the chains which `write_chains.py` wrote.

zteam tune examples/tuning/stockroom.py:clerk examples/tuning/chains.json -o clerk-model --minutes 10
zteam chat examples/tuning/stockroom.py:clerk --local-model clerk-model
"""

from typing import Annotated, Any

from zteam import LLM, BaseAgent, Seen, action
from zteam.actions import AskUser

Item = dict[str, Any]

STOCK: list[Item] = [
    {"code": "K104", "name": "steel kettle", "count": 12, "shelf": "A3"},
    {"code": "T231", "name": "glass teapot", "count": 3, "shelf": "B1"},
    {"code": "M550", "name": "blue mug", "count": 48, "shelf": "C2"},
    {"code": "M551", "name": "red mug", "count": 0, "shelf": "C4"},
    {"code": "C770", "name": "茶杯", "count": 25, "shelf": "D1"},
]


def clerk(stock: list[Item] = STOCK, llm: Any = None) -> BaseAgent:
    @action(changes=False)
    def find(word: str) -> list[Item]:
        """The items with this word in their name."""
        return [each for each in stock if word.lower() in each["name"]]

    @action(changes=True)
    def order(code: Annotated[str, Seen], quantity: int) -> str:
        """Order more of an item from the supplier."""
        return f"Ordered {quantity} of {code}."

    return BaseAgent("clerk", "You look after a stockroom.", llm or LLM(), [find, order, AskUser()])
