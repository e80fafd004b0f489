"""SmolLM2-135M through the real engine: it loads, obeys a grammar, streams, counts its tokens and replays."""

import tempfile
from pathlib import Path
from typing import Literal

from zteam import LLM, BaseAgent, Budget, cassette, events


def paint(colour: Literal["红", "blue"], coats: int = 1, notes: dict[str, str] | None = None) -> str:
    """Paint the door."""
    return "Painted."


llm = LLM.local("HuggingFaceTB/SmolLM2-135M-Instruct", max_tokens=200)
agent = BaseAgent("painter", "You paint doors.", llm, [paint], reasoning_type="act")
with tempfile.TemporaryDirectory() as folder:
    with cassette(Path(folder, "run.jsonl"), "record"):
        *seen, result = agent.stream("Paint the door blue.", budget=Budget(model_calls=1))
    with cassette(Path(folder, "run.jsonl")):
        assert agent.run("Paint the door blue.", budget=Budget(model_calls=1)) == result
tokens = [each.text for each in seen if isinstance(each, events.Token)]
assert len(tokens) > 3 and "".join(tokens).startswith(("Action: paint[{", "Action: Finish[{")), tokens
assert result.usage.input_tokens > 50 and result.usage.output_tokens >= len(tokens), result
