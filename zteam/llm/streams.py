"""Putting a streamed reply back together as one completion."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any

from zteam.llm.failures import Failure
from zteam.llm.replies import decode

OnToken = Callable[[str, bool], None]  # the text, and whether it is reasoning


def assemble(chunks: Iterable[bytes], on_token: OnToken) -> Any:
    content: list[str] = []
    reasoning: list[str] = []
    calls: dict[int, dict[str, str]] = {}
    completion: dict[str, Any] = {}
    finish_reason = None
    for data in _data_lines(chunks):
        chunk = decode(data)
        if not isinstance(chunk, dict) or chunk.get("error"):
            return chunk
        completion |= {name: chunk[name] for name in ("usage", "system_fingerprint") if chunk.get(name)}
        match chunk:
            case {"choices": [dict() as choice, *_]}:
                finish_reason = choice.get("finish_reason") or finish_reason
                delta = choice["delta"] if isinstance(choice.get("delta"), dict) else {}
                thought = delta.get("reasoning_content") or delta.get("reasoning")
                for parts, text in ((reasoning, thought), (content, delta.get("content"))):
                    if text and isinstance(text, str):
                        parts.append(text)
                        on_token(text, parts is reasoning)
                _add_tool_calls(calls, delta.get("tool_calls"))
    if finish_reason is None:
        raise Failure("its stream ended before the reply did.", transient=True)
    tool_calls = [{"function": call} for call in calls.values()]
    message = {"content": "".join(content), "reasoning": "".join(reasoning), "tool_calls": tool_calls}
    return completion | {"choices": [{"message": message, "finish_reason": finish_reason}]}


def _data_lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Split as bytes: as text, a Unicode line separator inside the JSON would end a line."""
    line = bytearray()
    for chunk in chain(chunks, [b"\n"]):
        for piece in chunk.splitlines(keepends=True):
            line += piece
            if piece.endswith((b"\n", b"\r")):
                field, _, data = bytes(line).partition(b":")
                line.clear()
                if field == b"data" and data.strip() not in (b"", b"[DONE]"):
                    yield data


def _add_tool_calls(calls: dict[int, dict[str, str]], pieces: Any) -> None:
    for piece in pieces if isinstance(pieces, list) else ():
        match piece:
            case {"index": int(index), "function": dict(function)}:
                call = calls.setdefault(index, {"name": "", "arguments": ""})
                for name in call:
                    call[name] += str(function.get(name) or "")
