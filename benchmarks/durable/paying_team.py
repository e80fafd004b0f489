"""What the workers run: a manager asks two members at once, and each makes a payment. That is eight calls."""

import json
import os
from urllib.request import ProxyHandler, build_opener

from zteam import LLM, BaseAgent, ManagerAgent, action, idempotency_key

URL = os.environ["SCRIPTED_SERVER"]
_opener = build_opener(ProxyHandler({}))


@action
def pay(side: str, order: int) -> str:
    body = json.dumps({"call": f"{order} {side} pay", "key": idempotency_key()}).encode()
    _opener.open(f"{URL}/pay", body).close()
    return f"{side}-{order}-paid"


_llm = LLM("unused", URL, "scripted")
team = ManagerAgent(_llm, "boss", "boss", TeamAgents=[BaseAgent(side, side, _llm, [pay]) for side in ("left", "right")])
